package isa

import (
	"math/bits"
	"strings"
)

// The parts of the Control of an image or buffer instruction. Buffers have only TFE and, if typed, a format.
const (
	DMask Control = 15 // the channels that are read or written
	// TFE and LWE add a dword to the result, which says whether the fetch failed or its level of detail was clamped.
	TFE          Control = 1 << 4
	LWE          Control = 1 << 5
	Unnormalized Control = 1 << 6
	Arrayed      Control = 1 << 7 // da, which is all that chips before gfx10 are told of the dimension
	R128         Control = 1 << 8
	A16          Control = 1 << 9  // coordinates have 16 bits
	D16          Control = 1 << 10 // and so has each channel

	dimShift, formatShift = 12, 16
	dimBits               = Control(7) << dimShift
	formatBits            = Control(0x7f) << formatShift
)

// Dim is the shape of an image.
type Dim uint8

// The shapes.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	DimCube
	Dim1DArray
	Dim2DArray
	Dim2DMSAA
	Dim2DMSAAArray
)

var dims = [...]struct {
	name              string
	coordinates, axes int
}{
	{"1D", 1, 1}, {"2D", 2, 2}, {"3D", 3, 3}, {"CUBE", 3, 2},
	{"1D_ARRAY", 2, 1}, {"2D_ARRAY", 3, 2}, {"2D_MSAA", 3, 2}, {"2D_MSAA_ARRAY", 4, 2},
}

// DimControl returns the control that gives the target an image's shape.
func (t *Target) DimControl(d Dim) Control {
	if t.Family >= GFX10 {
		return Control(d) << dimShift
	}
	return Arrayed * Control(bit(d >= DimCube && d != Dim2DMSAA))
}

// Dim returns the shape in a control, from gfx10.
func (c Control) Dim() Dim { return Dim(c & dimBits >> dimShift) }

// FormatControl returns the control that gives a typed buffer instruction its format: see [Target.BufferFormat].
func FormatControl(code uint8) Control { return Control(code) << formatShift }

// Format returns the number that [FormatControl] was given.
func (c Control) Format() uint8 { return uint8(c >> formatShift) }

// HasStatus reports whether the result of an image or buffer instruction ends with a dword of status.
func (c Control) HasStatus() bool { return c&(TFE|LWE) != 0 }

// named reports whether the name has a part between underscores.
func (info *Info) named(part string) bool {
	for word := range strings.SplitSeq(info.Name, "_") {
		if word == part {
			return true
		}
	}
	return false
}

// Channels returns how many channels a formatted buffer operation moves, and whether they have 16 bits.
func (info *Info) Channels() (n int, short bool) {
	return len(info.Name) - strings.LastIndexByte(info.Name, '_') - 1, info.named("d16")
}

// Gathers reports whether an image operation returns one channel of four texels.
func (t *Target) Gathers(op Op) bool {
	return op.Info().named("gather4") || op == ImageMsaaLoad && t.Family >= GFX11
}

// Samples reports whether an image operation goes through the sampler's queue, with or without a sampler.
func (op Op) Samples() bool { return op.Is(Sampler) || op == ImageMsaaLoad }

// DataSize returns the dwords of a buffer or image operation's result or data.
func (t *Target) DataSize(op Op, c Control) int {
	info := op.Info()
	size, short := int(info.Operands[0].Size), c&D16 != 0
	switch {
	case info.Is(Formatted):
		size, short = info.Channels()
	case size != 0:
	case t.Gathers(op):
		size = 4
	default:
		size = max(bits.OnesCount32(uint32(c&DMask)), 1)
	}
	if short && t.Has(PackedD16) {
		size = (size + 1) / 2
	}
	return size + int(bit(c.HasStatus()))
}

// ShortGradients reports whether an image operation takes 16-bit gradients.
func (t *Target) ShortGradients(op Op, c Control) bool {
	return op.Info().named("g16") || c&A16 != 0 && t.Family < GFX10
}

// addressWords returns the dwords of an image operation's address. Before gfx10 it is the least that there can be.
func (t *Target) addressWords(op Op, c Control) int {
	info, dim := op.Info(), dims[c.Dim()]
	count := func(parts ...string) (n int) {
		for _, part := range parts {
			n += int(bit(info.named(part)))
		}
		return n
	}
	coordinates, gradients := dim.coordinates+count("l", "cl", "mip"), count("d", "cd")*dim.axes
	if op == ImageGetResinfo || t.Family < GFX10 {
		coordinates = 1
	}
	if c&A16 != 0 {
		coordinates = (coordinates + 1) / 2
	}
	if t.ShortGradients(op, c) {
		gradients = (gradients + 1) / 2
	}
	return count("o", "b", "c") + 2*gradients + coordinates
}

// MaxAddresses is the most registers or tuples in which an image instruction's address can lie.
// gfx103x can name thirteen, but has no need to.
const MaxAddresses = 5

// AddressSizes is the dwords of each part of an image instruction's address. Unused parts have none.
type AddressSizes [MaxAddresses]uint8

// AddressField returns the field of a part of an image instruction's address.
func AddressField(part int) Field {
	if part == 0 {
		return FieldAddr
	}
	return FieldAddr1 + Field(part-1)
}

func (f Field) addressPart() (part int, ok bool) {
	if f >= FieldAddr1 && f <= FieldAddr4 {
		return int(f-FieldAddr1) + 1, true
	}
	return 0, f == FieldAddr
}

// ScatteredAddress returns how an address of some dwords is cut into parts that may lie anywhere.
// It is one tuple where the target has no such form.
func (t *Target) ScatteredAddress(op Op, c Control, words int) (sizes AddressSizes) {
	parts := MaxAddresses - int(bit(t.Family >= GFX12 && op.Samples()))
	switch {
	case op.Is(RayTracing) && t.Family >= GFX11:
		return rayAddress(op, c)
	case t.Family < GFX10 || t.Family == GFX10 && words > parts:
		return AddressSizes{uint8(words)}
	}
	for i := range words {
		sizes[min(i, parts-1)]++
	}
	return sizes
}

// rayAddress has the node, the extent, the origin, and then the direction and its inverse or the children to test.
func rayAddress(op Op, c Control) AddressSizes {
	sizes := AddressSizes{1, 1, 3, 3, 3}
	switch op {
	case ImageBvhDualIntersectRay:
		return AddressSizes{2, 2, 3, 3, 2}
	case ImageBvh8IntersectRay:
		return AddressSizes{2, 2, 3, 3, 1}
	case ImageBvh64IntersectRay:
		sizes[0] = 2
	}
	if c&A16 != 0 {
		sizes[4] = 0
	}
	return sizes
}

// imageAddress returns the sizes of an instruction's address, whole or in parts.
func (t *Target) imageAddress(op Op, c Control, scattered bool) AddressSizes {
	words := 0
	if op.Is(RayTracing) {
		for _, size := range rayAddress(op, c) {
			words += int(size)
		}
	} else {
		words = t.addressWords(op, c)
	}
	if scattered || t.Family >= GFX12 {
		return t.ScatteredAddress(op, c, words)
	}
	return AddressSizes{uint8(words)}
}

// textureControls returns the controls that a buffer or image operation takes.
func (t *Target) textureControls(op Op) (c Control) {
	only := func(ok bool, c Control) Control { return c * Control(bit(ok)) }
	info := op.Info()
	status := only(info.Is(Load) && !info.Is(Store|TiedDst) && !t.Has(UnifiedVGPRFile), TFE)
	switch {
	case info.Format == FormatMTBUF:
		return formatBits
	case info.Format == FormatMUBUF:
		return status
	case info.Format != FormatMIMG:
		return 0
	case info.Is(RayTracing):
		return only(!info.Is(TiedDst), A16)
	}
	old := t.Family < GFX12 || op.Samples()
	converts := !info.Is(Atomic) && !info.named("pck") && !info.named("get")
	return DMask | status | only(old, Unnormalized) | only(old && !info.Is(Store), LWE) |
		only(t.Family >= GFX10, dimBits) | only(t.Family < GFX10, Arrayed) | only(t.Family != GFX9, R128) |
		only(t.Family >= GFX9, A16) | only(t.Family >= GFX8 && converts, D16)
}

// sizeIn returns the size of an operand if the instruction's controls decide it, and otherwise the size that is given.
func (t *Target) sizeIn(in *Inst, i, size int) int {
	info := in.Op.Info()
	if f := info.Operands[i].Field; (f == FieldDst || f == FieldData) && info.Is(VMEM) && info.Is(Buffer) &&
		(info.Is(Image) || !info.Is(Atomic)) {
		return t.DataSize(in.Op, in.Ctrl)
	}
	return size
}

// takesChannels reports whether an image operation can have a control's channels and dimension.
func (t *Target) takesChannels(op Op, c Control) bool {
	mask, multisampled := c&DMask, c.Dim() >= Dim2DMSAA
	switch {
	case op == ImageMsaaLoad && !multisampled, multisampled && (op.Is(Sampler) || op.Info().named("mip")):
		return false
	case t.Gathers(op):
		spellable := op == ImageMsaaLoad || t.DataSize(op, c) != 3 // LLVM's assembler has no gather of three dwords
		return bits.OnesCount32(uint32(mask)) == 1 && spellable
	case op == ImageAtomicCmpswap:
		return mask == 3 || mask == 15
	}
	return !op.Is(Atomic) || mask == 1 || mask == 3
}

// TakesControl reports whether the target has a buffer or image operation with these controls.
func (t *Target) TakesControl(op Op, c Control) bool {
	return t.HasOp(op) && c&^t.textureControls(op) == 0 && (!op.Is(Image) || t.takesChannels(op, c))
}
