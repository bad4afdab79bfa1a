package isa

import "math/bits"

func (p *printer) memory(b text) text {
	in := p.in
	b = b.str(p.t.Mnemonic(in.Op))
	if p.info.Is(Image) {
		return p.image(b)
	}
	if p.info.Is(SMEM) && p.info.Is(Prefetch) {
		b = p.scalarPrefetch(b)
	} else if p.info.Is(SMEM) {
		b = p.smemOperands(b)
	} else {
		if b = p.vectorMemoryOperands(b); p.info.Format == FormatMTBUF && in.Ctrl.Format() != defaultFormat {
			b = p.t.appendFormat(b.str(" format:"), in.Ctrl.Format())
		}
		b = b.flag(in.Flags&AttrIdxen != 0, " idxen").flag(in.Flags&AttrOffen != 0, " offen")
		b = p.offset(b.flag(in.Flags&AttrAddr64 != 0, " addr64")).flag(p.info.Is(WaveSync), " gds")
	}
	if in.Flags == 0 && in.Cache == 0 && in.Ctrl == 0 && !in.returns(p.info) {
		return b
	}
	b = p.cachePolicy(b.flag(in.Flags&AttrScaleOffset != 0, " scale_offset"))
	return b.flag(in.Flags&AttrLDS != 0, " lds").flag(in.Flags&AttrGDS != 0, " gds").flag(in.Ctrl&TFE != 0, " tfe")
}

func (p *printer) smemOperands(b text) text {
	hasSOffset := p.in.Args[2].Kind != None
	for i := range min(len(p.info.Operands), 2+int(bit(hasSOffset))) {
		b = p.operand(b.comma(i), i)
	}
	offset := int64(p.in.Offset)
	switch {
	case len(p.info.Operands) < 3 || hasSOffset && !p.t.Has(SMEMOffsetAndSOffset):
		return b
	case hasSOffset:
		b = b.str(" offset:")
	default:
		b = b.str(", ")
	}
	if p.t.Has(SMEMDwordOffsets) {
		offset /= 4
	}
	return b.flag(offset < 0, "-").hex(uint64(max(offset, -offset)))
}

func (p *printer) vectorMemoryOperands(b text) text {
	printed := 0
	for i := range p.info.Operands {
		field, absent := p.info.Operands[i].Field, p.in.Args[i].Kind == None
		switch {
		case field == FieldDst && (absent || p.info.Is(Buffer) && p.info.Is(Atomic)):
		case absent && (field == FieldSAddr && p.info.Is(Flat) || p.info.Format == FormatTensor):
		default:
			b = p.operand(b.comma(printed), i)
			printed++
		}
	}
	return b
}

func (p *printer) offset(b text) text {
	switch in := p.in; {
	case p.info.Is(TwoAddr):
		unit := in.Op.offsetUnit()
		return b.named(" offset0:", int(in.Offset/unit)).named(" offset1:", int(in.Offset1/unit))
	case in.Op == DsSwizzleB32 && in.Offset != 0:
		return p.swizzle(b.str(" offset:"), int(in.Offset))
	default:
		return b.named(" offset:", int(in.Offset))
	}
}

func (p *printer) swizzle(b text, pattern int) text {
	and, or, xor := pattern&31, pattern>>5&31, pattern>>10&31
	isPowerOfTwo := func(n int) bool { return bits.OnesCount(uint(n)) == 1 }
	switch {
	case pattern >= 0xe000 && p.t.Family >= GFX9:
		b = b.str("swizzle(FFT,").dec(and)
	case pattern >= 0xc000 && p.t.Family >= GFX9:
		b = b.str("swizzle(ROTATE,").dec(xor & 1).str(",").dec(or)
	case pattern>>8 == 0x80:
		b = b.str("swizzle(QUAD_PERM")
		for lane := range 4 {
			b = b.str(",").dec(pattern >> (2 * lane) & 3)
		}
	case pattern >= 0x8000:
		return b.dec(pattern)
	case and == 31 && or == 0 && isPowerOfTwo(xor):
		b = b.str("swizzle(SWAP,").dec(xor)
	case and == 31 && or == 0 && xor > 0 && isPowerOfTwo(xor+1):
		b = b.str("swizzle(REVERSE,").dec(xor + 1)
	case and < 31 && isPowerOfTwo(32-and) && or < 32-and && xor == 0:
		b = b.str("swizzle(BROADCAST,").dec(32 - and).str(",").dec(or)
	default:
		b = b.str(`swizzle(BITMASK_PERM,"`)
		for n := 4; n >= 0; n-- {
			from0, from1 := (or^xor)>>n&1, ((and|or)^xor)>>n&1
			b = append(b, "0pi1"[from0<<1|from1])
		}
		b = b.str(`"`)
	}
	return b.str(")")
}

func (p *printer) cachePolicy(b text) text {
	c := p.in.Cache | CachePolicy(bit(p.in.returns(p.info)))
	switch {
	case p.t.Has(ScopedCache):
		b = p.temporalHint(b, c&THMask, c&ScopeMask)
		b = b.str([4]string{"", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"}[c>>3&3])
		return b.flag(c&NonVolatile != 0, " nv")
	case p.t.Has(CacheSCBits) && !p.info.Is(SMEM):
		return b.flag(c&SC0 != 0, " sc0").flag(c&NT != 0, " nt").flag(c&SC1 != 0, " sc1")
	}
	return b.flag(c&GLC != 0, " glc").flag(c&SLC != 0, " slc").flag(c&DLC != 0, " dlc")
}

var (
	loadHints   = [8]string{1: "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT"}
	storeHints  = [8]string{1: "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"}
	atomicHints = [8]string{1: "RETURN", "NT", "NT_RETURN", "CASCADE_RT", 6: "CASCADE_NT"}
)

// hintName returns the two parts of the name of a temporal hint. The second is empty for a reserved one.
func hintName(info *Info, hint, scope CachePolicy) (kind, name string) {
	kind, name = "TH_LOAD_", loadHints[hint]
	switch {
	case info.Is(Atomic) && hint >= 4 && scope < ScopeDevice:
		return "", ""
	case info.Is(Atomic):
		return "TH_ATOMIC_", atomicHints[hint]
	case info.Is(Store) && !info.Is(Load):
		kind, name = "TH_STORE_", storeHints[hint]
	}
	if hint == THLastUse && scope == ScopeSystem {
		name = "BYPASS"
	}
	return kind, name
}

func (p *printer) temporalHint(b text, hint, scope CachePolicy) text {
	if hint == 0 {
		return b
	}
	if kind, name := hintName(p.info, hint, scope); name != "" {
		return b.str(" th:").str(kind).str(name)
	}
	return b.str(" th:").hex(uint64(hint))
}
