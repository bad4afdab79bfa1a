package r600

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// The scheduler works from the end of a block to its start, and stays with one kind of clause for as long
// as it can. It fills each ALU group from the trans slot down to X with instructions whose readers all stand
// in later groups. A result's channel decides its slot, so putting a free instruction in a slot chooses its channel.
// The instruction that became ready last is taken first, which keeps values close to their readers.

type node struct {
	*inst
	index   int
	before  []*node // what must come earlier
	waiting int     // later nodes that are not yet placed
}

// history is who last wrote a register or a kind of memory, and who has read it since.
type history struct {
	writer  *node
	readers []*node
}

func (n *node) after(earlier *node) {
	if earlier != nil && earlier != n {
		n.before = append(n.before, earlier)
	}
}

func (h *history) read(n *node) {
	n.after(h.writer)
	h.readers = append(h.readers, n)
}

func (h *history) write(n *node) {
	for _, reader := range h.readers {
		n.after(reader)
	}
	n.after(h.writer)
	*h = history{writer: n}
}

func dependencies(insts []*inst, registers []history) []node {
	nodes := make([]node, len(insts))
	var memory [numSpaces]history
	for i, in := range insts {
		n := &nodes[i]
		n.inst, n.index = in, i
		for r := range in.uses {
			registers[r].read(n)
		}
		if r, ok := in.defines(); ok {
			registers[r].write(n)
		}
		for s := range memory {
			if in.writes>>s&1 != 0 {
				memory[s].write(n)
			} else if in.reads>>s&1 != 0 {
				memory[s].read(n)
			}
		}
		slices.SortFunc(n.before, func(a, b *node) int { return cmp.Compare(b.index, a.index) })
		n.before = slices.Compact(n.before)
		if at := slices.IndexFunc(n.before, func(e *node) bool { return e.Dst == in.Src[1] }); in.kind == ratInst && at >= 0 {
			address := n.before[at] // released last, so that it stands next to the store and not beside the data's sources
			n.before = append(slices.Delete(n.before, at, at+1), address)
		}
		for _, earlier := range n.before {
			earlier.waiting++
		}
	}
	for _, in := range insts {
		for r := range in.uses {
			registers[r] = history{}
		}
		if r, ok := in.defines(); ok {
			registers[r] = history{}
		}
	}
	return nodes
}

// The queues of ready ALU instructions, after those of the four channels, trans and anyChannel.
const (
	aloneQueue = anyChannel + 1 + iota
	fillerQueue
	numQueues
)

type scheduler struct {
	*code
	placed []*inst

	released       []*node // ALU instructions that can go in the next group
	ready          [numQueues][]*node
	fetches, other []*node
	lateFetches    []*node // those that a fetch of the current clause waits for

	group            []*inst
	free             [trans + 1]bool
	current          kind
	run              int // instructions of the current kind in a row
	alus, fetchCount int
}

func schedule(c *code) {
	registers := make([]history, len(c.registers))
	for _, b := range c.blocks {
		body := b.insts
		if b.end == beginIf {
			body = body[:len(body)-1]
		}
		s := scheduler{code: c, current: ratInst}
		nodes := dependencies(body, registers)
		for i := range slices.Backward(nodes) {
			if nodes[i].waiting == 0 {
				s.release(&nodes[i])
			}
		}
		for range nodes {
			s.place(s.pick())
		}
		slices.Reverse(s.placed)
		copy(body, s.placed)
	}
}

func clauseKind(in *inst) kind {
	if in.kind == fetchInst || in.kind == ratInst {
		return in.kind
	}
	return aluInst
}

func (s *scheduler) release(n *node) {
	switch {
	case n.kind == ratInst:
		s.other = append(s.other, n)
	case n.kind == fetchInst && s.current == fetchInst:
		s.lateFetches = append(s.lateFetches, n)
	case n.kind == fetchInst:
		s.fetches = append(s.fetches, n)
	case n.isCopy() && n.Src[0].Sel >= r600.Zero && n.Src[0].Sel < r600.Literal:
		s.ready[fillerQueue] = append(s.ready[fillerQueue], n)
	default:
		s.released = append(s.released, n)
	}
}

func (s *scheduler) place(n *node) {
	if kind := clauseKind(n.inst); kind != s.current {
		if s.current, s.run = kind, 0; kind != aluInst {
			clear(s.free[:])
		}
	}
	if s.run++; s.current == aluInst {
		s.alus++
	} else if s.current == fetchInst {
		s.fetchCount++
	}
	if s.current != fetchInst {
		s.fetches, s.lateFetches = append(s.fetches, s.lateFetches...), nil
	}
	s.placed = append(s.placed, n.inst)
	for _, earlier := range n.before {
		if earlier.waiting--; earlier.waiting == 0 {
			s.release(earlier)
		}
	}
}

func pop(queue *[]*node) *node {
	if len(*queue) == 0 {
		return nil
	}
	n := (*queue)[len(*queue)-1]
	*queue = (*queue)[:len(*queue)-1]
	return n
}

func (s *scheduler) pick() *node {
	if s.prefersALU() {
		if n := s.pickALU(); n != nil {
			return n
		}
	}
	if len(s.fetches) == 0 {
		s.fetches, s.lateFetches = s.lateFetches, nil
	}
	if n := pop(&s.fetches); n != nil {
		return n
	}
	return pop(&s.other)
}

func (s *scheduler) prefersALU() bool {
	// Each ready fetch keeps registers busy for as long as it is put off.
	const mostWaitingFetches, longRun = 8, 100
	switch s.current {
	case fetchInst:
		return len(s.fetches) == 0
	case ratInst:
		return len(s.other) == 0
	}
	return len(s.fetches) < mostWaitingFetches && (s.run < longRun || len(s.fetches)+len(s.other) == 0)
}

func (s *scheduler) queueOf(n *node) int {
	r, defines := n.defines()
	switch {
	case standsAlone(n.inst) && !defines:
		return aloneQueue
	case n.Op.Is(r600.TransOnly):
		return trans
	case defines && !s.registers[r].tuple:
		return int(s.registers[r].channel)
	}
	return int(n.Dst.Chan)
}

func (s *scheduler) pickALU() *node {
	for fresh := false; ; fresh = true {
		for slot := trans; slot >= chanX; slot-- {
			if !s.free[slot] {
				continue
			}
			if n := s.fill(slot); n != nil {
				s.free[slot], s.group = false, append(s.group, n.inst)
				return n
			}
		}
		if fresh {
			break
		}
		for _, n := range s.released {
			s.ready[s.queueOf(n)] = append(s.ready[s.queueOf(n)], n)
		}
		s.released, s.group, s.free = s.released[:0], s.group[:0], [...]bool{true, true, true, true, true}
		if n := pop(&s.ready[aloneQueue]); n != nil {
			clear(s.free[:])
			return n
		}
	}
	clear(s.free[:])
	if fillers := s.ready[fillerQueue]; len(fillers) > 0 {
		s.ready[fillerQueue] = fillers[1:]
		return fillers[0]
	}
	return nil
}

// fill takes an instruction for a slot. The trans slot takes one whose result is in W, so that the W slot's own collides with it.
func (s *scheduler) fill(slot int) *node {
	const reach = 32
	channel := min(slot, chanW)
	for _, q := range [...]int{slot, channel, anyChannel} {
		queue := s.ready[q]
		for i := len(queue) - 1; i >= max(len(queue)-reach, 0); i-- {
			n := queue[i]
			if slot == trans && n.Op.Is(r600.VectorOnly) || !constantsFit(append(s.group, n.inst)) {
				continue
			}
			if s.ready[q] = slices.Delete(queue, i, i+1); q == anyChannel && s.registers[number(n.Dst)].channel == anyChannel {
				s.registers[number(n.Dst)].channel = uint8(channel)
			}
			return n
		}
	}
	return nil
}
