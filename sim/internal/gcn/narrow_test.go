package gcn

import (
	"context"
	"debug/elf"
	"math"
	"sort"
	"testing"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// assembled returns a program whose function f is these instructions. It needs no outside tool.
func assembled(t *testing.T, chip *isa.Chip, insts []isa.Inst) *Program {
	t.Helper()
	target, err := isa.NewTarget(chip, "")
	var code []byte
	for _, in := range append(insts, isa.Inst{Op: isa.SEndpgm}) {
		if err == nil {
			code, err = target.Encode(code, &in)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return loaded(t, chip, code)
}

func loaded(t *testing.T, chip *isa.Chip, code []byte) *Program {
	t.Helper()
	o := codeobject.Object{Target: codeobject.Target{Processor: chip.Name, OS: codeobject.HSA}}
	text := o.AddSection(codeobject.Section{Name: ".text", Data: code})
	o.AddSymbol(codeobject.Symbol{Name: "f", Section: text, Type: elf.STT_FUNC})
	file, err := o.Loadable()
	if err != nil {
		t.Fatal(err)
	}
	p, err := Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// plainFormat defines a format by the list of its values.
type plainFormat struct {
	width         uint
	values        []float64 // of the patterns from zero up, and then the one that would come next
	infinity, nan bool
	unsignedZero  bool
}

func plain(exponentBits, mantissaBits uint, bias, reserved int) *plainFormat {
	f := &plainFormat{width: 1 + exponentBits + mantissaBits, infinity: reserved > 1, nan: reserved > 0}
	for pattern := range 1<<(exponentBits+mantissaBits) - reserved + 1 {
		exponent, fraction := pattern>>mantissaBits, float64(pattern%(1<<mantissaBits))/float64(int(1)<<mantissaBits)
		if exponent == 0 {
			f.values = append(f.values, fraction*math.Pow(2, float64(1-bias)))
		} else {
			f.values = append(f.values, (1+fraction)*math.Pow(2, float64(exponent-bias)))
		}
	}
	return f
}

func (f *plainFormat) value(bits uint64) float64 {
	sign, n, top := bits>>(f.width-1), int(bits&lowBits(f.width-1)), len(f.values)-1
	switch {
	case n == top && f.infinity:
		return math.Inf(1 - 2*int(sign))
	case n >= top, f.unsignedZero && sign == 1 && n == 0:
		return math.NaN()
	}
	return math.Copysign(f.values[n], 0.5-float64(sign))
}

// round returns the nearest value, the one with the even pattern if two are as near.
func (f *plainFormat) round(x float64, towardZero bool) float64 {
	size, top := math.Abs(x), len(f.values)-1
	n := min(sort.SearchFloat64s(f.values, size), top)
	if n > 0 && size < f.values[n] {
		if below, above := size-f.values[n-1], f.values[n]-size; towardZero || below < above || below == above && n%2 == 1 {
			n--
		}
	}
	switch {
	case x != x, n == top && !f.infinity && (f.nan || f.unsignedZero):
		return math.NaN()
	case n == top && f.infinity && (!towardZero || math.IsInf(x, 0)):
		return math.Copysign(math.Inf(1), x)
	case n == 0 && f.unsignedZero:
		return 0
	}
	return math.Copysign(f.values[min(n, top-1)], x)
}

func TestNarrowConversionsOverAllInputs(t *testing.T) {
	f16, bf16 := plain(5, 10, 15, 1024), plain(8, 7, 127, 128)
	fp8, bf8, fp8uz, bf8uz := plain(4, 3, 7, 1), plain(5, 2, 15, 4), plain(4, 3, 8, 0), plain(5, 2, 16, 0)
	fp6, bf6, fp4 := plain(2, 3, 1, 0), plain(3, 2, 3, 0), plain(2, 1, 1, 0)
	fp8uz.unsignedZero, bf8uz.unsignedZero = true, true
	// A nil format is f32. As a source it takes each f16 value, and then values on and beside the ties.
	for _, c := range []struct {
		chip     string
		op       isa.Op
		from, to *plainFormat
		elements int
		scale    float64 // what the input is multiplied by under a scale operand of 4
	}{
		{"gfx900", isa.VCvtF32F16, f16, nil, 1, 1}, {"gfx600", isa.VCvtF32F16, f16, nil, 1, 1},
		{"gfx900", isa.VCvtF16F32, nil, f16, 1, 1}, {"gfx900", isa.VCvtPkrtzF16F32, nil, f16, 2, 1},
		{"gfx950", isa.VCvtF32Bf16, bf16, nil, 1, 1},
		{"gfx950", isa.VCvtPkF16F32, nil, f16, 2, 1}, {"gfx950", isa.VCvtPkBf16F32, nil, bf16, 2, 1},
		{"gfx942", isa.VCvtPkFp8F32, nil, fp8uz, 2, 1}, {"gfx942", isa.VCvtPkBf8F32, nil, bf8uz, 2, 1},
		{"gfx1200", isa.VCvtPkFp8F32, nil, fp8, 2, 1}, {"gfx1200", isa.VCvtPkBf8F32, nil, bf8, 2, 1},
		{"gfx942", isa.VCvtF32Fp8, fp8uz, nil, 1, 1}, {"gfx942", isa.VCvtPkF32Bf8, bf8uz, nil, 2, 1},
		{"gfx950", isa.VCvtScalef32PkFp8F16, f16, fp8, 2, 0.25}, {"gfx950", isa.VCvtScalef32PkBf8Bf16, bf16, bf8, 2, 0.25},
		{"gfx950", isa.VCvtScalef32PkFp8Bf16, bf16, fp8, 2, 0.25}, {"gfx950", isa.VCvtScalef32PkBf8F16, f16, bf8, 2, 0.25},
		{"gfx950", isa.VCvtScalef32PkFp4F16, f16, fp4, 2, 0.25}, {"gfx950", isa.VCvtScalef32PkFp4Bf16, bf16, fp4, 2, 0.25},
		{"gfx950", isa.VCvtScalef32Pk32Fp6F16, f16, fp6, 32, 0.25}, {"gfx950", isa.VCvtScalef32Pk32Bf6F16, f16, bf6, 32, 0.25},
		{"gfx950", isa.VCvtScalef32Pk32Fp6Bf16, bf16, fp6, 32, 0.25}, {"gfx950", isa.VCvtScalef32Pk32Bf6Bf16, bf16, bf6, 32, 0.25},
		{"gfx950", isa.VCvtScalef32PkF16Fp8, fp8, f16, 2, 4}, {"gfx950", isa.VCvtScalef32PkBf16Bf8, bf8, bf16, 2, 4},
		{"gfx950", isa.VCvtScalef32PkF32Fp4, fp4, nil, 2, 4}, {"gfx950", isa.VCvtScalef32Pk32F32Fp6, fp6, nil, 32, 4},
		{"gfx950", isa.VCvtScalef32Pk32F16Bf6, bf6, f16, 32, 4},
	} {
		t.Run(c.chip+"/"+c.op.String(), func(t *testing.T) {
			t.Parallel()
			chip, _ := isa.LookupChip(c.chip)
			const sourceAt, resultAt = 0, 32
			in := isa.Inst{Op: c.op, Enc: isa.E64}
			for i, o := range c.op.Info().Operands {
				in.Args[i] = isa.R(isa.V(int(pick[int64](i == 0, resultAt, int64(sourceAt+i-1)))), int(o.Size))
			}
			if c.scale != 1 {
				in.Args[len(c.op.Info().Operands)-1] = isa.Imm(0x40800000)
			}
			p := assembled(t, chip, []isa.Inst{in})
			width := func(f *plainFormat) uint {
				if f == nil {
					return 32
				}
				return f.width
			}
			value := func(f *plainFormat, bits uint64) float64 {
				if f == nil {
					return float64(math.Float32frombits(uint32(bits)))
				}
				return f.value(bits)
			}
			var inputs []uint64
			for n := range uint64(1) << min(width(c.from), 16) {
				if c.from != nil {
					inputs = append(inputs, n)
					continue
				}
				half := uint64(math.Float32bits(float32(f16.value(n))))
				inputs = append(inputs, half, half|0x1000, half|0x1001, n<<16|0x8000)
			}
			lanes := int(pick[int64](chip.Family < isa.GFX10, 64, 32))
			for at := 0; at < len(inputs); at += lanes * c.elements {
				input := func(lane, i int) uint64 { return inputs[(at+lane*c.elements+i)%len(inputs)] }
				regs := Registers{VGPRs: map[int][]uint32{}}
				for lane := range lanes {
					var s bitString
					for i := range c.elements {
						putItem(s[:], i, width(c.from), input(lane, i))
					}
					for n := range (c.elements*int(width(c.from)) + 31) / 32 {
						regs.VGPRs[sourceAt+n] = append(regs.VGPRs[sourceAt+n], s[n])
					}
				}
				out, _, err := p.Call(context.Background(), "f", regs, new(machine.Memory), machine.Options{StackSize: 4})
				if err != nil {
					t.Fatal(err)
				}
				for lane := range lanes {
					var s bitString
					for n := range int(in.Args[0].Size) {
						s[n] = out.VGPRs[resultAt+n][lane]
					}
					for i := range c.elements {
						x := value(c.from, input(lane, i))
						got, want := value(c.to, itemAt(s[:], i, width(c.to))), x*c.scale
						if c.to != nil && x != x && !c.to.nan && !c.to.unsignedZero {
							continue // no source says what a format without NaNs makes of one
						} else if c.to != nil {
							want = c.to.round(want, c.op == isa.VCvtPkrtzF16F32)
						}
						if math.Float64bits(got) != math.Float64bits(want) && (got == got || want == want) {
							t.Fatalf("%g (%#x) gives %g, want %g", x, input(lane, i), got, want)
						}
					}
				}
			}
		})
	}
}
