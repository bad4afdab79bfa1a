package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Two registers that a copy connects become one when the smaller tuple fits inside the larger
// at the offset the copy implies, and no dword of one is live while its twin holds another value.
// Copies in the deepest loops are tried first.
var coalesce = &pipeline.Pass{
	Name:      "coalesce",
	Doc:       "give both ends of a copy one virtual register",
	Needs:     mir.NoPhis | mir.ExecMasked,
	Precedes:  mir.RegistersAssigned,
	Optional:  true,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		j := pipeline.Scratch[coalescer](c)
		j.f = f
		if !j.findCopies() {
			c.Unchanged()
			return nil
		}
		j.lives = &pipeline.Scratch[allocator](c).lives
		liveness := analysis.Liveness.Borrow(c)
		liveness.ComputeOf(f, j.copied)
		j.lives.computeOf(f, liveness, withValues, j.copied)
		j.run()
		c.Count("copies removed", j.rewrite())
		return nil
	},
}

type coalescer struct {
	f        *mir.Func
	lives    *intervals
	copies   []weightedCopy
	copied   []bool    // by register: it is part of a tuple that a copy names. Only their lives are found.
	home     []mir.Reg // the register that each dword was joined to, or 0
	mergedAt []int32   // by register: its index in merged, or 0
	merged   []life    // the segments of dwords that others were joined to
	arena    table.Arena[segment]
	buffer   []segment
}

// life is a list of segments with room at both ends, since nested loops lengthen one outwards.
type life struct {
	storage []segment
	first   int
}

func (l life) segments() []segment { return l.storage[l.first:] }

// replace moves the shorter side of the list.
func (l life) replace(from, to int, with []segment) life {
	list := l.segments()
	if from >= len(list)-to {
		return life{slices.Replace(l.storage, l.first+from, l.first+to, with...), l.first}
	}
	l.first -= len(with) - (to - from)
	copy(l.segments(), list[:from])
	copy(l.segments()[from:], with)
	return l
}

type weightedCopy struct {
	in    *mir.Inst
	depth int
}

func (j *coalescer) findCopies() bool {
	j.copies, j.copied = j.copies[:0], table.Sized(j.copied, j.f.NumRegs())
	for _, b := range j.f.Layout {
		for _, in := range b.Insts {
			if in.Op == mir.Copy && in.Args[0].IsVirtual() && in.Args[1].IsVirtual() && in.Args[0].Kind == in.Args[1].Kind {
				j.copies = table.Append(j.copies, weightedCopy{in, b.Depth})
				j.noteCopied(in.Args[0].Reg)
				j.noteCopied(in.Args[1].Reg)
			}
		}
	}
	slices.SortStableFunc(j.copies, func(a, b weightedCopy) int { return cmp.Compare(b.depth, a.depth) })
	return len(j.copies) > 0
}

func (j *coalescer) noteCopied(part mir.Reg) {
	tuple := j.f.Whole(part)
	for r := tuple.Reg; r < tuple.End() && !j.copied[r]; r++ {
		j.copied[r] = true
	}
}

func (j *coalescer) run() {
	n := j.f.NumRegs()
	j.home, j.mergedAt, j.merged = table.Sized(j.home, n), table.Sized(j.mergedAt, n), append(j.merged[:0], life{})
	j.arena.Reset()
	for _, c := range j.copies {
		j.join(j.find(c.in.Args[0].Reg), j.find(c.in.Args[1].Reg))
	}
}

func (j *coalescer) find(r mir.Reg) mir.Reg {
	for j.home[r] != 0 {
		if next := j.home[j.home[r]]; next != 0 {
			j.home[r] = next
		}
		r = j.home[r]
	}
	return r
}

func (j *coalescer) lifeOf(r mir.Reg) life {
	if at := j.mergedAt[r]; at != 0 {
		return j.merged[at]
	}
	return life{storage: j.lives.of(r)}
}

// join tries to make the dwords a and b, and the tuples round them, the same registers.
func (j *coalescer) join(a, b mir.Reg) {
	large, small := j.f.Whole(a), j.f.Whole(b)
	if large.Reg == small.Reg {
		return
	}
	if large.Size < small.Size {
		a, b, large, small = b, a, small, large
	}
	at := int(a-large.Reg) - int(b-small.Reg)
	if at < 0 || at+int(small.Size) > int(large.Size) || at%alignment(j.f, small.Kind, int(small.Size)) != 0 {
		return
	}
	twin := large.Reg + mir.Reg(at)
	for i := range mir.Reg(small.Size) {
		if interfere(j.lifeOf(twin+i).segments(), j.lifeOf(small.Reg+i).segments()) {
			return
		}
	}
	for i := range mir.Reg(small.Size) {
		long, short := j.lifeOf(twin+i), j.lifeOf(small.Reg+i)
		if len(long.segments()) < len(short.segments()) {
			long, short = short, long
		}
		both := j.union(long, short.segments())
		if j.mergedAt[twin+i] == 0 {
			j.mergedAt[twin+i], j.merged = int32(len(j.merged)), table.Append(j.merged, life{})
		}
		j.merged[j.mergedAt[twin+i]], j.home[small.Reg+i] = both, twin+i
	}
}

func interfere(long, short []segment) bool {
	if len(long) < len(short) {
		long, short = short, long
	}
	for _, s := range short {
		long = long[after(long, s.start):]
		for _, l := range long {
			if l.start >= s.end {
				break
			}
			if l.value != s.value || s.value < 0 {
				return true
			}
		}
	}
	return false
}

// union merges the shorter list into the longer, touching only the stretch that it spans.
// Neighbours become one segment if that loses nothing, or if the list is so long that making room in it is dear.
func (j *coalescer) union(whole life, short []segment) life {
	long := whole.segments()
	if len(short) == 0 {
		return whole
	}
	if len(short) > 1 && len(short) <= 4 && len(long) > 32 { // they may lie at its two ends, as round a loop
		return j.union(j.union(whole, short[:1]), short[1:])
	}
	if whole.first < len(short) || cap(long) < len(long)+len(short) {
		room := len(long)/2 + len(short)
		whole = life{append(j.arena.Take(len(long) + 2*room)[:room], long...), room}
	}
	const longList, unknown = 1024, -1
	from := after(long, short[0].start-1)
	to, out, end := from, j.buffer[:0], short[len(short)-1].end
	for len(short) > 0 || to < len(long) && long[to].start <= end {
		var s segment
		if len(short) == 0 || to < len(long) && long[to].start < short[0].start {
			s = long[to]
			to++
		} else {
			s, short = short[0], short[1:]
		}
		switch last := len(out) - 1; {
		case last < 0 || s.start > out[last].end:
			out = append(out, s)
		case s.start < out[last].end || s.value == out[last].value:
			out[last].end = max(out[last].end, s.end)
		case max(s.value, out[last].value) < 0 || len(long) > longList:
			out[last].end, out[last].value = s.end, unknown
		default:
			out = append(out, s)
		}
	}
	j.buffer = out
	return whole.replace(from, to, out)
}

// rewrite renames the joined registers and returns how many copies that made idle.
func (j *coalescer) rewrite() (removed int) {
	for _, b := range j.f.Layout {
		for _, in := range b.Insts {
			for i := range in.Args {
				if o := &in.Args[i]; o.IsVirtual() && j.home[o.Reg] != 0 {
					o.Reg = j.find(o.Reg)
				}
			}
			if in.Op == mir.Copy && in.Args[0] == in.Args[1] {
				in.Op = 0
				removed++
			}
		}
		b.Sweep()
	}
	return removed
}
