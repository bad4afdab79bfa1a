package gcn

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// matrix is an MFMA or WMMA instruction: D = A*B + C for each of several blocks, where A is size by depth.
// It acts on all lanes, rounds to nearest and keeps denormals, whatever EXEC and MODE say.
type matrix struct {
	size, depth, blocks int
	of                  [3]element // A, B and C
	result              element
	controls            isa.MatrixControl
	wmma, replicated    bool
	lanes               int
	truncated           bool // f32 inputs lose their low 13 bits
	scaled              bool
}

// element is the type of a matrix's items, which lie side by side from bit 0 of a lane's registers.
type element struct {
	codec
	width, stride, offset uint
}

var matrixName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v_\w\w\w\w_(scale_)?([a-z0-9]+)_(\d+)x\d+x(\d+)_?([a-z][a-z0-9]*)(?:_([bf][pf]8))?(?:_1k)?$`)
})

func (r *run) elementOf(name string) element {
	if strings.HasPrefix(name, "iu") {
		name = name[1:]
	}
	e := element{codec: r.narrowCodec(strings.TrimPrefix(name, "x"))}
	if e.denormals, e.width = kept, e.integer.bits; e.width == 0 {
		e.width = e.format.Width()
	}
	e.stride = e.width
	return e
}

func (r *run) matrixAction(in *inst) action {
	name := matrixName().FindStringSubmatch(in.info.Name)
	if name == nil || in.is(isa.Sparse) || in.is(isa.WMMA) && (name[1] != "" || name[5] == "f8f6f4") {
		return nil
	}
	m := &matrix{controls: in.Ctrl.Matrix(), wmma: in.is(isa.WMMA), replicated: r.Has(isa.WMMAReplicatedInputs),
		lanes: r.WaveSize, blocks: 1, scaled: name[1] != "", truncated: name[5] == "xf32"}
	m.size, _ = strconv.Atoi(name[3])
	m.depth, _ = strconv.Atoi(name[4])
	result, addend, a, b := name[2], name[2], name[5], name[5]
	switch {
	case result == "bf16f32":
		result, addend = "bf16", "f32"
	case name[6] != "":
		b = name[6]
	case a == "f8f6f4":
		formats := [8]string{"fp8", "bf8", "fp6", "bf6", "fp4", "fp4", "fp4", "fp4"}
		a, b, m.controls = formats[m.controls.CBSZ&7], formats[m.controls.BLGP&7], isa.MatrixControl{}
	}
	m.of, m.result = [3]element{r.elementOf(a), r.elementOf(b), r.elementOf(addend)}, r.elementOf(result)
	m.applyModifiers(in, strings.HasPrefix(a, "iu"))
	in.matrix = m
	return m.run
}

func (m *matrix) applyModifiers(in *inst, signedByNeg bool) {
	for i := 0; signedByNeg && i < 2; i++ {
		m.of[i].integer.signed, in.src[i].Mods = in.src[i].Mods&isa.Neg != 0, 0
	}
	switch {
	case m.wmma && m.replicated && m.result.width == 16:
		m.result.stride, m.result.offset = 32, 16*uint(b2u(in.src[2].Mods&isa.Hi != 0))
		m.of[2] = m.result
	case !m.wmma:
		m.blocks = int(in.dst.Size) * 32 / int(m.result.width) * m.lanes / (m.size * m.size)
	}
	if m.result.width == 64 {
		for i := range in.src {
			in.src[i].Mods = isa.Neg * isa.SrcMods(m.controls.BLGP>>i&1)
		}
		m.controls = isa.MatrixControl{}
	}
}

// inputPlace returns where source i keeps item k of a row of A, or of a column of B.
func (m *matrix) inputPlace(i, block, line, k int) (lane, item int) {
	groups := m.lanes / (m.size * m.blocks) // of lanes that share a row between them
	if m.wmma && m.replicated {
		groups = 1
	}
	perLane := max(m.depth/groups, 32/int(m.of[i].width))
	group, item := k/perLane, k%perLane
	if !m.wmma && perLane == 32 && m.of[i].width == 8 { // as two instructions of half the depth, side by side
		group, item = k%(m.depth/2)/16, k%16+k/(m.depth/2)*16
	}
	lane = line + m.size*(block+m.blocks*group)
	switch span := m.lanes >> m.controls.CBSZ; {
	case m.wmma:
		return lane, item
	case i == 0:
		return (lane%max(span, 1) + span*int(m.controls.ABID)) % m.lanes, item
	}
	return [8]int{lane, lane % 32, lane%32 + 32, (lane + 16) % 64, lane % 16, lane%16 + 16, lane%16 + 32, lane%16 + 48}[m.controls.BLGP&7], item
}

// resultPlace returns where C and D keep an item.
func (m *matrix) resultPlace(block, row, column int) (lane, item int) {
	switch groups := m.lanes / 16; {
	case m.wmma && m.replicated, m.result.width == 64 && m.size == 16:
		return column + 16*(row%groups), row / groups
	case m.wmma && m.lanes == 32:
		return column + 16*(row/8), row % 8
	case m.wmma:
		return column + 16*(row/8) + 32*(row/4%2), row % 4
	case m.result.width == 64:
		return column + 4*block + 16*row, 0
	}
	// Four rows lie in neighbouring items. Such strips fill the lanes, and then go on in the next four items.
	strip, perItem := (block*m.size+row)/4, m.lanes/m.size
	return column + m.size*(strip%perItem), row%4 + 4*(strip/perItem)
}

func (m *matrix) read(w *wave, in *inst, i, lane, item int) float64 {
	o, e := &in.src[i], &m.of[i]
	at, bits := uint(item)*e.stride+e.offset, uint64(0)
	if o.vector() {
		reg := o.Reg + isa.Reg(at/32)
		if bits = uint64(w.vgpr(reg)[lane]); at%32+e.width > 32 {
			bits |= uint64(w.vgpr(reg + 1)[lane]) << 32
		}
		bits = bits >> (at % 32) & lowBits(e.width)
	} else {
		bits = e.constant(w.scalar(&o.Operand))
	}
	if m.truncated && i < 2 {
		bits &^= 1<<13 - 1
	}
	x, negate := e.decode(w, bits), o.Mods&isa.Neg != 0
	if i == 2 && o.Mods&(isa.NegHi|isa.Abs) != 0 {
		x = math.Abs(x)
	} else if i < 2 && e.width == 16 && item%2 == 1 {
		negate = o.Mods&isa.NegHi != 0
	}
	return pick(negate, -x, x)
}

// constant returns the item that an inline constant stands for. The decoder gives it in 32 bits.
func (e *element) constant(bits uint64) uint64 {
	if n := int32(bits); e.integer.bits != 0 || n >= -16 && n <= 64 {
		return uint64(n) & lowBits(e.width)
	}
	return e.format.Encode(fp.F32.Decode(bits), fp.Nearest, false)
}

// scale returns the factor of a line's items from 32*group on: a byte of the scale operand, as an exponent.
func (m *matrix) scale(w *wave, o *isa.Operand, line, group int) float64 {
	var word uint64
	if o.Kind == isa.Register && o.Reg >= isa.V0 {
		word = uint64(w.vgpr(o.Reg)[line+m.size*group])
	} else {
		word = w.scalar(o)
	}
	exponent := int(word >> (8*b2u(o.Mods&isa.Hi != 0) + 16*b2u(o.Mods&isa.OpSelHi != 0)) & 255)
	return pick(exponent == 255, math.NaN(), math.Ldexp(1, exponent-127))
}

func (m *matrix) run(w *wave, in *inst) {
	lines := m.blocks * m.size
	if need := 2*lines*m.depth + lines*m.size; len(w.items) < need {
		w.items = make([]float64, need)
	}
	inputs := [2][]float64{w.items, w.items[lines*m.depth:]}
	sums := w.items[2*lines*m.depth:][:lines*m.size]
	for i, items := range inputs {
		for n := range lines * m.depth {
			line, k := n/m.depth, n%m.depth
			lane, item := m.inputPlace(i, line/m.size, line%m.size, k)
			if items[n] = m.read(w, in, i, lane, item); m.scaled {
				items[n] *= m.scale(w, &in.Args[4+i], line, k/32)
			}
			if m.wmma && m.replicated {
				m.checkReplica(w, in, i, lane, item, items[n])
			}
		}
	}
	for n := range sums {
		row, column := n/m.size, n%m.size
		lane, item := m.resultPlace(row/m.size, row%m.size, column)
		sum, b := m.read(w, in, 2, lane, item), inputs[1][(row-row%m.size+column)*m.depth:]
		for k, a := range inputs[0][row*m.depth:][:m.depth] {
			if sum = math.FMA(a, b[k], sum); m.of[0].width == 32 {
				sum = float64(float32(sum))
			}
		}
		sums[n] = sum
	}
	for n, sum := range sums {
		lane, item := m.resultPlace(n/m.size/m.size, n/m.size%m.size, n%m.size)
		m.write(w, in, lane, item, sum)
	}
}

func (m *matrix) checkReplica(w *wave, in *inst, i, lane, item int, x float64) {
	for other := lane + 16; other < m.lanes; other += 16 {
		if math.Float64bits(m.read(w, in, i, other, item)) != math.Float64bits(x) {
			w.failOn(in.src[i].Reg, "wmma-replication", "must hold the same in lanes %d and %d", lane, other)
		}
	}
}

func (m *matrix) write(w *wave, in *inst, lane, item int, x float64) {
	e := &m.result
	bits := uint64(int64(x))
	if e.integer.bits == 0 || in.Flags&isa.AttrClamp != 0 {
		bits = e.encode(w, x, fp.Nearest)
	}
	at := uint(item)*e.stride + e.offset
	reg := in.dst.Reg + isa.Reg(at/32)
	if insertBits(&w.vgpr(reg)[lane], bits, uint8(at%32), uint8(min(e.width, 32))); e.width == 64 {
		w.vgpr(reg + 1)[lane] = uint32(bits >> 32)
	}
}
