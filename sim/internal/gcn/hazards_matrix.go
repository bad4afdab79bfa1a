package gcn

import "github.com/wavepipe/wavepipe/isa"

const longestMatrixGap = 20

func (in *inst) ordinaryVALU() bool { return in.is(isa.VALU) && !in.is(isa.MFMA|isa.WMMA) }

func ordinaryWrites(in *inst) []span   { return when(in.ordinaryVALU(), in.writes) }
func ordinaryOperands(in *inst) []span { return when(in.ordinaryVALU(), in.args[:]) }
func mfmaReads(in *inst) []span        { return when(in.is(isa.MFMA), in.reads) }
func mfmaExec(in *inst) []span         { return when(in.is(isa.MFMA), execSpan[:]) }
func mfmaWrites(in *inst) []span       { return when(in.is(isa.MFMA), in.writes) }
func mfmaAddend(in *inst) []span       { return when(in.is(isa.MFMA), in.args[3:4]) }
func wmmaWrites(in *inst) []span       { return when(in.is(isa.WMMA), in.writes) }
func wmmaFactors(in *inst) []span      { return when(in.is(isa.WMMA), in.args[1:3]) }

// resultUses returns the operands that need the whole of an MFMA's result: all but the next one's addend.
func resultUses(in *inst) []span {
	if in.is(isa.MFMA) {
		return in.args[1:3]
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
	case m.depth*m.size == 2048 && max(m.of[0].width, m.of[1].width) == 8:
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
	return pick(m.plainFloats(), 0, pick(m.result.integer.bits != 0, 8, 4)+int(b2u(second.is(isa.WMMA))))
}
