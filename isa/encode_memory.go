package isa

func (e *encoder) memory() {
	in := e.in
	e.require((in.Ctrl == 0 || in.Ctrl&^e.t.textureControls(in.Op) == 0) &&
		in.Omod == 0 && in.Sel == 0 && in.Flags&^e.memoryFlags() == 0, errAttribute)
	e.require(in.Offset1 == 0 || e.info.Is(TwoAddr), errOffset)
	hasOffset := e.info.Is(Load|Store|Prefetch|WaveSync) && !e.info.Is(Image) || e.info.Is(LDS) && e.info.Defs > 0
	e.require(in.Offset == 0 || hasOffset && e.t.OffsetFits(in.Op, int64(in.Offset)), errOffset)
	for i := range e.info.Operands {
		e.require(in.Args[i].Mods == 0, errModifier)
	}
	e.slots[slotOffset] = uint32(in.Offset)
	e.slots[slotScaleOffset] = bit(in.Flags&AttrScaleOffset != 0)
	e.cachePolicy()
	switch e.info.Format {
	case FormatSMEM:
		e.smem()
	case FormatTensor:
		e.tensor()
	case FormatDS:
		e.ds()
	case FormatFLAT:
		e.flat()
	case FormatMUBUF, FormatMTBUF:
		e.mubuf()
	case FormatMIMG:
		e.image()
		return
	}
	e.pack(e.info.Format, e.form.code)
}

// memoryFlags returns the one-bit attributes that the instruction takes.
func (e *encoder) memoryFlags() AttrFlags {
	only := func(f Feature, flags AttrFlags) AttrFlags { return flags * AttrFlags(bit(e.t.Has(f))) }
	lds := AttrLDS * AttrFlags(bit(e.form.flags&takesLDS != 0))
	switch {
	case !e.info.Is(Load | Store), e.info.Defs > 1, e.info.Format == FormatTensor:
		return 0
	case e.info.Format == FormatDS:
		return only(GDS, AttrGDS)
	case e.info.Format == FormatMUBUF || e.info.Format == FormatMTBUF:
		return AttrOffen | AttrIdxen | only(Addr64, AttrAddr64) | lds
	case e.info.Is(Buffer):
		return 0
	}
	return only(ScaleOffset, AttrScaleOffset) | lds
}

// CacheBits returns the cache bits that a memory operation can have on the target.
func (t *Target) CacheBits(op Op) CachePolicy {
	info := op.Info()
	bits := GLC | SLC
	switch {
	case !info.Is(SMEM|VMEM) || info.Is(RayTracing):
		return 0
	case t.Has(ScopedCache):
		bits = THMask | ScopeMask | NonVolatile*CachePolicy(bit(t.Has(NonVolatileBit)))
		if info.Is(SMEM) {
			bits &^= 4
		}
	case info.Is(SMEM) && t.Family < GFX8:
		return 0
	case info.Is(SMEM):
		bits = GLC | DLC*CachePolicy(bit(t.Has(CacheDLC)))
	case t.Has(CacheDLC) && (t.Family != GFX10 || !info.Is(Atomic) || info.Is(Image)):
		bits |= DLC
	case t.Has(CacheSCBits):
		bits |= SC1
	}
	switch {
	case info.Is(Atomic):
		return bits &^ GLC
	case info.Is(Load | Store):
		return bits
	case info.Is(VMEM) && t.Has(ScopedCache):
		return ScopeMask
	case info.Is(VMEM) && t.Has(CacheSCBits):
		return SC0 | SC1
	}
	return 0
}

// returns reports whether the instruction is a vector memory atomic that returns the old value.
func (in *Inst) returns(info *Info) bool {
	return info.Is(Atomic) && info.Is(VMEM) && in.Args[0].Kind != None
}

func (e *encoder) cachePolicy() {
	e.require(e.in.Cache == 0 || e.in.Cache&^e.t.CacheBits(e.in.Op) == 0, errCache)
	s, c := &e.slots, uint32(e.in.Cache)|bit(e.in.returns(e.info))
	s[slotGLC], s[slotSLC], s[slotDLC], s[slotSC1] = c, c>>1, c>>2, c>>4
	s[slotTH], s[slotScope], s[slotNV] = c, c>>3, c>>5
	if hint := CachePolicy(c) & THMask; hint >= THLastUse && e.t.Has(ScopedCache) {
		_, name := hintName(e.info, hint, e.in.Cache&ScopeMask)
		e.require(name != "" && (name != "NT_RETURN" || e.in.Cache&ScopeMask != ScopeSystem), errCache)
	}
	e.require(e.form.flags&mustReturn == 0 || e.in.returns(e.info), errMissing)
	e.require(e.form.flags&mayReturn != 0 || !e.in.returns(e.info), errExtra)
}

func (e *encoder) smem() {
	in, s, base := e.in, &e.slots, int(e.info.Defs)
	if e.info.Is(Prefetch) {
		e.require(in.Args[2].Kind == Immediate, errKind)
		e.require(in.Args[2].Imm < 32, errOffset)
		s[slotDst] = uint32(in.Args[2].Imm)
	} else if len(e.info.Operands) > 0 {
		s[slotDst] = e.operand(0, MaySGPR)
		e.require(in.Args[0].Reg != M0 && in.Args[0].Reg&^1 != Exec, errKind)
	}
	if len(e.info.Operands) < 3 {
		return
	}
	s[slotSAddr] = e.operand(base, MaySGPR) >> 1
	hasSOffset := in.Args[base+1].Kind != None
	if hasSOffset {
		s[slotSOffset] = e.operand(base+1, MaySGPR)
		e.require(in.Args[base+1].Reg&^1 != Exec, errKind)
	} else if e.t.Has(NullReg) {
		s[slotSOffset] = uint32(e.t.regCodes[Null])
	}
	if e.t.Has(SMEMDwordOffsets) {
		s[slotOffset] /= 4
	}
	switch {
	case hasSOffset && !e.t.Has(SMEMOffsetAndSOffset):
		e.require(in.Offset == 0, errAddress)
		s[slotOffset] = s[slotSOffset]
	case e.t.Has(SMEMLiteralOffset) && s[slotOffset] > 0xff:
		e.literal, e.literalDwords = uint64(s[slotOffset]), 1
		s[slotOffset] = srcLiteral
	default:
		s[slotHasOffset], s[slotHasSOffset] = 1, bit(hasSOffset)
	}
}

// vectorMemoryOperands fills the slots of all operands that are present, and returns the size of the vector address.
func (e *encoder) vectorMemoryOperands() (addressSize int) {
	var files Class
	for i := range e.info.Operands {
		o, a := &e.info.Operands[i], &e.in.Args[i]
		if a.Kind == None && o.May&Optional != 0 {
			continue
		}
		may := o.May
		switch {
		case o.Field == FieldSOffset && e.t.Has(RestrictedSOffset):
			may = MaySGPR
		case o.Field == FieldAddr:
			addressSize = int(a.Size)
		case may&MayAGPR == 0:
		case a.Reg.IsAGPR() && e.t.Has(UnifiedVGPRFile):
			files |= MayAGPR
		default:
			may, files = MayVGPR, files|MayVGPR
		}
		e.slots[o.Field] = e.operand(i, may)
	}
	e.require(files != MayVGPR|MayAGPR, errMixedFiles)
	e.slots[slotAcc] = bit(files == MayAGPR)
	return addressSize
}

func (e *encoder) ds() {
	in := e.in
	e.vectorMemoryOperands()
	e.slots[slotGDS] = bit(in.Flags&AttrGDS != 0 || e.info.Is(WaveSync))
	e.require(!e.info.Is(WaveSync) || !e.t.Has(AlignedVGPRs) || in.Args[0].Reg&1 == 0, errAlignment)
	if e.info.Is(TwoAddr) {
		e.require(e.t.OffsetFits(in.Op, int64(in.Offset1)), errOffset)
		unit := in.Op.offsetUnit()
		e.slots[slotOffset] = uint32(in.Offset/unit | in.Offset1/unit<<8)
	}
}

func (e *encoder) flat() {
	t, s := e.t, &e.slots
	s[slotSegment] = segmentOf(e.info)
	switch {
	case t.Has(NullReg):
		s[slotSAddr] = uint32(t.regCodes[Null])
	case !e.info.Is(Flat):
		s[slotSAddr] = saddrOff
	}
	if len(e.info.Operands) == 0 {
		return
	}
	addressSize := e.vectorMemoryOperands()
	saddr := &e.in.Args[len(e.info.Operands)-1]
	hasSAddr, hasAddr := saddr.Kind != None, addressSize != 0
	e.require(!hasSAddr || saddr.Reg&^1 != Exec, errKind)
	e.require(s[slotScaleOffset] == 0 || addressSize == 1, errAddress)
	if e.info.Defs > 0 && !e.info.Is(Store) {
		e.require((e.in.Args[0].Kind == None) == (e.in.Flags&AttrLDS != 0), errMissing)
	}
	if e.in.Flags&AttrLDS != 0 {
		s[slotLDS], s[slotHasAddr] = 1, 1 // gfx9 has one bit for either
	}
	if !e.info.Is(Scratch) {
		e.require(!hasSAddr || e.info.Is(Global) || t.Has(FlatSAddr), errAddress)
		e.require(addressSize == 2-int(bit(hasSAddr)), errSize)
		return
	}
	e.require(hasAddr != hasSAddr || hasAddr && t.Has(ScratchSVS) || !hasAddr && t.Has(ScratchST), errAddress)
	if t.Has(ScratchSVS) {
		s[slotHasAddr] = bit(hasAddr)
	} else if !hasAddr && !hasSAddr {
		s[slotSAddr] = saddrOff
	}
}

func (e *encoder) mubuf() {
	in, s := e.in, &e.slots
	if len(e.info.Operands) == 0 {
		return
	}
	e.require(e.vectorMemoryOperands() == bufferAddressSize(in.Flags), errSize)
	e.require(in.Flags&AttrAddr64 == 0 || in.Flags&(AttrOffen|AttrIdxen) == 0, errAddress)
	s[slotOffen], s[slotIdxen] = bit(in.Flags&AttrOffen != 0), bit(in.Flags&AttrIdxen != 0)
	s[slotAddr64], s[slotLDS] = bit(in.Flags&AttrAddr64 != 0), bit(in.Flags&AttrLDS != 0)
	s[slotSAddr] >>= 2
	s[slotDataFormat], s[slotTFE] = defaultFormat, bit(in.Ctrl&TFE != 0)|s[slotAcc] // no chip has both
	if e.info.Format == FormatMTBUF {
		s[slotDataFormat] = uint32(in.Ctrl.Format())
	}
	e.require(in.Ctrl == 0 || in.Flags&AttrLDS == 0, errAttribute)
	switch {
	case in.returns(e.info):
		e.require(in.Args[0].Reg == in.Args[1].Reg, errAtomicDst)
	case !e.info.Is(Store):
		e.require((in.Args[0].Kind == None) == (in.Flags&AttrLDS != 0), errMissing)
		s[slotData] = s[slotDst]
	}
}
