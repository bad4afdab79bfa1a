package progen

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// An idiom is a shape that a selection rule looks for, and that chance would seldom make. It is written with each
// operation before its operands. In one idiom a letter means the same value throughout:
//
//	x y z w  any value            c d  a constant          m  a constant of low ones
//	s t      a constant shift     v    a variable shift    b  a constant shift by whole bytes
//	p        a power of two       q    a divisor           W  the width, and T one less
//
// u8, s24 and the like extend that many low bits, and uN and sN some number of them. Flags follow an operation after
// colons. The constants, being random, make near misses as often as matches.
const integerIdioms = `and lshr x s m | lshr shl x s t | ashr shl x s t | lshr and x c s | and ashr x s m | shl and x m s
and lshr x v m | and x sub shl 1 v 1 | and x xor shl -1 v -1 | lshr shl x v v | ashr shl x v v | shl sub shl 1 v 1 s | sN lshr x s
or and x z and y xor z -1 | xor and xor x y z y | or and x c and y xor c -1 | or and x c and y d | or and x y and z or x y
xor xor x y z | or or x y z | and and x y z | or and x y z | xor or x y z | and xor x y z | xor xor x y -1 | and x xor y -1 | or x xor y -1
xor x and xor y -1 z | and or x y xor xor x z y | or xor x c and y xor z -1 | xor and x y -1 | xor or x y -1 | xor xor and x y and x z and y z | xor y or x xor z -1
add add x y z | add add x y c | add shl x s y | shl add x y s | or shl x s y | add xor x y z | add shl x v y | sub sub x y z | sub c x | sub 0 x | add shl x 2 y
or shl x s lshr y sub W s | or shl x v lshr lshr y 1 xor v T | fshl x x s | fshr x y b | fshr x x v | or shl x v lshr x and sub 0 v T
or shl u8 x 8 u8 y | or:disjoint shl x 16 u16 y | or and x -65536 u16 y | or lshr x 16 shl y 16 | or lshr x 16 and y -65536
or or shl u8 x 24 shl u8 y 16 or shl u8 z 8 u8 w | or or shl u8 lshr x b 8 u8 lshr y 8 and z -65536 | or and lshr x 8 16711935 and shl x 8 -16711936
add x u8 lshr y b | add x s8 lshr y b | sub lshr x 16 y | xor u16 x lshr y 16 | mul u8 x u8 lshr y b | and ashr x 16 y | shl u8 lshr x b s | umax u16 x lshr y 16
shl add x y 16 | u8 add x y | s16 mul x y | lshr x u3 y | select ult u8 lshr x b u8 y z w | select slt s16 x ashr y 16 z w | smin s8 x s8 lshr y b
mul u24 x u24 y | mul s24 x s24 y | add mul u24 x u24 y z | add mul s24 x s24 y z | mul uN x uN y | mul sN x sN y | mul uN x sN y | mul uN x c | add mul sN x c y
add mul u16 x u16 y z | add mul s16 x s16 y z | add mul x y z | sub z mul x y | mul x c | mul x add p 1 | mul x sub p 1 | mul x sub 0 p | mul lshr x s lshr y t
mul u32 x u32 y | mul s32 x s32 y | add mul u32 x u32 y z | add mul s32 x s32 y z | add add mul u32 x u32 y u32 z u32 w | mul u32 x y | lshr mul u32 x u32 y 32
mulhu x y | mulhs x y | mulhu x c | mulhu u24 x u24 y | mulhs s24 x s24 y | xor mulhu x y mul x y | add x u32 y | add x s32 y | add shl x 32 u32 y | shl x or v 32
add add add add mul u8 x u8 y mul u8 lshr x 8 u8 lshr y 8 mul u8 lshr x 16 u8 lshr y 16 mul u8 lshr x 24 u8 lshr y 24 z
add add add add z mul s8 x s8 y mul s8 lshr x 8 s8 lshr y 8 mul s8 lshr x 16 s8 lshr y 16 mul ashr x 24 ashr y 24
add add add mul s8 x u8 y mul s8 lshr x b u8 lshr y b mul s8 lshr x 16 u8 lshr y 16 mul s8 lshr x 24 u8 lshr y 24
select eq urem x q 0 y z | select ne srem x q 0 y z | select eq urem x q 1 y z | udiv x or y 1 | urem x or y 1
add add mul u8 x u8 y mul u8 lshr x 8 u8 lshr y 8 z | add add mul s16 x s16 y mul ashr x 16 ashr y 16 z
add z zext ult add x y x | add add z w zext ult add x y y | sub sub z w zext ult x y | add x zext slt y z | sub x zext eq y z | add x sext ugt y z | and x sext ne y z
udiv x q | urem x q | sdiv x q | srem x q | add udiv x q urem x q | udiv x p | srem x p | sdiv x p | udiv uN x or uN y 1 | sdiv sN x or u7 y 1 | urem uN x q | udiv x shl 1 v
smin smax x c d | smax smin x c d | umin umax x c d | umax umin x c d | smin smin x y z | umax umax x y z | smax smin x y z | umin umax x y z
smax smin x y smin smax x y z | umax umin x y umin umax x y z | smin smax x 0 255 | smin smax x -32768 32767 | sub umax x y umin x y | add sub umax x y umin x y z
select slt x y x y | select ugt x y x y | select slt x 0 sub 0 x x | sub xor x ashr x T ashr x T | select ult x y 0 sub x y | select ult add x y x -1 add x y
select eq x 0 -1 ctlz x | select eq x 0 W cttz x | add ctpop x y | select eq and x p 0 y z | select ne and x shl 1 v 0 y z | select eq x c c y | select slt x y c d
select slt x y 1 0 | select ule x y -1 0 | select eq x y add z 1 z | select ult sub x c d y z | select sgt x -1 y z | or x shl 1 v | and x xor shl 1 v -1
or and x c and x d | shl and lshr x s m t | or shl and x c s shl and x d s | xor and x 7 and x -8 | or or y and x 15 and x 48 | select eq and x p 0 0 p
select ne and lshr x s 1 0 p 0 | add select slt x y c d c | select eq add x c d y z | select slt add:nsw s16 x 5 9 y z | select ne zext slt x y and z 1 z w
smin smax x y smax smin x y z | umin umax x y umax umin y x z | shl sub shl 1 v 1 v | shl xor shl -1 v -1 s | and lshr x s sub shl 1 v 1 | sub shl 1 v 1
select sgt x -1 x sub 0 x | select sgt x 0 x sub 0 x | select sle x 0 sub 0 x x | select sge x 1 x sub 0 x | select sgt x 1 x sub 0 x | select uge x y y x | select sle x c x c
or and x y and z xor x y | xor and x y and z xor x y | or or and x y and x z and y z | sub x sub 0 y | sub x sub x y
select slt x 0 c xor c -1 | select sgt x -1 5 -6 | select slt x 0 -1 0 | udiv u32 x or y 1 | srem s32 x or y 1 | add sdiv lshr x v or lshr y v 1 srem lshr x v or lshr y v 1 | xor mulhu x y mul y x
udiv c select slt x y q 3 | sub c select ult x y d 5 | shl select eq x y c d s | zext ne and lshr x s 1 0 | sext ne and x 1 0 | select eq and lshr x s p 0 y z
add:nuw:nsw u16 x u16 y | mul:nuw:nsw u8 x u16 y | shl:nuw u16 x 8 | sub:nsw s16 x s24 y | lshr:exact shl x s s | sdiv:exact mul s8 x 12 12 | add:nsw add:nsw s24 x 7 s24 y`

// Among floats, h and g are widened from the next narrower kind, and i, j and k are small whole numbers,
// with which a flag may change only the sign of a zero. e is a number made from a byte or a half of a dword.
const floatIdioms = `zero minnum maxnum x 0 1 | zero maxnum minnum x 1 0 | zero minnum maxnum fadd x y 0 1 | zero minnum maxnum fmul x y 0 1 | zero minnum maxnum x c d
zero minnum minnum x y z | zero maxnum maxnum x y z | zero maxnum minnum x y z | zero minnum maxnum x y z | zero maxnum minnum x y minnum maxnum x y z
narrow floor h | zero narrow minnum h g | zero maxnum:nnan minnum:nnan i j minnum:nnan maxnum:nnan i j k
minimum maximum x y z | maximum maximum x y z | copysign x h | fmul c select olt x y c d
minimum minimum x y z | maximum minimum x y z | minimum maximum x 0 1 | zero maxnum fneg x fabs y | zero fneg minnum x y
select olt x y x y | select ogt x y x y | select ult x y x y | select uge x y y x | select ole x c x c | select olt x 0 fneg x x | select oeq x y fneg z fabs w | select olt fabs x c y z
fmul fadd x y 2 | fmul fmul x y 0.5 | fmul fsub x y 4 | fadd x x | fmul x p | fdiv x p | fdiv 1 x | fdiv x c | fsub -0 x | fsub 0 x | fmul x -1 | fsub x floor x
fadd fmul x y z | fsub z fmul x y | fneg fmul x y | fneg fadd x y | fabs fmul x y | fmul fneg x fabs y | fadd fneg fabs x y | copysign c x | copysign x fneg y
fma x y c | fma x c y | fma fneg x y fneg z | fneg fma x y z | fma x x y | fma h g x | fma fneg h x fabs g | fmul h g | fadd h x | narrow fma h g x | narrow fmul x y | narrow fadd h g
fadd e x | fmul e c | zero fadd:contract fmul:contract i j k | fadd 0.5 fsub:fast k fmul:fast i j | zero fmuladd i j k | zero fmuladd fneg i 3 k | fadd 0.5 fmul:nnan:nsz fadd:nnan:nsz i j 2
zero minnum:nnan maxnum:nnan i -3 5 | zero select olt i j i j | fadd 0.5 fadd:fast fadd:fast i 3 fadd:fast j 2`

type idiom struct {
	*generator
	kind
	operand func(kind) string
	words   []string
	letters map[string]string
}

func (g *generator) idiom(k kind, operand func(kind) string) string {
	list := integerIdioms
	if k.float {
		list = floatIdioms
	}
	text := pick(g, strings.FieldsFunc(list, func(r rune) bool { return r == '|' || r == '\n' })...)
	// These would shift too far, or overflow, in a narrow or odd width.
	if !k.float && (k.bits < 32 && strings.Contains(text, ":") || k.bits&(k.bits-1) != 0 && strings.Contains(text, "T")) {
		text = "add mul x y z"
	}
	return (&idiom{g, k, operand, strings.Fields(text), map[string]string{}}).next()
}

func (d *idiom) next() string {
	word, k := d.words[0], d.kind
	d.words = d.words[1:]
	if n, err := strconv.ParseFloat(word, 64); err == nil {
		return d.number(n)
	}
	if len(word) == 1 {
		if d.letters[word] == "" {
			d.letters[word] = d.letter(word[0])
		}
		return d.letters[word]
	}
	name, flags, _ := strings.Cut(word, ":")
	flags = strings.ReplaceAll(flags, ":", " ")
	switch name {
	case "select":
		return d.choose(d.next(), k, d.next(), d.next())
	case "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge", "oeq", "olt", "ole", "ogt":
		return d.compare(name, k, d.next(), d.next())
	case "zext", "sext":
		return d.value("%s %s %s to %s", name, k.integer(1), d.next(), k)
	case "shl", "lshr", "ashr":
		return d.binary(name+" "+flags, k, d.next(), d.amount())
	case "add", "sub", "mul", "and", "or", "xor", "udiv", "urem", "sdiv", "srem", "fadd", "fsub", "fmul", "fdiv":
		return d.binary(name+" "+flags, k, d.next(), d.next())
	case "smin", "smax", "umin", "umax", "minnum", "maxnum", "minimum", "maximum":
		return d.apply(k, k, "call "+flags+" $R @llvm."+name+"($T #, $T #)", d.next(), d.next())
	case "ctpop", "fabs", "floor":
		return d.intrinsic(name, k, d.next())
	case "ctlz", "cttz": // only a select's other side is for zero
		return d.value("call %s @llvm.%s(%[1]s %[3]s, i1 true)", k, name, d.next())
	case "fma":
		if k.bits == 16 { // the host may round twice
			return d.binary("fadd", k, d.binary("fmul", k, d.next(), d.next()), d.next())
		}
		fallthrough
	case "fshl", "fshr", "fmuladd":
		return d.intrinsic(name, k, d.next(), d.next(), d.next())
	case "copysign":
		return d.intrinsic(name, k, d.next(), d.withoutNaN(d.next(), k))
	case "fneg":
		return d.apply(k, k, "fneg $T #", d.next())
	case "zero":
		return d.positiveZero(d.next(), k)
	case "narrow":
		return d.convert(d.convert(d.next(), k, d.narrower()), d.narrower(), k)
	case "mulhu", "mulhs":
		wide := k.integer(2 * k.bits)
		factor := func() string { return d.convertAs(d.next(), k, wide, name == "mulhs") }
		return d.convert(d.binary("lshr", wide, d.binary("mul", wide, factor(), factor()), wide.splat(fmt.Sprint(k.bits))), wide, k)
	}
	bits, err := strconv.Atoi(name[1:])
	if err != nil {
		bits = pick(d.generator, 8, 12, 16, 23, 24, 24, 25, 31, 32, 33)
	}
	return d.extend(d.next(), bits, name[0] == 's')
}

func (d *idiom) number(n float64) string {
	if d.float {
		return d.literal(n)
	}
	spare := max(64-d.bits, 0)
	return d.splat(fmt.Sprint(int64(n) << spare >> spare))
}

// amount is next for a shift. Whatever is not known to be less than the width is made so.
func (d *idiom) amount() string {
	word := d.words[0]
	if n, err := strconv.Atoi(word); err == nil {
		d.words = d.words[1:]
		return d.number(float64(n % d.bits))
	}
	if len(word) == 1 || word == "xor" || word == "and" || word == "u3" {
		return d.next()
	}
	return d.binary("urem", d.kind, d.next(), d.number(float64(d.bits)))
}

func (d *idiom) narrower() kind {
	k := kind{float: true, bits: max(d.bits/2, 16), lanes: d.lanes}
	if d.bits == 16 {
		k.brain = d.brain
	}
	return k
}

func (d *idiom) letter(letter byte) string {
	g, k := d.generator, d.kind
	switch letter {
	case 'c', 'd':
		return g.constant(k)
	case 'm':
		return d.number(math.Ldexp(1, pick(g, 8, 16, 1+g.IntN(min(k.bits, 50)))) - 1)
	case 's', 't':
		return d.number(float64(1 + g.IntN(k.bits-1)))
	case 'b':
		return d.number(float64(8 * g.IntN(k.bits/8)))
	case 'v':
		if k.bits&(k.bits-1) == 0 {
			return g.binary("and", k, d.operand(k), d.letter('T'))
		}
		return g.binary("urem", k, d.operand(k), d.letter('W'))
	case 'p':
		return d.number(math.Ldexp(1, g.IntN(min(k.bits-1, 62))))
	case 'q':
		for {
			if q := pick(g, 3, 5, 6, 7, 10, 100, -3, -7, g.edge(k.bits), g.edge(k.bits)); q != 0 && q != -1 {
				return k.splat(fmt.Sprint(q))
			}
		}
	case 'W':
		return d.number(float64(k.bits))
	case 'T':
		return d.number(float64(k.bits - 1))
	case 'h', 'g':
		return g.convert(d.operand(d.narrower()), d.narrower(), k)
	case 'i', 'j', 'k':
		small := k.integer(8)
		return g.apply(small, k, "sitofp $T # to $R", g.binary("ashr", small, d.operand(small), small.splat("4")))
	case 'e':
		word, part := k.integer(32), k.integer(pick(g, 8, 8, 16))
		x := g.convert(g.binary("lshr", word, d.operand(word), word.splat(fmt.Sprint(part.bits*g.IntN(32/part.bits)))), word, part)
		return g.apply(part, k, pick(g, "uitofp", "sitofp")+" $T # to $R", x)
	}
	return d.operand(k)
}

// extend keeps the low bits of x, in one of the ways that front ends write it.
func (d *idiom) extend(x string, bits int, signed bool) string {
	k := d.kind
	switch spare := d.number(float64(k.bits - bits)); {
	case bits >= k.bits:
		return x
	case (k.lanes == 0 || bits >= 8 && bits&(bits-1) == 0) && d.chance(50):
		return d.convertAs(d.convert(x, k, k.integer(bits)), k.integer(bits), k, signed)
	case signed:
		return d.binary("ashr", k, d.binary("shl", k, x, spare), spare)
	}
	return d.binary("and", k, x, d.number(math.Ldexp(1, bits)-1))
}
