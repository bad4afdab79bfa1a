package mir

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
)

// Inst is one machine instruction, real or pseudo.
type Inst struct {
	// Args holds the operands in the order of the instruction's table row, definitions first,
	// and after them any registers it reads without naming them. An instruction with
	// isa.TiedDst has the old values of its destinations as the first of those; one with DPP,
	// or with a dword of status, may.
	Args []Operand
	isa.Attrs
	Op      isa.Op
	Enc     isa.Encoding
	NumDefs uint8
	Flags   Flags
	Mem     Memory
	// Loc may be left 0 in a new instruction, which then gets a neighbour's.
	Loc Loc
}

// Flags are facts about one instruction that its table row cannot give.
type Flags uint8

const (
	// Terminator marks the instructions that end a block: its branches and the changes to EXEC before them.
	Terminator Flags = 1 << iota
	// Pinned keeps an instruction even if nothing reads its result, and nothing moves across it.
	Pinned
	// Removable marks a wait that insert-waits may weaken or drop when nothing is outstanding.
	Removable
	// DualIssue pairs an instruction with the next one, as the X and Y halves of one VOPD.
	DualIssue
	// Glued keeps an instruction directly behind the one before it, as in address arithmetic on the PC.
	Glued
	// EarlyClobber says that the results may share no register with the sources.
	EarlyClobber
	// AllLanes says that the results matter in inactive lanes too, so their VGPRs can hold nothing else, anywhere.
	AllLanes
)

// Defs returns the operands that the instruction writes. An absent one has kind None.
func (in *Inst) Defs() []Operand { return in.Args[:in.NumDefs] }

// Sources returns the operands that the instruction reads.
func (in *Inst) Sources() []Operand { return in.Args[in.NumDefs:] }

// Info returns the table row of a real or pseudo instruction.
func (in *Inst) Info() *isa.Info { return Info(in.Op) }

// Has reports whether the instruction has any of the traits.
func (in *Inst) Has(traits isa.Traits) bool { return Info(in.Op).Traits&traits != 0 }

// IsScheduleGroup reports whether the instruction stands for llvm.amdgcn.sched.group.barrier.
func (in *Inst) IsScheduleGroup() bool { return in.Op == ScheduleBarrier && len(in.Args) == 3 }

// IsScheduleMask reports whether the instruction is a schedule barrier that lets some kinds of instruction cross.
func (in *Inst) IsScheduleMask() bool {
	return in.Op == ScheduleBarrier && len(in.Args) == 1 && in.Args[0].Imm != 0
}

// LoadsIntoLDS reports whether a vector load writes LDS and no register.
func (in *Inst) LoadsIntoLDS() bool {
	return in.Has(isa.VMEM) && !in.Has(isa.Async|isa.SideEffects) && (in.Has(isa.ReadsM0) || in.Attrs.Flags&isa.AttrLDS != 0)
}

// NamesSlot reports whether a Spill or Reload has the form of a Copy, with a virtual register that stands for its slot.
// That is so only while the allocator runs.
func (in *Inst) NamesSlot() bool { return (in.Op == Spill || in.Op == Reload) && len(in.Args) == 2 }

// IsPseudo reports whether the instruction is not one of the hardware's.
func (in *Inst) IsPseudo() bool { return IsPseudo(in.Op) }

// Tied returns the operand that must share the destination's registers, or nil.
func (in *Inst) Tied() *Operand {
	info := in.Info()
	if n := len(info.Operands); len(in.Args) > n && (info.Traits&isa.TiedDst != 0 || in.Enc >= isa.DPP16 && in.Enc <= isa.E64DPP8 ||
		info.Traits&isa.Buffer != 0 && in.Ctrl.HasStatus()) {
		return &in.Args[n]
	}
	return nil
}

// ReadsResultOf reports whether a source is in the first destination of any of the instructions.
func (in *Inst) ReadsResultOf(insts []*Inst) bool {
	return slices.ContainsFunc(insts, func(other *Inst) bool {
		return other.NumDefs > 0 && slices.ContainsFunc(in.Sources(), other.Args[0].Overlaps)
	})
}

// NeedsWaterfall reports whether a buffer or image instruction's descriptor, sampler or scalar offset differs
// between lanes, so that exec-masks must repeat it for each value.
func (in *Inst) NeedsWaterfall() bool {
	n := len(in.Info().Operands)
	return in.Has(isa.Buffer) && in.Has(isa.VMEM) && n > 2 && (in.Args[n-2].Kind == VGPR || in.Args[n-1].Kind == VGPR)
}

// WritesExec reports whether the instruction changes which lanes run.
func (in *Inst) WritesExec() bool {
	for i := range in.Defs() {
		if d := &in.Args[i]; d.Reg-Reg(isa.Exec) <= Reg(isa.ExecHi-isa.Exec) && d.IsReg() {
			return true
		}
	}
	return in.Has(isa.WritesExec)
}

// Memory describes what a load, store, atomic or fence touches, and how it is ordered.
type Memory struct {
	Spaces   Spaces // zero when the instruction has no description: assume anything
	Ordering Ordering
	Scope    Scope
	Flags    MemoryFlags
	Align    uint8 // log2 of the address's alignment
	Object   uint8 // accesses with different non-zero objects never overlap
}

// OutsideObject stands for all that the function's ordinary arguments and the globals can point to.
const OutsideObject = 1

// Spaces is a set of address spaces.
type Spaces uint8

// Constant memory is global memory with the Invariant flag.
const (
	Global Spaces = 1 << iota
	Local
	Private
	AnySpace = Global | Local | Private
)

// Ordering is an atomic operation's place in the memory model.
type Ordering uint8

// A compare-and-swap has the stronger of its two orderings.
const (
	NotAtomic Ordering = iota
	Monotonic
	Acquire
	Release
	AcquireRelease
	SequentiallyConsistent
)

// Scope is the set of threads that an atomic operation synchronises with.
type Scope uint8

// Each scope includes those before it.
const (
	SingleThread Scope = iota
	Wavefront
	Workgroup
	Cluster
	Agent
	System
)

// MemoryFlags are the yes-or-no facts of an access.
type MemoryFlags uint8

// Invariant memory is not written while the kernel runs. OneSpace orders only the
// access's own address spaces. Padded says that all from the base to the next multiple of 16 may be read.
const (
	Volatile MemoryFlags = 1 << iota
	NonTemporal
	Invariant
	OneSpace
	Padded
	// BesideCopies marks an access to LDS that none of the function's loads into LDS overlaps.
	BesideCopies
)

// Ordered reports whether the access must keep its place among all other ordered ones.
func (m Memory) Ordered() bool { return m.Flags&Volatile != 0 || m.Ordering != NotAtomic }

// MayOverlap reports whether a write by one access could affect the other.
func (m Memory) MayOverlap(other Memory) bool {
	switch {
	case (m.Flags|other.Flags)&Invariant != 0:
		return false
	case m.Spaces == 0 || other.Spaces == 0:
		return true
	}
	return m.Spaces&other.Spaces != 0 && (m.Object == other.Object || m.Object == 0 || other.Object == 0)
}

// Lower gives a real instruction the form that the encoder takes. Labels and symbols become zeros of kind Symbol.
func (in *Inst) Lower(out *isa.Inst) {
	out.Op, out.Enc, out.Attrs = in.Op, in.Enc, in.Attrs
	n := len(in.Op.Info().Operands)
	out.Args = [isa.MaxOperands]isa.Operand{}
	for i, o := range in.Args[:n] {
		switch to := &out.Args[i]; o.Kind {
		case None:
		case Immediate:
			to.Kind, to.Mods, to.Imm = isa.Immediate, o.Mods, o.Imm
		case Label, Symbol:
			to.Kind = isa.Symbol
		default:
			to.Kind, to.Mods, to.Size, to.Reg = isa.Register, o.Mods, o.Size, isa.Reg(o.Reg)
		}
	}
}
