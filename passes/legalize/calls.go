package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// convention passes arguments and results as LLVM does.
type convention struct {
	vectors
	variadic []value // the pointer to the function's variable arguments
}

// In LLVM's convention every scalar takes whole dwords, except that 16-bit lanes go in pairs on
// chips with 16-bit arithmetic. On the others a 16-bit float travels as a float. A fat pointer's descriptor goes first.

func (l *convention) travelsPacked(t ir.Type) bool {
	return t.IsVector() && t.Elem().Bits() == 16 && l.t.Has(isa.Insts16Bit)
}

func (l *convention) travelsAsFloat(t ir.Type) bool {
	return t.IsFloat() && t.Bits() == 16 && !l.t.Has(isa.Insts16Bit)
}

// travelSize returns the dwords in which a value is passed.
func (l *convention) travelSize(t ir.Type) (n int) {
	l.leaves(t, func(leaf ir.Type, _ uint64, _, _ int) {
		if l.travelsPacked(leaf) {
			n += dwords(leaf)
		} else {
			n += leaf.Lanes() * dwords(leaf.Elem())
		}
	})
	return n
}

// send calls put for each dword of a value, with the type of the scalars in it.
func (l *convention) send(t ir.Type, parts []value, attrs ir.AttrSet, put func(word value, of ir.Type)) {
	signed := attrs.Has(ir.AttrSignExt)
	l.leaves(t, func(leaf ir.Type, _ uint64, first, end int) {
		elem, words := leaf.Elem(), l.room(leaf.Lanes()*dwords(leaf.Elem()))
		for at, n := first, limbs(elem); at < end && !l.travelsPacked(leaf); at += n {
			lane := parts[at : at+n]
			if l.travelsAsFloat(elem) {
				lane = l.list(l.resizeFloat(lane[0], ir.Float))
			} else if elem.IsPtr() && elem.AddrSpace() == ir.BufferFatSpace {
				lane = slices.Concat(lane[1:], lane[:1])
			} else if elem.IsInt() && (signed || attrs.Has(ir.AttrZeroExt)) {
				lane = l.resize(lane, elem.Bits(), 32*dwords(elem), signed)
			}
			for _, p := range lane {
				words = l.appendDwords(words, p)
			}
		}
		if l.travelsPacked(leaf) {
			words = l.toDwords(leaf, parts[first:end])
		}
		for _, w := range words {
			put(w, elem)
		}
	})
}

// receive builds a value from the dwords that next returns.
func (l *convention) receive(t ir.Type, next func() value) []value {
	parts := l.room(min(l.countParts(t), maxParts) + 1)
	take := func(t ir.Type) []value {
		words := l.blank(dwords(t))
		for i := range words {
			words[i] = next()
		}
		if t.IsPtr() && t.AddrSpace() == ir.BufferFatSpace {
			words = slices.Concat(words[descriptorDwords:], words[:descriptorDwords])
		}
		if l.travelsAsFloat(t) && t == ir.BFloat {
			return l.list(l.upperHalf(l.cast(ir.Float, words[0])))
		} else if l.travelsAsFloat(t) {
			return l.list(l.resizeFloat(l.cast(ir.Float, words[0]), t))
		}
		return l.fromDwords(t, words)
	}
	l.leaves(t, func(leaf ir.Type, _ uint64, _, _ int) {
		if l.travelsPacked(leaf) {
			parts = append(parts, take(leaf)...)
			return
		}
		for range leaf.Lanes() {
			parts = append(parts, take(leaf.Elem())...)
		}
	})
	return parts
}

func (l *convention) onStack(base value, offset uint64) access {
	return l.at(access{address: base, space: ir.PrivateSpace, align: stackAlign}, offset)
}

func (l *convention) returnsInMemory(t ir.Type) bool { return l.travelSize(t) > callconv.ResultVGPRs }

func callable(cc ir.CallConv) bool {
	return cc == ir.CallC || cc == ir.CallFast || cc == ir.CallCold || cc == ir.CallSPIRFunc
}

func (l *convention) receiveArguments() {
	f := l.f
	if l.role == mir.Kernel {
		return
	}
	if l.role == mir.Callable && !callable(f.CallConv) {
		l.refuse("cannot compile the calling convention %s", f.CallConv)
	}
	places, inReg := callconv.NewAssigner(l.role, l.t, l.os), false
	next := func() value {
		switch p := places.Next(inReg); {
		case p.OnStack:
			return l.loadWords(l.onStack(l.base, p.Offset), 4)[0]
		case p.Reg.IsScalar() && int(p.Reg) < l.t.SGPRs:
			return l.special(ir.I32, p.Reg)
		case p.Reg.IsVGPR() && p.Reg.Index() < min(l.t.VGPRs, 256):
			return l.pure(ir.VectorRegister, ir.I32, l.i32(uint32(p.Reg)))
		}
		return l.f.Undef(ir.I32) // refused below, when all are counted
	}
	if l.role == mir.Callable && l.returnsInMemory(f.ResultType()) {
		l.resultSlot = next()
	}
	pixel := l.pixelInputs(&places)
	for i, param := range l.old.Params {
		attrs, t := f.Attrs.Param(i), l.old.Type(param)
		inReg = attrs.Has(ir.AttrInReg)
		if size, align, ok := l.byValue(attrs); ok {
			l.parts.set(param, l.list(l.onStack(l.base, places.Reserve(size, align)).address))
		} else if inReg || pixel.next() {
			l.parts.set(param, l.receive(t, next))
			if attrs.Has(ir.AttrZeroExt) && t.IsInt() && l.f.Op(l.parts.of(param)[0]) == ir.VectorRegister {
				l.assume(l.parts.of(param)[0], lowMask(t.Bits()))
			}
		}
	}
	if inReg = false; l.types.IsVariadic(f.ValueType) {
		l.variadic = l.receive(ir.Ptr(ir.FlatSpace), next)
	}
	if l.size, l.incoming = places.Stack, places.Stack; l.role == mir.Shader {
		l.checkRegisters("arguments", places.SGPRs, places.VGPRs)
		l.effect(ir.ShaderInputs, ir.Void, l.int(places.SGPRs), l.int(places.VGPRs), l.i32(pixel.enabled))
	}
}

func (l *convention) checkRegisters(what string, sgprs, vgprs int) {
	if sgprs > l.t.SGPRs {
		l.refuse("the %s need %d SGPRs, and %s has %d", what, sgprs, l.t.Name, l.t.SGPRs)
	} else if most := min(l.t.VGPRs, 256); vgprs > most {
		l.refuse("the %s need %d VGPRs, and %s has %d", what, vgprs, l.t.Name, most)
	}
}

// interpolants walks a pixel shader's first vector arguments, of which the hardware loads only those enabled.
type interpolants struct {
	enabled     uint32
	seen, count int
}

func (p *interpolants) next() bool {
	p.seen++
	return p.seen > p.count || p.enabled>>(p.seen-1)&1 != 0
}

func (l *convention) pixelInputs(places *callconv.Assigner) interpolants {
	if l.f.CallConv != ir.CallPS {
		return interpolants{}
	}
	p, n := interpolants{enabled: uint32(callconv.Number(l.f.Attrs.Fn, "InitialPSInputAddr")), count: 16}, 0
	for i, param := range l.old.Params {
		if l.f.Attrs.Param(i).Has(ir.AttrInReg) {
			continue
		}
		if l.demand[param] != 0 && n < p.count {
			p.enabled |= 1 << n
		}
		n++
	}
	// The hardware hangs unless some interpolation mode is on, or a perspective one if W is read.
	const anyMode, perspective, positionW = 0x7f, 0xf, 1 << 11
	if p.enabled&anyMode == 0 || p.enabled&perspective == 0 && p.enabled&positionW != 0 {
		places.VGPRs = 2
	}
	return p
}

func (l *convention) returnResults(ret value) {
	t := l.f.ResultType()
	if t == ir.Void {
		l.terminator = l.unplaced(ir.Ret, ir.Void)
		return
	}
	l.terminator = l.unplaced(ir.Ret, ir.Void, l.f.Poison(t))
	parts := l.get(l.old.Arg(ret, 0))
	if l.resultSlot != 0 {
		l.storeValue(access{address: l.resultSlot, space: ir.PrivateSpace, align: min(l.types.AlignOf(t), stackAlign)}, t, parts)
		return
	}
	var operands []value
	sgprs, vgprs := 0, 0
	l.send(t, parts, l.f.Attrs.Ret, func(word value, of ir.Type) {
		register := isa.V(vgprs)
		if l.role == mir.Shader && !of.IsFloat() {
			register = isa.S(sgprs)
			sgprs++
		} else {
			vgprs++
		}
		operands = append(operands, l.i32(uint32(register)), word)
	})
	l.checkRegisters("results", sgprs, vgprs)
	l.effect(ir.Results, ir.Void, operands...)
}

func (l *convention) call(v value) []value {
	old, callee := &l.old, l.old.Callee(v)
	needs := callconv.DeclaredInputs(old.CallAttrs(v).Fn) | mir.LDSKernelID
	switch {
	case old.Op(old.Arg(v, 0)) == ir.InlineAsm:
		return l.inlineAsm(v)
	case !callable(old.Inst(v).CallConv()) || callee != nil && !callable(callee.CallConv):
		return l.refuse("cannot compile a call to a kernel, a shader or another special convention")
	case callee != nil:
		needs &= callconv.DeclaredInputs(callee.Attrs.Fn)
	}
	t, stacked := old.Type(v), l.stackedBytes(v)
	if stacked >= uint64(l.t.MaxWaveScratch/l.t.WaveSize) {
		return l.refuse("the arguments take %d bytes of stack, and %s allows %d", stacked, l.t.Name, l.t.MaxWaveScratch/l.t.WaveSize)
	}
	// A jump leaves its arguments where this function found its own.
	jump := old.Inst(v).Flags&ir.MustTail != 0 && stacked <= l.incoming && l.returnsInMemory(t) == (l.resultSlot != 0)
	var result access
	if jump {
		result.address = l.resultSlot
	} else if l.returnsInMemory(t) {
		align := min(l.types.AlignOf(t), stackAlign)
		result = access{address: l.reserve(l.types.SizeOf(t), align), space: ir.PrivateSpace, align: align}
	}
	operands := l.passArguments(l.passInputs([]value{l.arg(v, 0)}, needs), v, result.address, jump)
	if jump {
		l.f.Inst(l.effect(ir.RawCall, ir.Void, operands...)).Flags = ir.MustTail
		return l.filled(t, l.f.Undef)
	}
	return l.callResults(t, operands, result)
}

func argumentAttrs(f *ir.Body, call value, i int) ir.AttrSet {
	attrs := f.CallAttrs(call).Param(i)
	if callee := f.Callee(call); len(attrs) == 0 && callee != nil {
		return callee.Attrs.Param(i)
	}
	return attrs
}

// stackedBytes returns how much of a call's arguments travels on the stack.
func (l *convention) stackedBytes(call value) uint64 {
	places := callconv.NewAssigner(mir.Callable, l.t, l.os)
	if l.returnsInMemory(l.old.Type(call)) {
		places.Next(false)
	}
	for i, arg := range l.old.Args(call)[1:] {
		attrs := argumentAttrs(&l.old, call, i)
		if size, align, ok := l.byValue(attrs); ok {
			places.Reserve(size, align)
			continue
		}
		for range l.travelSize(l.old.Type(arg)) {
			places.Next(attrs.Has(ir.AttrInReg))
		}
	}
	return places.Stack
}

// passArguments stores a call's arguments on the stack, or appends their registers and values.
func (l *convention) passArguments(operands []value, call, resultSlot value, jump bool) []value {
	places, inReg := callconv.NewAssigner(mir.Callable, l.t, l.os), false
	var top value
	var stores []func() // of a jump wait for all loads, since they may overwrite what those read
	store := func(offset uint64, words []value, size uint64) {
		if jump {
			stores = append(stores, func() { l.storeWords(l.onStack(l.base, offset), words, size) })
			return
		}
		if top == 0 {
			top = l.stackPointer()
		}
		l.storeWords(l.onStack(top, offset), words, size)
	}
	put := func(word value, _ ir.Type) {
		if p := places.Next(inReg); p.OnStack {
			store(p.Offset, l.list(word), 4)
		} else if !l.isUndef(word) {
			operands = append(operands, l.i32(uint32(p.Reg)), word)
		}
	}
	if resultSlot != 0 {
		put(resultSlot, ir.I32)
	}
	for i, arg := range l.old.Args(call)[1:] {
		attrs := argumentAttrs(&l.old, call, i)
		size, align, copied := l.byValue(attrs)
		if !copied {
			inReg = attrs.Has(ir.AttrInReg)
			l.send(l.old.Type(arg), l.get(arg), attrs, put)
			continue
		}
		const piece = 128 // bytes in registers at once
		source := access{address: l.get(arg)[0], space: l.old.Type(arg).AddrSpace(), align: align}
		for done, offset := uint64(0), places.Reserve(size, align); done < size; done += piece {
			n := min(size-done, piece)
			store(offset+done, l.loadWords(l.at(source, done), n), n)
		}
	}
	for _, delayed := range stores {
		delayed()
	}
	return operands
}

func (l *convention) callResults(t ir.Type, operands []value, inMemory access) []value {
	size := l.travelSize(t)
	if size == 0 || inMemory.address != 0 {
		if l.effect(ir.RawCall, ir.Void, operands...); size == 0 {
			return l.room(1)
		}
		return l.loadValue(inMemory, t)
	}
	words := l.split(l.effect(ir.RawCall, tupleType(size), operands...))
	return l.receive(t, func() (word value) {
		word, words = words[0], words[1:]
		return word
	})
}
