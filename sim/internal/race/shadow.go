package race

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	pageBits = 11
	pageSize = 1 << pageBits

	// trustedAfter is the number of reads with no write after which memory is taken for an input, whose reads are not kept.
	trustedAfter = 1 << 10
	written      = -1
)

// Space remembers the latest accesses to the bytes of a buffer, or of a group's LDS.
type Space struct {
	Atomic bool // all its accesses are atomic ones in the source
	local  bool
	reads  atomic.Int32 // or written
	pages  []page
}

// page has a cell for each dword, or for each smaller part once one is accessed alone. Its lists are made when needed.
type page struct {
	sync.Mutex
	finer  uint8        // a cell has 4>>finer bytes
	writes []*record    // by cell
	reads  [2][]*record // of two waves, so that whoever writes next differs from one
}

// NewLDS returns the space for LDS, which one group after another may use.
func NewLDS(size int) *Space {
	s := NewBuffer(size, true)
	s.local = true
	return s
}

// NewBuffer returns the space for a buffer. Threads may share it.
func NewBuffer(size int, keepAllReads bool) *Space {
	s := &Space{pages: make([]page, (size+pageSize-1)/pageSize)}
	if keepAllReads {
		s.reads.Store(written)
	}
	return s
}

// keeps reports whether the space still keeps accesses, and counts this one.
func (s *Space) keeps(write bool) bool {
	for {
		switch n := s.reads.Load(); {
		case n == written || n == trustedAfter:
			return n == written
		case write && s.reads.CompareAndSwap(n, written), !write && s.reads.CompareAndSwap(n, n+1):
			return true
		}
	}
}

func (p *page) refine(finer uint8) {
	for _, list := range [...]*[]*record{&p.writes, &p.reads[0], &p.reads[1]} {
		if coarse := *list; coarse != nil {
			*list = make([]*record, pageSize/4<<finer)
			for i := range *list {
				(*list)[i] = coarse[i>>(finer-p.finer)]
			}
		}
	}
	p.finer = finer
}

func (p *page) list(list *[]*record) []*record {
	if *list == nil {
		*list = make([]*record, pageSize/4<<p.finer)
	}
	return *list
}

// Access is what the lanes of one instruction do to one space.
type Access struct {
	Site    uint32 // stands for the instruction
	Kind    Kind
	Reach   Reach
	Counter Counter
	Marks   Marks // only Issued is needed for a plain read

	Lanes  uint64
	Size   int
	At     *[64]uint32
	Memory []byte        // for a write: the space's bytes, and
	Values *[64][16]byte // what each lane is about to write, or for an atomic what it has replaced
}

// cursor is the state of one check.
type cursor struct {
	wave  *Wave
	space *Space
	*Access
	records    [2]*record // of this access: where it reads or changes bytes, and where it is silent
	acquired   []*record
	lastSignal *record
	conflict   Conflict

	// Neighbouring cells mostly hold the same, so the latest verdicts are kept.
	clean           *record // a write that a read has met
	replaces, stays *record // first readers
	judged          cellState
	drops           [2]bool
}

// Check records an access, and returns its first conflict or nil. The result is valid until the next call.
func (w *Wave) Check(s *Space, a *Access) *Conflict {
	c := &w.detector.cursor
	if !s.keeps(a.Kind&Write != 0) {
		if c.conflict = (Conflict{Problem: Untracked}); a.Kind&Write != 0 {
			return &c.conflict
		}
		return nil
	}
	*c = cursor{wave: w, space: s, Access: a}
	if n := w.known.flags; n != nil && len(n.stores) == 1 {
		c.lastSignal = n.stores[0]
	}
	c.records[0] = &record{time: a.Marks.Issued, wave: w.id, site: a.Site, kind: a.Kind, reach: a.Reach, counter: a.Counter}
	if a.Kind&Write != 0 {
		c.records[0].from = new(release)
	}
	c.visitLanes()
	if len(c.acquired) > 0 {
		w.acquire(c.acquired, a)
	}
	if from := c.records[0].from; from != nil {
		if *from = (release{a.Marks, w.known, w.cleared}); s.local {
			from.marks.Finished[LDS] = a.Marks.Issued // LDS serves a wave in order
		}
	}
	if c.conflict.Problem == none {
		return nil
	}
	return &c.conflict
}

func (c *cursor) visitLanes() {
	var p *page
	locks := !c.space.local
	defer func() {
		if p != nil && locks {
			p.Unlock()
		}
	}()
	var done [2]uint32
	reads, previous, size := c.Kind&Write == 0, ^uint32(0), uint32(c.Size)
	for rest := c.Lanes; rest != 0 && c.conflict.Problem == none; {
		lane := bits.TrailingZeros64(rest) & 63
		from := c.At[lane]
		if rest &= rest - 1; reads && from == previous {
			continue
		}
		previous = from
		end, alignment := from+size, from|size
		for reads && rest != 0 && c.At[bits.TrailingZeros64(rest)&63] == end { // neighbours are one run
			end, rest = end+size, rest&(rest-1)
		}
		if reads && from == done[0] && end == done[1] { // as where the halves of a wave read the same
			continue
		}
		done = [2]uint32{from, end}
		for at := from; at < end; {
			if next := &c.space.pages[at>>pageBits]; next != p {
				if p != nil && locks {
					p.Unlock()
				}
				if p = next; locks {
					p.Lock()
				}
			}
			if alignment&(3>>p.finer) != 0 {
				p.refine(uint8(1 + alignment&1))
			}
			stop, shift := min(end, at|(pageSize-1)+1), (2-p.finer)&3
			first, count := at&(pageSize-1)>>shift, (stop-at)>>shift
			if reads {
				c.read(p, at, first, count)
			} else {
				c.write(p, at, first, count, c.Values[lane][at-from:])
			}
			at = stop
		}
	}
}

// behindBarrier is the quick test that settles nearly all that happens in LDS.
func (c *cursor) behindBarrier(r *record) bool {
	w := c.wave
	return r.wave.group() != w.id.group() || w.known.barrier != nil && r.time <= w.known.barrier[r.wave.index()].Finished[r.counter&3]
}

func (c *cursor) harmless(r *record) bool {
	return r == nil || r.wave == c.wave.id || c.space.local && c.behindBarrier(r)
}

func (c *cursor) read(p *page, at, first, count uint32) {
	now := c.records[0]
	if p.writes != nil {
		for i, r := range p.writes[first : first+count] {
			if r == c.clean {
				continue
			}
			if c.clean = r; !c.harmless(r) {
				c.meet(p, first+uint32(i), at+uint32(i)*4>>p.finer, r, now)
			} else if l := &c.wave.learning; r != nil && r.time == l.time { // a load of its own atomic's result finishes after that
				l.time, l.counter = now.time, now.counter
			}
		}
	}
	readers := p.list(&p.reads[0])[first : first+count]
	for i, r := range readers {
		switch {
		case r == c.replaces:
			readers[i] = now
		case r != nil && r == c.stays && p.reads[1] != nil:
			p.reads[1][first+uint32(i)] = now
		case c.harmless(r):
			c.replaces, readers[i] = r, now
		default:
			if c.addReader(p, first+uint32(i), now); c.space.local {
				c.stays = r
			}
		}
	}
}

// addReader keeps a read beside that of another wave. A read of another group is never lost to one of the same.
func (c *cursor) addReader(p *page, cell uint32, now *record) {
	first, second := &p.reads[0][cell], &p.list(&p.reads[1])[cell]
	switch group := now.wave.group(); {
	case c.space.local || (*first).wave.group() != group:
		*second = now
	case c.behindBarrier(*first):
		*first = now
	case *second == nil || (*second).wave.group() == group:
		*second = now
	}
}

// cellState is what a cell holds, and the access that comes to it.
type cellState struct{ write, firstRead, secondRead, now *record }

func (c *cursor) write(p *page, at, first, count uint32, values []byte) {
	writes, width := p.list(&p.writes), uint32(4)>>p.finer
	for cell := first; cell < first+count; cell, at, values = cell+1, at+width, values[width:] {
		s := cellState{write: writes[cell], now: c.judged.now}
		if p.reads[0] != nil {
			s.firstRead = p.reads[0][cell]
		}
		if p.reads[1] != nil {
			s.secondRead = p.reads[1][cell]
		}
		if s != c.judged && !c.space.local { // before the bytes are compared, which another thread may be writing
			c.noteSharing(s.write, s.firstRead, s.secondRead)
		}
		if s.now = c.records[0]; values[0] == c.Memory[at] && string(values[:width]) == string(c.Memory[at:at+width]) {
			s.now = c.silentRecord()
		}
		if s != c.judged {
			c.judged, c.drops = s, c.judgeCell(p, cell, at, s)
		}
		switch {
		case s.now.kind&Write != 0:
			writes[cell] = s.now
		case c.harmless(s.firstRead):
			p.list(&p.reads[0])[cell] = s.now
		default:
			c.addReader(p, cell, s.now)
		}
		for i, drops := range c.drops {
			if drops {
				p.reads[i][cell] = nil
			}
		}
		// An atomic would hide the plain store before it, which the first atomic of another wave must follow too.
		if s.now.kind&(Write|Atomic) == Write|Atomic && s.write != nil && s.write.kind&Atomic == 0 && s.write.wave == c.wave.id {
			p.list(&p.reads[1])[cell] = s.write
		}
	}
}

func (c *cursor) noteSharing(earlier ...*record) {
	for _, r := range earlier {
		if r != nil && r.wave.group() != c.wave.id.group() {
			c.wave.detector.Share()
		}
	}
}

// judgeCell checks a write against what a cell holds, and returns which of its readers no longer matter.
func (c *cursor) judgeCell(p *page, cell, at uint32, s cellState) (drops [2]bool) {
	if !c.harmless(s.write) {
		c.meet(p, cell, at, s.write, s.now)
	}
	for i, r := range [...]*record{s.firstRead, s.secondRead} {
		if r == nil || (s.now.kind|r.kind)&Write == 0 {
			continue
		}
		if !c.harmless(r) {
			c.meet(p, cell, at, r, s.now)
		}
		if r.kind&Write != 0 {
			drops[i] = r.wave != c.wave.id || s.now.kind&Atomic == 0
		} else {
			drops[i] = s.now.kind&silent == 0 && (c.space.local && c.behindBarrier(r) || !c.isFlag(r))
		}
	}
	return drops
}

// silentRecord returns the record for bytes that stay as they were. An atomic that changes nothing is a read.
func (c *cursor) silentRecord() *record {
	if c.records[1] == nil {
		r := *c.records[0]
		if r.kind |= silent; r.kind&Atomic != 0 {
			r.kind, r.from = r.kind&^Write, nil
		}
		c.records[1] = &r
	}
	return c.records[1]
}

// isFlag reports whether a read shows its bytes to be a flag.
func (c *cursor) isFlag(r *record) bool {
	return r != nil && r.kind&(Write|Atomic) == 0 && (r.reach != Plain || c.wave.detector.IntentOf(r.site) == Polls) &&
		(!c.space.local || r.wave.group() == c.wave.id.group()) && c.signals(r, c.distance(r))
}

func (c *cursor) meet(p *page, cell, at uint32, earlier, now *record) {
	flag := false
	for _, readers := range p.reads { // a flag excuses the store that its reader has seen, but not a load that cannot see it
		flag = flag || earlier.kind&Write != 0 && readers != nil && c.isFlag(readers[cell]) && readers[cell].time > earlier.time &&
			(now.kind&Write != 0 || readers[cell].wave == now.wave)
	}
	problem := c.judge(earlier, now, flag)
	if problem == none || c.conflict.Problem != none {
		return
	}
	c.conflict = Conflict{problem, 0, at, earlier.site, earlier.wave.group(), earlier.wave.index(), earlier.kind&Write != 0}
	for rest := c.Lanes; rest != 0; rest &= rest - 1 {
		if lane := bits.TrailingZeros64(rest); at-c.At[lane] < uint32(c.Size) {
			c.conflict.Lane = lane
			break
		}
	}
}

func (c *cursor) learnFrom(store *record) {
	if store != c.lastSignal && !slices.Contains(c.acquired, store) {
		c.acquired = append(c.acquired, store)
	}
}
