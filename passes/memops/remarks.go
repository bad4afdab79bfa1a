package memops

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// explain finds the accesses that still lie end to end after merging, and says what has kept them apart.
func (m *merger) explain(c *pipeline.Context, b *mir.Block) {
	type edge struct {
		kind   isa.Traits
		base   [3]mir.Operand
		offset int32
	}
	starts, ends := map[edge]member{}, map[edge]member{}
	for i, in := range b.Insts {
		if !in.Has(isa.Load|isa.Store) || in.IsPseudo() || in.Has(isa.Atomic|isa.TwoAddr) || in.Info().Bytes == 0 {
			continue
		}
		access, start := member{in, i}, edge{kind: in.Info().Traits & kinds, offset: in.Offset}
		for slot, field := range []isa.Field{isa.FieldAddr, isa.FieldSAddr, isa.FieldSOffset} {
			if at := in.Info().Index(field); at >= 0 {
				start.base[slot] = in.Args[at]
			}
		}
		end := edge{start.kind, start.base, access.end()}
		earlier, found := ends[start]
		if !found {
			earlier, found = starts[end]
		}
		if starts[start], ends[end] = access, access; !found {
			continue
		}
		if why := m.whyApart(c, b, earlier, access); why != "" {
			c.Remark(pipeline.Missed, "merge", in.Loc, "%s is not merged with its neighbour at %s, because %s",
				in.Info().Name, c.Where(earlier.in.Loc), why)
		}
	}
}

// whyApart returns "" for a pair that no program could have merged.
func (m *merger) whyApart(c *pipeline.Context, b *mir.Block, earlier, later member) string {
	const farthest = 512
	x, y := earlier.in, later.in
	if y.Offset < x.Offset {
		x, y = y, x
	}
	bytes := int(x.Info().Bytes) + int(y.Info().Bytes)
	if x.Has(isa.SMEM) && sized(x, bytes/4) == 0 || !x.Has(isa.SMEM) && bytes > 16 || x.Has(isa.Buffer) &&
		!m.mergeable(x) {
		return ""
	}
	if x.Mem.Ordered() || y.Mem.Ordered() {
		return "one of them is volatile or atomic"
	}
	for _, in := range b.Insts[earlier.at+1 : min(later.at, earlier.at+farthest)] {
		switch {
		case x.Has(isa.SMEM) && in.Op != mir.Call:
		case in.Has(isa.SideEffects) || in.Flags&mir.Pinned != 0 || in.Mem.Ordered():
			return fmt.Sprintf("no access may cross the %s at %s", in.Info().Name, c.Where(in.Loc))
		case (in.Has(isa.Store) || in.Has(isa.Load) && x.Has(isa.Store)) && in.Mem.MayOverlap(x.Mem):
			return fmt.Sprintf("the %s at %s lies between them, and may touch the same memory", in.Info().Name,
				c.Where(in.Loc))
		}
	}
	switch wide := sized(x, bytes/4); {
	case !m.mergeable(x):
		return "it may reach private memory, where a lane's dwords lie apart"
	case !m.aligned(x) || x.Has(isa.LDS) && 1<<x.Mem.Align < bytes:
		return fmt.Sprintf("the address is only known to be aligned to %d bytes", 1<<x.Mem.Align)
	case slices.Contains([]int{int(x.Info().Bytes), int(y.Info().Bytes)}, 1) || bytes%4 != 0:
		return "they do not make up whole dwords"
	case x.Has(isa.SMEM) && !m.f.Target.HasOp(wide):
		return ""
	case wide == 0 || !m.f.Target.HasOp(wide):
		return fmt.Sprintf("the chip has no such access of %d bytes", bytes)
	case x.Mem.Flags != y.Mem.Flags || x.Mem.Object != y.Mem.Object:
		return "they differ in their cache policy, or in what they may alias"
	}
	return "too many other accesses lie between them"
}
