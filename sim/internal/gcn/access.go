package gcn

import (
	"math/bits"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
)

// laneAccess performs a memory operation for the current lane.
type laneAccess func(w *wave, in *inst)

func (w *wave) forLanes(in *inst, access laneAccess) {
	w.reached = 0
	for rest := w.active; rest != 0; rest &= rest - 1 {
		w.lane = bits.TrailingZeros64(rest)
		access(w, in)
	}
}

func littleEndian(data []byte) (value uint64) {
	if len(data) == 4 {
		return uint64(le.Uint32(data))
	}
	for i, b := range data {
		value |= uint64(b) << (8 * i)
	}
	return value
}

func putLittleEndian(data []byte, value uint64) {
	if len(data) == 4 {
		le.PutUint32(data, uint32(value))
		return
	}
	for i := range data {
		data[i] = byte(value >> (8 * i))
	}
}

func (in *inst) named(part string) bool { return strings.Contains(in.info.Name, part) }

// loadedType returns how a load of less than a dword extends its value.
func (in *inst) loadedType() intType {
	return intType{8 * uint(min(in.info.Bytes, 4)), in.named("_i8") || in.named("_i16")}
}

func (w *wave) loadDwords(to isa.Reg, data []byte, size int) {
	for at := 0; at < size; at, to = at+4, to+1 {
		if w.vgpr(to)[w.lane] = 0; at+4 <= len(data) {
			w.vgpr(to)[w.lane] = le.Uint32(data[at:])
		}
	}
}

func (r *run) load(in *inst, locate locator) laneAccess {
	size, to, t := int(in.info.Bytes), in.Args[0].Reg, in.loadedType()
	if size >= 4 {
		return func(w *wave, in *inst) { w.loadDwords(to, locate(w, in, size), size) }
	}
	offset, width := 16*uint8(b2u(in.named("d16_hi"))), uint8(32)>>b2u(in.named("d16"))
	// With error-correcting registers a load cannot write half of one.
	ecc := r.image.Target.SRAMECC
	clears := r.Family == isa.GFX9 && (ecc == codeobject.Any || ecc == codeobject.On)
	return func(w *wave, in *inst) {
		value, register := t.extend(littleEndian(locate(w, in, size))), &w.vgpr(to)[w.lane]
		if clears {
			*register = 0
		}
		insertBits(register, uint64(value), offset, width)
	}
}

func store(in *inst, from *isa.Operand, locate locator) laneAccess {
	size, shift := int(in.info.Bytes), 16*b2u(in.named("d16_hi"))
	return func(w *wave, in *inst) {
		data := locate(w, in, size)
		for at, reg := 0, from.Reg; at < len(data); at, reg = at+4, reg+1 {
			putLittleEndian(data[at:min(at+4, len(data))], uint64(w.vgpr(reg)[w.lane]>>shift))
		}
	}
}

// fillLDS returns a load whose result goes to LDS at m0.
func fillLDS(in *inst, locate locator) action {
	size, t := int(in.info.Bytes), in.loadedType()
	stride := uint32(pick[int64](size > 4, 16, 4))
	return func(w *wave, in *inst) {
		start := w.s[isa.M0]&(1<<18-1) + uint32(in.Offset)
		w.forLanes(in, func(w *wave, in *inst) {
			from, to := locate(w, in, size), w.ldsBytes(start+stride*uint32(w.lane), max(size, 4))
			if clear(to); size >= 4 {
				copy(to, from)
			} else {
				le.PutUint32(to, uint32(t.extend(littleEndian(from))))
			}
			w.stats.Traffic.LDSWrite += uint64(len(to))
		})
		w.countVector(in, w.reached)
		first, last := uint32(bits.TrailingZeros64(w.active)), uint32(bits.Len64(w.active))
		w.checkFills(0, 0)
		w.fills = append(w.fills, ldsFill{start + stride*min(first, last), start + stride*last, w.counter[isa.LoadCnt].issued, in})
	}
}

func (r *run) access(in *inst, locate locator) laneAccess {
	switch {
	case in.is(isa.Atomic):
		return atomic(in, locate)
	case in.is(isa.Store):
		return store(in, in.field(isa.FieldData), locate)
	}
	return r.load(in, locate)
}

func (r *run) vectorMemoryAction(in *inst) action {
	switch {
	case in.Op == isa.BufferWbl2, in.Op == isa.GlobalInv:
		return func(w *wave, _ *inst) { w.count(isa.LoadCnt, true, nil) }
	case in.Op == isa.GlobalWb, in.Op == isa.GlobalWbinv:
		return func(w *wave, _ *inst) { w.count(isa.StoreCnt, true, nil) }
	case !in.is(isa.Load | isa.Store):
		return doNothing
	}
	var locate locator
	if in.is(isa.Buffer) {
		locate = bufferLocator(in)
	} else {
		locate = r.flatLocator(in)
	}
	if in.fillsLDS() {
		return fillLDS(in, locate)
	}
	if in.is(isa.Transpose) {
		load := r.transposingLoad(in, locate)
		return func(w *wave, in *inst) {
			load(w, in)
			w.countVector(in, w.reached)
		}
	}
	access := r.access(in, locate)
	if access == nil {
		return nil
	}
	return func(w *wave, in *inst) {
		if in.is(isa.Atomic) && w.counter[isa.XCount].busy() {
			w.fail("wait-xcnt", "an atomic needs the earlier memory instructions to have their addresses translated")
		}
		w.forLanes(in, access)
		w.countVector(in, w.reached)
	}
}

func (r *run) ldsAction(in *inst) action {
	var access laneAccess
	switch {
	case in.Flags&isa.AttrGDS != 0:
	case in.is(isa.Transpose):
		load := r.transposingLoad(in, ldsLocator(in, in.Offset))
		return func(w *wave, in *inst) {
			load(w, in)
			w.count(isa.DSCnt, true, in.writes)
		}
	case in.Op == isa.DsNop:
		return doNothing
	case in.Op == isa.DsAppend, in.Op == isa.DsConsume:
		return appendOrConsume
	case !in.is(isa.Load | isa.Store):
		return permuteThroughLDS
	case in.is(isa.TwoAddr):
		access = twoAddresses(in)
	default:
		access = r.access(in, ldsLocator(in, in.Offset))
	}
	if access == nil {
		return nil
	}
	return func(w *wave, in *inst) {
		w.forLanes(in, access)
		w.count(isa.DSCnt, true, in.writes)
	}
}

func twoAddresses(in *inst) laneAccess {
	size, first, second := int(in.info.Bytes), ldsLocator(in, in.Offset), ldsLocator(in, in.Offset1)
	if in.is(isa.Store) {
		a, b := store(in, in.field(isa.FieldData), first), store(in, in.field(isa.FieldData1), second)
		return func(w *wave, in *inst) {
			a(w, in)
			b(w, in)
		}
	}
	return func(w *wave, in *inst) {
		a, b := first(w, in, size), second(w, in, size)
		w.loadDwords(in.Args[0].Reg, a, size)
		w.loadDwords(in.Args[0].Reg+isa.Reg(size/4), b, size)
	}
}

func appendOrConsume(w *wave, in *inst) {
	w.lane = 0
	data := w.local(in, w.s[isa.M0]&0xffff+uint32(in.Offset), 4)
	old, lanes := le.Uint32(data), uint32(bits.OnesCount64(w.active))
	le.PutUint32(data, old+pick(in.Op == isa.DsAppend, lanes, -lanes))
	w.out[0].fill(old, w.WaveSize)
	w.write(w.vgpr(in.Args[0].Reg), &w.out[0])
	w.count(isa.DSCnt, true, in.writes)
}

func (r *run) scalarMemoryAction(in *inst) action {
	switch {
	case in.Op == isa.SMemtime, in.Op == isa.SMemrealtime:
		return func(w *wave, in *inst) {
			w.setScalar(&in.Args[0], w.now())
			w.countScalar(in)
		}
	case !in.is(isa.Load):
		return func(w *wave, in *inst) {
			w.memory.DropStale()
			w.countScalar(in)
		}
	}
	base, soffset := in.field(isa.FieldSAddr), in.field(isa.FieldSOffset)
	size, t, scale := int(in.info.Bytes), in.loadedType(), in.offsetScale()
	return func(w *wave, in *inst) {
		var data [64]byte
		start, offset, n := w.pair(base.Reg), w.optional(soffset)*scale+uint64(in.Offset), size
		if in.is(isa.Buffer) {
			b := w.buffer(in, base.Reg)
			b.check, b.records = checkBytes, b.records*max(b.stride, 1)
			start, n = b.base, b.inRange(0, offset, size)
		}
		if n > 0 {
			w.readScalarCache(data[:n], start+offset)
		}
		for at := 0; at < size && in.Args[0].Reg != isa.Null; at += 4 {
			w.s[int(in.Args[0].Reg)+at/4] = uint32(t.extend(uint64(le.Uint32(data[at:]))))
		}
		w.countScalar(in)
	}
}

// readScalarCache reads memory as it was before the kernel's stores, which the scalar cache does not see.
// A load may run past the end of an allocation as far as its own alignment makes that safe, and gets garbage there.
func (w *wave) readScalarCache(to []byte, address uint64) {
	if alignment := uint64(min(len(to), 4)); address%alignment != 0 {
		w.fail("alignment", "address %#x is not a multiple of %d", address, alignment)
	}
	region, got := w.memory.Find(address), 0
	if region != nil && region.Stale != nil {
		got = copy(to, region.Stale[address-region.Base:])
	} else if region != nil {
		got = copy(to, region.Data[address-region.Base:])
	}
	if got < len(to) {
		if got == 0 || address&-address < uint64(len(to)) {
			w.fail("out-of-bounds", "the wave reads %d bytes at %s", len(to), w.memory.Describe(address))
		}
		w.garbage.Bytes(to[got:])
	}
	if !region.ReadOnly {
		w.noteScalarRead(address, len(to))
	}
	w.stats.Traffic.ScalarRead += uint64(len(to))
}
