package gcn

import "github.com/wavepipe/wavepipe/isa"

// What a descriptor can select for each of a register's four components. The channels follow selectsX.
const (
	selectsOne = 1
	selectsX   = 4
)

// record is how a formatted access lays out and reorders its channels. It has none if the format is invalid.
type record struct {
	channels []channel
	bytes    int
	selects  [4]int
}

func (w *wave) recordOf(in *inst) (e record) {
	last := w.s[in.field(isa.FieldSAddr).Reg+3]
	typed, code := in.info.Format == isa.FormatMTBUF, uint8(last>>12&0x7f)
	switch {
	case typed:
		code = in.Ctrl.Format()
	case w.Family < isa.GFX10:
		code = code>>3 | code&7<<4
	case w.Family == isa.GFX11:
		code &= 0x3f
	}
	format, valid := w.BufferFormat(code)
	if !valid {
		return e
	}
	e.channels, e.bytes = channelsOf(format)
	for i := range e.selects {
		if e.selects[i] = int(last >> (3 * i) & 7); typed {
			e.selects[i] = pick(i < len(e.channels), selectsX+i, 0)
		}
	}
	return e
}

// component returns the register that holds one of an instruction's components, and the bits of it.
func (w *wave) component(in *inst, i int) (register *vreg, offset, width uint8) {
	first := in.Args[0].Reg
	if _, short := in.info.Channels(); short && w.Has(isa.PackedD16) {
		return w.vgpr(first + isa.Reg(i/2)), 16 * uint8(i%2+int(b2u(in.named("d16_hi")))), 16
	}
	return w.vgpr(first + isa.Reg(i)), 0, 32
}

// formattedAccess converts between registers and the format that the instruction or its descriptor names.
func formattedAccess(locate locator) action {
	return func(w *wave, in *inst) {
		e := w.recordOf(in)
		if e.bytes > 0 {
			locate(w, in, e.bytes)
		}
		if in.is(isa.Store) {
			w.storeElements(in, &e)
		} else {
			w.loadElements(in, &e)
		}
	}
}

func (w *wave) loadElements(in *inst, e *record) {
	w.gatherValues(in)
	count, short := in.info.Channels()
	for i, selected := range e.selects[:count] {
		register, offset, width := w.component(in, i)
		for lane := range lanesOf(w.active) {
			var value uint32
			switch n := selected - selectsX; {
			case n >= 0 && n < len(e.channels):
				c := e.channels[n]
				value = c.toRegister(uint64(le.Uint32(w.values[lane][c.at/32*4:])>>(c.at%32))&lowBits(c.bits), short)
			case selected == selectsOne:
				one := channel{bits: 8, number: pick(e.channels[0].integer(), isa.UInt, isa.UScaled)}
				value = one.toRegister(1, short)
			}
			insertBits(&register[lane], uint64(pick(short, value&0xffff, value)), offset, width)
		}
	}
}

func (w *wave) storeElements(in *inst, e *record) {
	count, short := in.info.Channels()
	clear(w.values[:w.WaveSize])
	for i, c := range e.channels {
		if i >= count || e.selects[i] != selectsX+i {
			w.fail("unsupported", "the manuals do not define a store that lacks or reorders channel %d", i)
		}
		register, offset, _ := w.component(in, i)
		for lane := range lanesOf(w.active) {
			value, word := register[lane]>>offset&pick[uint32](short, 0xffff, 0xffffffff), w.values[lane][c.at/32*4:]
			le.PutUint32(word, le.Uint32(word)|uint32(c.fromRegister(value, short))<<(c.at%32))
		}
	}
	for i := range w.pieces {
		w.scatterValues(in, &w.pieces[i])
	}
}
