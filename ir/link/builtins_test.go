package link_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/link"
	"github.com/wavepipe/wavepipe/sim"
)

func load(t *testing.T, c *wavepipe.Compiler, source []byte, options wavepipe.Options) *sim.Program {
	t.Helper()
	options.FileType, options.Verify = wavepipe.CodeObject, true
	code, err := c.Compile(t.Context(), wavepipe.Source{Data: source}, options)
	if err != nil {
		t.Fatal(err)
	}
	program, err := sim.Load(code)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func launch(t *testing.T, program *sim.Program, kernel string, lanes int, buffers ...[]uint64) (after [][]uint64) {
	t.Helper()
	l := &sim.Launch{Kernel: kernel, Grid: []int{lanes}, Block: []int{min(lanes, 64)}}
	for _, buffer := range buffers {
		l.Args = append(l.Args, sim.Buffer(buffer))
	}
	result, err := program.Run(t.Context(), l, sim.Options{})
	if err != nil {
		t.Fatalf("%s: %v", kernel, err)
	}
	for _, buffer := range result.Buffers {
		after = append(after, sim.Elements[uint64](buffer))
	}
	return after
}

// TestValues passes the arguments through memory, so that the chip computes and not the optimiser.
func TestValues(t *testing.T) {
	f := func(x float64) uint64 { return ir.FloatBits(ir.Float, x) }
	nan, inf, compiler := math.NaN(), math.Inf(1), wavepipe.New()
	for _, test := range []struct {
		symbol, types string   // the result's first
		values        []uint64 // likewise
	}{
		{"_Z7mad_satccc", "i8 i8 i8 i8", []uint64{0x80, 0x9c, 2, 1}},
		{"_Z6mul_himm", "i64 i64 i64", []uint64{1<<64 - 2, 1<<64 - 1, 1<<64 - 1}},
		{"_Z5rhaddii", "i32 i32 i32", []uint64{0x7fffffff, 0x7fffffff, 0x7ffffffe}},
		{"_Z8abs_diffii", "i32 i32 i32", []uint64{0xffffffff, 0x80000000, 0x7fffffff}},
		{"_Z6rotatehh", "i8 i8 i8", []uint64{3, 0x81, 9}},
		{"_Z17convert_uchar_sati", "i8 i32", []uint64{0, 0xffffff01}},
		{"_Z15convert_int_satm", "i32 i64", []uint64{0x7fffffff, 1 << 63}},
		{"_Z19convert_int_sat_rtnf", "i32 float", []uint64{0xfffffffe, f(-1.25)}},
		{"_Z15convert_int_satf", "i32 float", []uint64{0, f(nan)}},
		{"_Z17convert_short_satDh", "i16 half", []uint64{0x7fff, 0x7800}},
		{"_Z16convert_long_satDh", "i64 half", []uint64{1 << 63, 0xfc00}},
		{"_Z17convert_float_rtzi", "float i32", []uint64{0x4effffff, 0x7fffffff}},
		{"_Z17convert_float_rtpj", "float i32", []uint64{0x4b800001, 1<<24 + 1}},
		{"_Z16convert_half_rtzf", "half float", []uint64{0x7bff, f(1e9)}},
		{"_Z16convert_half_rtnf", "half float", []uint64{0x8001, f(-1e-20)}},
		{"_Z4signf", "float float", []uint64{0, f(nan)}},
		{"_Z4fdimff", "float float float", []uint64{0, f(inf), f(inf)}},
		{"_Z6lengthf", "float float", []uint64{f(0x1p100), f(-0x1p100)}},
		{"_Z9normalizef", "float float", []uint64{f(-1), f(-inf)}},
		{"_Z8isnormalf", "i32 float", []uint64{0, 1}},
		{"_Z6selectiij", "i32 i32 i32 i32", []uint64{6, 5, 6, 1}},
		{"_Z6selectDv2_sS_S_", "<2,x,i16> <2,x,i16> <2,x,i16> <2,x,i16>", []uint64{0x00040001, 0x00020001, 0x00040003, 0x80000001}},
	} {
		types := strings.Fields(test.types)
		var body, args []string
		for i, typ := range types[1:] {
			body = append(body, fmt.Sprintf("%%p%[1]d = getelementptr i64, ptr addrspace(1) %%p, i64 %[1]d\n%%x%[1]d = load %s, ptr addrspace(1) %%p%[1]d", i+1, strings.ReplaceAll(typ, ",", " ")))
			args = append(args, fmt.Sprintf("%s %%x%d", strings.ReplaceAll(typ, ",", " "), i+1))
		}
		source := fmt.Sprintf("declare %[1]s @%[2]s(%[3]s)\ndefine amdgpu_kernel void @k(ptr addrspace(1) %%p) {\n%[4]s\n%%r = call %[1]s @%[2]s(%[3]s)\nstore %[1]s %%r, ptr addrspace(1) %%p\nret void\n}",
			strings.ReplaceAll(types[0], ",", " "), test.symbol, strings.Join(args, ", "), strings.Join(body, "\n"))
		program := load(t, compiler, []byte(source), wavepipe.Options{CPU: "gfx900", LinkBuiltins: true})
		if got := launch(t, program, "k", 1, append([]uint64{0}, test.values[1:]...))[0][0]; got != test.values[0] {
			t.Errorf("%s%#x = %#x, want %#x", test.symbol, test.values[1:], got, test.values[0])
		}
	}
}

func TestUnknownFunctionsStayDeclared(t *testing.T) {
	m := parse(t, `declare float @_Z3sinf(float)
declare double @_Z4fabsf(float)
declare float @_Z4fabsff(float, float)
declare float @_Z6vload4mPf(i64, ptr)
declare i32 @_Z3minS9_(i32)
declare void @_Z99x()`)
	link.Builtins(m)
	for _, f := range m.Funcs {
		if !f.IsDeclaration() {
			t.Errorf("%s was defined", f.Name)
		}
	}
}

func rocm(t *testing.T, cpu string) (libraries []wavepipe.Source) {
	isa := strings.Replace(strings.TrimPrefix(cpu, "gfx"), "1250", "1201", 1)
	wave64 := map[bool]string{true: "on", false: "off"}[len(isa) == 3]
	for _, name := range []string{
		"opencl", "ocml", "ockl", "oclc_daz_opt_off", "oclc_finite_only_off", "oclc_unsafe_math_off", "oclc_correctly_rounded_sqrt_on",
		"oclc_wavefrontsize64_" + wave64, "oclc_isa_version_" + isa, "oclc_abi_version_600",
	} {
		libraries = append(libraries, deviceLibrary(t, name))
	}
	return libraries
}

func TestFract(t *testing.T) {
	const kernel = `declare T @_Z5fractMPM(T, ptr)
define amdgpu_kernel void @k(ptr addrspace(1) %xs, ptr addrspace(1) %wholes) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i64, ptr addrspace(1) %xs, i32 %i
  %q = getelementptr i64, ptr addrspace(1) %wholes, i32 %i
  %flat = addrspacecast ptr addrspace(1) %q to ptr
  %x = load T, ptr addrspace(1) %p
  %part = call T @_Z5fractMPM(T %x, ptr %flat)
  store T %part, ptr addrspace(1) %p
  ret void
}`
	inputs := []float64{0, 0.75, -0.25, -2.5, -0x1p-14, -0x1p-60, 3, -3, 1023.5, 6e4, -6e4, 1e30, -1e300, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, library := range []string{"builtins", "ROCm"} {
		t.Run(library, func(t *testing.T) {
			compiler := wavepipe.New()
			for cpu := range strings.FieldsSeq("gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200 gfx1250") {
				options := wavepipe.Options{CPU: cpu, LinkBuiltins: library == "builtins"}
				if !options.LinkBuiltins {
					options.Link = rocm(t, cpu)
				}
				for typ, code := range map[ir.Type]string{ir.Half: "Dh", ir.Float: "f", ir.Double: "d"} {
					var raw []uint64
					for _, x := range inputs {
						raw = append(raw, ir.FloatBits(typ, x))
					}
					program := load(t, compiler, []byte(strings.NewReplacer("T", typ.String(), "M", code).Replace(kernel)), options)
					after := launch(t, program, "k", len(raw), raw, make([]uint64, len(raw)))
					for i := range raw {
						x, part, whole := ir.FloatFromBits(typ, raw[i]), ir.FloatFromBits(typ, after[0][i]), ir.FloatFromBits(typ, after[1][i])
						want := min(ir.FloatFromBits(typ, ir.FloatBits(typ, x-math.Floor(x))), ir.FloatFromBits(typ, ir.FloatBits(typ, 1)-1))
						if math.IsInf(x, 0) {
							want = 0
						}
						if fmt.Sprint(part, whole) != fmt.Sprint(want, math.Floor(x)) {
							t.Errorf("%s: fract(%s %v) = %v, %v; want %v, %v", cpu, typ, x, part, whole, want, math.Floor(x))
						}
					}
				}
			}
		})
	}
}
