package cdna

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// MatrixUnit holds the wait states, beyond its passes, that an MFMA's result takes to reach each kind of use.
type MatrixUnit struct {
	// HalfPasses says that single-block operations on narrow inputs take half the passes.
	// Those on f32 inputs then run on another pipeline, which has distances of its own.
	HalfPasses bool
	// ToUse is for any use but as the next accumulator; that of two passes takes no more than three.
	ToUse int
	// ToAccumulator is for an MFMA that is not the same operation on the same registers.
	ToAccumulator int
	// These three are whole distances, from the larger f64 operation.
	DoubleToVector, DoubleToMemory, DoubleToAccumulator int
}

// First is the matrix unit of gfx908 and gfx90a.
var First = MatrixUnit{ToUse: 3, DoubleToVector: 11, DoubleToMemory: 18, DoubleToAccumulator: 9}

// AddMatrixUnit gives a model the passes and hazards of a matrix unit, in place of any that it has.
func AddMatrixUnit(m *machine.Model, u MatrixUnit) {
	const longest = 20
	m.Timing.MatrixPasses = u.passes
	m.Timing.MatrixOverlaps = func(in *mir.Inst) bool { return !in.Has(isa.DoubleRate) && !u.runsApart(in) }
	m.Hazards.Set([]machine.Hazard{{
		Name:     "valu-vgpr-to-mfma",
		Producer: machine.Vector, Consumer: machine.MFMA, Reach: 2,
		Linked: func(p, c *mir.Inst) bool { return !p.Has(isa.MFMA) && machine.ReadsVectorResult(p, c) },
	}, {
		Name:     "valu-exec-to-mfma",
		Producer: machine.VectorToExec, Consumer: machine.MFMA, Reach: 4,
	}, {
		Name:     "mfma-result",
		Producer: machine.MFMA, Consumer: machine.UsesVGPRs | machine.Transfer, Reach: longest, Distance: u.toUse,
	}, {
		Name:     "mfma-result-to-accumulator",
		Producer: machine.MFMA, Consumer: machine.MFMA, Reach: longest, Distance: u.toAccumulator,
	}, {
		Name:     "mfma-accumulator-overwritten",
		Producer: machine.MFMA, Consumer: machine.UsesVGPRs, Reach: longest,
		Distance: func(t *machine.Timing, p, c *mir.Inst) int {
			if c.Has(isa.MFMA) || p.Has(isa.DoubleRate) || u.runsApart(p) || !machine.Writes(c, accumulator(p)) {
				return 0
			}
			return t.MatrixPasses(p) - 1
		},
	}}...)
}

func accumulator(in *mir.Inst) mir.Operand {
	if in.Has(isa.Sparse) {
		return in.Args[0]
	}
	return in.Args[3]
}

// runsApart reports whether an MFMA has f32 inputs and a pipeline for them.
func (u MatrixUnit) runsApart(in *mir.Inst) bool {
	switch in.Op {
	case isa.VMfmaF3232x32x1f32, isa.VMfmaF3232x32x2f32, isa.VMfmaF3216x16x1f32, isa.VMfmaF3216x16x4f32,
		isa.VMfmaF324x4x1f32:
		return u.HalfPasses
	}
	return false
}

// passes is half the rows of a block, or half that again.
func (u MatrixUnit) passes(in *mir.Inst) int {
	info := in.Info()
	rows := int(info.Tile.M)
	severalBlocks := rows == 4 || int(in.Args[0].Size)*64 > rows*rows && !info.Is(isa.DoubleRate)
	eightBitFormat := info.Operands[1].Size == 0 && max(in.Args[1].Size, in.Args[2].Size) == 8
	if !u.HalfPasses || severalBlocks || eightBitFormat || u.runsApart(in) {
		return rows / 2
	}
	return rows / 4
}

// toUse is for all uses of a result but as the next MFMA's accumulator or destination.
func (u MatrixUnit) toUse(t *machine.Timing, p, c *mir.Inst) int {
	uses := c.Args
	if c.Has(isa.MFMA) {
		uses = machine.FactorsOf(c)
	}
	scales := c.Args[min(len(c.Args), 4):]
	if c.Has(isa.Sparse) {
		scales = nil // what follows is the accumulator
	}
	switch n := t.MatrixPasses(p); {
	case !machine.Feeds(p, uses, false) && !machine.Feeds(p, scales, false) && machine.KindsOf(c)&machine.Transfer == 0:
		return 0
	case p.Op == isa.VMfmaF644x4x4f64 && c.Has(isa.VALU):
		return 6
	case p.Op == isa.VMfmaF644x4x4f64:
		return 9
	case p.Has(isa.DoubleRate) && c.Has(isa.VALU):
		return u.DoubleToVector
	case p.Has(isa.DoubleRate):
		return u.DoubleToMemory
	case u.runsApart(p):
		return n + 2
	case n == 2:
		return n + 3
	default:
		return n + u.ToUse
	}
}

func (u MatrixUnit) toAccumulator(t *machine.Timing, p, c *mir.Inst) int {
	result, next := p.Args[0], accumulator(c)
	chained := p.Op == c.Op && result.Reg == next.Reg && result.Size == next.Size
	switch n := t.MatrixPasses(p); {
	case !result.Overlaps(next):
		return 0
	case p.Op == isa.VMfmaF644x4x4f64:
		return 4
	case chained && n == 2 && u.HalfPasses:
		return 2
	case chained:
		return 0
	case p.Has(isa.DoubleRate):
		return u.DoubleToAccumulator
	case !u.HalfPasses && c.Has(isa.DoubleRate):
		return n + 1
	case u.runsApart(p):
		return n
	default:
		return n + u.ToAccumulator
	}
}
