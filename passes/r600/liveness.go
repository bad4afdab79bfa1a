package r600

import (
	"cmp"
	"slices"
	"sort"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// span is a half-open run of positions. Instruction i of the kernel reads at 2i and writes at 2i+1.
type span struct{ start, end int }

// spans is sorted and without overlaps.
type spans []span

func (s spans) after(at int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].end > at })
}

func (s spans) overlaps(other spans) bool {
	for _, o := range other {
		if i := s.after(o.start); i < len(s) && s[i].start < o.end {
			return true
		}
	}
	return false
}

func (s spans) with(other spans) spans {
	for _, o := range other {
		s = slices.Insert(s, s.after(o.start), o)
	}
	return s
}

// A part is one channel of a virtual register; a scalar has only the first.
func partOf(o operand) int { return 4*number(o) + int(o.Chan) }

func (in *inst) partsRead(yield func(int) bool) {
	for n, o := range in.sources() {
		count := 1
		if in.kind == ratInst && n == 0 {
			count = int(in.bytes / 4)
		}
		for i := range count {
			if isVirtual(o) && !yield(partOf(o)+i) {
				return
			}
		}
	}
}

func (in *inst) partsWritten(yield func(int) bool) {
	for i := range max(int(in.bytes/4), 1) {
		if _, ok := in.defines(); !ok || !yield(partOf(in.Dst)+i) {
			return
		}
	}
}

// liveOut returns the parts that a lane still needs after each block, found by walking back from each use.
func (c *code) liveOut() [][]int {
	preds := make([][]*block, len(c.blocks))
	exposed, killed := make([][]*block, 4*len(c.registers)), make([][]*block, 4*len(c.registers))
	lastIs := func(list []*block, b *block) bool { return len(list) > 0 && list[len(list)-1] == b }
	for _, b := range c.blocks {
		for _, s := range b.succs {
			preds[s.index] = append(preds[s.index], b)
		}
		for _, in := range b.insts {
			for r := range in.partsRead {
				if !lastIs(killed[r], b) && !lastIs(exposed[r], b) {
					exposed[r] = append(exposed[r], b)
				}
			}
			for r := range in.partsWritten {
				killed[r] = append(killed[r], b)
			}
		}
	}
	out, kills := make([][]int, len(c.blocks)), make([]int, len(c.blocks))
	for r, work := range exposed {
		for _, b := range killed[r] {
			kills[b.index] = r + 1
		}
		for i := 0; i < len(work); i++ {
			for _, p := range preds[work[i].index] {
				if live := out[p.index]; len(live) == 0 || live[len(live)-1] != r {
					if out[p.index] = append(live, r); kills[p.index] != r+1 {
						work = append(work, p)
					}
				}
			}
		}
	}
	return out
}

// lifetimes returns where each part holds a value.
func (c *code) lifetimes() []spans {
	lives, until := make([]spans, 4*len(c.registers)), make([]int, 4*len(c.registers))
	start := 0
	for i, live := range c.liveOut() {
		insts := c.blocks[i].insts
		end := start + 2*len(insts) + 2
		for _, r := range live {
			until[r] = end
		}
		for n, in := range slices.Backward(insts) {
			at := start + 2*n + 2
			for r := range in.partsWritten {
				lives[r], until[r] = append(lives[r], span{at + 1, max(until[r], at+2)}), 0
			}
			for r := range in.partsRead {
				if until[r] == 0 {
					until[r], live = at+1, append(live, r)
				}
			}
		}
		for _, r := range live {
			if until[r] != 0 {
				lives[r], until[r] = append(lives[r], span{start, until[r]}), 0
			}
		}
		start = end
	}
	for r, life := range lives {
		slices.SortFunc(life, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		if c.registers[r/4].pinned && len(life) > 0 {
			lives[r] = spans{{0, start}}
		}
	}
	return lives
}

// coalesce merges the two sides of each copy whose lifetimes do not meet, last copies first, since those close loops.
func coalesce(c *code) {
	lives, merged := c.lifetimes(), make([]int, len(c.registers))
	find := func(o operand) int {
		r := number(o)
		for merged[r] != 0 {
			r = merged[r] - 1
		}
		return r
	}
	for _, b := range slices.Backward(c.blocks) {
		b.insts = slices.DeleteFunc(b.insts, func(in *inst) bool {
			if !in.isCopy() || !isVirtual(in.Dst) || !isVirtual(in.Src[0]) {
				return false
			}
			to, from := find(in.Dst), find(in.Src[0])
			if c.registers[from].input || c.registers[from].required && !c.registers[to].required {
				to, from = from, to
			}
			kept, gone := c.registers[to], c.registers[from]
			if kept.tuple || gone.tuple || to != from && (gone.input || gone.required && gone.channel != kept.channel || lives[4*to].overlaps(lives[4*from])) {
				return false
			}
			if to != from {
				lives[4*to], merged[from] = lives[4*to].with(lives[4*from]), to+1
			}
			return true
		})
	}
	c.eachVirtual(func(o *operand) { o.Sel = r600.Virtual + r600.Sel(find(*o)) })
}
