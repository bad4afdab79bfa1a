package r600

import (
	"encoding/binary"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// within returns size bytes of a memory that starts at address 0, or a stand-in after a fault.
func (w *wave) within(memory []byte, name string, address uint64, size, lane int) []byte {
	if address+uint64(size) > uint64(len(memory)) {
		w.fail("out-of-bounds", "lane %d accesses %d bytes at offset %d of %s, which has %d bytes", lane, size, address, name, len(memory))
		return make([]byte, size)
	}
	if address%uint64(min(size, 4)) != 0 {
		w.fail("misaligned", "lane %d accesses %d bytes at offset %d of %s", lane, size, address, name)
	}
	return memory[address:][:size]
}

func (w *wave) inGlobal(address uint64, size, lane int) []byte {
	if region := w.global.Find(address); region != nil {
		return w.within(region.Data, region.Name, address-region.Base, size, lane)
	}
	w.fail("out-of-bounds", "lane %d accesses %s", lane, w.global.Describe(address))
	return make([]byte, size)
}

func load(from []byte) uint32 {
	var word [4]byte
	copy(word[:], from)
	return binary.LittleEndian.Uint32(word[:])
}

func store(to []byte, value uint32) {
	var word [4]byte
	binary.LittleEndian.PutUint32(word[:], value)
	copy(to, word[:])
}

func (w *wave) fetch(f *r600.Fetch) {
	for lane := range w.active.each {
		address, size := uint64(*w.register(f.Address, lane)+uint32(f.Offset)), int(f.Bytes)
		var data []byte
		switch f.Buffer {
		case r600.GlobalBuffer:
			data = w.inGlobal(address, size, lane)
		case r600.CodeBuffer:
			data = w.within(w.text, "the text section", address, size, lane)
		case r600.ParameterBuffer:
			data = w.within(w.parameters, "the parameters", address, size, lane)
		default:
			w.fail("out-of-bounds", "no buffer #%d is bound", f.Buffer)
			return
		}
		for c := range f.Channels() {
			w.registers[f.Dst][c][lane] = load(data[4*c:])
		}
		w.stats.Traffic.GlobalRead += uint64(size)
	}
}

var ratCombines = [r600.RATReturn]r600.Op{r600.RATAdd: r600.AddInt, r600.RATSub: r600.SubInt,
	r600.RATMinInt: r600.MinInt, r600.RATMinUint: r600.MinUint, r600.RATMaxInt: r600.MaxInt, r600.RATMaxUint: r600.MaxUint,
	r600.RATAnd: r600.And, r600.RATOr: r600.Or, r600.RATXor: r600.Xor, r600.RATInc: r600.LDSInc, r600.RATDec: r600.LDSDec}

// update runs a RAT instruction. An old value goes to the return buffer, which is not simulated, and never to a register.
func (w *wave) update(c *r600.CF) {
	data := &w.registers[c.Data]
	for lane := range w.active.each {
		address, x, other := 4*uint64(w.registers[c.Index][0][lane]), data[0][lane], data[3][lane]
		switch op := c.RAT % r600.RATReturn; {
		case c.RAT == r600.RATStore:
			for channel := range mask(c.Mask).each {
				store(w.inGlobal(address+4*uint64(channel), 4, lane), data[channel][lane])
				w.stats.Traffic.GlobalWrite += 4
			}
		case op == r600.RATMaskOr: // by bytes, since a buffer may end inside the dword
			for i := range uint64(4) {
				if set, cleared := byte(x>>(8*i)), byte(other>>(8*i)); set|cleared != 0 {
					b := w.inGlobal(address+i, 1, lane)
					b[0] = b[0]&^cleared | set
					w.stats.Traffic.GlobalWrite++
				}
			}
		default:
			word := w.inGlobal(address, 4, lane)
			if ratCombines[op] != r600.Invalid {
				x = compute(ratCombines[op], load(word), x, 0)
			}
			if op != r600.RATCmpXchg || load(word) == other {
				store(word, x)
			}
			w.stats.Traffic.GlobalRead += 4
			w.stats.Traffic.GlobalWrite += 4
		}
	}
}

func (w *wave) accessLDS(op r600.Op, in *[3]lanes, on mask) {
	returns, size := op.Is(r600.Returns), 4
	switch op {
	case r600.LDSByteWrite, r600.LDSByteRead, r600.LDSUByteRead:
		size = 1
	case r600.LDSShortWrite, r600.LDSShortRead, r600.LDSUShortRead:
		size = 2
	}
	if op >= r600.LDSAddRet && op <= r600.LDSCmpStoreRet {
		op -= r600.LDSAddRet - r600.LDSAdd
	}
	var old lanes
	for lane := range on.each {
		bytes, x := w.within(w.lds, "LDS", uint64(in[0][lane]), size, lane), in[1][lane]
		old[lane] = load(bytes)
		switch {
		case op == r600.LDSByteRead || op == r600.LDSShortRead:
			old[lane] = compute(r600.BFEInt, old[lane], 0, uint32(8*size))
		case op <= r600.LDSDec:
			combine := [...]r600.Op{r600.AddInt, r600.SubInt, r600.MinInt, r600.MaxInt, r600.MinUint, r600.MaxUint,
				r600.And, r600.Or, r600.Xor, r600.LDSInc, r600.LDSDec}
			store(bytes, compute(combine[op-r600.LDSAdd], old[lane], x, 0))
		case op == r600.LDSCmpStore && old[lane] == x:
			store(bytes, in[2][lane])
		case op != r600.LDSCmpStore && op < r600.LDSRead:
			store(bytes, x)
		}
		if returns {
			w.stats.Traffic.LDSRead += uint64(size)
		}
		if op < r600.LDSRead {
			w.stats.Traffic.LDSWrite += uint64(size)
		}
	}
	if returns {
		w.queue = append(w.queue, old)
	}
}
