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
	sparse              *sparsity
	inRuns              bool       // the items of a lane lie in runs along k, as in a WMMA of formats that may differ
	places              [3][]place // of A and B by line and k, and of C and D by row and column
}

// element is the type of a matrix's items, which lie side by side from bit 0 of a lane's registers.
type element struct {
	codec
	width, stride, offset uint
}

var matrixName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v_[a-z]+_(scale(?:16)?_)?([a-z0-9]+)_(\d+)x\d+x(\d+)_?([a-z][a-z0-9]*)(?:_([bf][pf]8))?(?:_1k)?$`)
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
	if name == nil {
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
	case a == "f4":
		a, b, m.size, m.blocks = "fp4", "fp4", 16, 2
	case a == "f8f6f4":
		formats := [8]string{"fp8", "bf8", "fp6", "bf6", "fp4", "fp4", "fp4", "fp4"}
		a, b, m.controls = formats[m.controls.CBSZ&7], formats[m.controls.BLGP&7], isa.MatrixControl{}
	}
	m.of, m.result = [3]element{r.elementOf(a), r.elementOf(b), r.elementOf(addend)}, r.elementOf(result)
	if m.inRuns = m.wmma && strings.HasSuffix(name[5], "f4"); in.is(isa.Sparse) {
		m.makeSparse(in)
	}
	m.applyModifiers(in, strings.HasPrefix(a, "iu"))
	m.places = r.placesOf(in, m)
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
	if m.inRuns {
		return m.runPlace(i, block, line, k)
	} else if m.sparse != nil {
		return m.sparsePlace(i, line, k)
	}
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
		return column + 16*(row/8), row%8 + 8*block
	case m.wmma:
		return column + 16*(row/8) + 32*(row/4%2), row % 4
	case m.result.width == 64:
		return column + 4*block + 16*row, 0
	}
	// Four rows lie in neighbouring items. Such strips fill the lanes, and then go on in the next four items.
	strip, perItem := (block*m.size+row)/4, m.lanes/m.size
	return column + m.size*(strip%perItem), row%4 + 4*(strip/perItem)
}

// place is where an item lies in an operand.
type place struct {
	lane, dword, shift uint8
	odd                bool
}

// matrixLayout is what the places of a matrix instruction depend on.
type matrixLayout struct {
	op       isa.Op
	controls isa.MatrixControl
	of       [3]element
}

func (r *run) placesOf(in *inst, m *matrix) [3][]place {
	key := matrixLayout{in.Op, m.controls, m.of}
	places, known := r.layouts[key]
	for i := 0; i < len(places) && !known; i++ {
		length := pick(i < 2, m.depth, m.size)
		for n := range m.blocks * m.size * length {
			lane, item := m.placeOf(i, n/length, n%length)
			at := uint(item)*m.of[i].stride + m.of[i].offset
			places[i] = append(places[i], place{uint8(lane), uint8(at / 32), uint8(at % 32), item%2 == 1})
		}
	}
	if r.layouts == nil {
		r.layouts = map[matrixLayout][3][]place{}
	}
	r.layouts[key] = places
	return places
}

func (m *matrix) placeOf(i, line, k int) (lane, item int) {
	if i < 2 {
		return m.inputPlace(i, line/m.size, line%m.size, k)
	}
	return m.resultPlace(line/m.size, line%m.size, k)
}

// valueTables holds the value of every pattern of each format of up to 16 bits, once that is asked for.
var valueTables = func() (tables [fp.FP4 + 1]func() []float64) {
	for format := fp.F16; format <= fp.FP4; format++ {
		tables[format] = sync.OnceValue(func() []float64 {
			values := make([]float64, 1<<format.Width())
			for bits := range values {
				values[bits] = format.Decode(uint64(bits))
			}
			return values
		})
	}
	return tables
}()

// read puts the items of source i in values.
func (m *matrix) read(w *wave, in *inst, i int, values []float64) {
	o, e, places := &in.src[i], &m.of[i], m.places[i][:len(values)]
	mask := lowBits(e.width) &^ pick[uint64](m.truncated && i < 2, 1<<13-1, 0)
	if !o.vector() {
		x := e.decode(w, e.constant(w.scalar(&o.Operand))&mask)
		for n := range values {
			values[n] = x
		}
	} else if registers := w.v[o.Reg-isa.V0:]; e.integer.bits == 0 && (e.width == 16 || e.width == 8) {
		table := valueTables[e.format]()
		for n, p := range places {
			values[n] = table[uint64(registers[p.dword][p.lane&63]>>(p.shift&31))&mask]
		}
	} else {
		single := e.integer.bits == 0 && e.width == 32
		for n, p := range places {
			bits := uint64(registers[p.dword][p.lane&63])
			if x := math.Float32frombits(uint32(bits & mask)); single && x == x {
				values[n] = float64(x)
				continue
			}
			if uint(p.shift)+e.width > 32 {
				bits |= uint64(registers[p.dword+1][p.lane]) << 32
			}
			values[n] = e.decode(w, bits>>p.shift&mask)
		}
	}
	for n := 0; n < len(values) && o.Mods&(isa.Neg|isa.NegHi|isa.Abs) != 0; n++ {
		x, negate := values[n], o.Mods&isa.Neg != 0
		if i == 2 && o.Mods&(isa.NegHi|isa.Abs) != 0 {
			x = math.Abs(x)
		} else if i < 2 && e.width == 16 && places[n].odd {
			negate = o.Mods&isa.NegHi != 0
		}
		values[n] = pick(negate, -x, x)
	}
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
		m.read(w, in, i, items[:lines*m.depth])
		if m.sparse != nil && i == 0 {
			m.expand(w, items[:lines*m.depth])
		} else if m.scaled && m.wmma {
			m.scaleBlocks(w, in, i, items[:lines*m.depth])
		}
		for n := 0; n < lines*m.depth && m.scaled && !m.wmma; n += 32 {
			factor := m.scale(w, &in.Args[4+i], n/m.depth, n%m.depth/32)
			for k := range items[n : n+32] {
				items[n+k] *= factor
			}
		}
		if m.wmma && m.replicated {
			m.checkReplicas(w, &in.src[i])
		}
	}
	m.read(w, in, 2, sums)
	for row := range lines {
		m.addProducts(sums[row*m.size:][:m.size], inputs[0][row*m.depth:][:m.depth], inputs[1][(row-row%m.size)*m.depth:])
	}
	m.write(w, in, sums)
}

// addProducts adds a row of A times each column of B to a row of sums.
func (m *matrix) addProducts(sums, a, b []float64) {
	if n := len(a); m.of[0].width < 32 { // the products are exact, so it does not matter whether they are fused
		for column := 0; column < len(sums); column += 4 {
			s, b := (*[4]float64)(sums[column:]), b[column*n:]
			s0, s1, s2, s3, b0, b1, b2, b3 := s[0], s[1], s[2], s[3], b[:n], b[n:][:n], b[2*n:][:n], b[3*n:][:n]
			for k, x := range a {
				s0, s1, s2, s3 = s0+x*b0[k], s1+x*b1[k], s2+x*b2[k], s3+x*b3[k]
			}
			*s = [4]float64{s0, s1, s2, s3}
		}
		return
	}
	for k, x := range a {
		for column, sum := range sums {
			if sum = math.FMA(x, b[column*len(a)+k], sum); m.of[0].width == 32 {
				sum = float64(float32(sum))
			}
			sums[column] = sum
		}
	}
}

func (m *matrix) checkReplicas(w *wave, o *operand) {
	for reg := o.Reg; o.vector() && reg < o.Reg+isa.Reg(o.Size); reg++ {
		for v, other := w.vgpr(reg), 16; other < m.lanes; other++ {
			if v[other] != v[other%16] {
				w.failOn(o.Reg, "wmma-replication", "must hold the same in lanes %d and %d", other%16, other)
			}
		}
	}
}

func (m *matrix) write(w *wave, in *inst, sums []float64) {
	e, registers := &m.result, w.v[in.dst.Reg-isa.V0:]
	single := e.integer.bits == 0 && e.width == 32
	for n, p := range m.places[2][:len(sums)] {
		x := sums[n]
		if single && math.Abs(x) <= math.MaxFloat32 {
			registers[p.dword][p.lane&63] = math.Float32bits(float32(x))
			continue
		}
		bits := uint64(int64(x))
		if e.integer.bits == 0 || in.Flags&isa.AttrClamp != 0 {
			bits = e.encode(w, x, fp.Nearest)
		}
		if *e != m.of[2] { // the addend's items are wider
			_, item := m.placeOf(2, n/m.size, n%m.size)
			p.dword, p.shift = uint8(uint(item)*e.stride/32), uint8(uint(item)*e.stride%32)
		}
		if insertBits(&registers[p.dword][p.lane], bits, p.shift, uint8(min(e.width, 32))); e.width == 64 {
			registers[p.dword+1][p.lane] = uint32(bits >> 32)
		}
	}
}
