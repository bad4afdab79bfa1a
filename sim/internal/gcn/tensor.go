package gcn

import "github.com/wavepipe/wavepipe/isa"

// tensorField returns bits of one group of a tensor's descriptor. A group that is left out is zeros.
func (w *wave) tensorField(in *inst, group int, from, width uint) (value uint64) {
	for o, bit := &in.Args[group], uint(0); o.Kind == isa.Register && bit < width; bit++ {
		value |= uint64(w.s[o.Reg+isa.Reg((from+bit)/32)]>>((from+bit)%32)&1) << bit
	}
	return value
}

// tensor is a tile of up to five dimensions, counted in items.
type tensor struct {
	base                uint64
	size                int
	tile, limit, stride [5]uint64
	rows                []uint64 // that are gathered, in place of the second dimension
	local               uint32
	padEvery, padding   uint32 // in bytes
}

func (w *wave) tensorOf(in *inst) (t tensor) {
	field := func(group int, from, width uint) uint64 { return w.tensorField(in, group, from, width) }
	if field(1, 19, 1) != 0 {
		w.fail("unsupported", "the simulator cannot iterate a tensor's descriptor")
	}
	t.local, t.base, t.size = uint32(field(0, 32, 32)), field(0, 64, 57), 1<<field(1, 16, 2)
	t.tile = [5]uint64{field(1, 112, 16), field(1, 128, 16), field(1, 144, 16), field(2, 112, 16), field(3, 80, 16)}
	t.limit = [5]uint64{field(1, 48, 32), field(1, 80, 32), field(2, 0, 32), field(2, 32, 32), field(3, 48, 32)}
	t.stride = [5]uint64{1, field(1, 160, 48), field(1, 208, 48), field(2, 64, 48), field(3, 0, 48)}
	if width := uint(16) << field(0, 30, 1); field(0, 31, 1) != 0 {
		for at := uint(0); at < 256 && uint64(len(t.rows)) < t.tile[1]; at += width {
			t.rows = append(t.rows, field(2+int(at/128), at%128, width))
		}
		t.tile = [5]uint64{t.tile[0], uint64(len(t.rows))}
	}
	for dim := 1; dim < len(t.tile); dim++ {
		if t.tile[dim] == 0 { // it is not used
			t.tile[dim], t.limit[dim] = 1, 1
		}
	}
	if field(1, 20, 1) != 0 && in.fillsLDS() {
		t.padEvery, t.padding = 8<<field(1, 22, 3), 4*uint32(field(1, 25, 7)+1)
	}
	if field(0, 0, 2) == 0 { // the descriptor is not valid, and moves nothing
		t.tile[0] = 0
	}
	return t
}

// item returns the address of the tile's nth item, whether that lies within the tensor, and whether the tile
// has so many.
func (t *tensor) item(n uint64) (address uint64, inside, exists bool) {
	inside = true
	for dim, length := range t.tile {
		if length == 0 {
			return 0, false, false
		}
		at := n % length
		if n /= length; dim == 1 && t.rows != nil {
			at = t.rows[at]
		}
		address, inside = address+at*t.stride[dim], inside && at < t.limit[dim]
	}
	return t.base + address*uint64(t.size), inside, n == 0
}

// moveTensor takes as many items at a time as the wave has lanes, whatever EXEC says.
func moveTensor(w *wave, in *inst, moved *transfer) {
	t := w.tensorOf(in)
	for first := uint64(0); ; first += uint64(w.WaveSize) {
		var local vreg
		var within uint64
		w.active = 0
		for lane := range w.WaveSize {
			address, inside, exists := t.item(first + uint64(lane))
			bytes := (uint32(first) + uint32(lane)) * uint32(t.size)
			w.addresses[lane], local[lane] = address, t.local+bytes+bytes/max(t.padEvery, 1)*t.padding
			w.active, within = w.active|b2u(exists)<<lane, within|b2u(exists && inside)<<lane
		}
		if w.active == 0 {
			return
		}
		w.moveLanes(in, moved, &local, t.size, func(w *wave, in *inst, size int) { w.placeGlobal(in, within, size) })
	}
}

// signalTensor arrives at the barrier in LDS that a descriptor may name.
func (w *wave) signalTensor(in *inst) {
	if w.tensorField(in, 1, 18, 1) != 0 {
		w.finishTransfers(0, (*inst).isTensor)
		w.at[0] = 8 * uint32(w.tensorField(in, 1, 32, 16))
		w.arriveAt(in, 1)
	}
}
