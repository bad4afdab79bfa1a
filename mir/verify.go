package mir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa"
)

// Verify checks a function against what its properties promise. It trusts nothing, since plugins return functions too.
func Verify(f *Func) error { return new(Verifier).Func(f) }

// Verifier is [Verify] with storage that is kept for the next call.
type Verifier struct {
	placed  []bool
	written []site
	graph   cfg.Graph[BlockID]
	// encodable has instructions that the encoder has accepted for target, each in the place that its hash gives.
	encodable []isa.Inst
	target    *isa.Target
}

// site is where a register is written or read.
type site struct {
	block BlockID
	index int32 // 1 + the instruction's; 0 if there is none
}

// Func checks a function.
func (v *Verifier) Func(f *Func) error {
	if f.Own != nil {
		return f.Own.Verify(f.Props)
	}
	if err := v.layout(f); err != nil {
		return err
	}
	for _, b := range f.Layout {
		sccSet := false
		for i, in := range b.Insts {
			err := v.inst(f, b, i)
			if err == nil && in.Has(isa.ReadsSCC) && !sccSet && !isAssembled(f, in) {
				err = errors.New("it reads SCC, which nothing in the block has written")
			}
			if err != nil {
				return instError(b, i, err)
			}
			sccSet = sccSet || in.Has(isa.WritesSCC)
		}
		if err := verifyEnd(f, b); err != nil {
			return &Fault{b.ID, -1, fmt.Errorf("block %d: %w", b.ID, err)}
		}
	}
	if f.Props&RegistersAssigned != 0 {
		return nil
	}
	return v.definitions(f)
}

// isAssembled reports whether an instruction comes from inline assembly, whose author may keep SCC across a label.
func isAssembled(f *Func, in *Inst) bool { return f.Props&FrameLowered != 0 && in.Flags&Pinned != 0 }

// Fault is an error of Verify that has a place: an instruction, or with the Index -1 a whole block.
type Fault struct {
	Block BlockID
	Index int
	error
}

func instError(b *Block, i int, err error) error {
	name := "invalid"
	if in := b.Insts[i]; in != nil && validOp(in.Op) {
		name = in.Info().Name
	}
	return &Fault{b.ID, i, fmt.Errorf("block %d, instruction %d (%s): %w", b.ID, i, name, err)}
}

func validOp(op isa.Op) bool { return op > 0 && op < isa.NumOps || op >= firstPseudo && op < endPseudo }

func (v *Verifier) layout(f *Func) error {
	if len(f.Layout) == 0 {
		return errors.New("the function has no blocks")
	}
	v.placed = table.Sized(v.placed, len(f.Blocks))
	placed := v.placed
	for _, b := range f.Layout {
		if b == nil || int(b.ID) >= len(f.Blocks) || f.Blocks[b.ID] != b || placed[b.ID] {
			return errors.New("the layout holds a block twice, or one of another function")
		}
		placed[b.ID] = true
	}
	for _, b := range f.Layout {
		for _, s := range slices.Concat(b.Succs, b.WaveSuccs) {
			if int(s) >= len(placed) || !placed[s] {
				return fmt.Errorf("block %d leads to block %d, which is not in the layout", b.ID, s)
			}
		}
	}
	return nil
}

var successors = map[isa.Op]int{Jump: 1, BranchSCC: 2, BranchDivergent: 2}

// verifyEnd checks that a block's branches agree with its successors.
func verifyEnd(f *Func, b *Block) error {
	if f.Props&ExecMasked == 0 {
		want := -1
		if last := b.Last(); last != nil && last.Has(isa.Branch) {
			want = successors[last.Op]
		}
		if want != len(b.Succs) {
			return fmt.Errorf("it has %d successors, and does not end in a branch to as many", len(b.Succs))
		}
		return nil
	}
	for _, in := range b.Insts {
		for _, o := range in.Args {
			if o.Kind == Label && !slices.Contains(b.WaveSuccs, o.Block()) {
				return fmt.Errorf("it branches to block %d, which is not among its successors", o.Block())
			}
		}
	}
	return nil
}

// gone returns the properties after which a pseudo instruction may not appear.
func gone(op isa.Op) Properties {
	switch op {
	case Sign:
		return OperandsLegal
	case Phi, MaskPhi, Tuple, SetInactive, WholeWave:
		return NoPhis
	case Jump, BranchSCC, BranchDivergent:
		return ExecMasked
	case Undef:
		return RegistersAssigned
	case Address, Call, InlineAsm, Spill, Reload:
		return FrameLowered
	case Copy, Indexed:
		return CopiesLowered
	case Fence:
		return MemoryOrdered
	}
	return 0
}

func (v *Verifier) inst(f *Func, b *Block, i int) error {
	in := b.Insts[i]
	if in == nil || !validOp(in.Op) {
		return errors.New("it is no instruction")
	}
	info := in.Info()
	switch {
	case int(in.NumDefs) > len(in.Args), len(in.Args) < len(info.Operands), in.Op != Call && in.Op != InlineAsm && in.NumDefs != info.Defs:
		return errors.New("it has the wrong number of operands")
	case f.Props&gone(in.Op) != 0:
		return fmt.Errorf("it cannot appear once the function is %s", f.Props&gone(in.Op))
	case i > 0 && b.Insts[i-1].Flags&Terminator != 0 && in.Flags&Terminator == 0:
		return errors.New("it follows a terminator")
	case in.Has(isa.TiedDst) && in.Tied() == nil:
		return errors.New("it lacks the old value of its destination")
	}
	for n, o := range in.Args {
		if err := verifyOperand(f, o, n < int(in.NumDefs)); err != nil {
			return fmt.Errorf("operand %d %w", n, err)
		}
	}
	if tied := in.Tied(); tied != nil && f.Props&NoPhis != 0 && tied.Plain() != in.Args[0].Plain() {
		return errors.New("its tied operand is not its destination")
	}
	switch {
	case in.IsPseudo():
		return verifyPseudo(in)
	case !f.Target.HasOp(in.Op):
		return fmt.Errorf("%s does not have it", f.Target.Name)
	case f.Props&OperandsLegal != 0 && (f.Props&ExecMasked != 0 || !in.NeedsWaterfall()):
		return v.encoding(f, in)
	}
	return nil
}

func verifyOperand(f *Func, o Operand, written bool) error {
	switch {
	case o.Kind > Symbol, written && o.Kind > AGPR:
		return errors.New("is of a kind that cannot stand there")
	case o.Kind == Label && int(o.Reg) >= len(f.Blocks), o.Kind == Symbol && int(o.Reg) >= len(f.Symbols):
		return errors.New("names a block or symbol that does not exist")
	case !o.IsReg():
		return nil
	case o.Size == 0 || int(o.Reg)+int(o.Size) > f.NumRegs() || f.Whole(o.Reg).Kind != o.Kind:
		return errors.New("names registers that do not exist")
	case o.Reg.Virtual() && o.End() > f.Whole(o.Reg).End(), !o.Reg.Virtual() && (o.End() > FirstVirtual || f.Whole(o.End()-1).Kind != o.Kind):
		return errors.New("runs past the end of its tuple")
	case o.Reg.Virtual() && f.Props&RegistersAssigned != 0:
		return errors.New("is virtual, after register allocation")
	}
	return nil
}

func verifyPseudo(in *Inst) error {
	args, ok := in.Args, true
	if in.NumDefs > 0 && !args[0].IsReg() {
		return errors.New("it writes no register")
	}
	switch in.Op {
	case Copy:
		ok = len(args) == 2 && args[0].Size == args[1].Size && (args[1].IsReg() || args[1].IsImm()) && args[1].Mods == 0
	case Tuple:
		size := 0
		for _, part := range args[1:] {
			size += int(part.Size)
		}
		ok = size == int(args[0].Size)
	case Phi, MaskPhi:
		ok = len(args)%2 == 1 && len(args) > 1
		for i := 1; ok && i < len(args); i += 2 {
			ok = args[i].Size == args[0].Size && args[i+1].Kind == Label && (args[0].Kind != SGPR || args[i].Kind != VGPR)
		}
	case Sign:
		ok = len(args) == 3 && args[0].Size == args[1].Size && args[0].Kind != AGPR
	case Indexed:
		ok = (len(args) == 4 && args[0].Size == 1 || len(args) == 5 && args[0].Size == args[2].Size && args[4].Kind == VGPR) &&
			args[0].Kind == VGPR && args[1].Is(isa.M0) && args[2].Kind == VGPR && args[3].Kind == SGPR
	case SetInactive:
		ok = len(args) == 3 && args[0].Kind == VGPR && args[0].Size == 1 && args[1].Size == 1 && args[2].Size == 1
	case WholeWave:
		ok = len(args) == 2 && args[0].Size == args[1].Size
	case Address:
		ok = len(args) == 2 && args[1].Kind == Symbol
	case BranchDivergent, Spill, Reload:
		ok = len(args) == 1
	case ScheduleBarrier:
		ok = len(args) == 1 || len(args) == 3
	case InlineAsm:
		ok = len(in.Sources()) > int(in.Sel) && in.Sel <= in.NumDefs && args[len(args)-1].Kind == Symbol
	case Call:
		ok = len(in.Sources()) > 0
	}
	if !ok {
		return errors.New("its operands do not fit it")
	}
	return nil
}

// encoding asks the encoder, with each virtual tuple standing in a made-up place of its own.
func (v *Verifier) encoding(f *Func, in *Inst) error {
	var lowered isa.Inst
	in.Lower(&lowered)
	next := [...]isa.Reg{SGPR: isa.S0, VGPR: isa.V0, AGPR: isa.A0}
	var tuples [len(lowered.Args)]Reg // by the first operand that names each
	var places [len(lowered.Args)]isa.Reg
	for i, o := range in.Args[:len(in.Info().Operands)] {
		if !o.IsVirtual() {
			continue
		}
		if in.Has(isa.Buffer) && in.Has(isa.Atomic) && i == 1 && in.Args[0].IsReg() && f.Props&NoPhis == 0 {
			lowered.Args[1].Reg = lowered.Args[0].Reg
			continue
		}
		whole := f.Whole(o.Reg)
		first := slices.Index(tuples[:i], whole.Reg)
		if first < 0 {
			first, tuples[i], places[i] = i, whole.Reg, next[o.Kind]+8
			next[o.Kind] += isa.Reg(whole.Size+3) &^ 3
		}
		lowered.Args[i].Reg = places[first] + isa.Reg(o.Reg-whole.Reg)
	}
	return v.check(f.Target, &lowered)
}

// check spares the encoder the instructions that it has seen, since most passes change few.
func (v *Verifier) check(t *isa.Target, in *isa.Inst) error {
	const hashBits = 11
	if v.target != t {
		v.target, v.encodable = t, table.Sized(v.encodable, 1<<hashBits)
	}
	hash := uint64(in.Op)<<32 + uint64(uint32(in.Offset))
	for i := range in.Op.Info().Operands {
		hash = (hash + uint64(in.Args[i].Reg) + in.Args[i].Imm) * 0x9e3779b97f4a7c15
	}
	seen := &v.encodable[hash>>(64-hashBits)]
	if *seen == *in {
		return nil
	}
	err := t.Check(in)
	if err == nil {
		*seen = *in
	}
	return err
}

// definitions checks that every virtual register read is written, and in SSA form that it is written once and before.
func (v *Verifier) definitions(f *Func) error {
	v.written = table.Sized(v.written, f.NumRegs()-int(FirstVirtual))
	written, graph, ssa := v.written, &v.graph, f.Props&SSA != 0
	graph.Build(len(f.Blocks), f.Layout[0].ID, func(b BlockID) []BlockID { return f.Blocks[b].Succs })
	for _, b := range f.Layout {
		for i, in := range b.Insts {
			for _, o := range in.Defs() {
				for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
					if ssa && written[r-FirstVirtual].index != 0 {
						return instError(b, i, errors.New("it writes a register a second time"))
					}
					written[r-FirstVirtual] = site{b.ID, int32(i + 1)}
				}
			}
		}
	}
	for _, b := range f.Layout {
		for i, in := range b.Insts {
			for n, o := range in.Sources() {
				use := site{b.ID, int32(i + 1)}
				if (in.Op == Phi || in.Op == MaskPhi) && o.IsReg() {
					use = site{in.Sources()[n+1].Block(), 1 << 30}
				}
				for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
					def := written[r-FirstVirtual]
					before := def.block == use.block && def.index < use.index || def.block != use.block && graph.Dominates(def.block, use.block)
					if def.index == 0 || ssa && !before {
						return instError(b, i, fmt.Errorf("source %d is read before it is written", n))
					}
				}
			}
		}
	}
	return nil
}
