package hazards

import (
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

func matrixRules() Rules {
	const longest = 20
	return Rules{{
		Name: "valu-vgpr-to-mfma", When: has(isa.AGPRs),
		Producer: Vector, Consumer: MFMA, Reach: 2,
		Linked: func(p, c *mir.Inst) bool { return !p.Has(isa.MFMA) && readsVectorResult(p, c) },
	}, {
		Name: "valu-exec-to-mfma", When: has(isa.AGPRs),
		Producer: VectorToExec, Consumer: MFMA, Reach: 4, Linked: always,
	}, {
		Name: "valu-across-f64-mfma-to-memory", When: has(isa.DoubleMFMAHidesResult),
		Producer: Vector, Across: DoubleMFMA, Consumer: VectorMemory | LocalMemory, Reach: 2, Linked: readsVectorResult,
	}, {
		Name: "f64-mfma-to-f64-fma", When: has(isa.UnifiedVGPRFile),
		Producer: DoubleMFMA, Consumer: Vector, Reach: 2,
		Linked: func(_, c *mir.Inst) bool { return c.Op == isa.VFmaF64 || c.Op == isa.VFmacF64 },
	}, {
		Name: "valu-exec-to-accumulator-write", When: hasSeparateAccumulators,
		Producer: VectorToExec, Consumer: AccumulatorMove, Reach: 4,
		Linked: func(_, c *mir.Inst) bool { return c.Op == isa.VAccvgprWriteB32 },
	}, {
		Name: "valu-across-accumulator-move-to-memory", When: hasSeparateAccumulators,
		Producer: Vector, Across: AccumulatorMove, Consumer: VectorMemory | LocalMemory, Reach: 2, Linked: readsVectorResult,
	}, {
		Name: "separate-accumulator-file", When: hasSeparateAccumulators,
		Producer: Vector, Consumer: Vector | VectorMemory | LocalMemory, Reach: 3,
		Linked: func(p, c *mir.Inst) bool {
			moves := p.Op == isa.VAccvgprWriteB32 || c.Op == isa.VAccvgprWriteB32 || p.Op == isa.VAccvgprReadB32 && !c.Has(isa.VALU)
			return moves && readsVectorResult(p, c) || p.Op == isa.VAccvgprWriteB32 && p.Op == c.Op && touchesVectorResult(p, c)
		},
	}, {
		Name: "mfma-result", When: has(isa.AGPRs),
		Producer: MFMA, Consumer: Vector | VectorMemory | LocalMemory | Transfer, Reach: longest, Distance: resultDistance,
	}, {
		Name: "mfma-result-to-accumulator", When: has(isa.AGPRs),
		Producer: MFMA, Consumer: MFMA, Reach: longest, Distance: accumulatorDistance,
	}, {
		Name: "mfma-accumulator-overwritten", When: has(isa.AGPRs),
		Producer: MFMA, Consumer: Vector | VectorMemory | LocalMemory, Reach: longest,
		Distance: func(t *isa.Target, p, c *mir.Inst) int {
			if c.Has(isa.MFMA) || p.Has(isa.DoubleRate) || t.Has(isa.ForwardingHazards) && hasF32Inputs(p) || !writes(c, accumulator(p)) {
				return 0
			}
			return passes(t, p) - 1
		},
	}, {
		Name: "wmma-result-to-wmma", When: func(t *isa.Target) bool { return t.HasOp(isa.VWmmaF3216x16x16F16) },
		Producer: WMMA, Consumer: WMMA | Transfer, Fix: VectorNops, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return !c.Has(isa.WMMA) || feeds(p, c.Args[1:3], false) },
	}, {
		Name: "wmma-coexecution", When: has(isa.CoexecutionHazards),
		Producer: WMMA, Consumer: Vector | Transfer, Fix: VectorNops, Reach: 9,
		Distance: func(_ *isa.Target, p, c *mir.Inst) int {
			distance := 4
			if name := p.Info().Name; strings.HasSuffix(name, "iu8") || strings.Contains(name, "x128") {
				distance = 8
			}
			switch {
			case kindsOf(c)&Transfer != 0 || c.Has(isa.WMMA) && feeds(p, c.Args[1:3], false):
				return distance + 1
			case !c.Has(isa.WMMA) && (touchesVectorResult(p, c) || feeds(c, p.Sources(), false)):
				return distance
			}
			return 0
		},
	}}
}

func hasSeparateAccumulators(t *isa.Target) bool {
	return t.Has(isa.AGPRs) && !t.Has(isa.UnifiedVGPRFile)
}

func accumulator(in *mir.Inst) mir.Operand {
	if in.Has(isa.Sparse) {
		return in.Args[0]
	}
	return in.Args[3]
}

func hasF32Inputs(in *mir.Inst) bool {
	return in.Args[1].Size == 1 && strings.HasSuffix(in.Info().Name, "f32")
}

// passes returns how many passes of four cycles an MFMA takes. That follows from the size of its result,
// and halves for the single-block operations on narrow inputs from the chips with forwarding hazards on.
func passes(t *isa.Target, in *mir.Inst) int {
	name, size := in.Info().Name, in.Args[0].Size
	n := 8
	switch {
	case strings.Contains(name, "_4x4x"):
		return 2
	case size == 32:
		return 16
	case strings.Contains(name, "_32x32x"):
		n = 16
	case size == 16:
		return 8
	}
	hasEightBitFormat := strings.HasSuffix(name, "f8f6f4") && max(in.Args[1].Size, in.Args[2].Size) == 8
	if t.Has(isa.ForwardingHazards) && !hasF32Inputs(in) && !hasEightBitFormat {
		return n / 2
	}
	return n
}

// resultDistance is for all uses of a result but as the next MFMA's accumulator or destination.
func resultDistance(t *isa.Target, p, c *mir.Inst) int {
	uses := c.Args
	if c.Has(isa.MFMA) {
		uses = c.Args[1:3]
		if c.Has(isa.Sparse) {
			uses = c.Args[1:4]
		}
	}
	if !feeds(p, uses, false) && !feeds(p, c.Args[min(len(c.Args), 4):], false) && kindsOf(c)&Transfer == 0 {
		return 0
	}
	slower, n := t.Has(isa.SlowerMFMAResults), passes(t, p)
	switch {
	case p.Op == isa.VMfmaF644x4x4f64 && c.Has(isa.VALU):
		return 6
	case p.Op == isa.VMfmaF644x4x4f64:
		return 9
	case p.Has(isa.DoubleRate) && slower:
		return 19
	case p.Has(isa.DoubleRate) && c.Has(isa.VALU):
		return 11
	case p.Has(isa.DoubleRate):
		return 18
	case t.Has(isa.ForwardingHazards) && hasF32Inputs(p):
		return n + 2
	case slower && n > 2:
		return n + 4
	}
	return n + 3
}

func accumulatorDistance(t *isa.Target, p, c *mir.Inst) int {
	result, next := p.Args[0], accumulator(c)
	if !result.Overlaps(next) {
		return 0
	}
	slower, n := t.Has(isa.SlowerMFMAResults), passes(t, p)
	chained := p.Op == c.Op && result.Reg == next.Reg && result.Size == next.Size
	switch {
	case p.Op == isa.VMfmaF644x4x4f64:
		return 4
	case chained && n == 2 && t.Has(isa.ForwardingHazards):
		return 2
	case chained:
		return 0
	case p.Has(isa.DoubleRate) && slower:
		return 17
	case p.Has(isa.DoubleRate):
		return 9
	case !t.Has(isa.ForwardingHazards) && c.Has(isa.DoubleRate):
		return n + 1
	case !t.Has(isa.ForwardingHazards) || hasF32Inputs(p):
		return n
	case slower:
		return n + 2
	}
	return n + 1
}
