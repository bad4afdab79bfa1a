package r600

import (
	"fmt"
	"math"
	"strings"
)

// Sel says where an operand is. Values below GPRs are registers.
type Sel uint32

// The other places of an operand.
const (
	KC0      Sel = 128 // the first of the 32 entries of each locked part of the constant cache
	KC1      Sel = 160
	Queue    Sel = 221 // takes the oldest LDS result
	Zero     Sel = 248
	One      Sel = 249 // 1.0
	OneInt   Sel = 250
	MinusOne Sel = 251 // the integer
	Half     Sel = 252
	Literal  Sel = 253
	PV       Sel = 254 // the previous group's vector results
	PS       Sel = 255 // the previous group's trans result
	// Virtual is the first of the numbers that have no encoding, which a compiler may use.
	Virtual Sel = 512
)

// IsCached reports whether s is in the constant cache.
func (s Sel) IsCached() bool { return s >= KC0 && s < KC1+32 }

// IsConstant reports whether s is in the constant cache, a literal or an inline constant.
func (s Sel) IsConstant() bool { return s.IsCached() || s >= Zero && s <= Literal }

// Operand is a source or a destination.
type Operand struct {
	Sel      Sel
	Value    uint32 // of a Literal; the encoding holds only its Chan
	Symbol   uint32 // if not zero, a compiler's number for a symbol whose address the Literal adds
	Chan     uint8
	Neg, Abs bool
	Relative bool // the address register is added to Sel
}

// Constant returns the value of a literal or an inline constant, without its modifiers.
func (o Operand) Constant() (uint32, bool) {
	if o.Sel < Zero || o.Sel > Literal || o.Symbol != 0 {
		return 0, false
	}
	return [...]uint32{0, 0x3f800000, 1, math.MaxUint32, 0x3f000000, o.Value}[o.Sel-Zero], true
}

func (o Operand) String() string {
	var s string
	switch channel := channels[o.Chan&3]; {
	case o.Sel >= Virtual:
		s = fmt.Sprintf("%%%d.%c", o.Sel-Virtual, channel)
	case o.Relative:
		s = fmt.Sprintf("T(%d + AR.x).%c+", o.Sel, channel)
	case o.Sel < GPRs:
		s = fmt.Sprintf("T%d.%c", o.Sel, channel)
	case o.Sel.IsCached():
		s = fmt.Sprintf("KC%d[%d].%c", (o.Sel-KC0)/32, o.Sel%32, channel)
	case o.Sel == Queue:
		s = "OQAP"
	case o.Sel == Literal:
		s = "literal." + "xyzw"[o.Chan&3:][:1]
	case o.Sel == PV:
		s = "PV." + string(channel)
	case o.Sel >= Zero && o.Sel <= PS:
		s = [...]string{"0.0", "1.0", "1", "-1", "0.5", "", "", "PS"}[o.Sel-Zero]
	default:
		s = fmt.Sprintf("source%d", o.Sel)
	}
	return choose(o.Neg, "-", "") + choose(o.Abs, "|"+s+"|", s)
}

// The values of ALU.Predicate.
const (
	Always      = 0
	IfPredFalse = 2
	IfPredTrue  = 3
)

// ALU is one instruction of a group.
type ALU struct {
	Op                     Op
	Dst                    Operand
	Src                    [3]Operand
	Write                  bool // the result goes to Dst, and not only to PV or PS
	Clamp                  bool
	UpdateExec, UpdatePred bool
	Last                   bool  // of its group
	Swizzle                uint8 // in which cycle each source is read
	Predicate              uint8
}

// Sources returns the operands that the instruction reads.
func (a *ALU) Sources() []Operand { return a.Src[:a.Op.Sources()] }

const ldsCode = 0x11

func (o Operand) encode() uint64 {
	return uint64(o.Sel) | flag(o.Relative, 9) | uint64(o.Chan)<<10 | flag(o.Neg, 12)
}

func decodeOperand(w uint64) Operand {
	return Operand{Sel: Sel(field(w, 0, 9)), Relative: bit(w, 9), Chan: uint8(field(w, 10, 2)), Neg: bit(w, 12)}
}

// Encode returns the instruction's slot. Its operands must have encodings.
func (a *ALU) Encode() uint64 {
	w := uint64(a.Predicate)<<29 | flag(a.Last, 31) | uint64(a.Swizzle)<<50 | uint64(a.Dst.Chan)<<61
	for i, o := range a.Sources() {
		w |= o.encode() << [...]int{0, 13, 32}[i]
	}
	code := uint64(rows[a.Op].code)
	if a.Op.Is(LDS) {
		return w | ldsCode<<45 | code<<53
	}
	w |= uint64(a.Dst.Sel)<<53 | flag(a.Dst.Relative, 60) | flag(a.Clamp, 63)
	if a.Op.Sources() == 3 {
		return w | code<<45
	}
	return w | flag(a.Src[0].Abs, 32) | flag(a.Src[1].Abs, 33) | flag(a.UpdateExec, 34) | flag(a.UpdatePred, 35) |
		flag(a.Write, 36) | code<<39
}

// DecodeALU decodes one slot. It refuses one that sets a field which ALU does not have.
func DecodeALU(w uint64) (ALU, error) {
	a := ALU{Predicate: uint8(field(w, 29, 2)), Last: bit(w, 31), Swizzle: uint8(field(w, 50, 3)), Clamp: bit(w, 63),
		Dst: Operand{Sel: Sel(field(w, 53, 7)), Relative: bit(w, 60), Chan: uint8(field(w, 61, 2))},
		Src: [3]Operand{decodeOperand(w), decodeOperand(w >> 13), decodeOperand(w >> 32)}}
	switch code := field(w, 45, 5); {
	case code == ldsCode:
		a.Op, a.Dst = lookup(field(w, 53, 6), true, false), Operand{Chan: a.Dst.Chan}
	case code >= 4:
		a.Op, a.Write = lookup(code, false, true), true
	default:
		a.Op = lookup(field(w, 39, 11), false, false)
		a.Src[0].Abs, a.Src[1].Abs, a.UpdateExec, a.UpdatePred, a.Write = bit(w, 32), bit(w, 33), bit(w, 34), bit(w, 35), bit(w, 36)
	}
	clear(a.Src[a.Op.Sources():])
	if a.Op == Invalid || a.Swizzle > 5 || a.Predicate == 1 || a.Encode() != w {
		return a, fmt.Errorf("%#016x is no known ALU instruction", w)
	}
	return a, nil
}

// String spells the instruction as LLVM does, with its trailing blanks.
func (a *ALU) String() string {
	if a.Op == GroupBarrier {
		return a.Op.String()
	}
	var b strings.Builder
	b.WriteString(a.Op.String() + choose(a.Clamp, "_SAT", "") + choose(a.Op.Is(LDS) && a.Op.Sources() == 3, "", " ") + choose(a.Last, "* ", "  "))
	switch {
	case a.Op.Is(LDS):
		b.WriteString(choose(a.Op.Is(Returns) && a.Op.Sources() < 3, "OQAP, ", ""))
	case a.Op.Is(SetsPredicate) && !a.Write:
		b.WriteString(choose(a.UpdateExec, "ExecMask,", "") + choose(a.UpdatePred, "Pred,", "") + "PredicateBit (MASKED), ")
	case a.Op == MovA:
		b.WriteString("AR.x (MASKED), ")
	default:
		b.WriteString(a.Dst.String() + choose(a.Write, ", ", " (MASKED), "))
	}
	for _, o := range a.Sources() {
		b.WriteString(o.String() + choose(a.Op.Is(LDS) && a.Op.Sources() == 1, " ", ", "))
	}
	b.WriteString([...]string{"", "", "Pred_sel_zero", "Pred_sel_one"}[a.Predicate&3])
	b.WriteString(choose(a.Op.Is(LDS) || a.Op.Sources() == 3, "", " "))
	b.WriteString([8]string{"", "BS:VEC_021/SCL_122", "BS:VEC_120/SCL_212", "BS:VEC_102/SCL_221", "BS:VEC_201", "BS:VEC_210"}[a.Swizzle&7])
	return b.String()
}

// LiteralText spells a literal as an integer and as a float.
func LiteralText(value uint32) string {
	x := float64(math.Float32frombits(value))
	switch {
	case math.IsNaN(x):
		return fmt.Sprintf("%d(nan)", int32(value))
	case math.IsInf(x, 0):
		return fmt.Sprintf("%d(%sINF)", int32(value), choose(x < 0, "-", ""))
	}
	return fmt.Sprintf("%d(%e)", int32(value), x)
}
