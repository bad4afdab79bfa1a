package legalize

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// addScaled adds the product of an index and a size to a pointer.
func (l *storage) addScaled(base, product value, size int64) value {
	if size&(size-1) != 0 {
		if sum := l.addInProduct(product, base); sum != 0 {
			return sum
		}
	}
	return l.addFlagged(base, product, ir.FactBased)
}

// splitConstant writes an index as variable + c, and says whether that sum is known not to wrap.
func (l *storage) splitConstant(x value) (variable value, c int64, exact bool) {
	if n, ok := l.f.SignedValue(x); ok {
		return 0, n, true
	}
	if inner, n, flags := l.plusConstant(x); inner != 0 {
		return inner, n, flags&ir.NUW != 0
	}
	if l.f.Type(x) == ir.I64 {
		if low, ok := l.zeroExtended(x); ok {
			if inner, n, flags := l.plusConstant(low); flags&ir.NUW != 0 {
				return l.widen(inner, false), int64(uint32(n)), true
			}
		} else if low, ok := l.signExtended(x); ok {
			if inner, n, flags := l.plusConstant(low); flags&ir.NSW != 0 {
				return l.widen(inner, true), n, false
			}
		}
	}
	return x, 0, true
}

// plusConstant matches the addition of a constant, and returns the ways in which it cannot wrap.
func (l *storage) plusConstant(x value) (inner value, c int64, flags ir.Flags) {
	in := *l.f.Inst(x)
	if in.Op != ir.Add && (in.Op != ir.Or || in.Flags&ir.Disjoint == 0) {
		return 0, 0, 0
	}
	c, constant := l.f.SignedValue(l.f.Arg(x, 1))
	if !constant {
		return 0, 0, 0
	}
	if in.Op == ir.Or {
		in.Flags = ir.NUW | ir.NSW
	}
	return l.f.Arg(x, 0), c, in.Flags
}

func (l *storage) globalAddress(g *ir.Global) value {
	switch g.AddrSpace {
	case ir.FlatSpace, ir.GlobalSpace, ir.ConstantSpace:
		return l.pure(ir.SymbolAddress, ir.I64, l.f.GlobalAddr(g))
	case ir.Constant32Space:
		return l.lo(l.pure(ir.SymbolAddress, ir.I64, l.f.GlobalAddr(g)))
	case ir.LocalSpace:
		if table := l.f.Module.Lookup(callconv.LDSTableName(g)); table != nil {
			return l.loadConstantWord(l.add(l.globalAddress(table), l.widen(l.shlBy(l.input(mir.LDSKernelID), 2), false)))
		}
	}
	return l.refuse("the variable %s is in address space %d, where a module can have none", g.Name, g.AddrSpace)[0]
}

func isSegment(space int) bool { return space == ir.LocalSpace || space == ir.PrivateSpace }

func isWhole(space int) bool {
	return space == ir.FlatSpace || space == ir.GlobalSpace || space == ir.ConstantSpace
}

// castPointer maps null to null; in LDS and private memory that is all ones.
func (l *storage) castPointer(parts []value, from, to int, neverNull bool) []value {
	x, null := parts[0], l.int(-1)
	differs := func(from value) value { return l.or(l.f.Bool(neverNull), l.compare(ir.IntNE, x, from)) }
	scattered := l.t.Has(isa.GloballyAddressableScratch) && (from == ir.PrivateSpace || to == ir.PrivateSpace)
	switch {
	case isWhole(from) && isWhole(to):
		return parts
	case isBuffer(from) && isBuffer(to):
		return l.castBufferPointer(parts, to)
	case isWhole(from) && to == ir.Constant32Space:
		return l.list(l.lo(x))
	case from == ir.Constant32Space && isWhole(to):
		return l.list(l.pair(x, l.int(callconv.Number(l.f.Attrs.Fn, "amdgpu-32bit-address-high-bits"))))
	case isSegment(from) && to == ir.FlatSpace && scattered:
		const laneShift = 20
		lane := l.pure(ir.AMDMbcntLo, ir.I32, null, l.i32(0))
		base := l.pair(l.special(ir.I32, isa.SrcFlatScratchBaseLo), l.special(ir.I32, isa.SrcFlatScratchBaseHi))
		return l.list(l.choose(differs(null), l.add(l.pair(x, l.shlBy(lane, laneShift)), base), l.i64(0)))
	case isSegment(from) && to == ir.FlatSpace:
		return l.list(l.choose(differs(null), l.pair(x, l.aperture(from)), l.i64(0)))
	case from == ir.FlatSpace && isSegment(to):
		offset := l.lo(x)
		if scattered {
			offset = l.sub(offset, l.special(ir.I32, isa.SrcFlatScratchBaseLo))
		}
		return l.list(l.choose(differs(l.i64(0)), offset, null))
	case isSegment(from) || isSegment(to):
		return l.filled(ir.Ptr(to), l.f.Undef) // no address is in both
	}
	return l.unsupported()
}

// special reads a register that the hardware fills.
func (l *storage) special(t ir.Type, r isa.Reg) value {
	return l.pure(ir.ScalarRegister, t, l.i32(uint32(r)))
}

// aperture returns the high half of the flat addresses of LDS or of private memory.
func (l *storage) aperture(space int) value {
	register, hidden, inQueue := isa.SrcSharedBase, 196, 0x40
	if space == ir.PrivateSpace {
		register, hidden, inQueue = isa.SrcPrivateBase, 192, 0x44
	}
	if l.t.Has(isa.ApertureRegs) {
		return l.hi(l.special(ir.I64, register))
	}
	if l.usesQueue {
		return l.loadConstantWord(l.add(l.input(mir.QueuePtr), l.i64(uint64(inQueue))))
	}
	return l.loadConstantWord(l.add(l.implicitArgs(), l.i64(uint64(hidden))))
}

func (l *storage) inSegment(pointer value, space int) value {
	if space == ir.PrivateSpace && l.t.Has(isa.GloballyAddressableScratch) {
		return l.compare(ir.IntULT, l.xor(l.hi(pointer), l.special(ir.I32, isa.SrcFlatScratchBaseHi)), l.i32(1<<26))
	}
	return l.compare(ir.IntEQ, l.hi(pointer), l.aperture(space))
}

// frame is the function's private memory, as far as it is known before register allocation.
type frame struct {
	marker, base value
	size         uint64
	incoming     uint64 // the bytes of it that are arguments
	callAlign    uint64 // of the stack pointer
	resultSlot   value  // where results too large for registers go
}

// stackAlign is the alignment of every frame, and frameLimit a bound on any private address.
const (
	stackAlign = 16
	frameLimit = 1 << 24
)

func (l *storage) startFrame(argumentAlign uint64) {
	l.frame = frame{marker: l.unplaced(ir.FrameBase, ir.I32, l.i32(0)), base: l.i32(0), callAlign: max(argumentAlign, stackAlign)}
	l.f.Inst(l.marker).Block = l.block
	if l.role == mir.Callable {
		l.base = l.assume(l.marker, frameLimit-stackAlign)
	}
}

func (l *storage) finishFrame() {
	if l.size >= frameLimit {
		l.current = 0
		l.refuse("the function needs %d bytes of private memory, and no chip has more than %d", l.size, frameLimit)
	} else if l.callAlign > stackAlign {
		l.f.SetArgs(l.marker, l.i32(uint32(l.size)), l.i32(uint32(l.callAlign)))
		l.f.Insert(l.f.Entry(), 0, l.marker)
	} else if l.size > 0 {
		l.f.SetArg(l.marker, 0, l.i32(uint32(l.size)))
		l.f.Insert(l.f.Entry(), 0, l.marker)
	}
}

// reserve returns the address of new bytes in the frame.
func (l *storage) reserve(size, align uint64) value {
	slack := uint64(0)
	if l.role == mir.Callable && align > stackAlign {
		slack = align - stackAlign
	}
	offset := callconv.AlignUp(l.size, align-slack)
	l.size = min(offset+min(max(size, 1), 1<<40)+slack, 1<<40)
	address := l.add(l.base, l.i32(uint32(offset+slack)))
	if slack > 0 {
		return l.mask(address, uint32(-align))
	}
	return address
}

func (l *storage) stackPointer() value {
	return l.assume(l.effect(ir.StackPointer, ir.I32), frameLimit-stackAlign)
}
