package gcn

import (
	"math"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// Sparse products, and the scaled ones of gfx1250.

// sparsity is where the indices lie that say which two of every four items of A are kept.
type sparsity struct {
	indices   isa.Operand
	set       int
	twoHalves bool // of B along k, as from gfx950
}

// makeSparse puts the destination in the place of the addend.
func (m *matrix) makeSparse(in *inst) {
	m.sparse = &sparsity{in.src[2].Operand, int(m.controls.ABID), !m.wmma && in.src[1].Size == 8}
	if !m.wmma && m.controls.CBSZ&3 != 0 {
		m.sparse.set = 0
	}
	in.src[2], m.controls = in.dst, isa.MatrixControl{}
}

func (m *matrix) keptPerLane() int { return max(m.depth/2*m.size/m.lanes, 32/int(m.of[0].width)) }

// sparsePlace gives the four items of a group of A the places of its two, twice over.
func (m *matrix) sparsePlace(i, line, k int) (lane, item int) {
	perLane := m.depth * m.size / m.lanes
	switch {
	case i == 0:
		k, perLane = k/4*2+k%2, m.keptPerLane()
	case m.sparse.twoHalves:
		half, run := m.depth/2, perLane/2
		return line + m.size*(k%half/run), k%run + k/half*run
	}
	return line + m.size*(k/perLane), k % perLane
}

// expand moves the kept items of A to where their indices say.
func (m *matrix) expand(w *wave, items []float64) {
	o, perSet := &m.sparse.indices, 2*m.keptPerLane()
	first := m.sparse.set * perSet % (32 * int(o.Size))
	for n := 0; n < len(items); n += 4 {
		lane, item := m.sparsePlace(0, n/m.depth, n%m.depth)
		at := first + 2*item
		indices := w.vgpr(o.Reg + isa.Reg(at/32))[lane] >> (at % 32)
		a, b := items[n], items[n+1]
		clear(items[n : n+4])
		items[n+int(indices>>2&3)], items[n+int(indices&3)] = b, a
	}
}

// runPlace is for the two halves of a wave, which hold a line's items in alternate runs.
// The second block has its own rows of A, and the same B.
func (m *matrix) runPlace(i, block, line, k int) (lane, item int) {
	run := pick(m.of[i].width == 8, 16, 32)
	return line + 16*(k/run%2), k%run + k/(2*run)*run + pick(i == 0, block*m.depth/2, 0)
}

// scaleBlocks multiplies the items of source i by the bytes of its scale operand.
func (m *matrix) scaleBlocks(w *wave, in *inst, i int, items []float64) {
	const one = 0x7f
	o, controls := &in.Args[4+i], in.Ctrl.Matrix()
	length := m.depth / 4 / int(in.info.Operands[4].Size)
	for n := 0; n < len(items); n += length {
		line, block := n/m.depth, n%m.depth/length
		if i == 1 || m.blocks == 1 {
			line = line%16 + 16*int(b2u(o.Mods&isa.Hi != 0))
		}
		bits := uint64(one)
		if o.Kind == isa.Register && o.Reg >= isa.V0 {
			bits = uint64(uint8(w.vgpr(o.Reg + isa.Reg(block/4))[line] >> (block % 4 * 8)))
		} else if o.Kind == isa.Register || o.Imm != 0 {
			bits = w.scalar(o) & 255
		}
		factor := pick(bits == 255, math.NaN(), math.Ldexp(1, int(bits)-127))
		if format := pick(i == 0, controls.ScaleA, controls.ScaleB); format != 0 {
			factor = pick(format == 1, decodeE5M3(bits), fp.FP8.Decode(bits&127))
		}
		for k := range length {
			items[n+k] *= factor
		}
	}
}
