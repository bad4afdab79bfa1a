package isa

import (
	"slices"
	"strings"
)

// This file encodes, decodes, prints and parses the image formats, which have little in common with the others.

// controlBits has the one-bit controls, in the order in which they are printed. The cache bits follow the first.
var controlBits = [...]struct {
	bit  Control
	slot slot
	name string
}{
	{Unnormalized, slotUnorm, "unorm"}, {R128, slotR128, "r128"}, {A16, slotA16, "a16"}, {TFE, slotTFE, "tfe"},
	{LWE, slotLWE, "lwe"}, {Arrayed, slotDA, "da"}, {D16, slotD16, "d16"},
}

// rayControls is what a ray-tracing instruction has set without saying so.
const rayControls = DMask | Unnormalized | R128

func (t *Target) imageFormat(op Op) Format {
	if t.Family >= GFX12 && op.Samples() {
		return formatVSAMPLE
	}
	return FormatMIMG
}

// descriptorShift is how many low bits of a descriptor's register an image instruction leaves out.
func (t *Target) descriptorShift() uint32 { return 2 * bit(t.Family < GFX12) }

func (e *encoder) image() {
	t, in, s, c := e.t, e.in, &e.slots, e.in.Ctrl
	e.vectorMemoryOperands()
	var sizes AddressSizes
	for i, o := range e.info.Operands {
		if part, ok := o.Field.addressPart(); ok && in.Args[i].Kind != None {
			sizes[part] = in.Args[i].Size
		}
	}
	scattered := sizes[1] != 0
	if want := t.imageAddress(in.Op, c, scattered); t.Family < GFX10 {
		e.require(sizes == AddressSizes{sizes[0]}, errAddress)
		e.require(sizes[0] >= want[0] && (sizes[0] <= 12 || sizes[0] == 16), errSize)
	} else {
		e.require(sizes == want, errSize)
	}
	e.require(t.takesChannels(in.Op, c), errChannels)
	e.require(e.info.Is(Sampler) == (in.Args[len(e.info.Operands)-1].Kind != None), errMissing)
	e.require(!in.returns(e.info) || in.Args[0].Reg == in.Args[1].Reg, errAtomicDst)
	if !e.info.Is(Store) {
		s[slotData] = s[slotDst]
	}
	if e.info.Is(RayTracing) {
		c |= rayControls
	}
	for _, b := range controlBits {
		s[b.slot] = bit(c&b.bit != 0)
	}
	if t.Family == GFX9 { // a16 has the place of r128, and the bit for accumulators that of tfe
		s[slotR128], s[slotTFE] = s[slotA16], s[slotTFE]|s[slotAcc]
	}
	s[slotDMask], s[slotDim], s[slotNSA] = uint32(c&DMask), uint32(c.Dim()), bit(scattered)
	s[slotSAddr] >>= t.descriptorShift()
	s[slotSampler] >>= t.descriptorShift()
	e.pack(t.imageFormat(in.Op), e.form.code)
	if scattered && t.Family < GFX12 {
		var word uint32
		for part := 1; part < MaxAddresses; part++ {
			word |= s[AddressField(part)] & 0xff << (8 * (part - 1))
		}
		e.emit(word)
	}
}

func (d *decoder) image() {
	t, in, s := d.t, d.in, &d.slots
	if t.Family == GFX9 {
		s[slotA16], s[slotR128] = s[slotR128], 0
	}
	if t.Has(UnifiedVGPRFile) {
		s[slotAcc], s[slotTFE] = s[slotTFE], 0
	}
	in.Ctrl = Control(s[slotDMask] | s[slotDim]<<dimShift)
	for _, b := range controlBits {
		in.Ctrl |= b.bit * Control(s[b.slot])
	}
	if d.info.Is(RayTracing) {
		in.Ctrl &^= rayControls
	}
	if s[slotNSA] > 1 || d.layout != t.layouts[t.imageFormat(in.Op)] {
		d.fail(errReserved)
	} else if s[slotNSA] == 1 {
		for part, word := 1, d.word(); part < MaxAddresses; part, word = part+1, word>>8 {
			s[AddressField(part)] = word & 0xff
		}
	}
	s[slotDst] = s[slotData]
	d.vectorMemoryOperands()
	sizes := t.imageAddress(in.Op, in.Ctrl, s[slotNSA] != 0)
	for i, o := range d.info.Operands {
		switch part, isAddress := o.Field.addressPart(); {
		case isAddress && sizes[part] != 0:
			in.Args[i] = R(V(int(s[o.Field])), int(sizes[part]))
		case isAddress, o.Field == FieldSampler && !d.info.Is(Sampler):
			in.Args[i] = Operand{}
		case o.Field == FieldSAddr || o.Field == FieldSampler:
			in.Args[i] = d.source(i, s[o.Field]<<t.descriptorShift())
		}
	}
}

// unwrittenStatus is the dword that lwe alone adds to a result. Assembly leaves it out.
func unwrittenStatus(c Control) uint8 { return uint8(bit(c&(TFE|LWE) == LWE)) }

func (p *printer) image(b text) text {
	in, c := p.in, p.in.Ctrl
	register := func(b text, f Field) text { return p.operand(b, p.info.Index(f)) }
	data := in.Args[max(p.info.Index(FieldData), 0)]
	data.Size -= unwrittenStatus(c)
	b = p.register(b.str(" "), &data, &p.info.Operands[0])
	scattered := in.Args[p.info.Index(FieldAddr1)].Kind != None
	b = b.str(", ").flag(scattered, "[")
	for part := range MaxAddresses {
		if i := p.info.Index(AddressField(part)); i >= 0 && in.Args[i].Kind != None {
			b = p.operand(b.flag(part > 0, ", "), i)
		}
	}
	if b = register(b.flag(scattered, "]").str(", "), FieldSAddr); p.info.Is(Sampler) {
		b = register(b.str(", "), FieldSampler)
	}
	if c&DMask != 0 {
		b = b.str(" dmask:").hex(uint64(c & DMask))
	}
	if p.t.Family >= GFX10 && !p.info.Is(RayTracing) {
		b = b.str(" dim:SQ_RSRC_IMG_").str(dims[c.Dim()].name)
	}
	for i, control := range controlBits {
		if c&control.bit != 0 {
			b = b.str(" ").str(control.name)
		}
		if i == 0 {
			b = p.cachePolicy(b)
		}
	}
	return b
}

// imageOperands puts the words of an image instruction in the order of its row, with "off" for those that it lacks.
func (p *parser) imageOperands(words []string) (ordered []string, ok bool) {
	if len(words) != 3+int(bit(p.info.Is(Sampler))) {
		return nil, false
	}
	parts := []string{words[1]}
	if list, scattered := inside(words[1], "[", "]"); scattered {
		parts = splitWords(list)
	}
	words, left := append(slices.Clone(words), "off"), len(parts)
	for _, o := range p.info.Operands {
		switch part, isAddress := o.Field.addressPart(); {
		case isAddress && part < len(parts):
			ordered, left = append(ordered, parts[part]), left-1
		case isAddress:
			ordered = append(ordered, "off")
		case o.Field == FieldSAddr:
			ordered = append(ordered, words[2])
		case o.Field == FieldSampler:
			ordered = append(ordered, words[3])
		case o.Field == FieldData || !p.info.Is(Atomic):
			ordered = append(ordered, words[0])
		}
	}
	return ordered, left == 0
}

// textureControl reads a modifier of an image or buffer instruction.
func (p *parser) textureControl(name, value string) bool {
	var c Control
	ok := false
	switch name {
	case "dmask":
		var n int
		n, ok = small(value, int(DMask))
		c = Control(n)
	case "format":
		var code uint8
		code, ok = p.t.parseFormat(value)
		p.in.Ctrl, c = p.in.Ctrl&^formatBits, FormatControl(code)
	case "dim":
		for d, dim := range dims {
			if dim.name == strings.TrimPrefix(value, "SQ_RSRC_IMG_") {
				c, ok = Control(d)<<dimShift, p.t.Family >= GFX10
			}
		}
	}
	for _, b := range controlBits {
		if b.name == name {
			c, ok = b.bit, true
		}
	}
	p.in.Ctrl |= c
	return ok
}
