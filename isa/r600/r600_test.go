package r600

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// The words and the text are what llc-22 gives.
func TestKnownWords(t *testing.T) {
	alu := func(w uint64) (fmt.Stringer, error) { a, err := DecodeALU(w); return &a, err }
	cf := func(w uint64) (fmt.Stringer, error) { return DecodeCF(w) }
	fetch := func(w uint64) (fmt.Stringer, error) { return DecodeFetch([2]uint64{w, 0x80020}) }
	for _, test := range []struct {
		decode func(uint64) (fmt.Stringer, error)
		word   uint64
		text   string
	}{
		{alu, 0x20004790_80002881, "MULLO_INT * T0.Y, KC0[1].Z, T1.X,  "},
		{alu, 0x60370c01_008030fe, "MULADD_IEEE   T1.W, -PV.X, T1.Y, T1.W, BS:VEC_210"},
		{alu, 0x61440511_008068fe, "SETGE   T10.W, |PV.Z|, T3.Y,  BS:VEC_021/SCL_122"},
		{alu, 0x00002284_801f0c04, "PRED_SETNE_INT * ExecMask,PredicateBit (MASKED), T4.W, 0.0,  "},
		{alu, 0x06422000_80000c02, "LDS_READ_RET * OQAP, T2.W "},
		{alu, 0x01a22000_c1000c00, "LDS_WRITE * T0.W, T0.Z, Pred_sel_zero"},
		{alu, 0x06022c07_80002c05, "LDS_CMPST* T5.W, T1.X, T7.W, "},
		{alu, 0x21400c90_00000200, "MOV   T10.Y, T(0 + AR.x).X+,  "},
		{cf, 0xa0200000_8000000a, "ALU 8, @10, KC0[CB0:0-32], KC1[]"},
		{cf, 0xa82c0000_000000d1, "ALU_POP_AFTER 11, @209, KC0[], KC1[]"},
		{cf, 0x82800001_00000006, "JUMP @6 POP:1"},
		{cf, 0x95e03000_01002020, "MEM_RAT_CACHELESS STORE_RAW T0.XY, T2.X, 1"},
		{cf, 0x9580f000_0482a110, "MEM_RAT MSKOR T5.XW, T9.X"},
		{fetch, 0x188d1001_40050140, "VTX_READ_128 T1.XYZW, T5.X, 32, #1"},
	} {
		if got, err := test.decode(test.word); err != nil || got.String() != test.text {
			t.Errorf("%#x is %q (%v), want %q", test.word, got, err, test.text)
		}
	}
}

func TestEveryOpSurvivesEncoding(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for op := Invalid + 1; op < numOps; op++ {
		a := ALU{Op: op, Last: r.IntN(2) == 0, Swizzle: uint8(r.IntN(6))}
		if !op.Is(LDS) {
			a.Write, a.Dst = true, Operand{Sel: Sel(r.IntN(GPRs)), Chan: uint8(r.IntN(4))}
		}
		for i := range a.Sources() {
			a.Src[i] = Operand{Sel: Sel(r.IntN(256)), Chan: uint8(r.IntN(4)), Neg: op.Is(Float)}
		}
		if got, err := DecodeALU(a.Encode()); err != nil || got != a {
			t.Errorf("%s comes back as %s (%v)", &a, &got, err)
		}
	}
}
