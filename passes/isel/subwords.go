package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// The rules here work on the bytes and halves of dwords.

// withConstant matches op(x, constant), where x may be read in its place.
func (s *selector) withConstant(v value, o ir.Op) (x value, c uint32, ok bool) {
	if s.f.Op(v) != o || s.f.Op(s.f.Arg(v, 1)) != ir.ConstInt || !s.visible(v) {
		return v, 0, false
	}
	return s.f.Arg(v, 0), uint32(s.constant(s.f.Arg(v, 1))), true
}

// bitField is some bits of an i32, extended.
type bitField struct {
	of            value
	offset, width uint32
	signed        bool
}

func (s *selector) fieldOf(v value) bitField {
	if inner, offset, ok := s.withConstant(v, ir.AMDSBFE); ok && s.f.Op(s.f.Arg(v, 2)) == ir.ConstInt {
		return bitField{inner, offset, uint32(s.constant(s.f.Arg(v, 2))), true}
	}
	if inner, offset, ok := s.withConstant(v, ir.AShr); ok {
		return bitField{inner, offset, 32 - offset, true}
	}
	width := uint32(32)
	if inner, mask, _ := s.withConstant(v, ir.And); mask == 0xff || mask == 0xffff || mask == 0xffffff {
		v, width = inner, 8+mask>>8&8+mask>>16&8
	}
	inner, offset, _ := s.withConstant(v, ir.LShr)
	return bitField{inner, offset, min(width, 32-offset), false}
}

func (b bitField) isSubword() bool { return (b.width == 8 || b.width == 16) && b.offset%b.width == 0 }

// low24 is a factor of a 24-bit multiplication, which needs no extending.
func low24(n variable) source {
	return computed(func(s *selector) operand {
		if b := s.fieldOf(s.captured[n]); b.offset == 0 && b.width == 24 {
			return s.use(b.of)
		}
		return n.operand(s)
	})
}

// notBothSubwords keeps a multiplication that can pick out both its factors apart from the addition after it.
func notBothSubwords(s *selector, _ value) bool {
	return !s.t.Has(isa.HasSDWA) || !s.fieldOf(s.captured[x]).isSubword() || !s.fieldOf(s.captured[y]).isSubword()
}

// usePair returns the source of a packed instruction, which can take each of its halves from either half of a register.
func (s *selector) usePair(v value) operand {
	f := s.f
	if f.Op(v) == ir.Part && s.visible(v) && f.Op(f.Arg(v, 0)) == ir.Pack16 && s.visible(f.Arg(v, 0)) {
		var whole [2]value
		var mods isa.SrcMods
		for i, high := range [...]isa.SrcMods{isa.Hi, isa.OpSelHi} {
			whole[i] = f.Arg(f.Arg(v, 0), i)
			if inner, by, _ := s.withConstant(whole[i], ir.LShr); by == 16 {
				whole[i], mods = inner, mods|high
			}
		}
		if whole[0] == whole[1] && f.Type(v).Elem() != bf16 {
			return s.use(whole[0]).With(mods)
		}
	}
	return s.use(v).With(isa.OpSelHi)
}

func (r *ruleSet) byteOperations() {
	if r.t.HasOp(isa.VDot4U32U8) {
		r.vector(i32, where(op(ir.Add), func(s *selector, v value) bool { return s.shortProducts && s.findDotProducts(v) }), by(0, dotProducts))
	}
	r.vector(i32, where(flagged(ir.Disjoint, op(ir.Or)), func(s *selector, v value) bool {
		p := permutation{selector: s}
		_, ok := p.trace(v, true)
		return ok && p.worthwhile()
	}), by(isa.VPermB32, func(s *selector, v value, dst operand) {
		p := permutation{selector: s}
		choice, _ := p.trace(v, true)
		s.emit(isa.VPermB32, dst, s.use(p.sources[p.count-1]), s.use(p.sources[0]), mir.Imm(choice))
	}))
}

// permutation finds out whether masks, shifts and ors only pick bytes from two dwords.
type permutation struct {
	*selector
	sources  [2]value
	count    int
	replaced int // instructions
}

// zeroByte is how v_perm_b32 is asked for a zero, in each byte.
const zeroByte, zeroBytes = 0x0c, 0x0c0c0c0c

// worthwhile counts the selecting constant as an instruction where it needs a register.
func (p *permutation) worthwhile() bool {
	return p.replaced > 3 || p.replaced == 3 && p.t.Has(isa.VOP3Literal)
}

// trace returns the selection that gives a value.
func (p *permutation) trace(v value, root bool) (choice uint32, ok bool) {
	const most = 12
	if in := p.f.Inst(v); root || in.Block == p.block && p.uses[v] == 1 && p.replaced < most {
		before := *p
		p.replaced++
		if choice, ok = p.traceOperation(v, in.Op); ok || root {
			return choice, ok
		}
		*p = before
	}
	i := slices.Index(p.sources[:p.count], v)
	if i < 0 && (p.count == len(p.sources) || p.f.IsConst(v)) {
		return 0, false
	} else if i < 0 {
		i, p.sources[p.count], p.count = p.count, v, p.count+1
	}
	return 0x03020100 + 0x04040404*uint32(i), true
}

func (p *permutation) traceOperation(v value, o ir.Op) (choice uint32, ok bool) {
	if o == ir.Or {
		a, okA := p.trace(p.f.Arg(v, 0), false)
		if !okA {
			return 0, false
		}
		b, okB := p.trace(p.f.Arg(v, 1), false)
		for at := 0; at < 32; at += 8 {
			okB = okB && (a>>at&0xff == zeroByte || b>>at&0xff == zeroByte)
		}
		return a ^ b ^ zeroBytes, okB
	}
	if o != ir.And && o != ir.Shl && o != ir.LShr {
		return 0, false
	}
	inner, c, constant := p.withConstant(v, o)
	if !constant || o == ir.And && c&0x01010101*0xff != c || o != ir.And && c%8 != 0 {
		return 0, false
	}
	choice, ok = p.trace(inner, false)
	switch choice ^= zeroBytes; o {
	case ir.And:
		choice &= c
	case ir.Shl:
		choice <<= c
	default:
		choice >>= c
	}
	return choice ^ zeroBytes, ok
}
