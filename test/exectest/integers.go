package exectest

import (
	"fmt"
	"math/big"
	"slices"
)

func widths() []int { return []int{1, 7, 8, 16, 24, 32, 33, 48, 64, 65, 128} }

// Operations returns every generic operation on every type.
func Operations() []Operation {
	var list []Operation
	for _, width := range widths() {
		t := integer(width)
		list = slices.Concat(list, arithmetic(t, "u"), arithmetic(t, "s"), bitOperations(t))
	}
	for _, t := range floatTypes() {
		list = slices.Concat(list, floatOperations(t), floatComparisons(t), conversions(t))
	}
	return list
}

type binary = func(x, y *big.Int) *big.Int

func fresh(op func(z, x, y *big.Int) *big.Int) binary {
	return func(x, y *big.Int) *big.Int { return op(new(big.Int), x, y) }
}

func truth(holds bool) *big.Int {
	if holds {
		return big.NewInt(1)
	}
	return big.NewInt(0)
}

// limits returns a type's least and greatest number for the sign "s" or "u".
func (t Type) limits(sign string) (least, greatest *big.Int) {
	if least = new(big.Int); sign == "s" {
		least.Neg(power(t.Bits - 1))
	}
	greatest = new(big.Int).Add(least, power(t.Bits))
	return least, greatest.Sub(greatest, big.NewInt(1))
}

func (t Type) saturate(x *big.Int, sign string) *big.Int {
	switch least, greatest := t.limits(sign); {
	case x.Cmp(least) < 0:
		return least
	case x.Cmp(greatest) > 0:
		return greatest
	}
	return x
}

func (t Type) read(x *big.Int, sign string) *big.Int {
	if sign == "s" {
		return t.signed(x)
	}
	return x
}

// shifting defines a shift, whose amount the IR has first taken modulo the width.
func (t Type) shifting(shift func(z, x *big.Int, n uint) *big.Int) binary {
	return func(x, y *big.Int) *big.Int {
		return shift(new(big.Int), x, uint(new(big.Int).Mod(t.wrap(y), big.NewInt(int64(t.Bits))).Uint64()))
	}
}

// arithmetic returns the operations that come in a signed and an unsigned form.
func arithmetic(t Type, sign string) []Operation {
	var list []Operation
	add := func(result Type, text string, define binary) {
		list = append(list, Operation{Result: result, Args: []Type{t, t}, Text: text, Define: func(args []*big.Int) *big.Int {
			return define(t.read(args[0], sign), t.read(args[1], sign))
		}})
	}
	call := "%r = call $R @llvm." + sign
	fits := func(x *big.Int) bool { return t.saturate(x, sign) == x }
	sum, difference, product := fresh((*big.Int).Add), fresh((*big.Int).Sub), fresh((*big.Int).Mul)
	for i, exact := range []binary{sum, difference, product} {
		name := []string{"add", "sub", "mul"}[i]
		checked := fmt.Sprintf("%%both = call {$T, $B} @llvm.%s%s.with.overflow($0, $1)\n%%r = extractvalue {$T, $B} %%both, ", sign, name)
		add(t, checked+"0", exact)
		add(integer(1), checked+"1", func(x, y *big.Int) *big.Int { return truth(!fits(exact(x, y))) })
		add(t, fmt.Sprintf("%%r = %s n%sw $0, #1", name, sign), func(x, y *big.Int) *big.Int { return only(fits(exact(x, y)), exact(x, y)) })
		if name != "mul" {
			add(t, call+name+".sat($0, $1)", func(x, y *big.Int) *big.Int { return t.saturate(exact(x, y), sign) })
		}
	}
	for i, divide := range []binary{fresh((*big.Int).Quo), fresh((*big.Int).Rem)} {
		add(t, "%r = "+sign+[]string{"div", "rem"}[i]+" $0, #1", func(x, y *big.Int) *big.Int {
			if y.Sign() == 0 || !fits(new(big.Int).Quo(x, y)) {
				return nil
			}
			return divide(x, y)
		})
	}
	scale := t.Bits / 3
	fixed := func(x, y *big.Int) *big.Int { return new(big.Int).Rsh(product(x, y), uint(scale)) }
	add(t, fmt.Sprintf("%smul.fix($0, $1, i32 %d)", call, scale), func(x, y *big.Int) *big.Int { return only(fits(fixed(x, y)), fixed(x, y)) })
	add(t, fmt.Sprintf("%smul.fix.sat($0, $1, i32 %d)", call, scale), func(x, y *big.Int) *big.Int { return t.saturate(fixed(x, y), sign) })
	quotient := func(x, y *big.Int) *big.Int { // rounded down, as LLVM does
		return new(big.Int).Div(product(x, new(big.Int).Lsh(big.NewInt(int64(y.Sign())), uint(scale))), new(big.Int).Abs(y))
	}
	for _, suffix := range []string{"", ".sat"} {
		add(t, fmt.Sprintf("%sdiv.fix%s($0, $1, i32 %d)", call, suffix, scale), func(x, y *big.Int) *big.Int {
			if y.Sign() == 0 {
				return nil
			}
			return only(suffix != "" || fits(quotient(x, y)), t.saturate(quotient(x, y), sign))
		})
	}
	const amount = "%n = urem $1, $N\n"
	add(t, amount+"%r = "+map[string]string{"s": "a", "u": "l"}[sign]+"shr $0, %n", t.shifting((*big.Int).Rsh))
	add(t, amount+call+"shl.sat($0, $T %n)", func(x, y *big.Int) *big.Int { return t.saturate(t.shifting((*big.Int).Lsh)(x, y), sign) })
	add(t, call+"min($0, $1)", func(x, y *big.Int) *big.Int { return slices.MinFunc([]*big.Int{x, y}, (*big.Int).Cmp) })
	add(t, call+"max($0, $1)", func(x, y *big.Int) *big.Int { return slices.MaxFunc([]*big.Int{x, y}, (*big.Int).Cmp) })
	add(integer(8), call+"cmp($0, $1)", func(x, y *big.Int) *big.Int { return big.NewInt(int64(x.Cmp(y))) })
	for i, name := range []string{sign + "lt", "eq", sign + "le", sign + "gt", "ne", sign + "ge"} {
		add(integer(1), "%r = icmp "+name+" $0, #1", func(x, y *big.Int) *big.Int { return truth((i+1)>>(x.Cmp(y)+1)&1 != 0) })
	}
	for _, width := range widths() {
		if cast := map[string]string{"s": "sext", "u": "zext"}[sign]; width > t.Bits {
			add(integer(width), "%r = "+cast+" $0 to $R", func(x, _ *big.Int) *big.Int { return x })
		} else if width < t.Bits && sign == "u" {
			add(integer(width), "%r = trunc $0 to $R", func(x, _ *big.Int) *big.Int { return x })
		}
	}
	return list
}

func only(defined bool, x *big.Int) *big.Int {
	if defined {
		return x
	}
	return nil
}

func bitOperations(t Type) []Operation {
	var list []Operation
	add := func(text string, define binary) {
		list = append(list, Operation{Result: t, Args: []Type{t, t}, Text: text, Define: func(a []*big.Int) *big.Int { return define(a[0], a[1]) }})
	}
	add("%r = and $0, #1", fresh((*big.Int).And))
	add("%r = or $0, #1", fresh((*big.Int).Or))
	add("%r = xor $0, #1", fresh((*big.Int).Xor))
	add("%r = add $0, #1", fresh((*big.Int).Add))
	add("%r = sub $0, #1", fresh((*big.Int).Sub))
	add("%r = mul $0, #1", fresh((*big.Int).Mul))
	add("%n = urem $1, $N\n%r = shl $0, %n", t.shifting((*big.Int).Lsh))
	add("%r = call $R @llvm.abs($0, i1 false)", func(x, _ *big.Int) *big.Int { return new(big.Int).Abs(t.signed(x)) })
	reversed := func(unit int) binary {
		return func(x, _ *big.Int) *big.Int {
			out := new(big.Int)
			for i := range t.Bits {
				out.SetBit(out, t.Bits-unit-i/unit*unit+i%unit, x.Bit(i))
			}
			return out
		}
	}
	if add("%r = call $R @llvm.bitreverse($0)", reversed(1)); t.Bits%16 == 0 {
		add("%r = call $R @llvm.bswap($0)", reversed(8))
	}
	add("%r = call $R @llvm.ctpop($0)", func(x, _ *big.Int) *big.Int {
		count := int64(0)
		for i := range t.Bits {
			count += int64(x.Bit(i))
		}
		return big.NewInt(count)
	})
	for _, poison := range []bool{false, true} {
		leading := func(x, _ *big.Int) *big.Int {
			return only(!poison || x.Sign() != 0, big.NewInt(int64(t.Bits-x.BitLen())))
		}
		add(fmt.Sprintf("%%r = call $R @llvm.ctlz($0, i1 %t)", poison), leading)
		add(fmt.Sprintf("%%r = call $R @llvm.cttz($0, i1 %t)", poison), func(x, y *big.Int) *big.Int { return leading(reversed(1)(x, y), y) })
	}
	joined := func(a []*big.Int) *big.Int { return new(big.Int).Or(new(big.Int).Lsh(a[0], uint(t.Bits)), a[1]) }
	return append(list, selection(t),
		Operation{Result: t, Args: []Type{t, t, t}, Text: "%r = call $R @llvm.fshr($0, $1, $2)", Define: func(a []*big.Int) *big.Int {
			return t.shifting((*big.Int).Rsh)(joined(a), a[2])
		}},
		Operation{Result: t, Args: []Type{t, t, t}, Text: "%r = call $R @llvm.fshl($0, $1, $2)", Define: func(a []*big.Int) *big.Int {
			return new(big.Int).Rsh(t.shifting((*big.Int).Lsh)(joined(a), a[2]), uint(t.Bits))
		}})
}

func selection(t Type) Operation {
	return Operation{Result: t, Args: []Type{integer(1), t, t}, Text: "%r = select $0, $1, $2", Define: func(a []*big.Int) *big.Int {
		return a[2-a[0].Sign()]
	}}
}
