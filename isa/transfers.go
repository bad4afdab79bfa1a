package isa

import "slices"

// The memory instructions whose operands fit no usual pattern: tensor transfers and scalar prefetches.

func (e *encoder) tensor() {
	null := uint32(e.t.regCodes[Null])
	e.slots[slotSOffset] = null // a fifth group, which does not exist
	e.require((e.in.Args[2].Kind == None) == (e.in.Args[3].Kind == None), errMissing)
	for i, o := range e.info.Operands {
		if e.slots[o.Field] = null; i < 2 || e.in.Args[i].Kind != None {
			e.require(e.in.Args[i].Reg.IsSGPR(), errKind)
			e.slots[o.Field] = e.operand(i, MaySGPR)
		}
	}
}

func (d *decoder) tensor() {
	for i, o := range d.info.Operands {
		if a := d.source(i, d.slots[o.Field]); a.Reg != Null {
			d.in.Args[i] = a
		}
	}
}

func (d *decoder) scalarPrefetch() {
	args := &d.in.Args
	args[0], args[2] = d.source(0, d.slots[slotSAddr]<<1), Imm(uint64(d.slots[slotDst]))
	if length := d.source(1, d.slots[slotSOffset]); length.Reg != Null {
		args[1] = length
	}
	d.signExtendOffset()
}

func (p *printer) scalarPrefetch(b text) text {
	offset := int64(p.in.Offset)
	b = p.operand(b.comma(0), 0).str(", ").flag(offset < 0, "-").hex(uint64(max(offset, -offset))).str(", ")
	if p.in.Args[1].Kind == None {
		b = b.str("null")
	} else {
		b = p.operand(b, 1)
	}
	return b.str(", ").dec(int(p.in.Args[2].Imm))
}

// prefetchOffset takes the offset from among the operands of a scalar prefetch.
func (p *parser) prefetchOffset(words []string) []string {
	var offset Operand
	if len(words) != 4 || !p.constant(words[1], B32, &offset) {
		return words
	}
	if p.in.Offset, words = int32(offset.Imm), slices.Delete(slices.Clone(words), 1, 2); words[1] == "null" {
		words[1] = "off"
	}
	return words
}
