package isa

import (
	"slices"
	"strconv"
	"strings"
)

// field reads the 16-bit immediate of a scalar instruction, as a number or by its parts.
func (p *parser) field(word string) (uint16, bool) {
	if n, err := strconv.ParseInt(word, 0, 32); err == nil {
		return uint16(n), n >= -1<<15 && n < 1<<16
	}
	if arguments, ok := inside(word, "hwreg(", ")"); ok {
		parts := append(strings.Split(arguments, ","), "0", "32")
		id, okID := p.named(hwregNames[:], "HW_REG_", parts[0])
		offset, okOffset := small(parts[1], 31)
		width, okWidth := small(parts[2], 32)
		return Hwreg{uint8(id), uint8(offset), uint8(width)}.Pack(), okID && okOffset && okWidth
	}
	if message, ok := inside(word, "sendmsg(", ")"); ok {
		return p.named(messageNames[:], "MSG_", message)
	}
	if modes, ok := inside(word, "gpr_idx(", ")"); ok {
		bits := uint16(0)
		for mode := range strings.FieldsFuncSeq(modes, func(r rune) bool { return r == ',' }) {
			n := slices.Index(indexModeNames[:], mode)
			bits, ok = bits|1<<max(n, 0), ok && n >= 0
		}
		return bits, ok
	}
	counts, depctr, delay := Waitcnt{-1, -1, -1}, DepctrNoWait, Delay{}
	for part := range strings.FieldsSeq(word) {
		name, value, _ := strings.Cut(strings.TrimSuffix(part, ")"), "(")
		n, ok := small(value, 63)
		id, skip := slices.Index(delayNames[:], value), slices.Index(skipNames[:], value)
		field := slices.IndexFunc(depctrFields[:], func(f struct {
			field DepctrField
			name  string
		}) bool {
			return f.name == name
		})
		switch counter := map[string]*int{"vmcnt": &counts.VM, "expcnt": &counts.Exp, "lgkmcnt": &counts.LGKM}[name]; {
		case p.in.Op == SWaitcnt && counter != nil && ok:
			*counter = n
		case p.in.Op == SWaitcntDepctr && field >= 0 && ok:
			depctr = depctr.With(depctrFields[field].field, n)
		case p.in.Op == SDelayAlu && name == "instid0" && id >= 0:
			delay.ID0 = DelayID(id)
		case p.in.Op == SDelayAlu && name == "instid1" && id >= 0:
			delay.ID1 = DelayID(id)
		case p.in.Op == SDelayAlu && name == "instskip" && skip >= 0:
			delay.Skip = uint8(skip)
		default:
			return 0, false
		}
	}
	return map[Op]uint16{SWaitcnt: p.t.PackWaitcnt(counts), SWaitcntDepctr: uint16(depctr), SDelayAlu: delay.Pack()}[p.in.Op], word != ""
}

func small(word string, most int) (int, bool) {
	n, err := strconv.ParseInt(word, 0, 32)
	return int(n), err == nil && n >= 0 && int(n) <= most
}

func (p *parser) named(names []symbolicName, prefix, word string) (uint16, bool) {
	for _, n := range names {
		if name := strings.ReplaceAll(p.t.nameOf(names, n.id), " ", ""); name != "" && prefix+name == word {
			return n.id, true
		}
	}
	n, ok := small(word, 1<<16-1)
	return uint16(n), ok
}

// packedList reads [a,b,...] into fields of a width, the first lowest.
func packedList(value string, width int) (bits uint32, count int, ok bool) {
	list, ok := inside(value, "[", "]")
	for item := range strings.SplitSeq(list, ",") {
		n, valid := small(item, 1<<width-1)
		bits, count, ok = bits|uint32(n)<<(width*count), count+1, ok && valid && count < 8
	}
	return bits, count, ok
}

// modifier applies name:value, and reports whether it could.
func (p *parser) modifier(name, value string) bool {
	in := p.in
	if p.info.Is(WMMA) && p.wmmaControl(name, value) {
		return true
	}
	if n := slices.Index([]string{"fi", "bound_ctrl"}, name); n >= 0 && in.Op.swapsLanes() {
		in.Sel |= uint8(bit(value != "0" || n == 1)) << n
		return true
	}
	if flag := map[string]AttrFlags{
		"clamp": AttrClamp, "offen": AttrOffen, "idxen": AttrIdxen, "addr64": AttrAddr64, "lds": AttrLDS, "gds": AttrGDS, "scale_offset": AttrScaleOffset,
	}[name]; flag != 0 {
		in.Flags |= flag
		return true
	}
	if bit := map[string]CachePolicy{"glc": GLC, "slc": SLC, "dlc": DLC, "sc0": SC0, "sc1": SC1, "nt": NT, "nv": NonVolatile}[name]; bit != 0 {
		in.Cache |= bit
		return true
	}
	if mods := map[string]SrcMods{"op_sel": Hi, "op_sel_hi": OpSelHi, "neg_lo": Neg, "neg_hi": NegHi}[name]; mods != 0 {
		return p.sourceBits(mods, value)
	}
	if p.info.Is(Buffer) && p.textureControl(name, value) {
		return true
	}
	n, isNumber := small(value, 255)
	if target := map[string]*uint8{
		"cbsz": &p.matrix.CBSZ, "abid": &p.matrix.ABID, "blgp": &p.matrix.BLGP, "bitop3": &in.Sel, "byte_sel": &in.Sel, "scale_sel": &in.Sel,
	}[name]; target != nil {
		*target = uint8(n)
		return isNumber
	}
	switch name {
	case "offset":
		if pattern, ok := inside(value, "swizzle(", ")"); ok && in.Op == DsSwizzleB32 {
			return p.swizzle(strings.Split(pattern, ","))
		}
		offset, err := strconv.ParseInt(value, 0, 32)
		if in.Offset = int32(offset); p.info.Is(SMEM) {
			in.Offset = p.scalarOffset(offset)
		}
		return err == nil
	case "offset0":
		in.Offset = int32(n) * in.Op.offsetUnit()
		return isNumber
	case "offset1":
		in.Offset1 = int32(n) * in.Op.offsetUnit()
		return isNumber
	case "mul", "div":
		in.Omod = map[string]OutputMod{"mul2": Mul2, "mul4": Mul4, "div2": Div2}[name+value]
		return in.Omod != 0
	case "scope":
		scope := slices.Index([]string{"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"}, value)
		in.Cache |= CachePolicy(scope) << 3 & ScopeMask
		return scope >= 0
	case "th":
		return p.temporalHint(value)
	case "neg":
		bits, _, ok := packedList(value, 1)
		p.matrix.BLGP = uint8(bits)
		return ok && p.info.Is(MFMA)
	case "matrix_a_reuse", "matrix_b_reuse":
		p.matrix.ReuseA, p.matrix.ReuseB = p.matrix.ReuseA || name[7] == 'a', p.matrix.ReuseB || name[7] == 'b'
		return true
	}
	return p.selection(name, value) || p.laneControl(name, value)
}

// swizzle reads the name and the arguments of a pattern of ds_swizzle.
func (p *parser) swizzle(words []string) bool {
	var n [4]int
	ok := len(words)-1 == map[string]int{"FFT": 1, "ROTATE": 2, "QUAD_PERM": 4, "SWAP": 1, "REVERSE": 1, "BROADCAST": 2, "BITMASK_PERM": 1}[words[0]]
	for i := 1; ok && i < len(words) && words[0] != "BITMASK_PERM"; i++ {
		n[i-1], ok = small(words[i], 32)
	}
	and, or, xor, isPowerOfTwo := 31, 0, 0, n[0] > 0 && n[0]&(n[0]-1) == 0
	switch words[0] {
	case "FFT":
		and, ok = 0xe000|n[0], ok && n[0] < 32
	case "ROTATE":
		and, or, xor, ok = 0xc000, n[1], n[0], ok && n[0] < 2 && n[1] < 32
	case "QUAD_PERM":
		and, ok = 0x8000|n[0]|n[1]<<2|n[2]<<4|n[3]<<6, ok && slices.Max(n[:]) < 4
	case "SWAP":
		xor, ok = n[0], ok && isPowerOfTwo && n[0] < 32
	case "REVERSE":
		xor, ok = n[0]-1, ok && isPowerOfTwo
	case "BROADCAST":
		and, or, ok = 32-n[0], n[1], ok && isPowerOfTwo && n[1] < n[0]
	case "BITMASK_PERM":
		mask := strings.Trim(words[len(words)-1], `"`)
		and, ok = 0, ok && len(mask) == 5 && strings.Trim(mask, "01pi") == ""
		for _, c := range mask {
			and, or, xor = and<<1|int(bit(c == 'p' || c == 'i')), or<<1|int(bit(c == '1')), xor<<1|int(bit(c == 'i'))
		}
	default:
		return false
	}
	p.in.Offset = int32(and | or<<5 | xor<<10)
	return ok
}

func (p *parser) temporalHint(value string) bool {
	for hint := range THMask + 1 {
		for _, scope := range [...]CachePolicy{ScopeDevice, ScopeSystem} {
			if kind, name := hintName(p.info, hint, scope); kind+name == value || hint == 0 && kind+"RT" == value {
				p.in.Cache |= hint
				return true
			}
		}
	}
	n, ok := small(value, int(THMask))
	p.in.Cache |= CachePolicy(n)
	return ok
}

// sourceBits sets or clears a modifier on each source; a further bit of op_sel is the destination's.
func (p *parser) sourceBits(mods SrcMods, value string) bool {
	bits, count, ok := packedList(value, 1)
	args := p.in.Args[p.info.Defs:len(p.info.Operands)]
	if p.info.Is(MFMA) && len(args) > 3 {
		args, count = args[3:], 2
	} else if n := len(args); n > 0 && p.info.Operands[len(p.info.Operands)-1].Type == LaneMask {
		args = args[:n-1]
	}
	switch {
	case mods != Hi || p.t.Family >= GFX12:
	case p.info.Is(SelectsSrcByte):
		p.in.Sel, bits = uint8(bits&3), bits&^3
	case p.info.Is(SelectsDstByte):
		p.in.Sel, bits = uint8(bits>>2), bits&3
	}
	if count > len(args) && mods == Hi && bits>>(count-1) != 0 {
		p.in.Args[0].Mods |= Hi
	}
	for i := range min(count, len(args)) {
		if bits>>i&1 != 0 {
			args[i].Mods |= mods
		} else if mods != Hi {
			args[i].Mods &^= mods
		}
	}
	return ok
}

// selection reads a control of SDWA.
func (p *parser) selection(name, value string) bool {
	part, unused := slices.Index(selectNames[:Dword+1], value), slices.Index(unusedNames[:UnusedPreserve+1], value)
	switch target := map[string]*Select{"dst_sel": &p.sdwa.Dst, "src0_sel": &p.sdwa.Src0, "src1_sel": &p.sdwa.Src1}[name]; {
	case target != nil && part >= 0:
		*target = Select(part)
	case name == "dst_unused" && unused >= 0:
		p.sdwa.Unused = Unused(unused)
	default:
		return false
	}
	p.family = SDWA
	return true
}

// laneControl reads a control of DPP.
func (p *parser) laneControl(name, value string) bool {
	n, ok := small(value, 15)
	switch name {
	case "row_mask":
		p.dpp.RowMask = uint8(n)
	case "bank_mask":
		p.dpp.BankMask = uint8(n)
	case "bound_ctrl": // old assembly writes 0 for this
		p.dpp.BoundCtrl = true
	case "fi":
		p.fetchesAll = n != 0
	case "dpp8":
		lanes, count, valid := packedList(value, 3)
		p.in.Ctrl, p.family, ok = Control(lanes), DPP8, valid && count == 8
	case "quad_perm":
		lanes, count, valid := packedList(value, 2)
		p.dpp.Ctrl, p.family, ok = uint16(lanes), DPP16, valid && count == 4
	default:
		whole := slices.Index([]string{"wave_shl1", "wave_rol1", "wave_shr1", "wave_ror1"}, name+value)
		row := slices.Index([]string{"row_mirror", "row_half_mirror", "row_bcast15", "row_bcast31"}, name+value)
		first := map[string]uint16{
			"row_shl": DPPRowShl, "row_shr": DPPRowShl + 16, "row_ror": DPPRowShl + 32,
			"row_share": DPPRowShare0, "row_newbcast": DPPRowShare0, "row_xmask": DPPRowXmask0,
		}[name]
		p.family, ok = DPP16, ok && first != 0 || whole >= 0 || row >= 0
		if p.dpp.Ctrl = first + uint16(n); whole >= 0 {
			p.dpp.Ctrl = DPPWaveShl + 4*uint16(whole)
		} else if row >= 0 {
			p.dpp.Ctrl = DPPRowMirror + uint16(row)
		}
	}
	return ok
}
