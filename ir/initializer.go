package ir

import (
	"cmp"
	"encoding/binary"
	"fmt"
)

// Const is a constant outside any function: an initializer, an alias's target
// or a metadata operand. Once in use it is shared and must not be changed.
type Const struct {
	// Op is ConstInt, ConstFloat, ConstWide, Zero, Undef, Poison, GlobalAddr,
	// ConstAggregate, ConstData, or the operation of a constant expression.
	Op       Op
	Flags    Flags
	Type     Type
	ElemType Type     // of a GEP
	Bits     uint64   // of a ConstInt or ConstFloat
	Words    []uint64 // of a ConstWide, lowest first
	Data     string   // of a ConstData: the elements' bytes, little-endian
	Args     []*Const // members or operands
	Global   *Global  // of a GlobalAddr
}

// IntConst returns the integer x as a constant of a type of at most 64 bits.
func IntConst(t Type, x uint64) *Const {
	return &Const{Op: ConstInt, Type: t, Bits: truncate(x, t.width())}
}

// AddrConst returns the address of g as a constant.
func AddrConst(g *Global) *Const { return &Const{Op: GlobalAddr, Type: g.PtrType(), Global: g} }

// DataElem returns the bits of element i of a ConstData whose elements have size bytes.
func (c *Const) DataElem(i, size int) uint64 {
	var raw [8]byte
	copy(raw[:], c.Data[i*size:][:size])
	return binary.LittleEndian.Uint64(raw[:])
}

// Import returns c as a value of f.
func (f *Body) Import(c *Const) Value {
	switch c.Op {
	case ConstInt, ConstFloat:
		return f.ConstWords(c.Type, []uint64{c.Bits})
	case ConstWide:
		return f.ConstWords(c.Type, c.Words)
	case Zero:
		return f.Zero(c.Type)
	case Undef, Poison:
		return f.intern(c.Op, c.Type, 0)
	case GlobalAddr:
		return f.GlobalAddr(c.Global)
	case ConstData:
		elem := f.module.Types.Member(c.Type, 0)
		members := make([]Value, f.module.Types.Len(c.Type))
		for i := range members {
			members[i] = f.ConstWords(elem, []uint64{c.DataElem(i, elem.Bits()/8)})
		}
		return f.ConstAggregate(c.Type, members...)
	}
	args := make([]Value, len(c.Args))
	for i, arg := range c.Args {
		if i > 0 && arg == c.Args[i-1] {
			args[i] = args[i-1]
		} else {
			args[i] = f.Import(arg)
		}
	}
	if c.Op == ConstAggregate {
		return f.ConstAggregate(c.Type, args...)
	}
	v := f.ConstExpr(c.Op, c.Type, args...)
	f.insts[v].Flags = c.Flags
	f.insts[v].SetElemType(c.ElemType)
	return v
}

// Export returns constant v, which is not InlineAsm or MetadataArg, as a Const.
func (f *Body) Export(v Value) *Const {
	in := &f.insts[v]
	c := &Const{Op: in.Op, Type: in.Type, Flags: in.Flags &^ Facts, Global: f.GlobalOf(v)}
	switch in.Op {
	case ConstInt, ConstFloat:
		c.Bits = in.Aux
	case ConstWide:
		c.Words = append(c.Words, f.Words(v)...)
	case ConstExpr:
		c.Op, c.ElemType = in.ExprOp(), in.ElemType()
	}
	for _, arg := range f.Args(v) {
		c.Args = append(c.Args, f.Export(arg))
	}
	return c
}

// Reloc is a place in flattened data that holds the address of a global.
type Reloc struct {
	Offset uint64
	Size   int // bytes
	Target *Global
	// Minus, if set, makes it the distance from that global.
	Minus  *Global
	Addend int64
}

// Flatten returns the memory image of c. Undefined bytes, padding and the
// places of relocations are zero.
func (m *Module) Flatten(c *Const) ([]byte, []Reloc, error) {
	size := m.Types.SizeOf(c.Type)
	if size > MaxDataSize {
		return nil, nil, fmt.Errorf("an initializer of %d bytes is beyond the limit of %d", size, MaxDataSize)
	}
	im := image{types: m.Types, data: make([]byte, size)}
	err := im.put(c, 0)
	return im.data, im.relocs, err
}

type image struct {
	types  *Types
	data   []byte
	relocs []Reloc
}

// put writes c at a bit offset, since the lanes of a vector have no padding.
func (im *image) put(c *Const, bit uint64) error {
	switch c.Op {
	case Zero, Undef, Poison:
	case ConstData:
		copy(im.data[bit/8:], c.Data)
	case ConstWide:
		for i, word := range c.Words {
			im.putBits(word, bit+64*uint64(i))
		}
	case ConstAggregate:
		for i, member := range c.Args {
			offset := 8 * im.types.FieldOffset(c.Type, i)
			if c.Type.IsVector() {
				offset = uint64(i * im.types.Bits(member.Type))
			}
			if err := im.put(member, bit+offset); err != nil {
				return err
			}
		}
	case BitCast:
		return im.put(c.Args[0], bit)
	default:
		a, err := im.address(c)
		switch width := im.types.Bits(c.Type); {
		case err != nil:
			return err
		case a.target == nil && a.minus == nil:
			im.putBits(a.offset, bit)
		case a.target == nil:
			return fmt.Errorf("the address of %s cannot be negated in an initializer", a.minus.Name)
		default:
			im.relocs = append(im.relocs, Reloc{bit / 8, width / 8, a.target, a.minus, SignExtend(a.offset, width)})
		}
	}
	return nil
}

func (im *image) putBits(x, bit uint64) {
	for x != 0 {
		im.data[bit/8] |= byte(x << (bit % 8))
		x, bit = x>>(8-bit%8), bit+8-bit%8
	}
}

// address is target - minus + offset, where either global may be nil.
type address struct {
	target, minus *Global
	offset        uint64
}

func (a address) isNumber() bool { return a.target == nil && a.minus == nil }

func (im *image) address(c *Const) (a address, err error) {
	width, ok := im.types.Bits(c.Type), c.Type.IsScalar()
	if ok && len(c.Args) == 0 && c.Op != ConstWide {
		return address{target: c.Global, offset: c.Bits}, nil
	}
	if ok = ok && len(c.Args) > 0; ok {
		if a, err = im.address(c.Args[0]); err == nil {
			ok, err = im.apply(c, &a)
		}
	}
	if err == nil && (!ok || width > 64 && a != address{}) {
		err = fmt.Errorf("unsupported %s expression of type %s in an initializer", c.Op, im.types.String(c.Type))
	}
	a.offset = truncate(a.offset, min(width, 64))
	return a, err
}

// apply turns the value of an expression's first operand into its own, and reports whether it could.
func (im *image) apply(c *Const, a *address) (ok bool, err error) {
	from := c.Args[0].Type
	sameWidth := im.types.Bits(from) == im.types.Bits(c.Type)
	switch c.Op {
	case GEP:
		t := c.ElemType
		for i, index := range c.Args[1:] {
			if index.Op != ConstInt {
				return false, nil
			}
			n := SignExtend(index.Bits, index.Type.Bits())
			if i == 0 {
				a.offset += uint64(n) * im.types.SizeOf(t)
			} else {
				a.offset, t = a.offset+im.types.FieldOffset(t, int(n)), im.types.Member(t, int(n))
			}
		}
		return true, nil
	case AddrSpaceCast:
		if *a == (address{offset: nullAddress(from.AddrSpace())}) {
			a.offset = nullAddress(c.Type.AddrSpace())
			return true, nil
		}
		return sameWidth && nullAddress(from.AddrSpace()) == nullAddress(c.Type.AddrSpace()), nil
	case PtrToInt, PtrToAddr, IntToPtr, Trunc, BitCast:
		return a.isNumber() || sameWidth || a.minus != nil && c.Op == Trunc, nil
	case Add, Sub, Xor:
		b, err := im.address(c.Args[1])
		if c.Op == Xor {
			a.offset ^= b.offset
			return a.isNumber() && b.isNumber(), err
		}
		if c.Op == Sub {
			b = address{b.minus, b.target, -b.offset}
		}
		ok = (a.target == nil || b.target == nil) && (a.minus == nil || b.minus == nil)
		if *a = (address{cmp.Or(a.target, b.target), cmp.Or(a.minus, b.minus), a.offset + b.offset}); a.target == a.minus {
			a.target, a.minus = nil, nil
		}
		return ok, err
	}
	return false, nil
}

// nullAddress returns the address that a flat null pointer becomes in an
// address space. The constant null itself is always zero.
func nullAddress(addrSpace int) uint64 {
	if addrSpace == LocalSpace || addrSpace == PrivateSpace || addrSpace == RegionSpace {
		return 1<<32 - 1
	}
	return 0
}
