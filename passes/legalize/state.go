package legalize

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// The intrinsics that read and change the state of the wave, and of the units that synchronise waves.

// floatEnvironment reads or writes the float bits of MODE and, above them in an environment, the exception flags.
func (l *legalizer) floatEnvironment(v value, op ir.Op) []value {
	const trapStatus, modeBits = 3, 0x87f3ff
	mode, flags, whole := l.hwreg(isa.HwregMode, 0, 23), l.hwreg(trapStatus, 0, 5), l.hwreg(isa.HwregMode, 0, 24)
	get := func(field value) value { return l.effect(ir.AMDSGetreg, ir.I32, field) }
	switch t := l.old.Type(v); {
	case op == ir.GetFPEnv && t == ir.I64:
		return l.list(l.pair(get(mode), get(flags)))
	case op == ir.GetFPMode && t == ir.I32:
		return l.list(l.mask(get(whole), modeBits))
	case op == ir.SetFPEnv && l.old.Type(l.old.Arg(v, 0)) == ir.I64:
		l.effect(ir.AMDSSetreg, ir.Void, mode, l.lo(l.arg(v, 0)))
		l.effect(ir.AMDSSetreg, ir.Void, flags, l.hi(l.arg(v, 0)))
	case op == ir.SetFPMode && l.old.Type(l.old.Arg(v, 0)) == ir.I32:
		l.effect(ir.AMDSSetreg, ir.Void, whole, l.or(l.mask(get(whole), 0xffffff&^modeBits), l.mask(l.arg(v, 0),
			modeBits)))
	default:
		return l.unsupported()
	}
	return nil
}

func (l *legalizer) namedRegister(v value, writes bool) []value {
	t, name := l.old.Type(v), l.old.NameIn(l.old.Arg(v, 0))
	if writes {
		t = l.old.Type(l.old.Arg(v, 1))
	}
	r, size, _ := isa.ParseRegister(name)
	isExec := r&^1 == isa.Exec
	switch {
	case !isExec && r != isa.M0 && r&^1 != isa.FlatScratch || !l.t.HasReg(r):
		return l.refuse("%s cannot name the register %q on %s", l.old.Op(v), name, l.t.Name)
	case t != ir.Int(32*size):
		return l.refuse("the register %s has %d bits", name, 32*size)
	case writes && isExec && (l.role == mir.Callable || len(l.old.Layout) > 1):
		return l.refuse("llvm.write_register can change %s only in an entry point without branches", name)
	case writes && r == isa.M0 && l.quirks.LDSNeedsM0 && l.mayReachLDS():
		return l.refuse("llvm.write_register cannot change m0 on %s where LDS may be accessed, since m0 limits that",
			l.t.Name)
	case writes:
		l.effect(ir.WriteSpecial, ir.Void, l.i32(uint32(r)), l.arg(v, 1))
		return nil
	case r == isa.ExecHi:
		return l.list(l.hi(l.ballot(l.f.Bool(true), ir.I64)[0]))
	case isExec:
		return l.ballot(l.f.Bool(true), t)
	}
	return l.list(l.effect(ir.ReadSpecial, t, l.i32(uint32(r))))
}

// mayReachLDS reports whether the function, a callee or a caller may access LDS.
func (l *legalizer) mayReachLDS() bool {
	for v := range value(l.old.NumValues()) {
		if l.old.Type(v).Elem() == ir.Ptr(ir.LocalSpace) || l.old.Op(v) == ir.Call &&
			l.old.Op(l.old.Arg(v, 0)) != ir.InlineAsm {
			return true
		}
	}
	return l.role == mir.Callable
}

// barrierNumber returns m0 for a named barrier: the number that its address holds, and above that any count of members.
func (l *legalizer) barrierNumber(v value, op ir.Op) value {
	n := l.mask(l.lshrBy(l.arg(v, 0), 4), 63)
	if members := op.Describe().Arg("members"); members >= 0 {
		n = l.or(n, l.shlBy(l.arg(v, members), 16))
	}
	return l.pure(ir.IntToPtr, ir.Ptr(ir.LocalSpace), n)
}

// orderedCount returns the offset field of ds_ordered_count, which holds all its controls.
func (l *legalizer) orderedCount(v value, op ir.Op) value {
	index, release, done := l.immediate(v, 5), l.immediate(v, 6)&1, l.immediate(v, 7)&1
	controls, dwords := release|done<<1, uint64(1)
	if l.t.Family >= isa.GFX10 {
		dwords, index = index>>24, index&(1<<24-1)
	}
	if index > 63 || dwords < 1 || dwords > 4 || done > release {
		l.refuse("%s needs an index below 64, from gfx10 with 1 to 4 dwords, and wave_release with wave_done", op)
	}
	if op == ir.AMDOrderedSwap {
		controls |= 1 << 4
	}
	if l.t.Family < isa.GFX11 {
		controls |= map[ir.CallConv]uint64{ir.CallPS: 1, ir.CallVS: 2, ir.CallGS: 3}[l.f.CallConv] << 2
	}
	return l.i32(uint32(index<<2 | (controls|(dwords-1)<<6)<<8))
}
