package fold

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// What is known of registers passes from a block to the next if the wave has no other way there.
// It holds for a VGPR's active lanes only, so it is forgotten when lanes may wake.
var dropRepeats = &pipeline.Pass{
	Name:      "drop-repeats",
	Doc:       "remove moves of a constant that is there already, and tests for zero whose answer is in SCC",
	Needs:     mir.CopiesLowered,
	Precedes:  mir.WaitsInserted,
	Optional:  true,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		k := pipeline.Scratch[knowledge](c)
		k.ways = table.Sized(k.ways, len(f.Blocks))
		for _, b := range f.Layout {
			for _, to := range b.WaveSuccs {
				k.ways[to]++
			}
		}
		for i, b := range f.Layout {
			if i == 0 || k.ways[b.ID] != 1 || !slices.Contains(f.Layout[i-1].WaveSuccs, b.ID) {
				k.forget()
			}
			k.nonZero = mir.Operand{}
			for at, in := range b.Insts {
				if k.repeats(in, b.Insts[at+1:]) {
					in.Op = 0
					c.Count("instructions removed", 1)
				} else {
					k.learn(f, in)
				}
			}
			b.Sweep()
		}
		return nil
	},
}

type knowledge struct {
	ways      []int32 // into each block
	constants [isa.NumRegs]constant
	now       uint32
	since     [mir.VGPR + 1]uint32 // by bank, when its constants were last forgotten
	nonZero   mir.Operand          // the register that SCC is the test of
}

type constant struct{ bits, when uint32 }

func (k *knowledge) forget() {
	k.now++
	k.since[mir.SGPR], k.since[mir.VGPR] = k.now, k.now
}

// movesConstant reports whether an instruction does nothing but put a constant in an ordinary register.
func movesConstant(in *mir.Inst) bool {
	return (in.Op == isa.SMovB32 && isa.Reg(in.Args[0].Reg).IsSGPR() || in.Op == isa.VMovB32) &&
		in.Args[1].IsImm() && in.Flags == 0 && in.Enc <= isa.E64 && unmodified(in)
}

func (k *knowledge) repeats(in *mir.Inst, rest []*mir.Inst) bool {
	if movesConstant(in) {
		had := k.constants[in.Args[0].Reg]
		return had.when >= k.since[in.Args[0].Kind] && had.bits == uint32(in.Args[1].Imm)
	}
	if in.Op != isa.SCmpLgU32 && in.Op != isa.SCmpEqU32 || in.Args[0] != k.nonZero || in.Args[1] != mir.Imm(0) || in.Flags&mir.Pinned != 0 {
		return false
	}
	return in.Op == isa.SCmpLgU32 || invertReaders(rest)
}

// invertReaders makes the instructions that read SCC next do so the other way round, if all can.
func invertReaders(insts []*mir.Inst) bool {
	if end := slices.IndexFunc(insts, func(in *mir.Inst) bool { return in.Has(isa.WritesSCC) }); end >= 0 {
		insts = insts[:end+1]
	}
	branches := func(in *mir.Inst) bool { return in.Op == isa.SCbranchScc0 || in.Op == isa.SCbranchScc1 }
	selects := func(in *mir.Inst) bool { return in.Op == isa.SCselectB32 || in.Op == isa.SCselectB64 }
	if slices.ContainsFunc(insts, func(in *mir.Inst) bool { return in.Has(isa.ReadsSCC) && !branches(in) && !selects(in) }) {
		return false
	}
	for _, in := range insts {
		if branches(in) {
			in.Op = isa.SCbranchScc0 + isa.SCbranchScc1 - in.Op
		} else if selects(in) {
			in.Args[1], in.Args[2] = in.Args[2], in.Args[1]
		}
	}
	return true
}

func (k *knowledge) learn(f *mir.Func, in *mir.Inst) {
	switch {
	case in.Flags&mir.Pinned != 0 || in.IsPseudo() || in.Op == isa.SSwappcB64:
		k.forget()
		k.nonZero = mir.Operand{}
	case in.WritesExec() && !narrowsExec(f, in):
		k.now++
		k.since[mir.VGPR] = k.now
	}
	for _, o := range in.Defs() {
		for r := o.Reg; o.IsReg() && r < o.End(); r++ {
			k.constants[r].when = 0
		}
		if o.Overlaps(k.nonZero) {
			k.nonZero = mir.Operand{}
		}
	}
	switch in.Op {
	case isa.SMovB32, isa.VMovB32:
		if movesConstant(in) {
			k.constants[in.Args[0].Reg] = constant{uint32(in.Args[1].Imm), k.now}
		}
	case isa.SAndB32, isa.SOrB32, isa.SXorB32, isa.SAndn2B32, isa.SLshlB32, isa.SLshrB32, isa.SAshrI32, isa.SBfeU32, isa.SBfeI32:
		k.nonZero = in.Args[0]
	default:
		if in.Has(isa.WritesSCC) {
			k.nonZero = mir.Operand{}
		}
	}
}

// narrowsExec reports whether a write of EXEC can only turn lanes off.
func narrowsExec(f *mir.Func, in *mir.Inst) bool {
	switch in.Op {
	case isa.SAndSaveexecB32, isa.SAndSaveexecB64, isa.SAndn1SaveexecB32, isa.SAndn1SaveexecB64:
		return true
	case isa.SAndB32, isa.SAndB64, isa.SAndn2B32, isa.SAndn2B64:
		return in.Args[0] == f.Exec() && in.Args[1] == f.Exec()
	}
	return false
}
