package isa

// A layout says where an instruction word keeps each slot. The encoder and the decoder both follow it.
type layout struct {
	fixed  uint32 // the bits that identify the format
	mask   uint32
	dwords int
	parts  []part // the opcode first
}

// A part never crosses a dword.
type part struct {
	slot       slot
	shift, len uint8
}

// A slot is an operand [Field] or one of the other things that a word holds.
type slot uint8

const (
	slotDst     = slot(FieldDst)
	slotSDst    = slot(FieldSDst)
	slotSrc0    = slot(FieldSrc0)
	slotSrc1    = slot(FieldSrc1)
	slotSrc2    = slot(FieldSrc2)
	slotImm     = slot(FieldImm)
	slotAddr    = slot(FieldAddr)
	slotData    = slot(FieldData)
	slotData1   = slot(FieldData1)
	slotSAddr   = slot(FieldSAddr)
	slotSOffset = slot(FieldSOffset)
	slotAddr1   = slot(FieldAddr1)
	slotAddr2   = slot(FieldAddr2)
	slotAddr3   = slot(FieldAddr3)
	slotAddr4   = slot(FieldAddr4)
	slotSampler = slot(FieldSampler)
)

const (
	slotOp = slot(numFields) + iota
	slotAbs
	slotNeg
	slotNegHi
	slotOpSel
	slotOpSelHi  // of the first two sources
	slotOpSelHi2 // of the third
	slotClamp
	slotOmod
	slotOffset
	slotHasOffset
	slotHasSOffset
	slotHasAddr
	slotSegment
	slotGLC
	slotSLC
	slotDLC
	slotSC1
	slotTH
	slotScope
	slotNV
	slotAcc
	slotOffen
	slotIdxen
	slotAddr64
	slotLDS
	slotGDS
	slotScaleOffset
	slotDataFormat
	slotOpHigh // the bits of the opcode that lie apart from the others
	slotTFE
	slotLWE
	slotDMask
	slotDim
	slotUnorm
	slotDA
	slotR128
	slotA16
	slotD16
	slotNSA // dwords of further addresses
	numSlots
)

type slots [numSlots]uint32

// words holds one instruction: at most two dwords of scales, two of its own and a literal.
type words [5]uint32

func (l *layout) pack(s *slots, w []uint32) {
	low, high := uint64(l.fixed), uint64(0)
	for _, p := range l.parts {
		bits := uint64(s[p.slot]) & (1<<(p.len%64) - 1) << (p.shift % 64)
		if p.shift < 64 {
			low |= bits
		} else {
			high |= bits
		}
	}
	if w[0] = uint32(low); l.dwords > 1 {
		w[1] |= uint32(low >> 32)
	}
	if l.dwords > 2 {
		w[2] |= uint32(high)
	}
}

// unpack reports whether every bit that is set belongs to a slot.
func (l *layout) unpack(w []uint32, s *slots) bool {
	known := [3]uint32{l.mask}
	for _, p := range l.parts {
		mask := uint32(1)<<p.len - 1
		s[p.slot] = w[p.shift/32] >> (p.shift % 32) & mask
		known[p.shift/32] |= mask << (p.shift % 32)
	}
	for i := range l.dwords {
		if w[i]&^known[i] != 0 {
			return false
		}
	}
	return true
}

func (l *layout) width(s slot) uint8 {
	for _, p := range l.parts {
		if p.slot == s {
			return p.len
		}
	}
	return 0
}

// formatVOP3B is VOP3 with a lane mask as its second result, in place of abs and op_sel.
// formatVSAMPLE is what gfx12 has for the image operations that sample.
const (
	formatVOP3B = FormatMIMG + 1 + iota
	formatVSAMPLE
	numFormats
)

func (t *Target) selectLayouts() {
	for _, row := range layouts {
		if row.since <= t.Family {
			t.layouts[row.format] = row.layout
		}
	}
}

const top6 = 0xfc000000

// A row holds from its family until the next row of its format.
var layouts = [...]struct {
	format Format
	since  Family
	layout *layout
}{
	{FormatSOP2, GFX6, &layout{0x80000000, 0xc0000000, 1, []part{{slotOp, 23, 7}, {slotDst, 16, 7}, {slotSrc1, 8, 8}, {slotSrc0, 0, 8}}}},
	{FormatSOPK, GFX6, &layout{0xb0000000, 0xf0000000, 1, []part{{slotOp, 23, 5}, {slotDst, 16, 7}, {slotImm, 0, 16}}}},
	{FormatSOP1, GFX6, &layout{0xbe800000, 0xff800000, 1, []part{{slotOp, 8, 8}, {slotDst, 16, 7}, {slotSrc0, 0, 8}}}},
	{FormatSOPC, GFX6, &layout{0xbf000000, 0xff800000, 1, []part{{slotOp, 16, 7}, {slotSrc1, 8, 8}, {slotSrc0, 0, 8}}}},
	{FormatSOPP, GFX6, &layout{0xbf800000, 0xff800000, 1, []part{{slotOp, 16, 7}, {slotImm, 0, 16}}}},

	{FormatVOP1, GFX6, &layout{0x7e000000, 0xfe000000, 1, []part{{slotOp, 9, 8}, {slotDst, 17, 8}, {slotSrc0, 0, 9}}}},
	{FormatVOP2, GFX6, &layout{0, 0x80000000, 1, []part{{slotOp, 25, 6}, {slotDst, 17, 8}, {slotSrc1, 9, 8}, {slotSrc0, 0, 9}}}},
	{FormatVOPC, GFX6, &layout{0x7c000000, 0xfe000000, 1, []part{{slotOp, 17, 8}, {slotSrc1, 9, 8}, {slotSrc0, 0, 9}}}},
	{FormatVOP3, GFX6, &layout{0xd0000000, top6, 2, []part{
		{slotOp, 17, 9}, {slotDst, 0, 8}, {slotAbs, 8, 3}, {slotClamp, 11, 1},
		{slotSrc0, 32, 9}, {slotSrc1, 41, 9}, {slotSrc2, 50, 9}, {slotOmod, 59, 2}, {slotNeg, 61, 3},
	}}},
	{FormatVOP3, GFX8, &layout{0xd0000000, top6, 2, vop3Parts}},
	{FormatVOP3, GFX10, &layout{0xd4000000, top6, 2, vop3Parts}},
	{formatVOP3B, GFX6, &layout{0xd0000000, top6, 2, []part{
		{slotOp, 17, 9}, {slotDst, 0, 8}, {slotSDst, 8, 7},
		{slotSrc0, 32, 9}, {slotSrc1, 41, 9}, {slotSrc2, 50, 9}, {slotOmod, 59, 2}, {slotNeg, 61, 3},
	}}},
	{formatVOP3B, GFX8, &layout{0xd0000000, top6, 2, vop3bParts}},
	{formatVOP3B, GFX10, &layout{0xd4000000, top6, 2, vop3bParts}},
	{FormatVOP3P, GFX9, &layout{0xd3800000, 0xff800000, 2, []part{
		{slotOp, 16, 7}, {slotDst, 0, 8}, {slotNegHi, 8, 3}, {slotOpSel, 11, 3}, {slotOpSelHi2, 14, 1}, {slotClamp, 15, 1},
		{slotSrc0, 32, 9}, {slotSrc1, 41, 9}, {slotSrc2, 50, 9}, {slotOpSelHi, 59, 2}, {slotNeg, 61, 3},
	}}},
	{FormatVOP3P, GFX10, &layout{0xcc000000, 0xff000000, 2, []part{
		{slotOp, 16, 8}, {slotDst, 0, 8}, {slotNegHi, 8, 3}, {slotOpSel, 11, 3}, {slotOpSelHi2, 14, 1}, {slotClamp, 15, 1},
		{slotSrc0, 32, 9}, {slotSrc1, 41, 9}, {slotSrc2, 50, 9}, {slotOpSelHi, 59, 2}, {slotNeg, 61, 3},
	}}},

	{FormatSMEM, GFX6, &layout{0xc0000000, 0xf8000000, 1, []part{
		{slotOp, 22, 5}, {slotDst, 15, 7}, {slotSAddr, 9, 6}, {slotHasOffset, 8, 1}, {slotOffset, 0, 8},
	}}},
	{FormatSMEM, GFX8, &layout{0xc0000000, top6, 2, []part{
		{slotOp, 18, 8}, {slotSAddr, 0, 6}, {slotDst, 6, 7}, {slotGLC, 16, 1}, {slotHasOffset, 17, 1}, {slotOffset, 32, 20},
	}}},
	{FormatSMEM, GFX9, &layout{0xc0000000, top6, 2, []part{
		{slotOp, 18, 8}, {slotSAddr, 0, 6}, {slotDst, 6, 7}, {slotHasSOffset, 14, 1}, {slotGLC, 16, 1}, {slotHasOffset, 17, 1},
		{slotOffset, 32, 21}, {slotSOffset, 57, 7},
	}}},
	{FormatSMEM, GFX10, &layout{0xf4000000, top6, 2, []part{
		{slotOp, 18, 8}, {slotSAddr, 0, 6}, {slotDst, 6, 7}, {slotDLC, 14, 1}, {slotGLC, 16, 1},
		{slotOffset, 32, 21}, {slotSOffset, 57, 7},
	}}},
	{FormatSMEM, GFX11, &layout{0xf4000000, top6, 2, []part{
		{slotOp, 18, 8}, {slotSAddr, 0, 6}, {slotDst, 6, 7}, {slotDLC, 13, 1}, {slotGLC, 14, 1},
		{slotOffset, 32, 21}, {slotSOffset, 57, 7},
	}}},
	{FormatSMEM, GFX12, &layout{0xf4000000, top6, 2, []part{
		{slotOp, 13, 6}, {slotSAddr, 0, 6}, {slotDst, 6, 7}, {slotNV, 20, 1}, {slotScope, 21, 2}, {slotTH, 23, 2},
		{slotOffset, 32, 24}, {slotScaleOffset, 56, 1}, {slotSOffset, 57, 7},
	}}},

	{FormatDS, GFX6, &layout{0xd8000000, top6, 2, dsParts}},
	{FormatDS, GFX8, &layout{0xd8000000, top6, 2, []part{
		{slotOp, 17, 8}, {slotOffset, 0, 16}, {slotGDS, 16, 1}, {slotAcc, 25, 1},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotData1, 48, 8}, {slotDst, 56, 8},
	}}},
	{FormatDS, GFX10, &layout{0xd8000000, top6, 2, dsParts}},

	{FormatTensor, GFX12, &layout{0xd0710001, 0xffffbf7f, 3, []part{
		{slotOp, 14, 1}, {slotNV, 7, 1}, {slotScope, 50, 2}, {slotTH, 52, 3}, {slotSOffset, 56, 8},
		{slotSrc0, 64, 8}, {slotSrc1, 72, 8}, {slotSrc2, 80, 8}, {slotData1, 88, 8},
	}}},

	{FormatFLAT, GFX7, &layout{0xdc000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotGLC, 16, 1}, {slotSLC, 17, 1}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotDst, 56, 8},
	}}},
	{FormatFLAT, GFX9, &layout{0xdc000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotOffset, 0, 13}, {slotHasAddr, 13, 1}, {slotSegment, 14, 2}, {slotGLC, 16, 1}, {slotSLC, 17, 1},
		{slotSC1, 25, 1}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 7}, {slotAcc, 55, 1}, {slotDst, 56, 8},
	}}},
	{FormatFLAT, GFX10, &layout{0xdc000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotOffset, 0, 12}, {slotDLC, 12, 1}, {slotLDS, 13, 1}, {slotSegment, 14, 2}, {slotGLC, 16, 1},
		{slotSLC, 17, 1}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 7}, {slotDst, 56, 8},
	}}},
	{FormatFLAT, GFX11, &layout{0xdc000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotOffset, 0, 13}, {slotDLC, 13, 1}, {slotGLC, 14, 1}, {slotSLC, 15, 1}, {slotSegment, 16, 2},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 7}, {slotHasAddr, 55, 1}, {slotDst, 56, 8},
	}}},
	{FormatFLAT, GFX12, &layout{0xec000000, top6, 3, []part{
		{slotOp, 14, 8}, {slotSAddr, 0, 7}, {slotNV, 7, 1}, {slotSegment, 24, 2},
		{slotDst, 32, 8}, {slotScaleOffset, 48, 1}, {slotHasAddr, 49, 1}, {slotScope, 50, 2}, {slotTH, 52, 3}, {slotData, 55, 8},
		{slotAddr, 64, 8}, {slotOffset, 72, 24},
	}}},

	{FormatMUBUF, GFX6, &layout{0xe0000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotOffset, 0, 12}, {slotOffen, 12, 1}, {slotIdxen, 13, 1}, {slotGLC, 14, 1}, {slotAddr64, 15, 1},
		{slotLDS, 16, 1}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotSLC, 54, 1}, {slotTFE, 55, 1},
		{slotSOffset, 56, 8},
	}}},
	{FormatMUBUF, GFX8, &layout{0xe0000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotOffset, 0, 12}, {slotOffen, 12, 1}, {slotIdxen, 13, 1}, {slotGLC, 14, 1}, {slotSC1, 15, 1},
		{slotLDS, 16, 1}, {slotSLC, 17, 1},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotTFE, 55, 1}, {slotSOffset, 56, 8},
	}}},
	{FormatMUBUF, GFX10, &layout{0xe0000000, top6, 2, []part{
		{slotOp, 18, 8}, {slotOffset, 0, 12}, {slotOffen, 12, 1}, {slotIdxen, 13, 1}, {slotGLC, 14, 1}, {slotDLC, 15, 1},
		{slotLDS, 16, 1}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotSLC, 54, 1}, {slotTFE, 55, 1},
		{slotSOffset, 56, 8},
	}}},
	{FormatMUBUF, GFX11, &layout{0xe0000000, top6, 2, []part{
		{slotOp, 18, 8}, {slotOffset, 0, 12}, {slotSLC, 12, 1}, {slotDLC, 13, 1}, {slotGLC, 14, 1},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotTFE, 53, 1}, {slotOffen, 54, 1}, {slotIdxen, 55, 1},
		{slotSOffset, 56, 8},
	}}},
	{FormatMUBUF, GFX12, vbuffer},

	{FormatMTBUF, GFX6, &layout{0xe8000000, top6, 2, []part{
		{slotOp, 16, 3}, {slotOffset, 0, 12}, {slotOffen, 12, 1}, {slotIdxen, 13, 1}, {slotGLC, 14, 1}, {slotAddr64, 15, 1},
		{slotDataFormat, 19, 7}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotSLC, 54, 1},
		{slotSOffset, 56, 8},
	}}},
	{FormatMTBUF, GFX8, &layout{0xe8000000, top6, 2, []part{
		{slotOp, 15, 4}, {slotOffset, 0, 12}, {slotOffen, 12, 1}, {slotIdxen, 13, 1}, {slotGLC, 14, 1},
		{slotDataFormat, 19, 7}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotSC1, 53, 1},
		{slotSLC, 54, 1}, {slotTFE, 55, 1}, {slotSOffset, 56, 8},
	}}},
	{FormatMTBUF, GFX10, &layout{0xe8000000, top6, 2, []part{
		{slotOp, 16, 3}, {slotOffset, 0, 12}, {slotOffen, 12, 1}, {slotIdxen, 13, 1}, {slotGLC, 14, 1}, {slotDLC, 15, 1},
		{slotDataFormat, 19, 7}, {slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotOpHigh, 53, 1},
		{slotSLC, 54, 1}, {slotSOffset, 56, 8},
	}}},
	{FormatMTBUF, GFX11, &layout{0xe8000000, top6, 2, []part{
		{slotOp, 15, 4}, {slotOffset, 0, 12}, {slotSLC, 12, 1}, {slotDLC, 13, 1}, {slotGLC, 14, 1}, {slotDataFormat, 19, 7},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotOffen, 54, 1}, {slotIdxen, 55, 1},
		{slotSOffset, 56, 8},
	}}},
	{FormatMTBUF, GFX12, vbuffer},

	{FormatMIMG, GFX6, &layout{0xf0000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotDMask, 8, 4}, {slotUnorm, 12, 1}, {slotGLC, 13, 1}, {slotDA, 14, 1}, {slotR128, 15, 1},
		{slotTFE, 16, 1}, {slotLWE, 17, 1}, {slotSLC, 25, 1},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotSampler, 53, 5}, {slotD16, 63, 1},
	}}},
	{FormatMIMG, GFX10, &layout{0xf0000000, top6, 2, []part{
		{slotOp, 18, 7}, {slotOpHigh, 0, 1}, {slotNSA, 1, 2}, {slotDim, 3, 3}, {slotDLC, 7, 1}, {slotDMask, 8, 4},
		{slotUnorm, 12, 1}, {slotGLC, 13, 1}, {slotR128, 15, 1}, {slotTFE, 16, 1}, {slotLWE, 17, 1}, {slotSLC, 25, 1},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotSampler, 53, 5}, {slotA16, 62, 1}, {slotD16, 63, 1},
	}}},
	{FormatMIMG, GFX11, &layout{0xf0000000, top6, 2, []part{
		{slotOp, 18, 8}, {slotNSA, 0, 1}, {slotDim, 2, 3}, {slotUnorm, 7, 1}, {slotDMask, 8, 4}, {slotSLC, 12, 1},
		{slotDLC, 13, 1}, {slotGLC, 14, 1}, {slotR128, 15, 1}, {slotA16, 16, 1}, {slotD16, 17, 1},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotSAddr, 48, 5}, {slotTFE, 53, 1}, {slotLWE, 54, 1}, {slotSampler, 58, 5},
	}}},
	{FormatMIMG, GFX12, &layout{0xd0000000, top6, 3, []part{
		{slotOp, 14, 8}, {slotDim, 0, 3}, {slotR128, 4, 1}, {slotD16, 5, 1}, {slotA16, 6, 1}, {slotDMask, 22, 4},
		{slotData, 32, 8}, {slotSAddr, 41, 9}, {slotScope, 50, 2}, {slotTH, 52, 3}, {slotTFE, 55, 1}, {slotAddr4, 56, 8},
		{slotAddr, 64, 8}, {slotAddr1, 72, 8}, {slotAddr2, 80, 8}, {slotAddr3, 88, 8},
	}}},
	{formatVSAMPLE, GFX12, &layout{0xe4000000, top6, 3, []part{
		{slotOp, 14, 8}, {slotDim, 0, 3}, {slotTFE, 3, 1}, {slotR128, 4, 1}, {slotD16, 5, 1}, {slotA16, 6, 1},
		{slotUnorm, 13, 1}, {slotDMask, 22, 4},
		{slotData, 32, 8}, {slotLWE, 40, 1}, {slotSAddr, 41, 9}, {slotScope, 50, 2}, {slotTH, 52, 3}, {slotSampler, 55, 9},
		{slotAddr, 64, 8}, {slotAddr1, 72, 8}, {slotAddr2, 80, 8}, {slotAddr3, 88, 8},
	}}},
}

var (
	vbuffer = &layout{0xc4000000, top6, 3, []part{
		{slotOp, 14, 8}, {slotSOffset, 0, 7}, {slotNV, 7, 1}, {slotTFE, 22, 1},
		{slotData, 32, 8}, {slotSAddr, 43, 5}, {slotScope, 50, 2}, {slotTH, 52, 3}, {slotDataFormat, 55, 7},
		{slotOffen, 62, 1}, {slotIdxen, 63, 1}, {slotAddr, 64, 8}, {slotOffset, 72, 24},
	}}
	vop3Parts = []part{
		{slotOp, 16, 10}, {slotDst, 0, 8}, {slotAbs, 8, 3}, {slotOpSel, 11, 4}, {slotClamp, 15, 1},
		{slotSrc0, 32, 9}, {slotSrc1, 41, 9}, {slotSrc2, 50, 9}, {slotOmod, 59, 2}, {slotNeg, 61, 3},
	}
	vop3bParts = []part{
		{slotOp, 16, 10}, {slotDst, 0, 8}, {slotSDst, 8, 7}, {slotClamp, 15, 1},
		{slotSrc0, 32, 9}, {slotSrc1, 41, 9}, {slotSrc2, 50, 9}, {slotOmod, 59, 2}, {slotNeg, 61, 3},
	}
	dsParts = []part{
		{slotOp, 18, 8}, {slotOffset, 0, 16}, {slotGDS, 17, 1},
		{slotAddr, 32, 8}, {slotData, 40, 8}, {slotData1, 48, 8}, {slotDst, 56, 8},
	}
)

// Values of slotSegment.
const (
	segmentFlat = iota
	segmentScratch
	segmentGlobal
)

func segmentOf(info *Info) uint32 {
	switch {
	case info.Is(Scratch):
		return segmentScratch
	case info.Is(Global):
		return segmentGlobal
	}
	return segmentFlat
}

// saddrOff is the scalar address that means "none" before there was a null register.
const saddrOff = 0x7f
