package exectest

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"sort"
	"strings"
)

// Computing in double and then narrowing rounds the basic operations rightly, since double has over twice the bits.

func floatOperations(t Type) []Operation {
	list := []Operation{selection(t)}
	add := func(text string, arity int, ulps int64, define func(x, y float64) float64) {
		list = append(list, Operation{Result: t, Args: slices.Repeat([]Type{t}, arity), Text: text, ULPs: ulps, Define: func(a []*big.Int) *big.Int {
			return t.encode(define(t.decode(a[0]), t.decode(a[arity-1])))
		}})
	}
	unary := func(name string, ulps int64, define func(float64) float64) {
		add("%r = call $R @llvm."+name+"($0)", 1, ulps, func(x, _ float64) float64 { return define(x) })
	}
	add("%r = fadd $0, #1", 2, 0, func(x, y float64) float64 { return x + y })
	add("%r = fsub $0, #1", 2, 0, func(x, y float64) float64 { return x - y })
	add("%r = fmul $0, #1", 2, 0, func(x, y float64) float64 { return x * y })
	add("%r = fdiv $0, #1", 2, 0, func(x, y float64) float64 { return x / y })
	add("%r = frem $0, #1", 2, 0, math.Mod)
	add("%r = fneg $0", 1, 0, func(x, _ float64) float64 { return -x })
	add("%r = call $R @llvm.copysign($0, $1)", 2, 0, math.Copysign)
	for i, pick := range []func(x, y float64) float64{func(x, y float64) float64 { return min(x, y) }, func(x, y float64) float64 { return max(x, y) }} {
		call := "%r = call $R @llvm." + []string{"min", "max"}[i]
		ofNumbers := func(x, y float64) float64 {
			switch {
			case math.IsNaN(x):
				return y
			case math.IsNaN(y):
				return x
			}
			return pick(x, y)
		}
		add(call+"imum($0, $1)", 2, 0, pick)
		add(call+"imumnum($0, $1)", 2, 0, ofNumbers)
		add(call+"num($0, $1)", 2, 0, ofNumbers)
	}
	unary("fabs", 0, math.Abs)
	unary("sqrt", 0, math.Sqrt)
	unary("floor", 0, math.Floor)
	unary("ceil", 0, math.Ceil)
	unary("trunc", 0, math.Trunc)
	unary("round", 0, math.Round)
	unary("rint", 0, math.RoundToEven)
	unary("nearbyint", 0, math.RoundToEven)
	unary("roundeven", 0, math.RoundToEven)
	unary("canonicalize", 0, func(x float64) float64 { return x })
	if t.Bits < 64 {
		unary("exp", 2, math.Exp)
		unary("exp2", 1, math.Exp2)
		unary("exp10", 2, func(x float64) float64 { return math.Pow(10, x) })
		unary("log", 2, math.Log)
		unary("log2", 1, func(x float64) float64 { return math.Log(x) / math.Ln2 })
		unary("log10", 2, func(x float64) float64 { return math.Log(x) / math.Ln10 })
	}
	add("%both = call {$T, $T} @llvm.modf($0)\n%r = extractvalue {$T, $T} %both, 0", 1, 0, func(x, _ float64) float64 {
		if math.IsInf(x, 0) {
			return math.Copysign(0, x)
		}
		return math.Copysign(x-math.Trunc(x), x)
	})
	const frexp = "%both = call {$T, $W} @llvm.frexp($0)\n%r = extractvalue {$T, $W} %both, "
	add(frexp+"0", 1, 0, func(x, _ float64) float64 { x, _ = math.Frexp(x); return x })
	return append(list,
		Operation{Result: integer(32), Args: []Type{t}, Text: frexp + "1", Define: func(a []*big.Int) *big.Int {
			x, exponent := math.Frexp(t.decode(a[0]))
			return only(finite(x), big.NewInt(int64(exponent)))
		}},
		Operation{Result: t, Args: []Type{t, integer(32)}, Text: "%r = call $R @llvm.ldexp($0, $1)", Define: func(a []*big.Int) *big.Int {
			return t.encode(math.Ldexp(t.decode(a[0]), int(integer(32).signed(a[1]).Int64())))
		}},
		Operation{Result: t, Args: []Type{t, t, t}, Text: "%r = call $R @llvm.fma($0, $1, $2)", Define: func(a []*big.Int) *big.Int {
			x, y, z := t.decode(a[0]), t.decode(a[1]), t.decode(a[2])
			if sum := math.FMA(x, y, z); t.Bits == 64 || sum == 0 || !finite(sum) {
				return t.encode(sum)
			}
			return t.nearest(new(big.Float).SetPrec(1000).Add(big.NewFloat(x*y), big.NewFloat(z)))
		}})
}

func finite(x float64) bool { return math.Abs(x) < math.Inf(1) }

func floatComparisons(t Type) []Operation {
	var list []Operation
	for mask, name := range strings.Fields("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true") {
		list = append(list, Operation{Result: integer(1), Args: []Type{t, t}, Text: "%r = fcmp " + name + " $0, #1", Define: func(a []*big.Int) *big.Int {
			x, y := t.decode(a[0]), t.decode(a[1])
			return truth(mask>>slices.Index([]bool{x == y, x > y, x < y, true}, true)&1 != 0)
		}})
	}
	for _, mask := range []int{0x3, 0x60, 0x90, 0x204, 0x1f8, 0x3c, 0x2aa, 0x155} {
		text := fmt.Sprintf("%%r = call $R @llvm.is.fpclass($0, i32 %d)", mask)
		list = append(list, Operation{Result: integer(1), Args: []Type{t}, Text: text, Define: func(a []*big.Int) *big.Int {
			x := t.decode(a[0])
			class := 6 + slices.Index([]bool{x == 0, t.denormal(a[0]), finite(x), true}, true)
			if math.IsNaN(x) {
				class = 1
			} else if math.Signbit(x) {
				class = 11 - class
			}
			return truth(mask>>class&1 != 0)
		}})
	}
	return list
}

// directed finds the two neighbours of x by searching the type's numbers, which rise with their bits.
func (t Type) directed(x float64, mode string) *big.Int {
	if !finite(x) {
		return t.encode(x)
	}
	value := func(n int) float64 { return t.decode(big.NewInt(int64(n))) }
	n := sort.Search(int(t.encode(math.Inf(1)).Int64()), func(n int) bool { return value(n) >= math.Abs(x) })
	if outwards := mode == "upward" && x > 0 || mode == "downward" && x < 0; !outwards && value(n) != math.Abs(x) {
		n--
	}
	return t.encode(math.Copysign(value(n), x))
}

func conversions(t Type) []Operation {
	var list []Operation
	add := func(from, to Type, text string, define func(x *big.Int) *big.Int) {
		list = append(list, Operation{Result: to, Args: []Type{from}, Text: text, Define: func(a []*big.Int) *big.Int { return define(a[0]) }})
	}
	between := func(from, to Type) func(*big.Int) *big.Int {
		return func(x *big.Int) *big.Int { return to.encode(from.decode(x)) }
	}
	for _, narrow := range floatTypes() {
		if narrow.Bits < t.Bits {
			add(t, narrow, "%r = fptrunc $0 to $R", between(t, narrow))
			for _, mode := range []string{"upward", "downward", "towardzero"} {
				add(t, narrow, `%r = call $R @llvm.fptrunc.round($0, metadata !"round.`+mode+`")`, func(x *big.Int) *big.Int {
					return narrow.directed(t.decode(x), mode)
				})
			}
			add(narrow, t, "%r = fpext $0 to $R", between(narrow, t))
		}
	}
	if half := floatTypes()[0]; t.Bits > 16 {
		add(t, half, "%h = call i16 @llvm.convert.to.fp16($0)\n%r = bitcast i16 %h to half", between(t, half))
		add(half, t, "%h = bitcast $0 to i16\n%r = call $R @llvm.convert.from.fp16(i16 %h)", between(half, t))
	}
	for _, width := range widths() {
		whole := integer(width)
		for _, sign := range []string{"s", "u"} {
			rounded := func(round func(float64) float64, saturate bool) func(*big.Int) *big.Int {
				return func(bits *big.Int) *big.Int {
					x := round(t.decode(bits))
					if math.IsNaN(x) {
						return only(saturate, new(big.Int))
					}
					n, _ := big.NewFloat(min(max(x, -math.MaxFloat64), math.MaxFloat64)).Int(nil)
					return only(saturate || whole.saturate(n, sign) == n, whole.saturate(n, sign))
				}
			}
			add(whole, t, "%r = "+sign+"itofp $0 to $R", func(x *big.Int) *big.Int { return t.nearest(new(big.Float).SetInt(whole.read(x, sign))) })
			add(t, whole, "%r = fpto"+sign+"i $0 to $R", rounded(math.Trunc, false))
			add(t, whole, "%r = call $R @llvm.fpto"+sign+"i.sat($0)", rounded(math.Trunc, true))
			if sign == "s" && (width == 32 || width == 64) {
				add(t, whole, "%r = call $R @llvm.lround($0)", rounded(math.Round, false))
				add(t, whole, "%r = call $R @llvm.lrint($0)", rounded(math.RoundToEven, false))
			}
		}
	}
	return list
}
