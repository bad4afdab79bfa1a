package text

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// A splat is stored lane by lane. These bound what a short text can make the reader allocate.
const (
	splatLanesFree    = 1 << 22
	splatLanesPerByte = 8
)

func isNumberStart(c byte) bool { return c >= '0' && c <= '9' || c == '-' || c == '+' }

// scalarBits reads a literal integer or float of at most 64 bits, if one is next.
func (p *parser) scalarBits(t ir.Type) (bits uint64, ok bool) {
	if p.kind != tokWord || t.Bits() > 64 {
		return 0, false
	}
	switch numeric := isNumberStart(p.text[0]); {
	case numeric && t.IsFloat():
		bits = p.floatBits(t)
	case numeric && t.IsInt():
		digits, negative := strings.CutPrefix(p.text, "-")
		if bits, ok = decimal(digits); !ok {
			bits = p.intWords(t)[0]
		} else if negative {
			bits = -bits
		}
	case t.IsInt() && isHexInt(p.text):
		bits = p.intWords(t)[0]
	case t == ir.I1 && p.text == "true":
		bits = 1
	case t != ir.I1 || p.text != "false":
		return 0, false
	}
	p.next()
	return bits & (1<<t.Bits() - 1), true
}

func isHexInt(word string) bool {
	return strings.HasPrefix(word, "u0x") || strings.HasPrefix(word, "s0x")
}

// intWords returns the current token as an integer of type t, lowest word first.
func (p *parser) intWords(t ir.Type) []uint64 {
	digits, base := p.text, 10
	if isHexInt(digits) {
		digits, base = digits[3:], 16
	}
	var n big.Int
	if len(digits) > ir.MaxIntBits {
		p.fail("this number has too many digits")
	}
	if _, ok := n.SetString(digits, base); !ok {
		p.expected("a value of type " + t.String())
	}
	powerOfTwo := func(exp int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exp)) }
	if p.text[0] == 's' && n.Sign() > 0 {
		n.Sub(&n, powerOfTwo(n.BitLen()))
	}
	words := make([]uint64, (t.Bits()+63)/64)
	raw := n.Mod(&n, powerOfTwo(t.Bits())).FillBytes(make([]byte, 8*len(words)))
	for i := range words {
		words[i] = binary.BigEndian.Uint64(raw[len(raw)-8*(i+1):])
	}
	return words
}

func (p *parser) floatBits(t ir.Type) uint64 {
	var x float64
	var err error
	hex, isHex := strings.CutPrefix(p.text, "0x")
	switch {
	case t == ir.Half && strings.HasPrefix(p.text, "0xH"), t == ir.BFloat && strings.HasPrefix(p.text, "0xR"):
		var bits uint64
		if bits, err = strconv.ParseUint(hex[1:], 16, 16); err == nil {
			return bits
		}
	case isHex:
		var bits uint64
		bits, err = strconv.ParseUint(hex, 16, 64)
		x = math.Float64frombits(bits)
	case strings.Contains(p.text, ".") && !strings.ContainsAny(p.text, "xX_"):
		if x, err = strconv.ParseFloat(p.text, 64); math.IsInf(x, 0) {
			err = nil
		}
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		p.expected("a value of type " + t.String())
	}
	bits := ir.FloatBits(t, x)
	if nearest := ir.FloatFromBits(t, bits); math.Float64bits(nearest) != math.Float64bits(x) {
		p.fail("%s is not exact in type %s; the nearest value is 0x%016X", excerpt(p.text), t, math.Float64bits(nearest))
	}
	return bits
}

func scalarConst(t ir.Type, bits uint64) *ir.Const {
	if t.IsFloat() {
		return &ir.Const{Op: ir.ConstFloat, Type: t, Bits: bits}
	}
	return ir.IntConst(t, bits)
}

// constant reads a constant of type t.
func (p *parser) constant(t ir.Type) *ir.Const {
	if bits, ok := p.scalarBits(t); ok {
		return scalarConst(t, bits)
	}
	at, c := p.at, &ir.Const{Type: t}
	p.enter()
	switch kind := t.Kind(); {
	case p.kind == tokGlobal:
		name := p.takeName()
		c.Op = ir.GlobalAddr
		p.later(func() { c.Global = p.global(name, t) })
	case p.kind == tokWord:
		c = p.wordConstant(c)
	case kind == ir.VectorKind && p.accept('<'):
		p.members(c, '>')
	case kind == ir.ArrayKind && p.accept('['):
		p.members(c, ']')
	case kind == ir.StructKind && !p.m.Types.IsPacked(t) && p.accept('{'):
		p.members(c, '}')
	case kind == ir.StructKind && p.m.Types.IsPacked(t) && p.accept('<'):
		p.expect('{')
		p.members(c, '}')
		p.expect('>')
	default:
		p.expected("a value of type " + p.typeName(t))
	}
	p.leave()
	if c.Type != t {
		p.failAt(at, "this constant has type %s, not %s", p.typeName(c.Type), p.typeName(t))
	}
	return c
}

func (p *parser) wordConstant(c *ir.Const) *ir.Const {
	t, at := c.Type, p.at
	switch {
	case p.acceptWord("poison"):
		c.Op = ir.Poison
	case p.acceptWord("undef"):
		c.Op = ir.Undef
	case p.acceptWord("zeroinitializer"), t.IsPtr() && p.acceptWord("null"), t == ir.Token && p.acceptWord("none"):
		if c.Op = ir.Zero; (t.IsInt() || t.IsFloat()) && t.Bits() <= 64 {
			return scalarConst(t, 0)
		}
	case t.IsVector() && p.acceptWord("splat"):
		if p.splatLanes.Add(int64(t.Lanes())) > splatLanesFree+splatLanesPerByte*int64(len(p.src)) {
			p.failAt(at, "the splat constants of this file have too many lanes")
		}
		p.expect('(')
		p.expectType(t.Elem())
		c.Op, c.Args = ir.ConstAggregate, slices.Repeat([]*ir.Const{p.constant(t.Elem())}, t.Lanes())
		p.expect(')')
	case p.acceptWord("c"):
		c.Op, c.Data = ir.ConstData, p.take(tokString, "a string")
		c.Type = p.m.Types.Array(uint64(len(c.Data)), ir.I8)
	case t.IsInt() && (isNumberStart(p.text[0]) || isHexInt(p.text)):
		c.Op, c.Words = ir.ConstWide, p.intWords(t)
		p.next()
	case t == ir.FP128 && len(p.text) == 35 && strings.HasPrefix(p.text, "0xL"):
		low, errLow := strconv.ParseUint(p.text[3:19], 16, 64)
		high, errHigh := strconv.ParseUint(p.text[19:], 16, 64)
		if errLow != nil || errHigh != nil {
			p.expected("a value of type fp128")
		}
		c.Op, c.Words = ir.ConstWide, []uint64{low, high}
		p.next()
	case p.isWord("blockaddress") || p.isWord("dso_local_equivalent") || p.isWord("no_cfi") || p.isWord("ptrauth"):
		p.fail("'%s' is not supported on AMDGPU", p.text)
	default:
		op := p.opcode()
		if op == ir.Invalid {
			p.expected("a value of type " + p.typeName(t))
		}
		return p.constantExpr(op)
	}
	return c
}

func (p *parser) expectType(want ir.Type) {
	at := p.at
	if t := p.anyType(); t != want {
		p.failAt(at, "expected type %s, found %s", p.typeName(want), p.typeName(t))
	}
}

// members reads the members of aggregate c. An array of plain numbers is kept as bytes.
func (p *parser) members(c *ir.Const, closer tokenKind) {
	types, at := p.m.Types, p.at
	var data []byte
	size, n := 0, 0
	if c.Type.Kind() == ir.ArrayKind {
		if elem := types.Member(c.Type, 0); !elem.IsVector() && !elem.IsPtr() && slices.Contains([]int{8, 16, 32, 64}, elem.Bits()) {
			size = elem.Bits() / 8
		}
	}
	for ; p.more(n == 0, closer); n++ {
		if uint64(n) == types.Len(c.Type) {
			p.fail("too many members for type %s", p.typeName(c.Type))
		}
		t := types.Member(c.Type, n)
		p.expectType(t)
		if size > 0 {
			if bits, ok := p.scalarBits(t); ok {
				data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+size]
				continue
			}
			packed := ir.Const{Data: string(data)}
			for i := range n {
				c.Args = append(c.Args, scalarConst(t, packed.DataElem(i, size)))
			}
			size = 0
		}
		c.Args = append(c.Args, p.constant(t))
	}
	if uint64(n) != types.Len(c.Type) {
		p.failAt(at, "type %s has %d members, but %d are given", p.typeName(c.Type), types.Len(c.Type), n)
	}
	if c.Op = ir.ConstAggregate; size > 0 {
		c.Op, c.Data = ir.ConstData, string(data)
	}
}

// constantExpr reads an expression whose keyword is the current token.
func (p *parser) constantExpr(op ir.Op) *ir.Const {
	at := p.at
	p.next()
	c := &ir.Const{Op: op, Flags: p.flags(op)}
	if op == ir.GEP && p.acceptWord("inrange") {
		p.parenthesized()
	}
	p.expect('(')
	if op == ir.GEP {
		c.ElemType = p.valueType()
		p.expect(',')
	}
	for more := true; more; more = p.accept(',') {
		p.acceptWord("inrange")
		c.Args = append(c.Args, p.constant(p.valueType()))
	}
	switch c.Type = c.Args[0].Type; {
	case op.IsCast() && len(c.Args) == 1:
		p.expectWord("to")
		c.Type = p.valueType()
	case op == ir.GEP:
		for _, index := range c.Args[1:] {
			c.Type = widened(c.Type, index.Type)
		}
	case op == ir.ExtractElement && len(c.Args) == 2:
		c.Type = c.Type.Elem()
	case op == ir.ShuffleVector && len(c.Args) == 3 && c.Type.IsVector():
		c.Type = c.Args[2].Type.WithElem(c.Type.Elem())
	case op.IsBinary() && len(c.Args) == 2, op == ir.InsertElement && len(c.Args) == 3:
	default:
		p.failAt(at, "this is not a valid %s constant expression", op)
	}
	p.expect(')')
	if op == ir.BitCast && c.Type == c.Args[0].Type {
		return c.Args[0] // between typed pointers
	}
	return c
}

// widened returns the type of a GEP on ptr once an index is added: a vector index makes a vector.
func widened(ptr, index ir.Type) ir.Type {
	if ptr.IsPtr() {
		return index.WithElem(ptr)
	}
	return ptr
}
