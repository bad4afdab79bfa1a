package memops

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// doubled returns the store of a dword that stands for two of the given 16-bit store, or 0.
func doubled(op isa.Op) isa.Op {
	switch op {
	case isa.DsStoreB16:
		return isa.DsStoreB32
	case isa.GlobalStoreB16:
		return isa.GlobalStoreB32
	}
	return 0
}

func (m *merger) storesHalf(in *mir.Inst) bool {
	return doubled(in.Op) != 0 && m.f.Target.HasOp(isa.VPermB32)
}

// joinHalves makes one store of each two 16-bit stores that fill a dword that the chip can store, and returns the stores of whole dwords.
func (m *merger) joinHalves(members []member) []member {
	kept := members[:0]
	for i := 0; i < len(members); i++ {
		low := members[i]
		if doubled(low.in.Op) == 0 {
			kept = append(kept, low)
		} else if i+1 < len(members) && members[i+1].in.Op == low.in.Op && members[i+1].in.Offset == low.end() && m.aligned(low.in) {
			i++
			kept = append(kept, m.joinPair(low, members[i]))
		}
	}
	return kept
}

func (m *merger) joinPair(low, high member) member {
	last, joined := high, *low.in
	if low.at > high.at {
		last = low
	}
	slot, data := joined.Info().Index(isa.FieldData), m.f.NewReg(mir.VGPR, 1)
	m.before = append(m.before, insertion{last.at, m.f.New(isa.VPermB32, data, high.in.Args[slot], low.in.Args[slot], mir.Imm(0x05040100))})
	cover(&joined.Mem, high.in.Mem)
	args := slices.Clone(joined.Args)
	args[slot], low.in.Op, high.in.Op = data, 0, 0
	*last.in = joined
	m.f.Rewrite(last.in, doubled(joined.Op), args...)
	m.merged++
	return last
}

// narrowLoad returns how to take a load's result out of a dword, or 0 if it is no load of less than that.
func narrowLoad(op isa.Op) isa.Op {
	switch op {
	case isa.GlobalLoadU8, isa.GlobalLoadU16, isa.DsLoadU8, isa.DsLoadU16:
		return isa.VBfeU32
	case isa.GlobalLoadI8, isa.GlobalLoadI16, isa.DsLoadI8, isa.DsLoadI16:
		return isa.VBfeI32
	}
	return 0
}

// joinNarrowLoads makes one load of each run of narrow ones that fills a dword, and returns the loads of whole dwords.
func (m *merger) joinNarrowLoads(members []member) []member {
	kept := members[:0]
	for len(members) > 0 {
		first, n := members[0], 1
		for n < len(members) && narrowLoad(members[n].in.Op) != 0 && members[n].in.Offset == members[n-1].end() && members[n].end() <= first.in.Offset+4 {
			n++
		}
		switch {
		case narrowLoad(first.in.Op) == 0:
			kept = append(kept, first)
		case m.aligned(first.in) && members[n-1].end() == first.in.Offset+4:
			kept = append(kept, m.joinRun(members[:n]))
		default:
			n = 1
		}
		members = members[n:]
	}
	return kept
}

// joinRun puts the load of the whole dword where the first of its parts was, and makes extractions of the others.
func (m *merger) joinRun(run []member) member {
	f, whole := m.f, m.f.Clone(run[0].in)
	if whole.Op, whole.Args[0] = isa.GlobalLoadB32, f.NewReg(mir.VGPR, 1); run[0].in.Has(isa.LDS) {
		whole.Op = isa.DsLoadB32
	}
	earliest := run[0].at
	for _, part := range run {
		in := part.in
		earliest = min(earliest, part.at)
		cover(&whole.Mem, in.Mem)
		offset, width := mir.Imm(8*uint32(in.Offset-whole.Offset)), mir.Imm(8*uint32(in.Info().Bytes))
		loc := in.Loc
		*in = *f.New(narrowLoad(in.Op), in.Args[0], whole.Args[0], offset, width)
		in.Loc = loc
	}
	m.before = append(m.before, insertion{earliest, whole})
	m.merged += len(run) - 1
	return member{whole, earliest}
}
