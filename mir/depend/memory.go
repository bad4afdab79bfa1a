package depend

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// memoryState holds the accesses since the last one that everything is ordered against.
type memoryState struct {
	barrier       int32
	barrierStores bool
	loads, stores []Access
	// A fence, wait or barrier for LDS alone does not hold global loads.
	// So floating has the global loads since the last barrier that does.
	floating      []Access
	invariant     []int32 // which only a wait orders, since its author may have counted them
	globalBarrier int32
	storedGlobal  bool // since that barrier, which ends the floating
}

// window bounds how many accesses each is compared with; the next one becomes a barrier.
const window = 48

// Access is a memory instruction with its address as far as it can be compared.
type Access struct {
	Inst *mir.Inst
	Node int32
	From int32 // its offset from the base

	to   int32
	base [3]version
	// follows has the waiting stores and loads, by their place in memoryState, that edges already put before it.
	follows [2]uint64
}

// version is a register as one node wrote it, or a constant.
type version struct {
	reg    mir.Reg
	writer int32
}

func (g *Graph) describe(id int32, in *mir.Inst) Access {
	info := in.Info()
	a := Access{Inst: in, Node: id, From: in.Offset, to: in.Offset + int32(info.Bytes)}
	if info.Is(isa.TwoAddr) {
		a.From, a.to = min(in.Offset, in.Offset1), max(in.Offset, in.Offset1)+int32(info.Bytes)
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

func (a *Access) overlaps(b *Access) bool {
	const kinds = isa.SMEM | isa.LDS | isa.Flat | isa.Global | isa.Scratch | isa.Buffer
	if !a.Inst.Mem.MayOverlap(b.Inst.Mem) || besideCopy(a.Inst, b.Inst) || besideCopy(b.Inst, a.Inst) {
		return false
	}
	sameBase := a.base == b.base && a.to > a.From && b.to > b.From &&
		a.Inst.Info().Traits&kinds == b.Inst.Info().Traits&kinds
	return !sameBase || a.From < b.to && b.From < a.to
}

func besideCopy(access, other *mir.Inst) bool {
	return access.Mem.Flags&mir.BesideCopies != 0 && other.LoadsIntoLDS()
}

// Base is equal for accesses of one kind from one register, which are taken to be near one another.
func (a *Access) Base() uint64 {
	const kinds = isa.SMEM | isa.LDS | isa.Flat | isa.Global | isa.Scratch | isa.Buffer | isa.Store
	base := a.base[0]
	if a.Inst.Has(isa.SMEM|isa.Buffer) || base.writer < 0 {
		base = a.base[1]
	}
	return uint64(a.Inst.Info().Traits&kinds)<<32 | uint64(base.reg)
}

func (g *Graph) ordersOnlyLDS(in *mir.Inst) bool {
	if in.Op == isa.SWaitcnt {
		return g.target.UnpackWaitcnt(uint16(in.Args[0].Imm)).VM >= g.target.CounterMax(isa.LoadCnt)
	}
	return in.Op == isa.SWaitDscnt || in.Mem.Spaces == mir.Local && ordersMemory(in)
}

// addMemoryEdges must see the registers as they are before the instruction writes any.
func (g *Graph) addMemoryEdges(id int32, in *mir.Inst) {
	m := &g.memory
	if in.IsScheduleGroup() || in.IsScheduleMask() || in.NamesSlot() {
		return
	}
	a, stores := g.describe(id, in), in.Has(isa.Store)
	ordered := in.Mem.Ordered() || in.Has(isa.SideEffects) || in.Flags&mir.Pinned != 0
	if !ordered && !in.Has(isa.Atomic) {
		g.Accesses = append(g.Accesses, a)
	}
	if !ordered && in.Mem.Flags&mir.Invariant != 0 {
		m.invariant = append(m.invariant, id)
		return
	}
	local := g.ordersOnlyLDS(in)
	if in.Op == isa.SWaitcnt && !local {
		for _, load := range m.invariant {
			g.Link(load, id, 0)
		}
		m.invariant = m.invariant[:0]
	}
	if !ordered && (len(m.stores) >= window || stores && len(m.loads)+len(m.stores) >= window) {
		ordered, local = true, in.Mem.Spaces == mir.Local
	}
	if !ordered && !stores && in.Mem.Spaces == mir.Global && !m.storedGlobal && !in.LoadsIntoLDS() {
		g.Link(m.globalBarrier, id, 0)
		m.floating = append(m.floating, a)
		return
	}
	if ordered && !local || stores && in.Mem.Spaces != mir.Local {
		m.loads, m.floating = append(m.loads, m.floating...), m.floating[:0]
		m.storedGlobal = true
	}
	g.Link(m.barrier, id, boolCycles(m.barrierStores))
	g.linkAfter(&a, m.stores, 0, ordered, boolCycles(ordered || !stores))
	if ordered || stores {
		g.linkAfter(&a, m.loads, 1, ordered, 0)
	}
	switch {
	case ordered:
		m.barrier, m.barrierStores, m.loads, m.stores = id, stores, m.loads[:0], m.stores[:0]
		if !local {
			m.globalBarrier, m.storedGlobal = id, stores
		}
	case stores:
		m.stores = append(m.stores, a)
	default:
		m.loads = append(m.loads, a)
	}
}

// linkAfter orders an access after those of a list that it may overlap, or after all. It leaves out what other edges imply.
func (g *Graph) linkAfter(a *Access, list []Access, which int, all bool, latency int32) {
	for i := len(list) - 1; i >= 0; i-- {
		if earlier := &list[i]; a.follows[which]>>i&1 == 0 && (all || a.overlaps(earlier)) {
			g.Link(earlier.Node, a.Node, latency)
			a.follows[0], a.follows[1] = a.follows[0]|earlier.follows[0], a.follows[1]|earlier.follows[1]
			a.follows[which] |= 1 << i
		}
	}
}

func boolCycles(one bool) int32 {
	if one {
		return 1
	}
	return 0
}
