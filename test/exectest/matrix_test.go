package exectest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// A product is one call of a matrix intrinsic. Its operands are A, B, C and, for some, two scales.
type product struct {
	name     string
	result   Type
	operands []Type
	formats  []string // of the numbers in each operand
	call     string   // the list of arguments, with $N for the operands
}

var productName = regexp.MustCompile(`\.([a-z]+\d+)(f32)?\.\d+x\d+x(\d+)\.?([a-z]+\d+(?:f6f4)?)`)

func packed(format string, bits int) Type {
	switch format {
	case "f16", "bf16", "f32":
		t := mangledType(format)
		return t.times(bits / t.Bits)
	case "i16":
		return integer(16).times(bits / 16)
	}
	if bits <= 32 {
		return integer(32)
	}
	return integer(32).times(bits / 32)
}

// newProduct works out the types that a row of the table leaves open, and picks its immediates.
func newProduct(row intrinsicRow, c Config, r *rand.Rand) product {
	m := productName.FindStringSubmatch(row.name)
	p, input, addend := product{name: row.name}, m[4], m[1]
	if m[2] != "" {
		addend = m[2]
	}
	p.formats = []string{input, input, addend, "scale", "scale"}
	var open []Type
	immediates := []int{r.IntN(3), 0, r.IntN(8)}
	immediates[1] = r.IntN(1 << immediates[0])
	switch depth, _ := strconv.Atoi(m[3]); {
	case strings.Contains(row.name, "wmma") && strings.HasSuffix(input, "f4"):
		p.result, open = mangledType("v16f32"), []Type{integer(32).times(16), integer(32).times(8)}
		scales := 0
		if immediates = []int{}; input == "f8f6f4" {
			p.result, immediates = mangledType("v8f32"), []int{r.IntN(5), r.IntN(5)}
			for i, format := range immediates {
				open[i] = integer(32).times([]int{16, 16, 12, 12, 8}[format])
			}
		} else {
			scales = r.IntN(2)
		}
		open, immediates = append(open, p.result), append(immediates, r.IntN(4), r.IntN(2), scales, r.IntN(2), scales, r.IntN(2), r.IntN(2))
	case strings.Contains(row.name, "smfmac"):
		p.result, p.formats[3], immediates = mangledType(row.result), "index", []int{r.IntN(3) / 2, r.IntN(4)}
	case input == "f8f6f4":
		immediates = []int{r.IntN(5), r.IntN(5), r.IntN(4), r.IntN(4)}
		for _, format := range immediates[:2] {
			open = append(open, integer(32).times([]int{8, 8, 6, 6, 4}[format]))
		}
		p.result = mangledType(row.result)
	case strings.Contains(row.name, "mfma"):
		p.result = mangledType(row.result)
	default:
		lanes, width := 32, widthOf(input)
		if strings.Contains(c.Features, "64") {
			lanes = 64
		}
		holder := func(format string) string {
			if format == "bf16" && (depth == 16 || depth == 32 && strings.Contains(row.name, "swmmac")) {
				return "i16"
			}
			return format
		}
		inputBits, sumBits := 16*depth*width/lanes, func(format string) int { return 256 * widthOf(format) / lanes }
		if c.CPU == "gfx1100" {
			inputBits, sumBits = depth*width, func(string) int { return 256 * 32 / lanes }
		}
		open = []Type{packed(holder(input), inputBits), packed(holder(input), inputBits), packed(holder(addend), sumBits(addend))}
		p.result, immediates = packed(holder(m[1]), sumBits(m[1])), nil
		if strings.Contains(row.name, "swmmac") {
			open[0], p.result, p.formats[3] = packed(holder(input), inputBits/2), open[2], "index"
			open = append(open, integer(max(32, depth/2)))
		}
	}
	var list []string
	for _, word := range row.operands {
		kind, fixed := strings.CutPrefix(word, "#")
		switch {
		case fixed && immediates != nil:
			list, immediates = append(list, fmt.Sprint(kind, " ", immediates[0])), immediates[1:]
		case kind == "i1" && len(p.operands) == 3 && c.CPU == "gfx1200" && p.result.Bits == 16:
			list = append(list, "i1 0") // its results are packed, so there is no half to choose
		case fixed:
			list = append(list, fmt.Sprint(kind, " ", r.IntN(map[string]int{"i1": 2, "i16": 4}[kind])))
		case len(word) == 1:
			list, p.operands = append(list, fmt.Sprint("$", len(p.operands))), append(p.operands, open[len(p.operands)])
		default:
			list, p.operands = append(list, fmt.Sprint("$", len(p.operands))), append(p.operands, mangledType(word))
		}
	}
	p.call = strings.Join(list, ", ")
	return p
}

func widthOf(format string) int {
	n, _ := strconv.Atoi(strings.TrimLeft(format, "abcdefghijklmnopqrstuvwxyz"))
	return n
}

// Each operand and result of a lane has this many bytes in its buffer.
const productStride = 128

// kernel calls the intrinsic twice, the second time on the first result where the types allow, and stores both.
func (p product) kernel(name string, r *rand.Rand) string {
	var w strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&w, format+"\n", args...) }
	line("define amdgpu_kernel void @%s(ptr addrspace(1) %%out, ptr addrspace(1) %%in) \"amdgpu-flat-work-group-size\"=\"64,64\" {", name)
	line("%%item = call i32 @llvm.amdgcn.workitem.id.x()")
	var values []string
	for n, t := range p.operands {
		value := fmt.Sprintf("%%x%d", n)
		lane := pick(r, "%item", "%item", "%item", "%item", "0")
		if n > 2 && strings.Contains(p.name, "wmma.scale") {
			lane = "%item" // LLVM puts a uniform scale in an SGPR, of which only one byte counts
		}
		line("%s.at = getelementptr [64 x [%d x i8]], ptr addrspace(1) %%in, i32 %d, i32 %s", value, productStride, n, lane)
		line("%s = load %s, ptr addrspace(1) %[1]s.at, align 16", value, t)
		switch choice := r.IntN(6); {
		case choice == 0 && t.Float != "":
			line("%s.negated = fneg %s %[1]s", value, t)
			value += ".negated"
		case choice == 1 && t.Float != "" && n == 2:
			line("%s.size = call %s @llvm.fabs(%[2]s %[1]s)", value, t)
			value += ".size"
		case choice >= 3 && n > 2:
			value = pick(r, "0", "0", "127", "2122350464")
		case choice >= 4 && n == 2 && t.Lanes > 0:
			number := pick(r, 0.0, 1, -2, 3)
			bits := t.encode(number)
			if t.Float == "" && p.formats[2] != "bf16" {
				bits.SetInt64(int64(number))
			} else if t.Float == "" {
				bits = mangledType("bf16").encode(number)
			}
			value = fmt.Sprintf("splat (%s %s)", t.times(0), t.literal(t.wrap(bits)))
		}
		values = append(values, fmt.Sprint("$", n), t.String()+" "+value)
	}
	for n := range 2 {
		line("%%r%d = call %s @%s(%s)", n, p.result, p.name, strings.NewReplacer(values...).Replace(p.call))
		line("%%to%d = getelementptr [64 x [%d x i8]], ptr addrspace(1) %%out, i32 %[1]d, i32 %%item", n, productStride)
		if p.result == p.operands[2] {
			values[5] = p.result.String() + " %r0"
		}
	}
	line("store %s %%r1, ptr addrspace(1) %%to1, align 16\nstore %[1]s %%r0, ptr addrspace(1) %%to0, align 16\nret void\n}", p.result)
	return w.String()
}

// input returns numbers so moderate that no sum is lost in an infinity or a NaN.
func (p product) input(c Config, r *rand.Rand) []byte {
	data := make([]byte, len(p.operands)*64*productStride)
	for n := range p.operands {
		format, all := strings.TrimPrefix(p.formats[n], "x"), data[n*64*productStride:][:64*productStride]
		var numbers [256][]byte
		for i := range numbers {
			switch numbers[i] = []byte{byte(i)}; format {
			case "f16", "bf16", "f32", "f64":
				numbers[i] = make([]byte, widthOf(format)/8)
				putBits(numbers[i], mangledType(format).encode(float64(i-128)/32))
			case "fp8", "bf8", "f8f6f4":
				numbers[i][0] = byte(i&0x8f | 0x30)
			case "index":
				pairs := []byte{4, 8, 12, 9, 13, 14}
				numbers[i][0] = pairs[i%6] | pairs[i/6%6]<<4
			case "scale":
				numbers[i][0] = byte(125 + i&3)
			}
		}
		for at := 0; at < len(all); {
			at += copy(all[at:], numbers[r.IntN(256)])
		}
		for at := 16 * productStride; c.CPU == "gfx1100" && n < 2 && at < len(all); at += 16 * productStride {
			copy(all[at:], all[:16*productStride])
		}
	}
	return data
}

// defined clears the halves of a result that gfx11's untied 16-bit forms leave undefined.
func (p product) defined(c Config, output []byte) []byte {
	if c.CPU == "gfx1100" && p.result.Bits == 16 && !strings.HasSuffix(p.name, "tied") {
		for at := map[bool]int{false: 2}[strings.HasSuffix(p.call, "i1 1")]; at < len(output); at += 4 {
			clear(output[at:][:2])
		}
	}
	return output
}

// Every matrix intrinsic is run, on each chip that has it, with random modifiers and with operands of every origin.
func TestMatrixProductsAgreeWithLLVM(t *testing.T) {
	t.Parallel()
	b, tried := &Bench{Compiler: wavepipe.New(), LLC: testenv.LLVM(t, "llc")}, map[string]bool{}
	rows := intrinsicRows(t, ir.Op.IsMatrix)
	configs := []Config{{CPU: "gfx1100", Features: "+wavefrontsize64"}, {CPU: "gfx1200", Features: "+wavefrontsize64"}}
	for cpu := range strings.FieldsSeq("gfx908 gfx90a gfx942 gfx950 gfx1100 gfx1200 gfx1250") {
		configs = append(configs, Config{CPU: cpu})
	}
	for i, c := range configs {
		r := random(i)
		var products []product
		var kernels []string
		for _, row := range rows {
			for range 3 {
				p := newProduct(row, c, r)
				kernel := p.kernel(fmt.Sprint("k", len(products)), r)
				if _, err := b.Object(t.Context(), kernel, c); err == nil {
					products, kernels, tried[row.name] = append(products, p), append(kernels, kernel), true
				} else if !strings.Contains(err.Error(), row.name) || !strings.Contains(err.Error(), c.CPU) {
					t.Errorf("%v: %v\n%s", c, err, kernel)
				} else {
					break
				}
			}
		}
		theirs, err := b.Theirs(t.Context(), strings.Join(kernels, ""), c)
		if err != nil {
			t.Errorf("%v: %v", c, err)
			continue
		}
		for n, p := range products {
			input := p.input(c, r)
			output := func(build *Build, err error) []byte {
				var buffers [][]byte
				if err == nil {
					buffers, err = run(t.Context(), build, fmt.Sprint("k", n), 64, sim.Buffer(make([]byte, 2*64*productStride)), sim.Buffer(input))
				}
				if err != nil {
					t.Errorf("%v (LLVM's build: %t): %v\n%s", c, build == theirs, err, kernels[n])
					return nil
				}
				return p.defined(c, buffers[0])
			}
			c.Level = pick(r, wavepipe.O0, wavepipe.O2, wavepipe.O3)
			if got, want := output(b.Ours(t.Context(), kernels[n], c)), output(theirs, nil); !bytes.Equal(got, want) && got != nil && want != nil {
				t.Errorf("%v: the results differ from those of LLVM's build\n%s", c, kernels[n])
			}
		}
	}
	for _, row := range rows {
		if !tried[row.name] {
			t.Errorf("%s was compiled for no chip", row.name)
		}
	}
}
