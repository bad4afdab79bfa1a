package isa

import "slices"

// WMMA keeps its controls in op_sel and op_sel_hi. A scaled matrix operation begins with a second pair of words.

func (f Field) isScale() bool { return f == FieldScaleA || f == FieldScaleB }

func (info *Info) hasScales() bool { return info.Index(FieldScaleA) >= 0 }

func (info *Info) hasFormats() bool { return info.Operands[1].Size == 0 }

// takesReuse reports whether a WMMA operation has the hints to keep A or B for the next one.
func (t *Target) takesReuse(info *Info) bool {
	return info.Is(WMMA) && t.Has(WMMAReuse) && (info.hasScales() || !info.hasFormats() && info.Tile.M == 16)
}

// indexSets returns how many sets of indices the third source of a sparse WMMA holds.
func (t *Target) indexSets(op Op) uint8 {
	switch {
	case !op.Is(Sparse):
		return 1
	case t.Has(WMMAReuse):
		return 2
	case op == VSwmmacI3216x16x64Iu4:
		return uint8(t.MaskSize())
	case op == VSwmmacI3216x16x32Iu4:
		return 2
	}
	return 2 * uint8(t.MaskSize())
}

// wmmaControls fills op_sel, and returns op_sel_hi.
func (e *encoder) wmmaControls() (opSelHi uint32) {
	m, args, s := e.in.Ctrl.Matrix(), &e.in.Args, &e.slots
	e.require(m.ABID < e.t.indexSets(e.in.Op) && (e.t.takesReuse(e.info) || !m.ReuseA && !m.ReuseB), errControl)
	e.require(e.info.hasScales() && max(m.ScaleA, m.ScaleB) < 3 || m.ScaleA|m.ScaleB == 0, errControl)
	if e.info.hasScales() {
		e.loadWMMAScales(m)
	}
	if e.info.hasFormats() {
		e.require(m.CBSZ <= 4 && m.BLGP <= 4, errControl)
		e.require(args[1].Size == 2*f8f6f4Size(m.CBSZ) && args[2].Size == 2*f8f6f4Size(m.BLGP), errSize)
		s[slotOpSel] = uint32(m.CBSZ)
		return uint32(m.BLGP)
	}
	e.require(m.CBSZ|m.BLGP == 0, errControl)
	if s[slotOpSel] |= uint32(m.ABID); e.info.hasScales() || !e.t.takesReuse(e.info) {
		return 7
	}
	s[slotOpSel] |= bit(m.ReuseA) << 2
	return 3 | bit(m.ReuseB)<<2
}

// loadWMMAScales emits the words that precede a scaled WMMA. Hi takes a scale from the upper lanes.
func (e *encoder) loadWMMAScales(m MatrixControl) {
	a, b := &e.in.Args[4], &e.in.Args[5]
	e.require((a.Mods|b.Mods)&^Hi == 0, errModifier)
	e.require(max(a.Reg, b.Reg) < V(256), errRegister)
	s := slots{
		slotOp: loadWMMAScaleCode, slotSrc0: e.slots[FieldScaleA], slotSrc1: e.slots[FieldScaleB], slotSrc2: srcVGPR,
		slotOpSel: modBit(a, Hi) | bit(m.ReuseA)<<2, slotOpSelHi: modBit(b, Hi), slotOpSelHi2: bit(m.ReuseB),
		slotNeg: uint32(m.ScaleA), slotNegHi: uint32(m.ScaleB),
	}
	if e.info.Operands[4].Size == 2 {
		s[slotOp] = loadWMMAScale16Code
	}
	e.t.layouts[FormatVOP3P].pack(&s, e.out[:])
	e.n = 2
}

func (d *decoder) wmmaControls(opSelHi uint32) {
	var m MatrixControl
	switch opSel := d.slots[slotOpSel]; {
	case d.t.Has(WMMAReplicatedInputs):
		return
	case d.info.hasFormats():
		m.CBSZ, m.BLGP = uint8(opSel), uint8(opSelHi)
		d.in.Args[1].Size, d.in.Args[2].Size = 2*f8f6f4Size(m.CBSZ), 2*f8f6f4Size(m.BLGP)
	case d.t.takesReuse(d.info):
		m.ReuseA, m.ReuseB = opSel&4 != 0, opSelHi&4 != 0
		fallthrough
	default:
		m.ABID = uint8(opSel & 3)
	}
	d.in.Ctrl, d.slots[slotOpSel] = m.Pack(), 0
}

// The opcodes of the word pairs that precede a scaled operation.
const (
	loadScaleCode       = 0x2c
	loadWMMAScaleCode   = 0x35
	loadWMMAScale16Code = 0x3a
)

func (t *Target) loadsScales(code uint32) bool {
	return code == loadScaleCode && t.HasOp(VMfmaScaleF3216x16x128F8f6f4) ||
		(code == loadWMMAScaleCode || code == loadWMMAScale16Code) && t.HasOp(VWmmaScaleF3216x16x128F8f6f4)
}

// scaledOps has, for an operation, its form with scales and that with twice as many.
var scaledOps = [...][3]Op{
	{VMfmaF3216x16x128F8f6f4, VMfmaScaleF3216x16x128F8f6f4},
	{VMfmaF3232x32x64F8f6f4, VMfmaScaleF3232x32x64F8f6f4},
	{VWmmaF3216x16x128F8f6f4, VWmmaScaleF3216x16x128F8f6f4, VWmmaScale16F3216x16x128F8f6f4},
	{VWmmaF3232x16x128F4, VWmmaScaleF3232x16x128F4, VWmmaScale16F3232x16x128F4},
}

func (d *decoder) scaledMatrix() {
	scales, args := d.slots, &d.in.Args
	d.instruction()
	row := slices.IndexFunc(scaledOps[:], func(ops [3]Op) bool { return ops[0] == d.in.Op })
	if row < 0 {
		d.fail(errUnknown)
		return
	}
	d.in.Op = scaledOps[row][1+bit(scales[slotOp] == loadWMMAScale16Code)]
	d.info = d.in.Op.Info()
	m, opSel, opSelHi := d.in.Ctrl.Matrix(), scales[slotOpSel], scales[slotOpSelHi]
	args[4], args[5] = d.source(4, scales[slotSrc0]), d.source(5, scales[slotSrc1])
	if d.info.Is(WMMA) {
		m.ReuseA, m.ReuseB = opSel&4 != 0, scales[slotOpSelHi2] != 0
		m.ScaleA, m.ScaleB = uint8(scales[slotNeg]), uint8(scales[slotNegHi])
		args[4].Mods, args[5].Mods = modIf(opSel, Hi), modIf(opSelHi, Hi)
	} else {
		m.ABID = 0 // it only says that there are scales
		for n := range 2 {
			args[4+n].Mods |= modIf(opSel>>n, Hi) | modIf(opSelHi>>n, OpSelHi)
		}
	}
	d.in.Ctrl = m.Pack()
}

var (
	inputFormats = []string{"MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6", "MATRIX_FMT_BF6", "MATRIX_FMT_FP4"}
	scaleRows    = []string{"MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1"}
	scaleFormats = []string{"MATRIX_SCALE_FMT_E8", "MATRIX_SCALE_FMT_E5M3", "MATRIX_SCALE_FMT_E4M3"}
)

// choice prints one of some names after its label, unless it is the first.
func (b text) choice(label string, names []string, n uint8) text {
	if n == 0 || int(n) >= len(names) {
		return b.named(label, int(n))
	}
	return b.str(label).str(names[n])
}

func (p *printer) wmmaControls(b text) text {
	m, args := p.in.Ctrl.Matrix(), &p.in.Args
	return b.named(" index_key:", int(m.ABID)).
		choice(" matrix_a_fmt:", inputFormats, m.CBSZ).choice(" matrix_b_fmt:", inputFormats, m.BLGP).
		choice(" matrix_a_scale:", scaleRows, uint8(modBit(&args[4], Hi))).
		choice(" matrix_b_scale:", scaleRows, uint8(modBit(&args[5], Hi))).
		choice(" matrix_a_scale_fmt:", scaleFormats, m.ScaleA).choice(" matrix_b_scale_fmt:", scaleFormats, m.ScaleB).
		flag(m.ReuseA, " matrix_a_reuse").flag(m.ReuseB, " matrix_b_reuse")
}

func (p *parser) wmmaControl(name, value string) bool {
	var rows [2]uint8
	control, known := map[string]struct {
		to    *uint8
		names []string
	}{
		"index_key":    {&p.matrix.ABID, nil},
		"matrix_a_fmt": {&p.matrix.CBSZ, inputFormats}, "matrix_b_fmt": {&p.matrix.BLGP, inputFormats},
		"matrix_a_scale": {&rows[0], scaleRows}, "matrix_b_scale": {&rows[1], scaleRows},
		"matrix_a_scale_fmt": {&p.matrix.ScaleA, scaleFormats}, "matrix_b_scale_fmt": {&p.matrix.ScaleB, scaleFormats},
	}[name]
	n, isNumber := small(value, 7)
	if !isNumber {
		n = slices.Index(control.names, value)
	}
	if !known || n < 0 {
		return false
	}
	*control.to = uint8(n)
	for i, row := range rows {
		p.in.Args[4+i].Mods |= modIf(uint32(row), Hi)
	}
	return true
}
