package schedule

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// memoryState holds the accesses since the last one that everything is ordered against.
type memoryState struct {
	barrier       int32
	barrierStores bool
	loads, stores []access
	all           []access // of the region, for clustering
}

// window bounds how many accesses each is compared with; the next one becomes a barrier.
const window = 48

// access is a memory instruction with its address as far as it can be compared.
type access struct {
	in       *mir.Inst
	node     int32
	base     [3]version
	from, to int32
}

// version is a register as one node wrote it, or a constant.
type version struct {
	reg    mir.Reg
	writer int32
}

func (m *memoryState) reset() {
	*m = memoryState{loads: m.loads[:0], stores: m.stores[:0], all: m.all[:0]}
}

func (g *graph) describe(id int32, in *mir.Inst) access {
	info := in.Info()
	a := access{in: in, node: id, from: in.Offset, to: in.Offset + int32(info.Bytes)}
	if info.Is(isa.TwoAddr) {
		a.from, a.to = min(in.Offset, in.Offset1), max(in.Offset, in.Offset1)+int32(info.Bytes)
	}
	for i := int(info.Defs); i < len(info.Operands); i++ {
		slot := 0
		switch o := in.Args[i]; info.Operands[i].Field {
		case isa.FieldSOffset:
			slot++
			fallthrough
		case isa.FieldSAddr:
			slot++
			fallthrough
		case isa.FieldAddr:
			a.base[slot] = version{mir.Reg(o.Imm), -1}
			for r := o.Reg; o.IsReg() && r < o.End(); r++ {
				a.base[slot] = version{o.Reg, max(a.base[slot].writer, g.state(r).writer)}
			}
		}
	}
	return a
}

func (a *access) overlaps(b *access) bool {
	const kinds = isa.SMEM | isa.LDS | isa.Flat | isa.Global | isa.Scratch | isa.Buffer
	if !a.in.Mem.MayOverlap(b.in.Mem) {
		return false
	}
	sameBase := a.base == b.base && a.to > a.from && b.to > b.from && a.in.Info().Traits&kinds == b.in.Info().Traits&kinds
	return !sameBase || a.from < b.to && b.from < a.to
}

// addMemoryEdges must see the registers as they are before the instruction writes any.
func (g *graph) addMemoryEdges(id int32, in *mir.Inst) {
	m := &g.memory
	if !in.Has(isa.Load|isa.Store|isa.SideEffects) && in.Flags&mir.Pinned == 0 || isGroup(in) {
		return
	}
	a, stores := g.describe(id, in), in.Has(isa.Store)
	ordered := in.Mem.Ordered() || in.Has(isa.SideEffects) || in.Flags&mir.Pinned != 0
	if !ordered && !in.Has(isa.Atomic) {
		m.all = append(m.all, a)
	}
	if !ordered && in.Mem.Flags&mir.Invariant != 0 {
		return
	}
	ordered = ordered || len(m.loads)+len(m.stores) >= window
	g.link(m.barrier, id, boolCycles(m.barrierStores))
	for i := range m.stores {
		if ordered || a.overlaps(&m.stores[i]) {
			g.link(m.stores[i].node, id, boolCycles(ordered || !stores))
		}
	}
	for i := 0; (ordered || stores) && i < len(m.loads); i++ {
		if ordered || a.overlaps(&m.loads[i]) {
			g.link(m.loads[i].node, id, 0)
		}
	}
	switch {
	case ordered:
		m.barrier, m.barrierStores, m.loads, m.stores = id, stores, m.loads[:0], m.stores[:0]
	case stores:
		m.stores = append(m.stores, a)
	default:
		m.loads = append(m.loads, a)
	}
}

func boolCycles(one bool) int32 {
	if one {
		return 1
	}
	return 0
}
