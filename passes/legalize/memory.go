package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// storage splits accesses into those that the chip has, and knows where the function's inputs and frame lie.
type storage struct {
	shapes
	frame
	os pipeline.OS
	// usesQueue says that what later code objects have among the hidden arguments is reached through the queue.
	usesQueue       bool
	role            mir.Role
	inputs          mir.Inputs // that the function reads
	preloaded       int        // dwords of a kernel's arguments
	ascendingStores bool
	// loadedBits has the dwords of each old load of a vector of i1, so that a copy need not unpack them.
	loadedBits map[value][]value
}

// access describes a load or store that may become several.
type access struct {
	address value
	space   int
	align   uint64
	flags   ir.Flags
	aux     uint64  // the old instruction's ordering, scope and object
	fat     []value // all parts of a fat pointer, of which address is the offset
}

func (a access) atomic() bool { return (&ir.Inst{Aux: a.aux}).Ordering() != ir.NotAtomic }

// at returns the access that starts some bytes further on.
func (l *storage) at(a access, offset uint64) access {
	a.address = l.addFlagged(a.address, l.like(a.address, int64(offset)), ir.NUW)
	a.align = callconv.CommonAlign(a.align, offset)
	return a
}

// chunk returns how many of the bytes left one instruction can move.
func (l *storage) chunk(a access, left uint64) uint64 {
	t, most, unaligned := l.t, uint64(16), isa.UnalignedBufferAccess
	switch a.space {
	case ir.LocalSpace, ir.RegionSpace:
		// Wider accesses need their own alignment; merge-memory pairs up the pieces.
		unaligned, most = isa.UnalignedDSAccess, min(max(a.align, 4), 16)
		if !l.can(isa.DsLoadB128) {
			most = min(most, 8)
		}
	case ir.PrivateSpace:
		if unaligned = isa.UnalignedScratchAccess; !t.Has(isa.ScratchInsts) {
			most = 4
		}
	case ir.FlatSpace:
		if unaligned = isa.UnalignedScratchAccess; !t.Has(isa.GlobalInsts) && !a.atomic() {
			most = 4 // it may be private memory, where each lane's dwords lie apart
		} else if l.quirks.MisalignedLDSBug && !t.Has(isa.CUMode) {
			most = min(max(a.align, 4), 16)
		}
	}
	if a.align < 4 && (!t.Has(unaligned) || !t.Has(isa.UnalignedAccessMode)) {
		most = a.align
	}
	switch size := min(most, left); {
	case size >= 12 && size < 16 && !t.Has(isa.ThreeDwordAccess):
		return 8
	case size >= 4:
		return size &^ 3
	case size == 3:
		return 2
	default:
		return size
	}
}

// memoryOp appends a load, store or atomic; data is its operands other than the pointer.
func (l *storage) memoryOp(op ir.Op, t ir.Type, a access, data ...value) value {
	if a.fat != nil {
		return l.fatAccess(op, t, a, data...)
	}
	if a.space == ir.GlobalSpace {
		a.address = l.withinReach(a.address)
	}
	pointer := l.pure(ir.IntToPtr, ir.Ptr(a.space), a.address)
	in := ir.Inst{Aux: a.aux}
	in.SetAlign(a.align)
	var v value
	switch {
	case op == ir.Load && a.flags&ir.FactInvariant != 0:
		return l.emit(op, t, in.Aux, a.flags, pointer)
	case op == ir.Store:
		v = l.effect(op, t, data[0], pointer)
	default:
		v = l.effect(op, t, append(l.list(pointer), data...)...)
	}
	l.f.Inst(v).Aux, l.f.Inst(v).Flags = in.Aux, a.flags
	return v
}

// withinReach splits an offset that no instruction can hold, so that the accesses near an indexed place share one addition.
func (l *storage) withinReach(address value) value {
	base, c, added := l.withConstant(address, ir.Add)
	most := uint64(l.t.Offsets.Global.Max)
	if !added || int64(c) <= int64(most) || c&most == 0 || !l.t.Has(isa.GlobalInsts) || l.f.Op(base) != ir.Add {
		return address
	}
	return l.pure(ir.Add, ir.I64, l.add(base, l.i64(c&^most)), l.i64(c&most))
}

// preloadedWord returns the dword at an address among the kernel's arguments if it is in a register already, or 0.
func (l *storage) preloadedWord(address value) value {
	offset, _ := l.inputOffset(address)
	if l.preloaded == 0 || offset%4 != 0 || offset/4 >= uint64(l.preloaded) || address != l.add(l.input(mir.KernargPtr), l.i64(offset)) {
		return 0
	}
	return l.pure(ir.PreloadedArgument, ir.I32, l.i32(uint32(offset/4)))
}

func (l *storage) loadConstantWord(address value) value {
	if word := l.preloadedWord(address); word != 0 {
		return word
	}
	return l.memoryOp(ir.Load, ir.I32, access{address: address, space: ir.ConstantSpace, align: 4, flags: ir.FactInvariant})
}

// inputOffset returns how far an address lies into a segment that the runtime provides, which is dword-aligned.
func (l *storage) inputOffset(address value) (uint64, bool) {
	base, offset, added := l.withConstant(address, ir.Add)
	if !added {
		base, offset = address, 0
	}
	return offset, l.f.Op(base) == ir.ScalarInput && !l.is(l.f.Arg(base, 0), uint64(mir.DispatchID))
}

// loadWords returns the dwords that hold size bytes.
func (l *storage) loadWords(a access, size uint64) []value {
	words := l.blank(int(size+3) / 4)
	offset, padded := l.inputOffset(a.address)
	if padded = padded && a.flags&ir.FactInvariant != 0; padded {
		a.align = max(a.align, callconv.CommonAlign(4, offset))
	}
	for done := uint64(0); done < size; {
		piece := l.at(a, done)
		n := l.chunk(piece, size-done)
		if word := l.preloadedWord(piece.address); word != 0 && n >= 4 {
			words[done/4], done = word, done+4
			continue
		}
		if n >= 4 {
			copy(words[done/4:], l.split(l.memoryOp(ir.Load, tupleType(int(n/4)), piece)))
			done += n
			continue
		}
		var loaded value
		if within := (offset + done) % 4; padded && within+n <= 4 { // the scalar unit loads only dwords
			loaded = l.lshrBy(l.loadConstantWord(l.add(piece.address, l.i64(-within))), int(8*within))
			if done+n < size {
				loaded = l.mask(loaded, lowMask(int(8*n)))
			}
		} else {
			loaded = l.pure(ir.ZExt, ir.I32, l.memoryOp(ir.Load, ir.Int(int(8*n)), piece))
		}
		if done%4 != 0 {
			loaded = l.or(words[done/4], l.shlBy(loaded, int(done%4*8)))
		}
		words[done/4], done = loaded, done+n
	}
	return words
}

func (l *storage) storeWords(a access, words []value, size uint64) {
	pieces := make([][2]uint64, 0, 8)
	for done := uint64(0); done < size; done += pieces[len(pieces)-1][1] {
		pieces = append(pieces, [2]uint64{done, l.chunk(l.at(a, done), size-done)})
	}
	if !l.ascendingStores {
		slices.Reverse(pieces)
	}
	for _, p := range pieces {
		piece, done, n := l.at(a, p[0]), p[0], p[1]
		if a.flags&ir.Volatile == 0 && !a.atomic() && l.allUndefined(words[done/4:][:(n+3)/4]) {
			continue
		}
		if n >= 4 {
			l.memoryOp(ir.Store, ir.Void, piece, l.join(words[done/4:][:n/4]...))
		} else {
			data := l.onlyBits(l.lshrBy(words[done/4], int(done%4*8)), lowMask(int(8*n)))
			l.memoryOp(ir.Store, ir.Void, piece, l.pure(ir.Trunc, ir.Int(int(8*n)), data))
		}
	}
}

func (l *storage) allUndefined(words []value) bool {
	return !slices.ContainsFunc(words, func(word value) bool { return !l.isUndef(word) })
}

func (l *storage) loadValue(a access, t ir.Type) []value {
	if l.shortPointer(t) {
		parts := l.list(l.loadWords(a, l.types.StoreSize(t))...)
		return l.each(parts, parts, func(low, _ value) value { return l.widen(low, false) })
	}
	if !t.IsAggregate() {
		return l.fromDwords(t, l.loadWords(a, l.types.StoreSize(t)))
	}
	var parts []value
	l.leaves(t, func(leaf ir.Type, offset uint64, _, _ int) {
		parts = append(parts, l.loadValue(l.at(a, offset), leaf)...)
	})
	return append(l.room(len(parts)+1), parts...)
}

func (l *storage) storeValue(a access, t ir.Type, parts []value) {
	l.leaves(t, func(leaf ir.Type, offset uint64, first, end int) {
		words := l.toDwords(leaf, parts[first:end])
		if l.shortPointer(leaf) {
			words = l.each(parts[first:end], words, func(pointer, _ value) value { return l.lo(pointer) })
		}
		if spare := leaf.Bits() % 8; spare != 0 {
			words[len(words)-1] = l.mask(words[len(words)-1], lowMask(leaf.Bits()%32))
		}
		l.storeWords(l.at(a, offset), words, l.types.StoreSize(leaf))
	})
}
