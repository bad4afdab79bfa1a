package gcn

import (
	"math/bits"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/race"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

// A memory instruction first finds the pieces that its lanes fall in, and then checks and moves one piece at a time.

// accessState is the working storage of the memory instruction that is executing.
type accessState struct {
	addresses [64]uint64
	at        [64]uint32
	values    [64][16]byte
	pieces    []piece
	access    race.Access
	reached   spaces
	cached    uint64 // the lanes that go through the caches
	localCost timing.LocalCost
	lines     timing.Lines
}

// mover moves the data of w.pieces.
type mover func(w *wave, in *inst)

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

func (w *wave) beginAccess() {
	w.pieces, w.reached, w.cached, w.localCost = w.pieces[:0], 0, 0, timing.LocalCost{}
}

// tally counts a piece for the statistics and for the timing model.
func (w *wave) tally(in *inst, p *piece, reads, writes bool) {
	t := &w.stats.Traffic
	read, written := &t.GlobalRead, &t.GlobalWrite
	switch w.reached |= p.space; p.space {
	case inLDS:
		if read, written = &t.LDSRead, &t.LDSWrite; w.timer != nil {
			w.localCost.Add(&w.model.LDS, &timing.LocalAccess{At: &w.at, Lanes: p.lanes, Size: p.size, WaveSize: w.WaveSize, Store: writes,
				Atomic: reads && writes, FloatAdd: in.Op == isa.DsAddF32 || in.Op == isa.DsAddRtnF32, Paired: w.detector.SplitGroup})
		}
	case inScratch:
		read, written = &t.ScratchRead, &t.ScratchWrite
		fallthrough
	default:
		w.cached |= p.lanes
	}
	bytes := uint64(p.size * bits.OnesCount64(p.lanes))
	*read += bytes * b2u(reads)
	*written += bytes * b2u(writes)
}

// shared reports whether other waves can write a piece's memory.
func (p *piece) shared() bool { return p.space == inLDS || p.region != nil && !p.region.ReadOnly }

// checkRead prepares for reading a piece. It returns the lanes that do not read memory, but have their bytes in w.values.
func (w *wave) checkRead(in *inst, p *piece) (hidden uint64) {
	if w.tally(in, p, true, false); !p.shared() {
		return 0
	}
	if w.noteRead(in, p); p.region != nil && in.reach != race.Plain {
		hidden = w.hiddenLanes(p)
		w.overtake()
	}
	if p.region != nil && p.region.Initial == nil {
		w.share()
	}
	p.lanes &^= hidden
	w.checkOrder(in, p, 0)
	return hidden
}

// gatherValues reads w.pieces into w.values, with zeros beyond a buffer's range.
func (w *wave) gatherValues(in *inst) {
	r := w.run
	clear(r.values[:r.WaveSize])
	for i := range r.pieces {
		p := &r.pieces[i]
		w.checkRead(in, p)
		for lane := range lanesOf(p.lanes) {
			copy(r.values[lane][:p.size], p.data[r.at[lane]:])
		}
	}
}

func (w *wave) loadDwords(in *inst, to isa.Reg, size int) {
	r, registers := w.run, w.v[to-isa.V0:][:size/4]
	if len(r.pieces) != 1 || r.pieces[0].lanes != w.active || r.pieces[0].size != size || len(r.hiding) > 0 {
		w.gatherValues(in)
		for i := range registers {
			for lane := range lanesOf(w.active) {
				registers[i][lane] = le.Uint32(r.values[lane][4*i:])
			}
		}
		return
	}
	w.checkRead(in, &r.pieces[0])
	data := r.pieces[0].data
	switch len(registers) {
	case 1:
		a := &registers[0]
		for lane := range lanesOf(w.active) {
			a[lane] = le.Uint32(data[r.at[lane]:])
		}
	case 4:
		a := (*[4]vreg)(registers)
		for lane := range lanesOf(w.active) {
			from := (*[16]byte)(data[r.at[lane]:])
			a[0][lane], a[1][lane], a[2][lane], a[3][lane] = le.Uint32(from[:]), le.Uint32(from[4:]), le.Uint32(from[8:]), le.Uint32(from[12:])
		}
	default:
		for lane := range lanesOf(w.active) {
			from := data[r.at[lane]:]
			for i := range registers {
				registers[i][lane] = le.Uint32(from[4*i:])
			}
		}
	}
}

func (r *run) load(in *inst) mover {
	size, to, t := int(in.info.Bytes), in.Args[0].Reg, in.loadedType()
	if size >= 4 {
		return func(w *wave, in *inst) { w.loadDwords(in, to, size) }
	}
	offset, width := 16*uint8(b2u(in.named("d16_hi"))), uint8(32)>>b2u(in.named("d16"))
	// With error-correcting registers a load cannot write half of one.
	ecc := r.image.Target.SRAMECC
	clears := r.Family == isa.GFX9 && (ecc == codeobject.Any || ecc == codeobject.On)
	return func(w *wave, in *inst) {
		w.gatherValues(in)
		register := w.vgpr(to)
		for lane := range lanesOf(w.active) {
			if clears {
				register[lane] = 0
			}
			insertBits(&register[lane], uint64(t.extend(uint64(le.Uint16(w.values[lane][:])))), offset, width)
		}
	}
}

// prepareWrite is for a store or an atomic, before memory is touched.
func (w *wave) prepareWrite(in *inst, p *piece) {
	if w.tally(in, p, in.is(isa.Atomic), true); p.region == nil {
		return
	}
	if p.region.Initial == nil || in.is(isa.Atomic) && w.groupCount > 1 {
		w.share()
	}
	w.checkScalarReads(p)
	w.showStores(p)
}

// scatterValues writes w.values to a piece.
func (w *wave) scatterValues(in *inst, p *piece) {
	if w.prepareWrite(in, p); p.shared() {
		w.checkOrder(in, p, race.Write)
		w.noteStore(p)
	}
	r, data := w.run, p.data
	switch p.size {
	case 4:
		for lane := range lanesOf(p.lanes) {
			*(*[4]byte)(data[r.at[lane]:]) = [4]byte(r.values[lane][:])
		}
	case 16:
		for lane := range lanesOf(p.lanes) {
			*(*[16]byte)(data[r.at[lane]:]) = r.values[lane]
		}
	default:
		for lane := range lanesOf(p.lanes) {
			copy(data[r.at[lane]:], r.values[lane][:p.size])
		}
	}
}

func store(in *inst, from *isa.Operand) mover {
	dwords, shift := (int(in.info.Bytes)+3)/4, 16*b2u(in.named("d16_hi"))
	return func(w *wave, in *inst) {
		values := w.values[:w.WaveSize]
		for i := range dwords {
			register := w.vgpr(from.Reg + isa.Reg(i))
			for lane := range values {
				le.PutUint32(values[lane][4*i&12:], register[lane&63]>>(shift&31))
			}
		}
		for i := range w.pieces {
			w.scatterValues(in, &w.pieces[i])
		}
	}
}

// fillLDS returns a load whose result goes to LDS at m0.
func fillLDS(in *inst) mover {
	size, t := int(in.info.Bytes), in.loadedType()
	stride := uint32(pick(size > 4, 16, 4))
	return func(w *wave, in *inst) {
		w.gatherValues(in)
		start := w.s[isa.M0]&(1<<18-1) + uint32(in.Offset)
		for lane := range lanesOf(w.active) {
			if w.at[lane] = start + stride*uint32(lane); size < 4 {
				le.PutUint32(w.values[lane][:], uint32(t.extend(uint64(le.Uint16(w.values[lane][:])))))
			}
		}
		if to, reached := w.ldsPiece(w.active, max(size, 4)), w.reached; w.active != 0 {
			w.scatterValues(in, &to)
			w.reached = reached
		}
		w.checkFills(0, 0)
		w.fills = append(w.fills, ldsFill{start, stride, w.counter[isa.LoadCnt].issued + 1, w.active, in})
	}
}

func (r *run) moverOf(in *inst) mover {
	switch {
	case in.fillsLDS():
		return fillLDS(in)
	case in.is(isa.Atomic):
		return atomicMover(in)
	case in.is(isa.Store):
		return store(in, in.field(isa.FieldData))
	}
	return r.load(in)
}

// accessOf returns what a memory instruction does before it is counted, or nil.
func (r *run) accessOf(in *inst, locate locator) action {
	if in.is(isa.Transpose) {
		return r.transposingLoad(in, locate)
	} else if in.is(isa.Formatted) {
		return formattedAccess(locate)
	}
	move, size := r.moverOf(in), int(in.info.Bytes)
	if move == nil {
		return nil
	}
	return func(w *wave, in *inst) {
		locate(w, in, size)
		move(w, in)
	}
}

func (r *run) vectorMemoryAction(in *inst) action {
	if !in.is(isa.Load | isa.Store) {
		return r.cacheAction(in)
	}
	locate := r.flatLocator(in)
	if in.is(isa.Buffer) {
		locate = r.bufferLocator(in)
	}
	access := r.accessOf(in, locate)
	if access == nil {
		return nil
	}
	return func(w *wave, in *inst) {
		if in.is(isa.Atomic) && w.counter[isa.XCount].busy() {
			w.fail("wait-xcnt", "an atomic needs the earlier memory instructions to have their addresses translated")
		}
		w.beginAccess()
		access(w, in)
		if w.countVector(in, w.reached); w.timer == nil {
			return
		}
		if w.path.Vector(&w.model.Vector, &w.lines, &w.addresses, w.cached, int(in.info.Bytes), w.WaveSize); in.is(isa.Flat) || in.fillsLDS() {
			w.path.Local(w.localCost)
		}
	}
}

func (r *run) ldsAction(in *inst) action {
	var access action
	switch {
	case in.is(isa.WaveSync):
		access = waveSync
	case in.Flags&isa.AttrGDS != 0:
		access = r.globalShareAction(in)
	case in.Op == isa.DsNop:
		access = doNothing
	case in.Op == isa.DsAppend, in.Op == isa.DsConsume:
		access = appendOrConsume
	case !in.is(isa.Load | isa.Store):
		access = permuteThroughLDS
	case in.is(isa.TwoAddr):
		access = twoAddresses(in)
	default:
		access = r.accessOf(in, ldsLocator(in))
	}
	if access == nil {
		return nil
	}
	return func(w *wave, in *inst) {
		w.beginAccess()
		if access(w, in); in.Op != isa.DsNop {
			w.count(isa.DSCnt, true, in.writes)
		}
		if w.timer != nil {
			w.path.Local(w.localCost)
		}
	}
}

func twoAddresses(in *inst) action {
	size, base := int(in.info.Bytes), in.field(isa.FieldAddr)
	var moves [2]mover
	for i, field := range [...]isa.Field{isa.FieldData, isa.FieldData1} {
		if moves[i] = func(w *wave, in *inst) { w.loadDwords(in, in.Args[0].Reg+isa.Reg(i*size/4), size) }; in.is(isa.Store) {
			moves[i] = store(in, in.field(field))
		}
	}
	return func(w *wave, in *inst) {
		w.out[0] = *w.vgpr(base.Reg) // which the first load may overwrite
		for i, offset := range [...]int32{in.Offset, in.Offset1} {
			w.pieces = w.pieces[:0]
			w.placeLDS(in, &w.out[0], offset, size)
			moves[i](w, in)
		}
	}
}

func appendOrConsume(w *wave, in *inst) {
	w.at[0] = w.s[isa.M0]&0xffff + uint32(in.Offset)
	w.placeLocal(in, 1, 4)
	p, lanes := &w.pieces[0], uint32(bits.OnesCount64(w.active))
	w.tally(in, p, true, true)
	data := p.data[w.at[0]:]
	old := le.Uint32(data)
	le.PutUint32(data, old+pick(in.Op == isa.DsAppend, lanes, -lanes))
	le.PutUint32(w.values[0][:], old)
	w.checkOrder(in, p, race.Write|race.Atomic)
	w.out[0].fill(old, w.WaveSize)
	w.write(w.vgpr(in.Args[0].Reg), &w.out[0])
}
