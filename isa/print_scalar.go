package isa

func (p *printer) scalar(b text) text {
	b = b.str(p.t.Mnemonic(p.in.Op))
	for i := range p.info.Operands {
		b = b.comma(i)
		switch o, a := &p.info.Operands[i], &p.in.Args[i]; {
		case a.Kind != Immediate:
			b = p.operand(b, i)
		case o.May&MayLabel != 0:
			b = b.dec(int(uint16(a.Imm)))
		case o.May&MayField != 0:
			b = p.field(b, uint16(a.Imm))
		case p.in.Op == SSetregImm32B32 && uint32(a.Imm+16) <= 80:
			b = b.dec(int(int32(a.Imm)))
		default:
			b = p.operand(b, i)
		}
	}
	return b
}

// field prints a number that is kept in the instruction word.
func (p *printer) field(b text, imm uint16) text {
	switch p.in.Op {
	case SWaitcnt:
		return p.waitcnt(b, imm)
	case SWaitcntDepctr:
		return p.depctr(b, Depctr(imm))
	case SDelayAlu:
		return b.delay(imm)
	case SGetregB32, SSetregB32, SSetregImm32B32:
		return p.hwreg(b, UnpackHwreg(imm))
	case SSendmsg, SSendmsghalt, SSendmsgRtnB32, SSendmsgRtnB64:
		return p.message(b, imm)
	case SSetGprIdxOn, SSetGprIdxMode:
		return b.indexMode(imm)
	case SBarrierWait:
		if int16(imm) < 0 && int16(imm) >= -16 {
			return b.dec(int(int16(imm)))
		}
		fallthrough
	case SNop, SSleep, SMonitorSleep, SSetprio, SSetprioIncWg, SSethalt, STrap, SDenormMode, SIncperflevel, SDecperflevel, SSetVgprMsb:
		if imm <= 64 {
			return b.dec(int(imm))
		}
	}
	return b.hex(uint64(imm))
}

// call prints name(n), after a separator if anything was printed since start.
func (b text) call(start int, name string, n int) text {
	return b.flag(len(b) > start, " ").str(name).str("(").dec(n).str(")")
}

func (p *printer) waitcnt(b text, imm uint16) text {
	w, none, start := p.t.UnpackWaitcnt(imm), p.t.UnpackWaitcnt(0xffff), len(b)
	if w.VM != none.VM || w == none {
		b = b.call(start, "vmcnt", w.VM)
	}
	if w.Exp != none.Exp || w == none {
		b = b.call(start, "expcnt", w.Exp)
	}
	if w.LGKM != none.LGKM || w == none {
		b = b.call(start, "lgkmcnt", w.LGKM)
	}
	return b
}

var depctrFields = [...]struct {
	field DepctrField
	name  string
}{
	{HoldCnt, "depctr_hold_cnt"}, {SaSdst, "depctr_sa_sdst"}, {VaVdst, "depctr_va_vdst"}, {VaSdst, "depctr_va_sdst"},
	{VaSsrc, "depctr_va_ssrc"}, {VaVcc, "depctr_va_vcc"}, {VMVsrc, "depctr_vm_vsrc"},
}

func (p *printer) depctr(b text, d Depctr) text {
	fields, none := depctrFields[:], DepctrNoWait
	if p.t.profile == profile1010 || p.t.profile == profile1011 || p.t.profile == profile1013 {
		fields, none = fields[1:], none.With(HoldCnt, 0)
	}
	if d&^none != 0 {
		return b.hex(uint64(d))
	}
	start := len(b)
	for _, f := range fields {
		if n := d.Get(f.field); n != none.Get(f.field) || d == none {
			b = b.call(start, f.name, n)
		}
	}
	return b
}

var (
	delayNames = [...]string{
		1: "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
		"FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
	}
	skipNames = [...]string{1: "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"}
)

func (b text) delay(imm uint16) text {
	d, start := UnpackDelay(imm), len(b)
	if imm == 0 || imm != d.Pack() || int(max(d.ID0, d.ID1)) >= len(delayNames) || int(d.Skip) >= len(skipNames) {
		return b.dec(int(imm))
	}
	for _, part := range [3][2]string{{"instid0(", delayNames[d.ID0]}, {"instskip(", skipNames[d.Skip]}, {"instid1(", delayNames[d.ID1]}} {
		if part[1] != "" {
			b = b.flag(len(b) > start, " | ").str(part[0]).str(part[1]).str(")")
		}
	}
	return b
}

var indexModeNames = [...]string{"SRC0", "SRC1", "SRC2", "DST"}

func (b text) indexMode(imm uint16) text {
	if imm > 15 {
		return b.hex(uint64(imm))
	}
	b = b.str("gpr_idx(")
	start := len(b)
	for n, name := range indexModeNames {
		if imm>>n&1 != 0 {
			b = b.flag(len(b) > start, ",").str(name)
		}
	}
	return b.str(")")
}

// A symbolicName is what a number is called in a run of instruction sets.
type symbolicName struct {
	id          uint16
	first, last profile
	name        string
}

const (
	lastGFX11   = profile1200 - 1
	lastProfile = profile1250 + 1
)

// Numbers that compute code has no use for are left unnamed, which assemblers accept.
var (
	hwregNames = [...]symbolicName{
		{1, profile600, lastGFX11, "MODE"}, {2, profile600, lastGFX11, "STATUS"}, {3, profile600, lastGFX11, "TRAPSTS"},
		{4, profile600, profile950, "HW_ID"}, {5, profile600, lastGFX11, "GPR_ALLOC"}, {6, profile600, lastGFX11, "LDS_ALLOC"},
		{7, profile600, lastProfile, "IB_STS"}, {15, profile900, lastGFX11, "SH_MEM_BASES"}, {20, profile942, profile950, "XCC_ID"},
		{20, profile1010, lastGFX11, "FLAT_SCR_LO"}, {21, profile1010, lastGFX11, "FLAT_SCR_HI"},
		{23, profile1010, lastGFX11, "HW_ID1"}, {24, profile1010, lastGFX11, "HW_ID2"}, {29, profile1030, lastGFX11, "SHADER_CYCLES"},
		{1, profile1200, lastProfile, "WAVE_MODE"}, {2, profile1200, lastProfile, "WAVE_STATUS"},
		{5, profile1200, lastProfile, "WAVE_GPR_ALLOC"}, {6, profile1200, lastProfile, "WAVE_LDS_ALLOC"},
		{20, profile1200, lastProfile, "WAVE_SCRATCH_BASE_LO"}, {21, profile1200, lastProfile, "WAVE_SCRATCH_BASE_HI"},
		{23, profile1200, lastProfile, "WAVE_HW_ID1"}, {24, profile1200, lastProfile, "WAVE_HW_ID2"},
		{26, profile1200, lastProfile, "WAVE_SCHED_MODE"}, {28, profile1250, lastProfile, "IB_STS2"},
		{29, profile1200, lastProfile, "SHADER_CYCLES_LO"}, {30, profile1200, lastProfile, "SHADER_CYCLES_HI"},
	}
	messageNames = [...]symbolicName{
		{MsgInterrupt, profile600, lastProfile, "INTERRUPT"}, {3, profile600, profile1030, "GS_DONE, GS_OP_NOP"},
		{MsgDeallocVGPRs, profile1100, lastProfile, "DEALLOC_VGPRS"}, {9, profile900, lastProfile, "GS_ALLOC_REQ"},
		{10, profile900, profile1030, "GET_DOORBELL"}, {MsgRtnGetDoorbell, profile1100, lastProfile, "RTN_GET_DOORBELL"},
		{MsgRtnGetRealtime, profile1100, lastProfile, "RTN_GET_REALTIME"},
	}
)

func (t *Target) nameOf(names []symbolicName, id uint16) string {
	for i := range names {
		if n := &names[i]; n.id == id && n.first <= t.profile && t.profile <= n.last {
			return n.name
		}
	}
	return ""
}

func (p *printer) hwreg(b text, h Hwreg) text {
	b = b.str("hwreg(")
	if name := p.t.nameOf(hwregNames[:], uint16(h.ID)); name != "" {
		b = b.str("HW_REG_").str(name)
	} else {
		b = b.dec(int(h.ID))
	}
	if h.Offset != 0 || h.Width != 32 {
		b = b.str(", ").dec(int(h.Offset)).str(", ").dec(int(h.Width))
	}
	return b.str(")")
}

func (p *printer) message(b text, imm uint16) text {
	if name := p.t.nameOf(messageNames[:], imm); name != "" {
		return b.str("sendmsg(MSG_").str(name).str(")")
	}
	return b.dec(int(imm))
}
