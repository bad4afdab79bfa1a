package isel

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// textureAccess emits the image or buffer instruction that the legalizer has chosen.
func (s *selector) textureAccess(v value, dst operand) {
	args := s.f.Args(v)
	instruction, control := isa.Op(s.constant(args[0])), isa.Control(s.constant(args[1]))
	if !s.t.TakesControl(instruction, control) || !instruction.Is(isa.VMEM) || !instruction.Is(isa.Buffer) {
		s.unsupported(v)
		return
	}
	var data, status []operand
	if instruction.Is(isa.Store) {
		data = []operand{s.useIn(mir.VGPR, args[2])}
	} else {
		dst = s.use(v)
	}
	if control.HasStatus() { // a fetch that fails writes only its status, and one that succeeds may leave that out
		status = []operand{s.vgpr(int(dst.Size))}
		s.emit(mir.Copy, status[0], mir.Imm64(0).Part(0, int(dst.Size)))
	}
	var in *mir.Inst
	var policy value
	if args = args[3:]; instruction.Is(isa.Image) {
		in, policy = s.imageAccess(instruction, dst, data, args), args[2]
	} else {
		in, policy = s.access(instruction, s.bufferPlace(instruction, args, true), dst, data), args[4]
	}
	in.Ctrl, in.Args = control, append(in.Args, status...)
	s.applyPolicy(in, policy, mir.Global)
	if !instruction.Is(isa.Store) && !s.f.Op(v).Effects().Removable() {
		in.Flags |= mir.Pinned
	}
}

// imageAccess takes a descriptor, a sampler or undef, a policy, and the parts of the address.
func (s *selector) imageAccess(instruction isa.Op, dst operand, data []operand, args []value) *mir.Inst {
	info := instruction.Info()
	operands := make([]operand, len(info.Operands))
	for part, arg := range args[3:] {
		operands[info.Index(isa.AddressField(part))] = s.useIn(mir.VGPR, arg)
	}
	operands[info.Index(isa.FieldSAddr)] = s.scalarOperand(args[0])
	if info.Is(isa.Sampler) {
		operands[info.Index(isa.FieldSampler)] = s.scalarOperand(args[1])
	}
	switch {
	case info.Is(isa.TiedDst): // the ray comes back transformed, where it was
		operands = append(operands, mir.Gap(int(info.Operands[0].Size)), operands[1], operands[2])
		for i := range info.Defs {
			operands[i] = s.vgpr(int(info.Operands[i].Size))
		}
		s.after = append(s.after, s.m.New(mir.Tuple, dst, operands[0], operands[1], operands[2]))
	case info.Is(isa.Atomic):
		operands[0], operands[1] = dst, data[0]
	case info.Is(isa.Store):
		operands[0] = data[0]
	default:
		operands[0] = dst
	}
	return s.emit(instruction, operands...)
}
