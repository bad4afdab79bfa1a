package legalize

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// intrinsic lowers the intrinsics that do not work lane by lane on a vector.
func (l *legalizer) intrinsic(v value, op ir.Op) []value {
	t := l.old.Type(v)
	switch op.Base() {
	case ir.ReadRegister, ir.WriteRegister:
		return l.namedRegister(v, op == ir.WriteRegister)
	case ir.AllowCheck:
		return l.list(l.f.Bool(true))
	}
	if id := l.placeInCluster(op); id != 0 {
		return l.list(id)
	}
	switch op {
	case ir.AMDSSendmsgRtn:
		return l.passThrough(op, t, l.list(l.i32(uint32(l.immediate(v, 0))&0xff))) // the field has no more bits
	case ir.AMDRelocConstant:
		if name := l.old.NameIn(l.old.Arg(v, 0)); name != "" {
			return l.list(l.pure(op, t, l.f.MetadataArg(ir.MDOperand{Form: ir.MDString, Text: name})))
		}
	case ir.AMDDead:
		return l.filled(t, l.f.Undef)
	case ir.StepVector, ir.ActiveLanes:
		return l.countLanes(v, op)
	case ir.AMDWQMVote:
		mask := ir.Int(l.t.WaveSize)
		return l.list(l.effect(ir.AMDInverseBallot, ir.I1, l.effect(ir.AMDSWQM, mask, l.ballot(l.arg(v, 0), mask)[0])))
	case ir.AMDWorkitemIDX, ir.AMDWorkitemIDY, ir.AMDWorkitemIDZ:
		return l.list(l.itemID(dimensionOf(op)))
	case ir.AMDWorkgroupIDX, ir.AMDWorkgroupIDY, ir.AMDWorkgroupIDZ:
		return l.list(l.groupID(dimensionOf(op)))
	case ir.VariadicBuffer:
		if l.role != mir.Callable || !l.types.IsVariadic(l.f.ValueType) {
			return l.refuse("va_start needs a function with variable arguments")
		}
		return l.variadic
	case ir.AMDImplicitArgPtr:
		return l.list(l.implicitArgs())
	case ir.AMDKernargSegmentPtr, ir.AMDDispatchPtr, ir.AMDQueuePtr, ir.AMDDispatchID, ir.AMDLDSKernelID:
		if op == ir.AMDKernargSegmentPtr && l.role != mir.Kernel {
			return l.list(l.i64(0))
		}
		return l.list(l.input(callconv.InputOf(op)))
	case ir.AMDWavefrontSize:
		return l.list(l.int(l.t.WaveSize))
	case ir.AMDGroupStaticSize:
		return l.list(l.int(callconv.Number(l.f.Attrs.Fn, callconv.LDSSizeAttr)))
	case ir.AMDIsShared:
		return l.list(l.inSegment(l.arg(v, 0), ir.LocalSpace))
	case ir.AMDIsPrivate:
		return l.list(l.inSegment(l.arg(v, 0), ir.PrivateSpace))
	case ir.InvariantStart, ir.ReturnAddress, ir.FrameAddress:
		return l.filled(t, l.f.Zero)
	case ir.IsConstant:
		return l.list(l.f.Bool(l.old.Op(l.old.Arg(v, 0)) == ir.ConstInt || l.old.Op(l.old.Arg(v, 0)) == ir.ConstFloat))
	case ir.ObjectSize: // unknown
		return l.small(l.filled(t, l.f.Zero), int64(l.immediate(v, 1))-1)
	case ir.StackSave:
		return l.list(l.stackPointer())
	case ir.StackRestore:
		l.effect(ir.SetStackPointer, ir.Void, l.arg(v, 0))
		return nil
	case ir.ConvergenceEntry, ir.ConvergenceAnchor, ir.ConvergenceLoop:
		return l.room(1) // lanes rejoin as early as they can, which is what the tokens ask for
	case ir.AMDMakeBufferRsrc:
		return l.castBufferPointer(l.makeDescriptor(v), t.AddrSpace())
	case ir.AMDImplicitBufferPtr:
		if l.role != mir.Shader || l.os != pipeline.Mesa3D {
			return l.unsupported()
		}
		return l.list(l.special(ir.I64, isa.S0))
	case ir.Trap, ir.UBSanTrap:
		if callconv.HandlesTraps(l.t, l.os) && !l.t.Has(isa.ApertureRegs) { // the handler of these chips cannot find the queue either
			if l.usesQueue {
				l.effect(ir.QueueTrap, ir.Void, l.input(mir.QueuePtr))
				return nil
			}
			const queueOffset = 200
			hidden := access{address: l.implicitArgs(), space: ir.ConstantSpace, align: 8, flags: ir.FactInvariant}
			l.effect(ir.QueueTrap, ir.Void, l.join(l.loadWords(l.at(hidden, queueOffset), 8)...))
			return nil
		}
	case ir.AMDLoadToLDS:
		if atomics.IsFat(l.old.Type(l.old.Arg(v, 0)).AddrSpace()) {
			at := l.bufferPlaceOf(l.get(l.old.Arg(v, 0)))
			at.policy = l.policy(l.immediate(v, 4))
			l.effect(ir.BufferEffect, ir.Void, at.with(l.int(atomics.BufferLoadToLDS), l.arg(v, 1), l.arg(v, 2), l.arg(v, 3))...)
			return nil
		}
		if l.old.Type(l.old.Arg(v, 0)) != ir.Ptr(ir.GlobalSpace) {
			return l.unsupported()
		}
		op = ir.AMDGlobalLoadLDS
	case ir.AMDBallot:
		return l.ballot(l.arg(v, 0), t)
	case ir.AMDICmp, ir.AMDFCmp:
		return l.ballot(l.laneCompare(v, op), t)
	case ir.AMDInverseBallot:
		mask := l.resize(l.get(l.old.Arg(v, 0)), l.old.Type(l.old.Arg(v, 0)).Bits(), l.t.WaveSize, false)
		return l.list(l.effect(op, ir.I1, mask[0]))
	case ir.AMDUBFE, ir.AMDSBFE:
		if t == ir.I32 {
			return l.list(l.bitField(op, l.arg(v, 0), l.arg(v, 1), l.arg(v, 2)))
		}
	case ir.AMDMulU24, ir.AMDMulI24:
		if t == ir.I64 {
			x, y, high := l.arg(v, 0), l.arg(v, 1), ir.AMDMulHiU24
			if op == ir.AMDMulI24 {
				high = ir.AMDMulHiI24
			}
			return l.list(l.pair(l.pure(op, ir.I32, x, y), l.pure(high, ir.I32, x, y)))
		}
	case ir.AMDCvtPkRTZ, ir.AMDCvtPkNormI16, ir.AMDCvtPkNormU16, ir.AMDCvtPkI16, ir.AMDCvtPkU16:
		if folded := l.foldPackedConversion(op, l.arg(v, 0), l.arg(v, 1)); folded != 0 {
			return l.fromDwords(t, l.list(folded))
		}
	}
	args := l.wholeOperands(l.old.Args(v), nil)
	for i := range args {
		if by, shifts := strings.CutPrefix(op.Describe().Role(i), "shift."); shifts {
			step, _ := strconv.Atoi(by)
			args[0], args[i] = l.lshrBy(args[0], step*int(l.immediate(v, i))&31), l.f.Zero(l.f.Type(args[i]))
		}
	}
	if op == ir.AMDOrderedAdd || op == ir.AMDOrderedSwap {
		args[op.Describe().Arg("offset")] = l.orderedCount(v, op)
	} else if op.Describe().Arg("barrier") == 0 && l.f.Type(args[0]).IsPtr() {
		args[0] = l.barrierNumber(v, op)
	}
	return l.passThrough(op, t, args)
}

func dimensionOf(op ir.Op) int {
	return slices.IndexFunc([]int{0, 1, 2}, func(dim int) bool { return op == ir.WorkitemID(dim) || op == ir.WorkgroupID(dim) })
}

// wholeOperands appends each of an intrinsic's operands as one tuple.
func (l *legalizer) wholeOperands(operands, args []value) []value {
	for _, arg := range operands {
		switch kind := l.old.Type(arg); {
		case !fitsTuple(kind):
			return l.unsupported()
		case l.old.Op(arg) == ir.ConstInt && kind.Bits() < 32:
			args = append(args, l.f.CopyConst(&l.old, arg))
		case kind.IsPtr() && kind.Bits() <= 64:
			args = append(args, l.pure(ir.IntToPtr, kind, l.get(arg)[0]))
		case kind.IsVector() || kind.Bits() > 64 || kind == ir.I16 || kind == ir.I8:
			args = append(args, l.cast(kind, l.join(l.toDwords(kind, l.get(arg))...)))
		default:
			args = append(args, l.get(arg)[0])
		}
	}
	return args
}

func fitsTuple(t ir.Type) bool { return t.Elem().IsScalar() && t.Bits() <= 1024 }

// passThrough hands an intrinsic to the selector, and takes its results apart.
func (l *legalizer) passThrough(op ir.Op, t ir.Type, args []value) (parts []value) {
	build := l.effect
	if op.Effects()&^(ir.Commutes|ir.Divergent) == ir.Pure {
		build = l.pure
	}
	apart := func(t ir.Type, build func(legal ir.Type) value) []value {
		if !fitsTuple(t) {
			return l.unsupported()
		} else if t.IsVector() || t.Bits() > 64 {
			return l.fromDwords(t, l.split(build(t)))
		} else if t == ir.I16 {
			return l.list(l.cast(ir.I32, build(t)))
		}
		return l.list(build(partType(t)))
	}
	switch t.Kind() {
	case ir.VoidKind:
		build(op, t, args...)
	case ir.StructKind:
		all := build(op, t, args...)
		for i, field := range l.types.Fields(t) {
			member := l.pure(ir.ExtractValue, field, all, l.int(i))
			parts = append(parts, apart(field, func(legal ir.Type) value { return l.cast(legal, member) })...)
		}
	default:
		parts = apart(t, func(legal ir.Type) value { return build(op, legal, args...) })
	}
	return parts
}

// dwordwise moves a value of any type between lanes one dword at a time.
func (l *legalizer) dwordwise(v value, op ir.Op) []value {
	t := l.old.Type(v)
	if !t.Elem().IsScalar() {
		return l.unsupported()
	}
	out := l.room(dwords(t))
	for word := range dwords(t) {
		args := l.room(len(l.old.Args(v)))
		for i, arg := range l.old.Args(v) {
			if op.Describe().HasResultType(i) {
				args = append(args, l.toDwords(t, l.get(arg))[word])
			} else {
				args = append(args, l.get(arg)[0])
			}
		}
		if op == ir.AMDWaveShuffle {
			out = append(out, l.effect(ir.AMDBpermute, ir.I32, l.shlBy(args[1], 2), args[0]))
		} else {
			out = append(out, l.passThrough(op, ir.I32, args)...)
		}
	}
	return l.fromDwords(t, out)
}

func (l *legalizer) ballot(cond value, t ir.Type) []value {
	return l.resize(l.list(l.effect(ir.AMDBallot, ir.Int(l.t.WaveSize), cond)), l.t.WaveSize, t.Bits(), false)
}

func (l *legalizer) laneCompare(v value, op ir.Op) value {
	x, y, p := l.get(l.old.Arg(v, 0)), l.get(l.old.Arg(v, 1)), ir.Pred(l.immediate(v, 2))
	t := l.old.Type(l.old.Arg(v, 0))
	switch {
	case op == ir.AMDFCmp && p.IsFloat() && t.IsFloat():
		return l.compareFloats(p, l.atLeastFloat(x[0]), l.atLeastFloat(y[0]))
	case op == ir.AMDICmp && p.IsInt() && t.IsInt():
		width := max(t.Bits(), 32)
		return l.compareAt(p, l.resize(x, t.Bits(), width, p.IsSigned()), l.resize(y, t.Bits(), width, p.IsSigned()), width)
	}
	return l.f.Undef(ir.I1)
}

func (l *legalizer) bitField(op ir.Op, x, offset, width value) value {
	from, count, constant := l.both(offset, width)
	switch from, count = from&31, count&31; {
	case !constant:
		return l.pure(op, ir.I32, x, offset, width)
	case count == 0:
		return l.i32(0)
	case op == ir.AMDUBFE:
		return l.mask(l.lshrBy(x, int(from)), lowMask(int(count)))
	}
	return l.signedField(x, int(from), int(min(count, 32-from)))
}

// addedIntrinsic lowers a call of an intrinsic that the readers do not know, if the subtarget does.
func (l *legalizer) addedIntrinsic(v value, name string) []value {
	number := slices.IndexFunc(l.added, func(row *ir.Intrinsic) bool { return row.Names(name) })
	if strings.HasPrefix(name, "llvm.dbg.") {
		return nil
	} else if number < 0 {
		return l.refuse("the intrinsic %s is not supported on %s", name, l.t.Name)
	}
	row, op, operands := l.added[number], ir.AddedEffect, l.old.Args(v)[1:]
	if fault := row.Fault(&l.old, l.old.Type(v), operands); fault != "" {
		return l.refuse("in a call of %s, %s", name, fault)
	}
	if row.Effects&^ir.Commutes == ir.Pure {
		op = ir.Added
	}
	return l.passThrough(op, l.old.Type(v), l.wholeOperands(operands, []value{l.int(number)}))
}

// foldPackedConversion computes the conversions that pack two results into a dword.
func (l *legalizer) foldPackedConversion(op ir.Op, x, y value) value {
	low, okLow := l.convertedHalf(op, x)
	high, okHigh := l.convertedHalf(op, y)
	if !okLow || !okHigh {
		return 0
	}
	return l.i32(uint32(low) | uint32(high)<<16)
}

func (l *legalizer) convertedHalf(op ir.Op, x value) (uint16, bool) {
	if n, ok := l.number(x); ok && op == ir.AMDCvtPkU16 {
		return uint16(min(n, 0xffff)), true
	} else if ok {
		return uint16(min(max(int32(n), -1<<15), 1<<15-1)), true
	}
	c, ok := l.ordinary(x)
	if !ok {
		return 0, false
	}
	// Only exact results are folded, which leaves the rounding to the hardware.
	switch op {
	case ir.AMDCvtPkRTZ:
		half := ir.FloatBits(ir.Half, c)
		return uint16(half), ir.FloatFromBits(ir.Half, half) == c && isOrdinary(ir.Half, c)
	case ir.AMDCvtPkNormU16:
		c = min(max(c, 0), 1) * 0xffff
	default:
		c = min(max(c, -1), 1) * 0x7fff
	}
	return uint16(int32(c)), c == float64(int32(c))
}
