package ir

import (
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
		target, offset, err := im.address(c)
		if err != nil {
			return err
		}
		if width := im.types.Bits(c.Type); target == nil {
			im.putBits(truncate(offset, width), bit)
		} else {
			im.relocs = append(im.relocs, Reloc{bit / 8, width / 8, target, SignExtend(offset, width)})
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

// address evaluates a scalar constant to a global, or nil, plus an offset.
func (im *image) address(c *Const) (*Global, uint64, error) {
	refuse := func() (*Global, uint64, error) {
		return nil, 0, fmt.Errorf("unsupported %s expression of type %s in an initializer", c.Op, im.types.String(c.Type))
	}
	width := im.types.Bits(c.Type)
	switch {
	case !c.Type.IsScalar() || width > 64:
		return refuse()
	case len(c.Args) == 0:
		return c.Global, c.Bits, nil
	}
	target, offset, err := im.address(c.Args[0])
	if err != nil {
		return nil, 0, err
	}
	from := c.Args[0].Type
	switch c.Op {
	case GEP:
		t := c.ElemType
		for i, index := range c.Args[1:] {
			if index.Op != ConstInt {
				return refuse()
			}
			n := SignExtend(index.Bits, index.Type.Bits())
			if i == 0 {
				offset += uint64(n) * im.types.SizeOf(t)
			} else {
				offset, t = offset+im.types.FieldOffset(t, int(n)), im.types.Member(t, int(n))
			}
		}
	case AddrSpaceCast:
		if target == nil && offset == nullAddress(from.AddrSpace()) {
			return nil, nullAddress(c.Type.AddrSpace()), nil
		}
		if im.types.Bits(from) != width || nullAddress(from.AddrSpace()) != nullAddress(c.Type.AddrSpace()) {
			return refuse()
		}
	case PtrToInt, PtrToAddr, IntToPtr, Trunc, BitCast:
		if target != nil && im.types.Bits(from) != width {
			return refuse()
		}
	case Add, Sub, Xor:
		other, n, err := im.address(c.Args[1])
		switch {
		case err != nil:
			return nil, 0, err
		case c.Op == Add && other == nil:
			offset += n
		case c.Op == Add && target == nil:
			target, offset = other, offset+n
		case c.Op == Sub && other == nil:
			offset -= n
		case c.Op == Sub && other == target:
			target, offset = nil, offset-n
		case c.Op == Xor && other == nil && target == nil:
			offset ^= n
		default:
			return refuse()
		}
	default:
		return refuse()
	}
	return target, truncate(offset, width), nil
}

// nullAddress returns the address that a flat null pointer becomes in an
// address space. The constant null itself is always zero.
func nullAddress(addrSpace int) uint64 {
	if addrSpace == LocalSpace || addrSpace == PrivateSpace || addrSpace == RegionSpace {
		return 1<<32 - 1
	}
	return 0
}
