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

// joinHalves makes one store of each two 16-bit stores that fill an aligned dword, and returns the stores of whole dwords.
func (m *merger) joinHalves(members []member) []member {
	kept := members[:0]
	for i := 0; i < len(members); i++ {
		low := members[i]
		if doubled(low.in.Op) == 0 {
			kept = append(kept, low)
		} else if i+1 < len(members) && members[i+1].in.Op == low.in.Op && members[i+1].in.Offset == low.end() && low.in.Mem.Align >= 2 {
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
	m.before = append(m.before, insertion{last.at, m.pack(data, low.in.Args[slot], high.in.Args[slot], last.at)})
	cover(&joined.Mem, high.in.Mem)
	args := slices.Clone(joined.Args)
	args[slot], low.in.Op, high.in.Op = data, 0, 0
	*last.in = joined
	m.f.Rewrite(last.in, doubled(joined.Op), args...)
	m.merged++
	return last
}

// pack returns an instruction that puts the low halves of two operands side by side.
func (m *merger) pack(dst, low, high mir.Operand, at int) *mir.Inst {
	if m.f.Target.HasOp(isa.VCvtPkF16F32) {
		if a, b := m.narrowing(low, at), m.narrowing(high, at); a != nil && b != nil {
			return m.f.New(isa.VCvtPkF16F32, dst, a.Args[1], b.Args[1])
		}
	}
	return m.f.New(isa.VPermB32, dst, high, low, mir.Imm(0x05040100))
}

// narrowing returns the plain conversion to half that wrote o shortly before a place in the block, if there is one.
func (m *merger) narrowing(o mir.Operand, at int) *mir.Inst {
	const reach = 32
	for _, in := range m.block.Insts[max(at-reach, 0):at] {
		if in.Op == isa.VCvtF16F32 && in.Args[0] == o && in.Attrs == (isa.Attrs{}) && in.Enc == isa.Native && in.Args[1].IsVirtual() {
			return in
		}
	}
	return nil
}
