package link_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// call is an OpenCL expression over a, b and c of the operand's type, which T stands for.
type call struct {
	result, operand, text string
	tolerance             float64
}

func calls() (list []call) {
	ints, floats := strings.Fields("char uchar short ushort int uint long ulong"), strings.Fields("half float double")
	add := func(operands []string, result string, tolerance float64, texts string) {
		for _, operand := range operands {
			for text := range strings.FieldsSeq(texts) {
				list = append(list, call{strings.ReplaceAll(result, "T", operand), operand, strings.ReplaceAll(text, "T", operand), tolerance})
			}
		}
	}
	add(ints, "T", 0, "abs(a) abs_diff(a,b) add_sat(a,b) sub_sat(a,b) hadd(a,b) rhadd(a,b) clamp(a,min(b,c),max(b,c)) clz(a) ctz(a) popcount(a) "+
		"mad_hi(a,b,c) mad_sat(a,b,c) mul_hi(a,b) rotate(a,b) select(a,b,c) bitselect(a,b,c) max((T2)(a,b),c).y vload3(0,in+i).z shuffle((T2)(a,b),as_U2((T2)(c,a))).x")
	add([]string{"char", "short", "int", "long"}, "long", 0, "any((T2)(a,b)) all((T2)(a,b)) select((T2)a,(T2)b,(T2)c).x")
	add([]string{"int", "uint"}, "T", 0, "mad24(a>>8,b>>8,c) atomic_max((global_T*)out+i,a) (atomic_min((global_T*)out+i,a),out[i]) "+
		"(atomic_fetch_sub_explicit((global_atomic_T*)out+i,a,memory_order_acq_rel,memory_scope_work_group),atomic_load((global_atomic_T*)out+i)) "+
		"(b&=1,atomic_compare_exchange_strong((global_atomic_T*)out+i,&b,c)+b+out[i])")
	add([]string{"ulong"}, "T", 0, "get_global_id(a%5)+get_local_id(b%5) get_local_size(a%5)+get_num_groups(b%5) get_global_size(a%5)+get_group_id(b%5) "+
		"get_work_dim()+get_global_linear_id()+get_local_linear_id() upsample((int)a,(uint)b)")
	add(floats, "T", 0, "fabs(a) floor(a) ceil(a) trunc(a) rint(a) round(a) copysign(a,b) fma(a,b,c) sqrt(a) ldexp(a,i-70) fract(a,&b) (fract(a,&b),b) "+
		"modf(a,&b) (modf(a,&b),b) frexp(a,&i) fdim(a,b) sign(a) step(a,b) bitselect(a,b,c)")
	add(floats, "T", 1e-9, "fmin(a,b) fmax(a,b) maxmag(a,b) minmag(a,b)")
	add(floats[1:], "T", 1e-5, "degrees(a) radians(a) length((T3)(a,b,c)) distance((T2)(a,b),(T2)(c,0)) normalize((T2)(a,b)).x")
	add(floats, "long", 0, "isequal(a,b) isnotequal(a,b) isless(a,b) islessgreater(a,b) isunordered(a,b) isnan((T2)a).y isinf(a) isfinite(a) isnormal(a) signbit((T2)a).x (frexp(a,&i),i)")
	for _, to := range ints {
		add(ints, to, 0, "convert_"+to+"_sat(a)")
		for _, mode := range []string{"", "_rte", "_rtp", "_rtn"} {
			// ROCm 6.4 does not give 0 for a NaN, nor saturate the largest halves; TestValues has those.
			add(floats[1:], to, 0, "isnan(a)?0:convert_"+to+"_sat"+mode+"(a)")
		}
	}
	for _, to := range floats {
		add(append(ints[2:], floats...), to, 0, strings.ReplaceAll("convert_X(a) convert_X_rtz(a) convert_X_rtp(a) convert_X_rtn(a)", "X", to))
	}
	add(floats[1:], "half", 0, "(vstore_half_rtp(a,i,out),out[i]) (vstore_half(a,i,out),out[i])")
	add(floats[:1], "float", 0, "vload_half(i,in) vload_half3(i/4,in).z vloada_half3(i/4,in).y")
	return list
}

func scalarType(name string) ir.Type {
	return map[string]ir.Type{"char": ir.I8, "short": ir.I16, "int": ir.I32, "long": ir.I64, "half": ir.Half, "float": ir.Float, "double": ir.Double}[strings.TrimPrefix(name, "u")]
}

func operands(t ir.Type, count int) []uint64 {
	random, packed := rand.New(rand.NewPCG(1, 2)), make([]uint64, count)
	edges := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, -1.5, 2.5, 127.5, -128.5, 255.5, 32767.5, 65519, 65520, 0x1p31, -0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64, 1e-7, -1e-30, math.Inf(1), math.Inf(-1), math.NaN()}
	for i := range count {
		x := uint64(int64(random.Uint64()) >> random.IntN(64))
		switch n := random.IntN(3); {
		case t.IsFloat() && n == 0:
			x = ir.FloatBits(t, edges[random.IntN(len(edges))])
		case t.IsFloat():
			x = ir.FloatBits(t, math.Ldexp(random.NormFloat64(), random.IntN(1+40*n*n)-10*n*n))
		case n == 0:
			x = 1<<(t.Bits()-random.IntN(2)) - random.Uint64N(3)
		}
		packed[i*t.Bits()/64] |= x & (1<<t.Bits() - 1) << (i * t.Bits() % 64)
	}
	return packed
}

// TestBuiltinsAgreeWithROCm runs each function of both libraries on edge and random values.
func TestBuiltinsAgreeWithROCm(t *testing.T) {
	const lanes, cpu = 256, "gfx900"
	libraries, list := rocm(t, cpu), calls()
	source := "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
	for i, c := range list {
		text := strings.NewReplacer("global_a", "global a", "global_u", "global u", "global_int", "global int", "U", "u"+strings.TrimPrefix(c.operand, "u")).Replace(c.text)
		source += fmt.Sprintf("kernel void k%d(global %s *out, global %s *in) { int i = get_global_id(0), at = i; %[3]s a = in[i], b = in[i+%[4]d], c = in[i+2*%[4]d]; out[at] = %s; }\n",
			i, c.result, c.operand, lanes, text)
	}
	clang := exec.Command(testenv.LLVM(t, "clang"), "-x", "cl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O1", "-w", "-c", "-emit-llvm", "-o", "-", "-")
	clang.Stdin, clang.Stderr = strings.NewReader(source), t.Output()
	module, err := clang.Output()
	if err != nil {
		t.Fatal(err)
	}
	compiler := wavepipe.New()
	ours := load(t, compiler, module, wavepipe.Options{CPU: cpu, LinkBuiltins: true})
	theirs := load(t, compiler, module, wavepipe.Options{CPU: cpu, Link: libraries})
	element := func(packed []uint64, t ir.Type, i int) uint64 {
		return packed[i*t.Bits()/64] >> (i * t.Bits() % 64) & (1<<t.Bits() - 1)
	}
	for k, c := range list {
		from, to, name := scalarType(c.operand), scalarType(c.result), fmt.Sprint("k", k)
		in := operands(from, 3*lanes)
		got, want := launch(t, ours, name, lanes, make([]uint64, lanes), in)[0], launch(t, theirs, name, lanes, make([]uint64, lanes), in)[0]
		for i := range lanes {
			x, y := element(got, to, i), element(want, to, i)
			if to.IsFloat() {
				if x, y := ir.FloatFromBits(to, x), ir.FloatFromBits(to, y); math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) < c.tolerance*(math.Abs(y)+1e-30) {
					continue
				}
			}
			if x != y {
				t.Errorf("%s on %s %#x, %#x, %#x: %#x, and ROCm gives %#x", c.text, c.operand, element(in, from, i), element(in, from, i+lanes), element(in, from, i+2*lanes), x, y)
				break
			}
		}
	}
	t.Log(len(list), "calls compared")
}
