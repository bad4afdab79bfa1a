package frame

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

func lowerFrame(quirks *machine.Quirks) *pipeline.Pass {
	return &pipeline.Pass{
		Name:  "lower-frame",
		Doc:   "write the prologue and epilogue, and turn spills, calls and returns into instructions",
		Needs: mir.RegistersAssigned,
		Gives: mir.FrameLowered, Precedes: mir.FrameLowered,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			l := pipeline.Scratch[lowering](c)
			*l = lowering{f: f, quirks: quirks, os: c.Env.OS, module: c.Module, inherited: l.inherited, out: l.out, saves: l.saves[:0]}
			l.run()
			if l.failed != nil {
				return &ir.Error{File: c.Module.File, Line: int(l.failed.Offset), Col: 1, Func: f.Name, Msg: l.err.Error()}
			}
			return nil
		},
	}
}

// stackAlign is the alignment of every frame, in bytes for one lane.
const stackAlign = 16

type lowering struct {
	quirks *machine.Quirks
	f      *mir.Func
	os     pipeline.OS
	out    []*mir.Inst
	flags  mir.Flags // given to what is emitted
	saves  []mir.Operand
	// wholeSaves is how many of those are kept in all lanes.
	wholeSaves int
	// saveArea is where in the frame the caller's vector registers are kept.
	saveArea int32
	// scalarArea is where the spilled SGPRs lie that have no lane of their own.
	scalarArea int32

	assembly
	module    *ir.Module
	inherited moduleScope
	// failed is the inline assembly that err is about.
	failed *mir.Inst
	err    error
}

func (l *lowering) run() {
	f := l.f
	l.planScalarArea()
	if f.Role == mir.Callable {
		l.planSaves()
	}
	layout := make([]*mir.Block, 0, len(f.Layout))
	for i, b := range f.Layout {
		l.out = f.Draft(len(b.Insts))
		if i == 0 && f.Role == mir.Callable {
			l.functionPrologue()
		} else if i == 0 {
			l.entryPrologue()
		}
		for at, in := range b.Insts {
			if in.Op == isa.SSetpcB64 || in.Op == isa.SEndpgm {
				l.leave(in, b)
				break
			} else if in.IsPseudo() {
				l.flags = in.Flags & mir.Terminator
				first := len(l.out)
				l.lower(in, b.Insts[at+1:])
				for _, made := range l.out[first:] {
					made.Loc = in.Loc
				}
				l.flags = 0
			} else {
				l.out = append(l.out, in)
			}
		}
		layout = l.distribute(b, layout)
	}
	f.Layout = layout
	l.connect()
}

func (l *lowering) fail(statement *mir.Inst, err error) {
	if err != nil && l.failed == nil {
		l.failed, l.err = statement, err
	}
}

func (l *lowering) emit(op isa.Op, args ...mir.Operand) *mir.Inst {
	in := l.f.New(op, args...)
	in.Flags |= l.flags
	l.out = append(l.out, in)
	return in
}

func sgpr(r isa.Reg) mir.Operand { return mir.Phys(r, 1) }

func (l *lowering) lower(in *mir.Inst, rest []*mir.Inst) {
	f := l.f
	switch {
	case in.Op == mir.Spill || in.Op == mir.Reload:
		if in.Args[0].Kind == mir.SGPR {
			l.scalarAccess(in.Op == mir.Spill, in.Args[0], int(in.Offset)/4, rest)
		} else {
			l.frameAccess(in.Op == mir.Spill, in.Args[0], in.Offset, rest)
		}
	case in.Op == mir.InlineAsm:
		l.fail(in, l.assemble(in))
	case in.Op == mir.Address:
		l.address(in.Args[0], in.Args[1])
	case in.Op == mir.Call:
		call := l.emit(isa.SSwappcB64, append([]mir.Operand{mir.Phys(mir.ReturnAddress, 2)}, in.Sources()...)...)
		call.Flags = mir.Pinned
	case in.Op == mir.Return && f.Role == mir.Callable:
		l.flags = 0
		l.epilogue()
		l.flags = mir.Terminator
		l.emit(isa.SSetpcB64, append([]mir.Operand{mir.Phys(mir.ReturnAddress, 2)}, in.Args...)...)
	case in.Op == mir.Return && len(in.Args) == 0:
		l.emit(isa.SEndpgm)
	default: // including the return of a shader's results, which runs on into the next part
		l.out = append(l.out, in)
	}
}

// leave ends a block at a tail call or at the end of the wave. Until now the block went on, so that the function had one exit.
func (l *lowering) leave(in *mir.Inst, b *mir.Block) {
	if in.Op == isa.SSetpcB64 {
		l.epilogue()
	}
	in.Flags, b.WaveSuccs = mir.Terminator, nil
	l.out = append(l.out, in)
}

// address adds a symbol's distance to the PC. Each relocation is measured from its own
// literal, so its addend makes up for the bytes between that and the PC that was read.
func (l *lowering) address(dst, symbol mir.Operand) {
	lo, hi := dst.Part(0, 1), dst.Part(1, 1)
	first := len(l.out)
	l.emit(isa.SGetpcB64, dst)
	if l.quirks.GetPCZeroExtends {
		l.emit(isa.SSextI32I16, hi, hi)
		symbol.Imm += 4
	}
	upper := symbol
	symbol.Imm, upper.Imm, upper.Reloc = symbol.Imm+4, symbol.Imm+12, symbol.Reloc+1
	l.emit(isa.SAddU32, lo, lo, symbol)
	l.emit(isa.SAddcU32, hi, hi, upper)
	for _, in := range l.out[first+1:] {
		in.Flags |= mir.Glued
	}
}

func (l *lowering) laneAccess(store bool, regs mir.Operand, slot int) {
	for i := range int(regs.Size) {
		if vgpr, lane := l.f.Lane(slot + i); store {
			l.emit(isa.VWritelaneB32, vgpr, regs.Part(i, 1), lane, vgpr)
		} else {
			l.emit(isa.VReadlaneB32, regs.Part(i, 1), vgpr, lane)
		}
	}
}

// scaled converts one lane's bytes to the unit of the stack and frame pointers.
func (l *lowering) scaled(bytes int32) mir.Operand {
	if !l.f.Target.Has(isa.ScratchInsts) {
		bytes *= int32(l.f.Target.WaveSize)
	}
	return mir.Imm(uint32(bytes))
}

func (l *lowering) reaches(offset int32) bool {
	if l.f.Target.Has(isa.ScratchInsts) {
		return l.f.Target.OffsetFits(isa.ScratchLoadB32, int64(offset))
	}
	return l.f.Target.OffsetFits(isa.BufferLoadB32, int64(offset))
}

// frameAccess spills or reloads vector registers; rest is what follows in the block.
func (l *lowering) frameAccess(store bool, regs mir.Operand, offset int32, rest []*mir.Inst) {
	f, base := l.f, mir.Operand{}
	if f.Role == mir.Callable {
		base = sgpr(f.Frame.Base)
	}
	if !l.reaches(offset + 4*int32(regs.Size)) {
		far, flag := sgpr(f.Frame.Spare), sgpr(f.Frame.Spare+1)
		switch {
		case base.Kind == mir.None:
			l.emit(isa.SMovB32, far, l.scaled(offset))
		case mir.SCCLive(rest) && writesSCC(l.out):
			l.emit(isa.SCselectB32, flag, mir.Imm(1), mir.Imm(0))
			l.emit(isa.SAddI32, far, base, l.scaled(offset))
			l.emit(isa.SCmpLgU32, flag, mir.Imm(0))
		default:
			l.emit(isa.SAddI32, far, base, l.scaled(offset))
		}
		base, offset = far, 0
	}
	l.scratchAccess(store, regs, base, offset)
}

func writesSCC(insts []*mir.Inst) bool {
	for _, in := range slices.Backward(insts) {
		if in.Has(isa.WritesSCC) {
			return true
		}
	}
	return false
}

func (l *lowering) scratchAccess(store bool, regs, base mir.Operand, offset int32) {
	f, none := l.f, mir.Operand{}
	if regs.Kind == mir.AGPR && !f.Target.Has(isa.UnifiedVGPRFile) {
		l.accumulatorAccess(store, regs, base, offset)
		return
	}
	for at := 0; at < int(regs.Size); {
		size := 1
		var in *mir.Inst
		if f.Target.Has(isa.ScratchInsts) {
			if !f.Target.Has(isa.AlignedVGPRs) || (int(regs.Reg)+at)%2 == 0 {
				size = min(int(regs.Size)-at, 4)
			}
			if part := regs.Part(at, size); store {
				in = l.emit([]isa.Op{isa.ScratchStoreB32, isa.ScratchStoreB64, isa.ScratchStoreB96, isa.ScratchStoreB128}[size-1], none, part, base)
			} else {
				in = l.emit([]isa.Op{isa.ScratchLoadB32, isa.ScratchLoadB64, isa.ScratchLoadB96, isa.ScratchLoadB128}[size-1], part, none, base)
			}
		} else {
			op, soffset := isa.BufferLoadB32, base
			if store {
				op = isa.BufferStoreB32
			}
			if base.Kind == mir.None {
				soffset = mir.Imm(0)
			}
			in = l.emit(op, regs.Part(at, 1), none, mir.Phys(f.Frame.Descriptor, 4), soffset)
		}
		in.Offset, in.Mem = offset+4*int32(at), mir.Memory{Spaces: mir.Private, Align: 2}
		at += size
	}
}

// accumulatorAccess goes through a VGPR, where memory instructions cannot name accumulators.
func (l *lowering) accumulatorAccess(store bool, regs, base mir.Operand, offset int32) {
	spare := mir.Phys(l.f.Frame.SpareVGPR, 1)
	for at := range int(regs.Size) {
		if store {
			l.moveDword(spare, regs.Part(at, 1))
		}
		if l.scratchAccess(store, spare, base, offset+4*int32(at)); !store {
			l.moveDword(regs.Part(at, 1), spare)
		}
	}
}

// frameSize returns by how much the function's frame moves the stack pointer.
func (l *lowering) frameSize() int32 {
	frame := &l.f.Frame
	align := max(frame.Align, stackAlign)
	if l.f.Role == mir.Callable { // its frame may start anywhere, so the prologue rounds the stack pointer down
		frame.Size, align = frame.Size+align-stackAlign, stackAlign
	}
	frame.Size = (frame.Size + align - 1) &^ (align - 1)
	return int32(frame.Size)
}
