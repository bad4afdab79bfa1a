package isa

// Source codes that are not registers.
const (
	srcZero      = 128
	srcMinusOne  = 193
	srcDPP8      = 233
	srcDPP8FI    = 234
	srcHalf      = 240
	srcInv2Pi    = 248
	srcSDWA      = 249
	srcDPP16     = 250
	srcLiteral64 = 254
	srcLiteral   = 255
	srcVGPR      = 256
)

// The floating-point inline constants, in the order of their codes.
var (
	inlineText = [9]string{"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"}
	inlineF16  = [9]uint64{0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118}
	inlineBF16 = [9]uint64{0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22}
	inlineF32  = [9]uint64{
		0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983,
	}
	inlineF64 = [9]uint64{
		0x3fe0 << 48, 0xbfe0 << 48, 0x3ff0 << 48, 0xbff0 << 48, 0x4000 << 48, 0xc000 << 48, 0x4010 << 48, 0xc010 << 48,
		0x3fc45f306dc9c882,
	}
)

// inlineFloats returns nil for 16-bit integers, which get the useless low half of an f32.
func inlineFloats(typ Type) *[9]uint64 {
	switch typ {
	case B16, I16:
		return nil
	case F16, V2F16:
		return &inlineF16
	case BF16, V2BF16:
		return &inlineBF16
	case B64, I64, F64:
		return &inlineF64
	}
	return &inlineF32
}

// truncate drops the bits above the width of a type's constants.
func truncate(bits uint64, typ Type) uint64 {
	switch {
	case typ.Is16():
		return bits & 0xffff
	case typ.Is64():
		return bits
	}
	return bits & 0xffffffff
}

func signExtend(bits uint64, typ Type) int64 {
	switch {
	case typ.Is16():
		return int64(int16(bits))
	case typ.Is64():
		return int64(bits)
	}
	return int64(int32(bits))
}

// constantType resolves the width of a lane mask.
func (t *Target) constantType(typ Type) Type {
	switch {
	case typ != LaneMask:
		return typ
	case t.WaveSize == 64:
		return B64
	}
	return B32
}

func (t *Target) inlineCode(bits uint64, typ Type) (uint32, bool) {
	switch n := signExtend(bits, typ); {
	case typ == F16 && !t.Has(Insts16Bit):
		return 0, false
	case n >= 0 && n <= 64:
		return srcZero + uint32(n), true
	case n >= -16 && n < 0:
		return srcMinusOne - 1 + uint32(-n), true
	}
	if floats := inlineFloats(typ); floats != nil {
		bits = truncate(bits, typ)
		for i, f := range floats {
			if f == bits {
				return srcHalf + uint32(i), srcHalf+i != srcInv2Pi || t.Has(Inv2Pi)
			}
		}
	}
	return 0, false
}

func (t *Target) inlineValue(code uint32, typ Type) (uint64, bool) {
	switch {
	case code >= srcZero && code < srcMinusOne:
		return uint64(code - srcZero), true
	case code >= srcMinusOne && code < srcMinusOne+16:
		return truncate(^uint64(code-srcMinusOne), typ), true
	case code < srcHalf || code > srcInv2Pi || code == srcInv2Pi && !t.Has(Inv2Pi):
		return 0, false
	}
	floats := inlineFloats(typ)
	if floats == nil {
		floats = &inlineF32
	}
	return truncate(floats[code-srcHalf], typ), true
}

// IsInline reports whether a value of a type is an inline constant.
// A packed 16-bit operand sees an inline float in its low half and zero in its high half,
// so a pair of equal halves is the 16-bit constant without OpSelHi.
func (t *Target) IsInline(bits uint64, typ Type) bool {
	_, ok := t.inlineCode(bits, t.constantType(typ))
	return ok
}

func literal32(bits uint64, typ Type) (uint32, bool) {
	switch typ {
	case B64:
		return uint32(bits), bits>>32 == 0
	case I64:
		return uint32(bits), int64(bits) == int64(int32(bits))
	case F64:
		return uint32(bits >> 32), uint32(bits) == 0
	}
	return uint32(truncate(bits, typ)), true
}

func expandLiteral(word uint32, typ Type) uint64 {
	switch typ {
	case I64:
		return uint64(int32(word))
	case F64:
		return uint64(word) << 32
	}
	return truncate(uint64(word), typ)
}
