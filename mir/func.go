// Package mir is the machine IR: the chip's instructions, on virtual registers and then on real ones.
//
// A function has two control-flow graphs over the same blocks. The lane graph is the path of one
// work-item, and decides when vector registers are live. The wave graph is the path of the program
// counter, and decides that for scalar registers, waits and hazards. They are the same until
// exec-masks makes the wave visit both sides of each divergent branch.
package mir

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// Func is one function. Its blocks, instructions and operands live until Reset.
type Func struct {
	Name   string
	Target *isa.Target
	Props  Properties
	ABI

	// Blocks is indexed by BlockID; Layout lists the blocks in use, entry first, as they lie in memory.
	Blocks []*Block
	Layout []*Block
	// Symbols holds the names that Symbol operands index.
	Symbols []string
	Source  Source
	// Own, if set, is the code of an architecture that has a machine form of its own. There are then no blocks.
	Own OwnForm
	// Budget is the module's, which each new instruction spends.
	Budget *ir.Budget

	made     int // instructions
	located  int // made, when all last had a location
	virtuals []virtual
	blocks   table.Arena[Block]
	insts    table.Arena[Inst]
	operands table.Arena[Operand]
	lists    table.Arena[*Inst]
	edges    table.Arena[BlockID]
	draft    []*Inst
}

// OwnForm is machine code that only its subtarget's passes understand. It can be shown, but not stored or sent to a plugin.
type OwnForm interface {
	fmt.Stringer
	Verify(Properties) error
}

// virtual describes one dword of a virtual tuple.
type virtual struct {
	bank     Kind
	size, at uint8
}

// BlockID is a block's index in Func.Blocks.
type BlockID uint32

// Block is a straight run of instructions that ends in terminators.
type Block struct {
	ID    BlockID
	Insts []*Inst
	// Succs are the lane graph's edges, and WaveSuccs the wave graph's once the function is ExecMasked.
	// The lane graph is no longer kept up after the registers are assigned.
	Succs, WaveSuccs []BlockID
	// Depth is the number of loops round the block.
	Depth int
}

// OnlyChangesMasks reports whether the wave passes through a block and no lane does.
// No vector register is live there, yet every lane keeps its own.
func (b *Block) OnlyChangesMasks() bool { return len(b.WaveSuccs) > 0 && b.LeavesVectorsAlone() }

// LeavesVectorsAlone reports whether a block has no vector register, and no lane goes on from it.
func (b *Block) LeavesVectorsAlone() bool {
	return len(b.Succs) == 0 && !slices.ContainsFunc(b.Insts, func(in *Inst) bool {
		return in.Op == Call || slices.ContainsFunc(in.Args, func(o Operand) bool { return o.Kind == VGPR || o.Kind == AGPR })
	})
}

// Reset empties the function and keeps its storage.
func (f *Func) Reset() {
	*f = Func{
		Blocks: f.Blocks[:0], Layout: f.Layout[:0], virtuals: f.virtuals[:0],
		Source: Source{f.Source.Scopes[:0], f.Source.Places[:0]},
		blocks: f.blocks, insts: f.insts, operands: f.operands, lists: f.lists, edges: f.edges, draft: f.draft,
	}
	f.blocks.Reset()
	f.insts.Reset()
	f.operands.Reset()
	f.lists.Reset()
	f.edges.Reset()
}

// NewBlock returns an empty block that is not yet in the layout.
func (f *Func) NewBlock() *Block {
	b := &f.blocks.Take(1)[0]
	b.ID = BlockID(len(f.Blocks))
	f.Blocks = table.Append(f.Blocks, b)
	return b
}

// Edges returns a copy of a successor list in the function's storage.
func (f *Func) Edges(succs ...BlockID) []BlockID {
	return append(f.edges.Take(len(succs))[:0], succs...)
}

// WaveSuccs returns the blocks that the wave can run directly after b.
func (f *Func) WaveSuccs(b BlockID) []BlockID {
	if f.Props&ExecMasked == 0 {
		return f.Blocks[b].Succs
	}
	return f.Blocks[b].WaveSuccs
}

// NewReg returns a new virtual tuple of size dwords.
func (f *Func) NewReg(bank Kind, size int) Operand {
	o := Regs(bank, Reg(f.NumRegs()), size)
	for at := range uint8(size) {
		f.virtuals = table.Append(f.virtuals, virtual{bank, uint8(size), at})
	}
	return o
}

// NumRegs bounds all register numbers, physical and virtual.
func (f *Func) NumRegs() int { return int(FirstVirtual) + len(f.virtuals) }

// Whole returns the virtual tuple that r is part of; of a physical register, that register.
func (f *Func) Whole(r Reg) Operand {
	if !r.Virtual() {
		return Phys(isa.Reg(r), 1)
	}
	v := f.virtuals[r-FirstVirtual]
	return Regs(v.bank, r-Reg(v.at), int(v.size))
}

// MaskSize returns the dwords of a lane mask.
func (f *Func) MaskSize() int { return int(f.Target.WaveSize) / 32 }

// NewMask returns a new virtual register for a lane mask.
func (f *Func) NewMask() Operand { return f.NewReg(SGPR, f.MaskSize()) }

// Exec returns the EXEC register at the wave's width.
func (f *Func) Exec() Operand { return Phys(isa.Exec, f.MaskSize()) }

// VCC returns the VCC register at the wave's width.
func (f *Func) VCC() Operand { return Phys(isa.VCC, f.MaskSize()) }

// MaskOp picks the instruction that works on a whole lane mask.
func (f *Func) MaskOp(wave32, wave64 isa.Op) isa.Op {
	if f.MaskSize() == 1 {
		return wave32
	}
	return wave64
}

// MaskConst returns the lane mask in which every lane is set, or none is.
func (f *Func) MaskConst(set bool) Operand {
	if set {
		return Imm64(^uint64(0)).Part(0, f.MaskSize())
	}
	return Imm64(0).Part(0, f.MaskSize())
}

// Symbol returns an operand for part of the address of a name.
func (f *Func) Symbol(name string, reloc Relocation, addend int64) Operand {
	f.Budget.Spend(len(name) / ir.BytesPerStep) // the output may spell it each time
	f.Symbols = append(f.Symbols, name)
	return Operand{Kind: Symbol, Shape: Shape{Size: 1, Reloc: reloc}, Reg: Reg(len(f.Symbols) - 1), Imm: uint64(addend)}
}

// New returns an instruction that is not yet in a block. Optional operands left off the end are absent.
func (f *Func) New(op isa.Op, args ...Operand) *Inst {
	const batch, stepsEach = 128, 2 // with what the later passes keep of it
	if f.made++; f.made%batch == 0 {
		f.Budget.Spend(batch * stepsEach)
	}
	in, info := &f.insts.Take(1)[0], Info(op)
	in.Op, in.NumDefs = op, uint8(info.Defs)
	in.Args = f.operands.Take(max(len(args), len(info.Operands)))
	copy(in.Args, args)
	if info.Traits&isa.Branch != 0 {
		in.Flags = Terminator
	}
	return in
}

// Clone returns a copy of an instruction with its own operands.
func (f *Func) Clone(in *Inst) *Inst {
	out := f.New(in.Op, in.Args...)
	args := out.Args
	*out = *in
	out.Args = args
	return out
}

// Rewrite turns an instruction into another in place, keeping its flags and attributes.
func (f *Func) Rewrite(in *Inst, op isa.Op, args ...Operand) {
	info := Info(op)
	list := f.operands.Take(max(len(args), len(info.Operands)))
	copy(list, args)
	in.Op, in.Enc, in.NumDefs, in.Args = op, isa.Native, uint8(info.Defs), list
}

// Draft returns an empty list in which to rewrite about n instructions, for SetInsts.
// All passes share its storage, so it is valid until the next call.
func (f *Func) Draft(n int) []*Inst {
	f.draft = table.Room(f.draft, n+n/2+256)
	return f.draft
}

// SetInsts gives a block a copy of insts, so that the caller can reuse its slice.
func (f *Func) SetInsts(b *Block, insts []*Inst) {
	if cap(b.Insts) < len(insts) {
		b.Insts = f.lists.Take(len(insts) + len(insts)/4 + 4)
	}
	b.Insts = append(b.Insts[:0], insts...)
}

// Append adds instructions to a block, in the function's storage.
func (f *Func) Append(b *Block, insts ...*Inst) {
	if n := len(b.Insts) + len(insts); n > cap(b.Insts) {
		b.Insts = append(f.lists.Take(n + n/2 + 2)[:0], b.Insts...)
	}
	b.Insts = append(b.Insts, insts...)
}

// FirstTerminator returns the index at which the block's terminators begin.
func (b *Block) FirstTerminator() int {
	i := len(b.Insts)
	for i > 0 && b.Insts[i-1].Flags&Terminator != 0 {
		i--
	}
	return i
}

// Last returns the block's last instruction, or nil.
func (b *Block) Last() *Inst {
	if len(b.Insts) == 0 {
		return nil
	}
	return b.Insts[len(b.Insts)-1]
}

// Insert puts instructions before index at. It moves the rest, so use it once for each block.
func (b *Block) Insert(at int, insts ...*Inst) { b.Insts = slices.Insert(b.Insts, at, insts...) }

// Sweep removes the instructions that have been deleted by setting their Op to zero.
func (b *Block) Sweep() {
	b.Insts = slices.DeleteFunc(b.Insts, func(in *Inst) bool { return in.Op == 0 })
}
