package gcn

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim/internal/fp"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// Before gfx803 LLVM's own code does not round bfloat.
var foldedChips = flag.String("chips", "gfx803,gfx950,gfx1100/64,gfx1250", "the chips on which LLVM's code is compared with its constant folder")

const foldedLanes = 32

type irType struct {
	name        string
	bits, count uint
	format      fp.Format
	float       bool
}

func parseIRType(name string) irType {
	t := irType{name: strings.Replace(name, "2x", "2 x ", 1), count: 1}
	if strings.HasPrefix(name, "<") {
		t.count, name = 2, name[3:len(name)-1]
	}
	t.format, t.float = map[string]fp.Format{"half": fp.F16, "bfloat": fp.BF16, "float": fp.F32, "double": fp.F64}[name]
	if t.bits = intTypeOf(name).bits; t.float {
		t.bits = t.format.Width()
	}
	return t
}

func (t irType) integer() string { return fmt.Sprint("i", t.bits*t.count) }

func (t irType) sample(random *rand.Rand) (all uint64) {
	for i := range t.count {
		x := random.Uint64()
		switch kind := random.IntN(4); {
		case kind == 0 && t.float:
			edges := []float64{0, 1, 0.5, 2.5, math.Inf(1), math.NaN(), t.format.SmallestNormal() / 4, t.format.Decode(t.format.Largest())}
			x = t.format.Encode(edges[random.IntN(len(edges))], fp.Nearest, false) | x&t.format.Sign()
		case kind > 1 && t.float:
			x = t.format.Encode(random.NormFloat64()*40, fp.Nearest, false)
		case kind == 0:
			x = 1<<(t.bits-1)*(x>>8&1) + x%3 - 1
		case kind == 1:
			x = uint64(int64(x) >> random.IntN(64))
		}
		all |= x & lowBits(t.bits) << (i * t.bits)
	}
	return all
}

func (t irType) same(a, b uint64) bool {
	for i := range t.count {
		x, y := a>>(i*t.bits)&lowBits(t.bits), b>>(i*t.bits)&lowBits(t.bits)
		if x != y && (!t.float || !math.IsNaN(t.format.Decode(x)) || !math.IsNaN(t.format.Decode(y))) {
			return false
		}
	}
	return true
}

type foldedCase struct {
	line, body string // the body computes i64 %out from i64 %ia, %ib and %ic
	result     irType
	inputs     [3][foldedLanes]uint64
}

// scalar leaves out the uniform forms that crash llc 22.
func (c *foldedCase) scalar() bool {
	return !strings.HasPrefix(c.line, "double: call T @minimumnum")
}

func foldedCases(t *testing.T) (cases []foldedCase) {
	random := rand.New(rand.NewPCG(1, 1))
	resize := func(op, from, to string) string {
		if from == to {
			return "bitcast"
		}
		return op
	}
	for _, group := range readCases(t, "testdata/folded.txt") {
		for _, name := range group.header {
			for _, line := range group.lines {
				in := parseIRType(name)
				c := foldedCase{line: name + ": " + line, result: in}
				code, result, other := strings.Cut(line, " => ")
				if other {
					c.result = parseIRType(result)
				}
				if !strings.Contains(code, "%r =") {
					code = "%r = " + code
				}
				splat := "$1"
				if in.count > 1 {
					splat = "splat(i16 $1)"
				}
				code = regexp.MustCompile(`splat\((.*?)\)`).ReplaceAllString(code, splat)
				code = strings.NewReplacer("T", in.name, "I", in.integer(), ";", "\n", "@", "@llvm.").Replace(code)
				for i, v := range "abc" {
					c.body += fmt.Sprintf("%%t%c = %s i64 %%i%[1]c to %[3]s\n%%%[1]c = bitcast %[3]s %%t%[1]c to %[4]s\n", v, resize("trunc", "i64", in.integer()), in.integer(), in.name)
					for lane := range foldedLanes {
						c.inputs[i][lane] = in.sample(random)
					}
				}
				c.body += fmt.Sprintf("%s\n%%bits = bitcast %s %%r to %s\n%%out = %s %[3]s %%bits to i64\n",
					code, c.result.name, c.result.integer(), resize("zext", "i64", c.result.integer()))
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// TestLLVMsCodeAgreesWithItsFolder runs each operation on vector and on scalar registers.
func TestLLVMsCodeAgreesWithItsFolder(t *testing.T) {
	cases := foldedCases(t)
	var constants, functions strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&functions, "define i64 @v%d(i64 %%ia, i64 %%ib, i64 %%ic) {\n%sret i64 %%out }\n", i, c.body)
		if c.scalar() {
			fmt.Fprintf(&functions, "define amdgpu_cs i64 @s%d(i64 inreg %%ia, i64 inreg %%ib, i64 inreg %%ic) {\n%sret i64 %%out }\n", i, c.body)
		}
		for lane := range foldedLanes {
			given := strings.NewReplacer("%ia", fmt.Sprint(c.inputs[0][lane]), "%ib", fmt.Sprint(c.inputs[1][lane]), "%ic", fmt.Sprint(c.inputs[2][lane]))
			fmt.Fprintf(&constants, "define i64 @c%d.%d() {\n%sret i64 %%out }\n", i, lane, given.Replace(c.body))
		}
	}
	folded := tool(t, "opt", constants.String(), "-mtriple=amdgcn", "-passes=instcombine<no-verify-fixpoint>", "-S")
	answers := regexp.MustCompile(`ret i64 (\S+)`).FindAllSubmatch(folded, -1)
	for chip := range strings.SplitSeq(*foldedChips, ",") {
		t.Run(chip, func(t *testing.T) {
			t.Parallel()
			cpu, wave64 := strings.CutSuffix(chip, "/64")
			options, attrs := machine.Options{StackSize: 4}, "-mattr="
			if wave64 {
				options.WaveSize, attrs = 64, "-mattr=+wavefrontsize64"
			}
			p, err := Load(tool(t, "llc", functions.String(), "-mtriple=amdgcn", "-mcpu="+cpu, attrs, "-filetype=obj"))
			if err != nil {
				t.Fatal(err)
			}
			compared := 0
			for i, c := range cases {
				if cpu == "gfx1250" && strings.HasPrefix(c.line, "bfloat: fmul") {
					continue // llc 22 adds +0 to the product, which loses a negative zero
				}
				run := func(name string, in Registers) Registers {
					out, _, err := p.Call(context.Background(), fmt.Sprint(name, i), in, new(machine.Memory), options)
					if err != nil {
						t.Fatalf("%s: %v", c.line, err)
					}
					return out
				}
				vectors := Registers{VGPRs: map[int][]uint32{}}
				for n := range 6 {
					for _, x := range c.inputs[n/2] {
						vectors.VGPRs[n] = append(vectors.VGPRs[n], uint32(x>>(n%2*32)))
					}
				}
				v := run("v", vectors).VGPRs
				for lane := range foldedLanes {
					want, err := strconv.ParseInt(string(answers[i*foldedLanes+lane][1]), 10, 64)
					if err != nil {
						continue // not folded
					}
					results := []uint64{join(v[0][lane], v[1][lane])}
					if lane%4 == 0 && c.scalar() {
						scalars := Registers{SGPRs: map[int]uint32{}}
						for n := range 6 {
							scalars.SGPRs[n] = vectors.VGPRs[n][lane]
						}
						s := run("s", scalars).SGPRs
						results = append(results, join(s[0], s[1]))
					}
					if compared++; !c.result.same(results[0], uint64(want)) || !c.result.same(results[len(results)-1], uint64(want)) {
						t.Errorf("%s of %#x, %#x, %#x: got %#x, want %#x", c.line, c.inputs[0][lane], c.inputs[1][lane], c.inputs[2][lane], results, uint64(want))
						break
					}
				}
			}
			if compared < len(cases)*foldedLanes*9/10 {
				t.Errorf("only %d results were compared", compared)
			}
		})
	}
}
