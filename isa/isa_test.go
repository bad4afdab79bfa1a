package isa

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func inst(op Op, enc Encoding, args ...Operand) Inst {
	in := Inst{Op: op, Enc: enc}
	copy(in.Args[:], args)
	return in
}

func v(n int) Operand { return R(V(n), 1) }
func s(n int) Operand { return R(S(n), 1) }

func TestSizes(t *testing.T) {
	if attrs, operand := unsafe.Sizeof(Attrs{}), unsafe.Sizeof(Operand{}); attrs > 16 || operand > 16 {
		t.Errorf("Attrs has %d bytes and Operand %d; the machine IR counts on 16", attrs, operand)
	}
}

func TestKnownEncodings(t *testing.T) {
	carry := inst(VAddCoU32, Native, v(0), R(VCC, 2), v(1), v(2))
	for _, c := range []struct {
		chip       string
		in         Inst
		text, code string
	}{
		{"tahiti", carry, "v_add_i32_e32 v0, vcc, v1, v2", "0105004a"},
		{"fiji", carry, "v_add_u32_e32 v0, vcc, v1, v2", "01050032"},
		{"gfx900", carry, "v_add_co_u32_e32 v0, vcc, v1, v2", "01050032"},
		{"gfx900", inst(VMovB32, Native, v(0), Imm(0x3f800000)), "v_mov_b32_e32 v0, 1.0", "f202007e"},
		{"gfx700", inst(VMovB32, Native, v(0), Imm(0x3e22f983)), "v_mov_b32_e32 v0, 0x3e22f983", "ff02007e83f9223e"},
		{"gfx1100", inst(SEndpgm, Native), "s_endpgm", "0000b0bf"},
	} {
		target := newTarget(t, c.chip, "")
		code, err := target.Encode(nil, &c.in)
		if text := target.Text(&c.in); err != nil || text != c.text || hex.EncodeToString(code) != c.code {
			t.Errorf("%s: got %s, %x, %v; want %s, %s", c.chip, text, code, err, c.text, c.code)
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	load := inst(GlobalLoadB32, Native, v(0), R(V(2), 2))
	load.Offset = 2048
	for _, c := range []struct {
		chip string
		in   Inst
		want error
	}{
		{"gfx803", inst(VAddU32, Native, v(0), v(1), v(2)), errOp},
		{"gfx1100", inst(VMovB32, SDWA, v(0), v(1)), errEncoding},
		{"gfx900", inst(VAddF32, Native, v(0), v(1), s(2)), errKind},
		{"gfx900", inst(VAddF32, E64, v(0), s(1), s(2)), errConstantBus},
		{"gfx900", inst(VCndmaskB32, Native, v(0), s(1), v(2), R(VCC, 2)), errConstantBus},
		{"gfx900", inst(VCndmaskB32, Native, v(0), v(1), v(2), R(S(4), 2)), errNeedsVCC},
		{"gfx900", inst(VFmaF32, Native, v(0), Imm(100), v(1), v(2)), errLiteral},
		{"gfx1030", inst(VFmaF32, Native, v(0), Imm(100), Imm(101), v(2)), errTwoLiterals},
		{"gfx1030", inst(VLshlrevB64, E64, R(V(0), 2), s(0), R(S(2), 2)), errConstantBus},
		{"gfx1030", inst(VRcpF64, Native, R(V(0), 2), Imm(0x3ff0000000000001)), errLiteralWide},
		{"gfx1030", load, errOffset},
		{"gfx90a", inst(VRcpF64, Native, R(V(1), 2), R(V(2), 2)), errAlignment},
		{"gfx900", inst(SMovB64, Native, R(S(1), 2), Imm(0)), errAlignment},
		{"gfx900", inst(SMovB32, Native, s(102), Imm(0)), errRegister},
		{"gfx900", inst(VAndB32, E64, v(0), v(1).With(Neg), v(2)), errModifier},
		{"gfx1100", inst(VAddF16, Native, v(128), v(1), v(2)), errHalfRange},
		{"gfx950", inst(VCvtScalef32Pk32Fp6F16, Native, R(V(0), 6), R(V(4), 16), v(30)), errOverlap},
	} {
		target := newTarget(t, c.chip, "")
		if err := target.Check(&c.in); !errors.Is(err, c.want) {
			t.Errorf("%s %s: got %v, want %v", c.chip, target.Text(&c.in), err, c.want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for _, chip := range mainChips {
		target := newTarget(t, chip, "")
		checkRoundTrip(t, target, samples(t, target, 1))
	}
}

// Whatever the bytes, decoding and printing must not panic, and what is legal must survive a second trip.
func TestRandomBytes(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, chip := range mainChips {
		target, code := newTarget(t, chip, ""), make([]byte, 20)
		for i := range 20000 {
			_, _ = random.Read(code)
			insts, _, err := decodeAll(target, code[:20-i%16])
			if err != nil {
				continue
			}
			first, err := encodeAll(target, insts)
			if err != nil {
				continue
			}
			insts, _, _ = decodeAll(target, first.code)
			if second, err := encodeAll(target, insts); err != nil || !slices.Equal(first.code, second.code) {
				t.Errorf("%s %s: %x, then %x, %v", chip, first.text, first.code, second.code, err)
			}
		}
	}
}

func TestSwappedIsMutual(t *testing.T) {
	for op := range NumOps {
		if other := op.Info().Swapped; other != 0 && other.Info().Swapped != op {
			t.Errorf("%s swaps to %s, which swaps to %s", op, other, other.Info().Swapped)
		}
	}
	if got := VCmpNgeF32.Info().Swapped; got != VCmpNleF32 {
		t.Errorf("v_cmp_nge_f32 swaps to %s", got)
	}
}

func TestOccupancy(t *testing.T) {
	for _, c := range []struct {
		chip, attrs         string
		vgprs, sgprs, waves int
	}{
		{"gfx600", "", 24, 48, 10}, {"gfx600", "", 24, 49, 9}, {"gfx700", "", 24, 81, 5},
		{"gfx900", "", 25, 80, 9}, {"gfx900", "", 24, 101, 7}, {"gfx90a", "", 257, 20, 1},
		{"gfx1100", "", 96, 108, 16}, {"gfx1100", "", 97, 20, 12}, {"gfx1100", "+wavefrontsize64", 96, 20, 8},
		{"gfx1250", "", 65, 20, 12},
	} {
		if got := newTarget(t, c.chip, c.attrs).Occupancy(c.vgprs, c.sgprs); got != c.waves {
			t.Errorf("%v: got %d waves", c, got)
		}
	}
}

func TestSwitches(t *testing.T) {
	if id := newTarget(t, "gfx90a", "-xnack,+sramecc,+dot7-insts").ID(); id != "gfx90a:sramecc+:xnack-" {
		t.Errorf("got id %s", id)
	}
	for _, c := range []config{{"gfx900", "+wavefrontsize32"}, {"gfx1250", "+wavefrontsize64"}, {"gfx900", "+xnak"}} {
		chip, _ := LookupChip(c.chip)
		if _, err := NewTarget(chip, c.attrs); err == nil {
			t.Errorf("%s is accepted", c)
		}
	}
	if _, ok := LookupChip("gfx1020"); ok {
		t.Error("gfx1010 is taken for a neighbour")
	}
}

func mixedInsts() []Inst {
	return []Inst{
		inst(VAddF32, Native, v(10), s(1), v(2)),
		inst(VFmaF32, E64, v(0), v(11).With(Neg), Imm(0x40000000), v(3)),
		inst(SAddU32, Native, s(4), s(5), Imm(1000)),
		inst(GlobalLoadB64, Native, R(V(4), 2), v(2), R(S(6), 2)),
	}
}

func TestNothingAllocates(t *testing.T) {
	target, buffer := newTarget(t, "gfx900", ""), make([]byte, 0, 256)
	insts := append(mixedInsts(), inst(VAddF32, E64, v(0), s(1), s(2)))
	if n := testing.AllocsPerRun(10, func() {
		for _, in := range insts {
			_ = target.Check(&in)
			code, _ := target.Encode(buffer, &in)
			_, _ = target.Decode(code, &in)
			target.AppendText(buffer, &in, "")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkEncode(b *testing.B) {
	target, insts, buffer := newTarget(b, "gfx900", ""), mixedInsts(), make([]byte, 0, 256)
	for i := 0; b.Loop(); i++ {
		_, _ = target.Encode(buffer, &insts[i%4])
	}
}

func BenchmarkAppendText(b *testing.B) {
	target, insts, buffer := newTarget(b, "gfx900", ""), mixedInsts(), make([]byte, 0, 256)
	for i := 0; b.Loop(); i++ {
		target.AppendText(buffer, &insts[i%4], "")
	}
}
