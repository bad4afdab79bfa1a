package gcn

import (
	"math"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// Every floating-point operation is written once, on float64. Sources are widened exactly; a result for a
// narrower format is kept rounded to odd, and is rounded for good when it is encoded.

// denormals says what an operand does with denormal values.
type denormals uint8

const (
	byMode denormals = iota
	flushed
	kept
)

// codec converts between an operand's bits and its value.
type codec struct {
	format    fp.Format
	integer   intType // if it has bits, the operand is an integer
	denormals denormals
}

func formatOf(name string) (fp.Format, bool) {
	for format, known := range [...]string{fp.F64: "f64", fp.F32: "f32", fp.F16: "f16", fp.BF16: "bf16",
		fp.FP8: "fp8", fp.BF8: "bf8", fp.FP6: "fp6", fp.BF6: "bf6", fp.FP4: "fp4"} {
		if name == known {
			return fp.Format(format), true
		}
	}
	return 0, false
}

func codecOf(typ string) codec {
	format, ok := formatOf(typ)
	switch {
	case !ok:
		return codec{integer: intTypeOf(typ)}
	case format >= fp.BF16:
		return codec{format: format, denormals: kept}
	}
	return codec{format: format}
}

// modeField returns the two bits for the codec's format from a four-bit field of MODE.
func (c *codec) modeField(field uint32) uint32 {
	if c.format != fp.F32 {
		field >>= 2
	}
	return field & 3
}

const (
	keepsInputs  = 1
	keepsOutputs = 2
)

func (c *codec) flushes(w *wave, direction uint32) bool {
	return c.denormals == flushed || c.denormals == byMode && c.modeField(w.mode>>modeDenormShift)&direction == 0
}

func (c *codec) rounding(w *wave) fp.Round {
	if c.format >= fp.BF16 {
		return fp.Nearest
	}
	return fp.Round(c.modeField(w.mode))
}

func (c *codec) decode(w *wave, bits uint64) float64 {
	if c.integer.bits != 0 {
		return float64(c.integer.extend(bits))
	}
	if c.flushes(w, keepsInputs) {
		bits = c.format.Flush(bits)
	}
	return c.format.Decode(bits)
}

func (c *codec) encode(w *wave, x float64, round fp.Round) uint64 {
	if c.integer.bits != 0 {
		return c.integer.saturate(int64(pick(x == x, min(max(x, -0x1p40), 0x1p40), 0)))
	}
	bits := c.format.Encode(x, round, c.format >= fp.F16 && w.mode&modeFP16Overflow != 0)
	if c.flushes(w, keepsOutputs) {
		return c.format.Flush(bits)
	}
	return bits
}

// floatEnv is how the operation that is executing rounds.
type floatEnv struct {
	result *codec
	round  fp.Round
}

// fma returns (a*b + c) * 2^scale.
func (e *floatEnv) fma(a, b, c float64, scale int) float64 {
	if e.result.format == fp.F64 {
		return fp.FMA(a, b, c, scale, e.round)
	}
	sum := fp.Sum(float64(a*b), c, e.round)
	if scale != 0 {
		return math.Ldexp(sum, min(max(scale, -600), 600))
	}
	return sum
}

func (e *floatEnv) add(a, b float64) float64 { return e.fma(a, 1, b, 0) }

func (e *floatEnv) mul(a, b float64) float64 {
	if e.result.format != fp.F64 || e.round == fp.Nearest || a == 0 || b == 0 {
		return a * b
	}
	return e.fma(a, b, 0, 0)
}

// rounded rounds an intermediate value as if it were the result.
func (w *wave) rounded(x float64) float64 {
	return w.result.format.Decode(w.result.encode(w, x, w.round))
}

func (w *wave) ieee() bool { return w.mode&modeIEEE != 0 && w.Family < isa.GFX12 }

type floatFunc func(w *wave, a, b, c float64) float64

// floatOp is an operation with the formats of its operands.
type floatOp struct {
	f          floatFunc
	from       [3]codec
	to         codec
	towardZero bool
	ownNaNs    bool // f chooses which NaN to return
}

func (r *run) floatLanes(in *inst, stem, typ string) laneFunc {
	if f := r.floatBitLanes(in, stem, typ); f != nil {
		return f
	}
	c := codecOf(typ)
	op := floatOp{from: [3]codec{c, c, c}, to: c}
	if in.is(isa.TiedDst) {
		in.readDestination()
	}
	if strings.HasPrefix(stem, "cvt_") || strings.HasPrefix(stem, "frexp_exp") {
		return r.conversionLanes(in, stem, op)
	}
	switch stem {
	case "ldexp":
		op.from[1] = codec{integer: intType{uint(pick[uint32](typ == "f16", 16, 32)), true}}
	case "trig_preop":
		op.from[1] = codec{integer: intType{bits: 5}}
	}
	for _, family := range [...]func(string, fp.Format) floatFunc{arithmetic, extremes, rounding, transcendental, division, graphics} {
		if op.f = family(stem, c.format); op.f != nil {
			break
		}
	}
	if op.f == nil {
		return nil
	}
	unfused := strings.HasPrefix(stem, "mad") || strings.HasPrefix(stem, "mac")
	switch {
	case unfused, in.is(isa.Trans) && c.format == fp.F32 && stem != "sin" && stem != "cos" && stem != "tanh":
		op.setDenormals(flushed)
	case stem == "div_scale", r.Family < isa.GFX9 && extremes(stem, c.format) != nil:
		op.setDenormals(kept)
	case stem == "div_fmas":
		op.setDenormals(kept)
		op.to = c
	}
	op.ownNaNs = strings.HasPrefix(stem, "div_fixup")
	return op.lanes(in)
}

func (op *floatOp) setDenormals(d denormals) {
	op.from[0].denormals, op.from[1].denormals, op.from[2].denormals, op.to.denormals = d, d, d, d
}

//go:noinline
func (op floatOp) lanes(in *inst) laneFunc {
	sources, modified := in.sources, in.Omod != 0 || in.Flags&isa.AttrClamp != 0
	return func(w *wave, a, b, c uint64) uint64 {
		var y, z float64
		x := op.from[0].decode(w, a)
		if sources > 1 {
			y = op.from[1].decode(w, b)
		}
		if sources > 2 {
			z = op.from[2].decode(w, c)
		}
		if w.result, w.round = &op.to, op.to.rounding(w); op.towardZero {
			w.round = fp.Zero
		}
		d := op.f(w, x, y, z)
		if d != d && !op.ownNaNs {
			d = fp.Quiet(pick(x != x, x, pick(y != y, y, pick(z != z, z, fp.DefaultNaN()))))
		}
		if modified && op.to.integer.bits == 0 {
			d = w.modifyOutput(in, d)
		}
		return op.to.encode(w, d, w.round)
	}
}

func (w *wave) modifyOutput(in *inst, x float64) float64 {
	if in.Omod != 0 && x == x && !w.ieee() && w.result.flushes(w, keepsOutputs) {
		x = w.rounded(x) * [...]float64{isa.Mul2: 2, isa.Mul4: 4, isa.Div2: 0.5}[in.Omod]
		x = pick(x == 0, 0, x)
	}
	switch {
	case in.Flags&isa.AttrClamp == 0:
		return x
	case x == x:
		return min(max(x, 0), 1)
	}
	return pick(w.mode&modeDX10Clamp != 0 || w.Family >= isa.GFX12, 0, x)
}

func identity(_ *wave, a, _, _ float64) float64 { return a }

func (r *run) conversionLanes(in *inst, stem string, op floatOp) laneFunc {
	to := stem[strings.LastIndexByte(stem, '_')+1:]
	kind := strings.TrimSuffix(stem, to)
	if kind == "cvt_pkrtz_" {
		kind = "cvt_pk_rtz_"
	}
	op.to, op.f, op.towardZero = codecOf(to), identity, kind == "cvt_pk_rtz_"
	if r.Family < isa.GFX8 && op.to.format == fp.F16 {
		op.to.denormals = kept
	} else if r.Family < isa.GFX8 && op.from[0].format == fp.F16 {
		op.from[0].denormals = kept
	}
	switch kind {
	case "frexp_exp_":
		op.f = func(_ *wave, a, _, _ float64) float64 {
			_, exponent := math.Frexp(a)
			return float64(exponent)
		}
	case "cvt_rpi_":
		op.f = func(_ *wave, a, _, _ float64) float64 { return math.Floor(a + 0.5) }
	case "cvt_flr_":
		op.f = func(_ *wave, a, _, _ float64) float64 { return math.Floor(a) }
	case "cvt_off_":
		op.f = func(_ *wave, a, _, _ float64) float64 { return a / 16 }
	case "cvt_norm_", "cvt_pknorm_":
		_, most := op.to.integer.limits()
		op.f = func(_ *wave, a, _, _ float64) float64 { return math.RoundToEven(max(a, -1) * float64(most)) }
	}
	_, typ := in.stem()
	var shift uint8
	if strings.HasPrefix(typ, "ubyte") {
		op.from[0], shift = codec{integer: intType{bits: 8}}, 8*(typ[5]-'0')
	} else if kind == "cvt_hi_" {
		shift = 16
	}
	f := op.lanes(in)
	switch {
	case strings.HasPrefix(kind, "cvt_pk"):
		return func(w *wave, a, b, _ uint64) uint64 { return f(w, a, 0, 0) | f(w, b, 0, 0)<<16 }
	case shift != 0:
		return func(w *wave, a, _, _ uint64) uint64 { return f(w, a>>shift, 0, 0) }
	}
	return f
}

// floatBitLanes returns the operations on floats that pass bits through.
func (r *run) floatBitLanes(in *inst, stem, typ string) laneFunc {
	c := codecOf(typ)
	switch in.Op {
	case isa.VMinLegacyF32, isa.VMaxLegacyF32:
		holds := pick[uint64](stem == "min_legacy", less, greater)
		return func(w *wave, a, b, _ uint64) uint64 {
			d := pick(relation(c.decode(w, a), c.decode(w, b)) == holds, a, b)
			if w.result, w.round = &c, fp.Nearest; in.Omod != 0 || in.Flags&isa.AttrClamp != 0 {
				return c.encode(w, w.modifyOutput(in, c.decode(w, d)), fp.Nearest)
			}
			return d
		}
	case isa.VPackB32F16:
		return func(w *wave, a, b, _ uint64) uint64 {
			if c.flushes(w, keepsInputs) {
				a, b = fp.F16.Flush(a), fp.F16.Flush(b)
			}
			return a | b<<16
		}
	case isa.VCvtPkU8F32:
		to := codecOf("u8")
		return func(w *wave, a, b, old uint64) uint64 {
			return old&^(255<<(b&3*8)) | to.encode(w, math.RoundToEven(c.decode(w, a)), fp.Nearest)<<(b&3*8)
		}
	}
	return nil
}

// mixLanes returns a single-precision multiply-add whose sources, and perhaps its result, have 16 bits.
func (r *run) mixLanes(in *inst, stem, typ string) laneFunc {
	single, narrow := codecOf("f32"), codecOf(mixedType(typ))
	op := floatOp{f: arithmetic(stem[:3], fp.F32)}
	if stem[:3] == "mad" {
		single.denormals = flushed
	}
	for i := range in.src {
		o := &in.src[i]
		if op.from[i] = narrow; o.Mods&isa.OpSelHi == 0 {
			if o.Kind == isa.Immediate && r.IsInline(o.Imm, o.typ) && o.Imm <= 0xffff {
				o.Imm = widenInline(o.Imm, narrow.format)
			}
			op.from[i], o.typ = single, isa.F32
		}
	}
	if op.to = single; in.dst.typ == isa.F32 {
		return op.lanes(in)
	}
	in.dst.sel = isa.Word0 + isa.Select(b2u(strings.HasSuffix(stem, "hi")))
	f := op.lanes(in)
	return func(w *wave, a, b, c uint64) uint64 {
		return narrow.encode(w, fp.F32.Decode(f(w, a, b, c)), narrow.rounding(w))
	}
}

func mixedType(typ string) string {
	if typ == "f32" {
		return "f16"
	}
	return typ
}

// widenInline returns the single-precision form of a 16-bit inline constant.
func widenInline(bits uint64, f fp.Format) uint64 {
	x := f.Decode(bits)
	switch n := int16(bits); {
	case n >= -16 && n <= 64:
		return uint64(uint32(n))
	case math.Abs(x) < 0.5:
		x = 1 / (2 * math.Pi)
	}
	return fp.F32.Encode(x, fp.Nearest, false)
}
