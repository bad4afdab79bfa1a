package gcn

import "github.com/wavepipe/wavepipe/isa"

const longestMatrixGap = 20

func (in *inst) ordinaryVALU() bool { return in.is(isa.VALU) && !in.is(isa.MFMA|isa.WMMA) }

func ordinaryWrites(in *inst) []span   { return when(in.ordinaryVALU(), in.writes) }
func ordinaryOperands(in *inst) []span { return when(in.ordinaryVALU(), in.args[:]) }
func mfmaReads(in *inst) []span        { return when(in.is(isa.MFMA), in.reads) }
func mfmaExec(in *inst) []span         { return when(in.is(isa.MFMA), execSpan[:]) }
func mfmaWrites(in *inst) []span       { return when(in.is(isa.MFMA), in.writes) }
func mfmaAddend(in *inst) []span       { return when(in.is(isa.MFMA), in.addend()) }
func wmmaWrites(in *inst) []span       { return when(in.is(isa.WMMA), in.writes) }
func wmmaFactors(in *inst) []span      { return when(in.is(isa.WMMA), in.factors()) }
func wmmaAddend(in *inst) []span       { return when(in.is(isa.WMMA), in.addend()) }

func (in *inst) addend() []span  { return pick(in.is(isa.Sparse), in.args[:1], in.args[3:4]) }
func (in *inst) factors() []span { return in.args[1 : 3+b2u(in.is(isa.Sparse))] }

// resultUses returns the operands that need the whole of an MFMA's result: all but the next one's addend.
func resultUses(in *inst) []span {
	if in.is(isa.MFMA) {
		return in.factors()
	}
	return in.args[:]
}

// passes returns how many passes of four cycles an MFMA takes.
func (m *matrix) passes(g chips) int {
	switch {
	case m.size == 4:
		return 2 << b2u(m.result.width == 64)
	case g&gfx94x == 0 || m.blocks > 1 || m.plainFloats():
		return m.size / 2
	case m.depth*m.size == 2048 && m.sparse == nil && max(m.of[0].width, m.of[1].width) == 8:
		return m.size / 2
	}
	return m.size / 4
}

func (m *matrix) plainFloats() bool { return m.of[0].width >= 32 && !m.truncated }

// afterPasses returns the states from an MFMA that is not f64 until its result can be another's addend.
func (m *matrix) afterPasses(g chips) int {
	p := m.passes(g)
	if g&gfx94x == 0 || m.plainFloats() {
		return p
	}
	return p + 1 + int(b2u(g == gfx950))
}

func mfmaResultGap(g chips, first, second *inst) int {
	m, memory := first.matrix, second.is(isa.VMEM|isa.LDS)
	_, read := overlap(first.writes, second.reads, vectorRegs)
	switch {
	case m.result.width == 64 && m.size == 4:
		return pick(memory && read, 9, 6)
	case m.result.width == 64 && read:
		return pick(memory, 18, pick(g == gfx950, 19, 11))
	case m.result.width == 64:
		return 11
	case g&gfx94x == 0, m.size == 4 && !m.plainFloats():
		return m.passes(g) + 3
	}
	return m.afterPasses(g) + 2
}

func mfmaAddendGap(g chips, first, second *inst) int {
	m, chained := first.matrix, first.Op == second.Op && first.args[0] == second.args[3]
	switch {
	case m.result.width == 64 && m.size == 4:
		return 4
	case chained:
		return pick(g&gfx94x != 0 && m.size == 4, 2, 0)
	case m.result.width == 64:
		return pick(g == gfx950, 17, 9)
	}
	return m.afterPasses(g)
}

func mfmaOverwriteGap(g chips, first, _ *inst) int {
	m := first.matrix
	return pick(m.result.width == 64 || g&gfx94x != 0 && m.plainFloats(), 0, m.passes(g)-1)
}

// wmmaGap is for gfx1250, where other vector instructions run beside a WMMA.
func wmmaGap(_ chips, first, second *inst) int {
	m := first.matrix
	return pick(m.plainFloats(), 0, pick(m.result.integer.bits != 0, 8, 4)>>b2u(m.sparse != nil)+int(b2u(second.is(isa.WMMA))))
}

func (in *inst) doubleMFMA() bool { return in.is(isa.MFMA) && in.matrix.result.width == 64 }

func doubleMFMA(in *inst) []span { return when(in.doubleMFMA(), anySpan[:]) }
func doubleFMA(in *inst) []span {
	return when(in.Op == isa.VFmaF64 || in.Op == isa.VFmacF64, anySpan[:])
}

// On gfx908 the AGPRs belong to the matrix unit, which also runs the two instructions that move them.

func (in *inst) writesAccumulator() bool { return in.Op == isa.VAccvgprWriteB32 }
func (in *inst) readsAccumulator() bool  { return in.Op == isa.VAccvgprReadB32 }
func (in *inst) movesAccumulator() bool  { return in.writesAccumulator() || in.readsAccumulator() }

func matrixUnitReads(in *inst) []span {
	return when(in.is(isa.MFMA) || in.movesAccumulator(), in.reads)
}
func matrixUnitExec(in *inst) []span {
	return when(in.is(isa.MFMA) || in.writesAccumulator(), execSpan[:])
}
func accumulatorReadResult(in *inst) []span { return when(in.readsAccumulator(), in.writes) }
func memoryReads(in *inst) []span           { return when(in.is(isa.VMEM|isa.LDS), in.reads) }

func accumulatorUses(in *inst) []span {
	if in.is(isa.MFMA) {
		return in.reads
	}
	return when(in.movesAccumulator(), in.args[:])
}

func readsAsFactor(first, second *inst) bool {
	_, ok := overlap(first.writes, second.args[1:3], vectorRegs)
	return ok
}

func accumulatorWriteGap(_ chips, first, second *inst) int {
	if !first.writesAccumulator() {
		return 2
	}
	return pick(second.is(isa.MFMA) && !readsAsFactor(first, second), 1, 3)
}

func firstMFMAResultGap(g chips, first, second *inst) int {
	switch {
	case second.readsAccumulator():
		return first.matrix.passes(g) + 2
	case second.writesAccumulator():
		return first.matrix.passes(g) - 1
	case readsAsFactor(first, second):
		return 4
	}
	return pick(first.args[0] == second.args[3], 0, 2)
}

func firstMFMAOverwriteGap(g chips, first, _ *inst) int { return first.matrix.passes(g) - 3 }
