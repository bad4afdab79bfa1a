package opencl

import (
	"math"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// rounding cuts a suffix such as _rtz from a name, and returns its last letter, or 0.
func rounding(name string) (rest string, mode byte) {
	if i := len(name) - len("_rte"); i > 0 && strings.HasPrefix(name[i:], "_rt") && strings.ContainsAny(name[i+3:], "ezpn") {
		return name[:i], name[i+3]
	}
	return name, 0
}

func (b *body) conversion() ir.Value {
	name, mode := rounding(b.name)
	name, saturates := strings.CutSuffix(name, "_sat")
	to, ok := strings.CutPrefix(name, "convert_")
	if !ok || len(b.args) != 1 || b.params[0].Pointer || !b.result.Elem().IsInt() && !b.result.Elem().IsFloat() {
		return 0
	}
	x, t, toSigned := b.args[0], b.result, !strings.HasPrefix(to, "u")
	switch fromFloat := b.typeOf(x).Elem().IsFloat(); {
	case t.Elem().IsFloat():
		return b.toFloat(x, t, mode)
	case !fromFloat && saturates:
		return b.saturate(x, b.signed, t, toSigned)
	case !fromFloat:
		return b.resize(x, t, b.signed)
	}
	if op, rounds := map[byte]ir.Op{'e': ir.Rint, 'p': ir.Ceil, 'n': ir.Floor}[mode]; rounds {
		x = b.Op(op, x)
	}
	if saturates {
		return b.Emit(either(toSigned, ir.FPToSISat, ir.FPToUISat), t, x)
	}
	return b.Cast(either(toSigned, ir.FPToSI, ir.FPToUI), x, t)
}

// toFloat converts to nearest, and for the other modes takes one step back where that went the wrong way.
func (b *body) toFloat(x ir.Value, t ir.Type, mode byte) ir.Value {
	from := b.typeOf(x)
	var nearest, above, below ir.Value
	switch {
	case from == t:
		return x
	case from.Elem().IsFloat() && from.Bits() < t.Bits():
		return b.Cast(ir.FPExt, x, t)
	case from.Elem().IsFloat():
		nearest = b.Cast(ir.FPTrunc, x, t)
		back := b.Cast(ir.FPExt, nearest, from)
		above, below = b.Cmp(ir.FloatOGT, back, x), b.Cmp(ir.FloatOLT, back, x)
	default:
		nearest = b.Cast(either(b.signed, ir.SIToFP, ir.UIToFP), x, t)
		back := b.Emit(either(b.signed, ir.FPToSISat, ir.FPToUISat), from, nearest)
		beyond := b.Cmp(ir.FloatOGE, nearest, b.float(nearest, math.Ldexp(1, from.Elem().Bits()-either(b.signed, 1, 0))))
		above = b.Op(ir.Or, beyond, b.Cmp(either(b.signed, ir.IntSGT, ir.IntUGT), back, x))
		below = b.Op(ir.Or, b.Cmp(ir.FloatOEQ, nearest, b.float(nearest, math.Inf(-1))), b.Cmp(either(b.signed, ir.IntSLT, ir.IntULT), back, x))
	}
	if mode == 0 || mode == 'e' {
		return nearest
	}
	raw := b.bits(nearest)
	negative, outwards, inwards := b.isNegative(raw), b.int(raw, 1), b.int(raw, -1)
	wrong, step := b.Select(negative, below, above), inwards
	switch mode {
	case 'p':
		wrong, step = below, b.Select(negative, inwards, outwards)
	case 'n':
		wrong, step = above, b.Select(negative, outwards, inwards)
	}
	return b.Cast(ir.BitCast, b.Select(wrong, b.Op(ir.Add, raw, step), raw), t)
}

// transfer serves vloadN and vstoreN, and their forms for halves in memory.
func (b *body) transfer() ir.Value {
	name, mode := rounding(b.name)
	rest, loads := strings.CutPrefix(name, "vload")
	rest, stores := strings.CutPrefix(rest, "vstore")
	n := len(b.args)
	if loads == stores || n != either(loads, 2, 3) || !b.params[n-1].Pointer {
		return 0
	}
	rest, aligned := strings.CutPrefix(rest, "a")
	rest, halves := strings.CutPrefix(rest, "_half")
	t, elem := either(loads, b.result, b.typeOf(b.args[0])), elemType(b.params[n-1].Base)
	if lanes := t.Lanes(); rest != either(lanes > 1, strconv.Itoa(lanes), "") || halves && !t.Elem().IsFloat() || !halves && t.Elem() != elem {
		return 0
	}
	stride, align := int64(t.Lanes()), uint64(elem.Bits()/8)
	if aligned {
		stride += either(stride == 3, int64(1), 0)
		align *= uint64(stride)
	}
	index := b.args[n-2]
	ptr := b.GEP(elem, b.args[n-1], b.Op(ir.Mul, index, b.int(index, stride)))
	if loads {
		return b.toFloat(b.Load(t.WithElem(elem), ptr, align), t, 0)
	}
	return b.Store(b.toFloat(b.args[0], t.WithElem(elem), mode), ptr, align)
}
