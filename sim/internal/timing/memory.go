package timing

import "math/bits"

// server is something that works through requests in turn.
type server struct{ free, busy ticks }

// take returns when a request is through.
func (s *server) take(now, cost ticks) ticks {
	s.free = max(s.free, now) + cost
	s.busy += cost
	return s.free
}

// share is take for what several units use. Within a slice their requests come in any order, so time that was idle
// during the last slice still counts.
func (s *server) share(now, cost ticks) ticks { return max(s.take(now-slice, cost), now) }

const (
	ways      = 8
	setsAtOne = 16 // sets are made when first needed, so many at a time
)

type line struct {
	tag     uint64 // one more than its number
	ready   ticks
	written uint32 // bytes
}

// cache keeps the most recently used lines of each set.
type cache struct {
	shift      int
	sets, hash uint64
	chunks     []*[setsAtOne][ways]line
}

func newCache(l *Level) cache {
	sets := max(l.Bytes/l.Line/ways, 1)
	c := cache{shift: bits.TrailingZeros(uint(l.Line)), sets: uint64(sets), chunks: make([]*[setsAtOne][ways]line, (sets+setsAtOne-1)/setsAtOne)}
	if !l.Unhashed {
		c.hash = goldenRatio
	}
	return c
}

const goldenRatio = 0x9e3779b97f4a7c15

// find returns the place of an address's line, and whether it was there. If not, it also returns what it replaces.
// Neighbouring lines go to neighbouring sets, from a start that is hashed for each cache's worth of addresses.
func (c *cache) find(address uint64) (found *line, hit bool, evicted line) {
	number := address >> (c.shift & 63)
	index := (number + number/c.sets*c.hash>>40) % c.sets
	chunk := &c.chunks[index/setsAtOne]
	if *chunk == nil {
		*chunk = new([setsAtOne][ways]line)
	}
	set := &(*chunk)[index%setsAtOne]
	way := 0
	for way < ways-1 && set[way].tag != number+1 {
		way++
	}
	old := set[way]
	for ; way > 0; way-- {
		set[way] = set[way-1]
	}
	if set[0] = old; old.tag == number+1 {
		return &set[0], true, line{}
	}
	set[0] = line{tag: number + 1}
	return &set[0], false, old
}

// level is one instance of a Level.
type level struct {
	*Level
	cache
	server
	latency ticks
	perByte float64 // ticks

	partial      int // lines that are partly written
	partialExtra int // what each costs memory beyond a whole one, in bytes
}

func newLevel(l *Level, partialWrite float64) *level {
	made := &level{Level: l, latency: cycles(l.Latency), perByte: float64(cycle) / max(l.Bandwidth, 1)}
	if l.Bytes > 0 {
		made.cache, made.partialExtra = newCache(l), int((partialWrite-1)*float64(l.Line))
	}
	return made
}

func (l *level) cost(bytes int) ticks { return ticks(float64(bytes)*l.perByte + 0.5) }

// path is the levels behind one compute unit.
type path []*level

// fetch returns when a line arrives that is asked for now, and can leave the unit at begin. Each level is charged now,
// which keeps its requests in order, and the slowest decides.
func (p path) fetch(address uint64, bytes int, now, begin ticks, coherent bool) ticks {
	l := p[0]
	if l.ReadOnly && coherent {
		return p[1:].fetch(address, bytes, now, begin, coherent)
	}
	begin = max(begin, l.share(now, l.cost(bytes)))
	if l.Bytes == 0 || address&Resident != 0 && !l.ReadOnly {
		return begin + l.latency
	}
	found, hit, evicted := l.find(address)
	if !hit {
		p.evict(evicted, now)
		found.ready = p[1:].fetch(address, l.Line, now, begin, coherent)
	}
	return max(found.ready, begin+l.latency)
}

// evict charges memory the rest for a line that leaves partly written.
func (p path) evict(old line, now ticks) {
	if l, memory := p[0], p[len(p)-1]; old.written > 0 && int(old.written) < l.Line {
		memory.share(now, memory.cost(l.partialExtra))
		l.partial--
	}
}

// store returns when a store is in L2. Memory is charged when a line first becomes dirty.
func (p path) store(f footprint, now, begin ticks) ticks {
	for p[0].ReadOnly {
		p = p[1:]
	}
	l, memory := p[0], p[len(p)-1]
	begin = max(begin, l.share(now, l.cost(max(int(f.bytes), l.Line/2))))
	found, _, evicted := l.find(f.address)
	if p.evict(evicted, now); found.written == 0 {
		begin = max(begin, memory.share(now, memory.cost(l.Line)))
		l.partial++
	}
	if whole := uint32(l.Line); found.written < whole {
		if found.written += f.bytes; found.written >= whole {
			l.partial--
		}
	}
	return begin + l.latency
}

// firstCache is a compute unit's vector cache, with the address unit before it.
type firstCache struct {
	cache
	server
	misses []ticks // when the latest ones arrive, as a ring
	oldest int
}

// access returns when a vector memory instruction is complete.
func (m *Model) access(w *wave, s *step, now ticks) ticks {
	u, rules := w.unit, &m.chip.Vector
	first, header := w.simd.first, w.word()
	busy, count := ticks(header>>8), int(header&255)
	begin := first.take(now, busy)
	done := begin + m.firstLatency
	for ; count > 0; count-- {
		f := unpackLine(w.words)
		if w.words = w.words[2:]; f.address&Private != 0 {
			f.address += w.scratch
		}
		s.useful, s.moved = s.useful+uint64(f.bytes), s.moved+uint64(rules.Line)
		switch {
		case s.Atomic:
			done = max(done, m.atomic(u, f, now, begin))
		case s.Store:
			done = max(done, u.path.store(f, now, begin))
		default:
			found, hit, _ := first.find(f.address)
			if !hit || s.Coherent {
				begin = max(begin, first.misses[first.oldest])
				found.ready = u.path.fetch(f.address, rules.Line, now, begin, s.Coherent)
				first.misses[first.oldest] = found.ready
				if first.oldest++; first.oldest == len(first.misses) {
					first.oldest = 0
				}
				s.missed += uint64(rules.Line)
			}
			done = max(done, found.ready)
		}
	}
	first.free = begin
	w.simd.free[memoryPort] = max(w.simd.free[memoryPort], begin-m.queue)
	return done
}

// atomic returns when the atomics of one instruction on one line are done. Those on a line go one after another.
func (m *Model) atomic(u *unit, f footprint, now, begin ticks) ticks {
	p, rules := u.path, &m.chip.Vector
	for p[0].ReadOnly || rules.AtomicsAtLast && len(p) > 2 {
		p = p[1:]
	}
	ready := p.fetch(f.address, rules.Line, now, begin, true)
	p.store(footprint{f.address, uint32(p[0].Line), 1}, now, begin)
	if m.atomics == nil {
		m.atomics = make([]server, 1<<12)
	}
	turn := &m.atomics[f.address*goldenRatio>>52]
	return max(ready, turn.share(now, ticks(f.depth)*cycles(rules.Atomic))+p[0].latency)
}

func (m *Model) scalarLoad(w *wave, now ticks) ticks {
	address := uint64(w.word())
	address |= uint64(w.word()) << 32
	found, hit, _ := w.unit.scalar.find(address)
	if !hit {
		found.ready = w.unit.path.fetch(address, m.chip.Scalar.Line, now, now, false)
	}
	return max(found.ready, now+cycles(m.chip.Scalar.Latency))
}

// local returns when an instruction's use of LDS is complete. Stores send their addresses and data through one port.
func (m *Model) local(w *wave, s *step, now ticks) ticks {
	c := unpackLocal(w.word())
	if c.cycles == 0 {
		return now
	}
	s.conflicts += uint64(c.conflicts)
	end := w.group.lds.take(now, ticks(c.cycles)*cycle)
	if m.portDword != 0 && !s.FillsLDS {
		end = max(end, w.simd.ldsPort.take(now, m.portDword*ticks(c.dwords+choose[uint32](s.Store, 1, 0))))
	}
	return end + m.localLatency
}

// fetchCode returns what a wave loses on entering a line of code. A line's first use is free, as in a repeated launch.
func (m *Model) fetchCode(w *wave, number uint32) ticks {
	u := w.unit
	if u.code.chunks == nil {
		u.code, u.fetched = newCache(&m.chip.Code), make([]bool, len(u.steps)>>m.codeShift+1)
	}
	found, hit, _ := u.code.find(uint64(number) * uint64(m.chip.Code.Line))
	if !hit && u.fetched[number] {
		found.ready = w.ready + cycles(m.chip.Code.Latency)
	}
	u.fetched[number] = true
	return found.ready
}
