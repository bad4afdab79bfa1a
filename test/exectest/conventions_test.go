package exectest

import (
	"bytes"
	"context"
	"math"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestShadersTakeAndReturnRegisters(t *testing.T) {
	t.Parallel()
	b := &Bench{Compiler: wavepipe.New()}
	for _, c := range Chips()[:11] {
		for _, convention := range []string{"ps", "cs", "vs", "gs"} {
			for _, c.Triple = range []string{"amdgcn", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d"} {
				p, err := b.Ours(t.Context(), "define amdgpu_"+convention+` {i32, float} @f(i32 inreg %n, float inreg %scale, float %x, float %y) {
entry:
  %less = fcmp olt float %x, %y
  br i1 %less, label %then, label %join
then:
  %scaled = fmul float %x, %scale
  br label %join
join:
  %z = phi float [%scaled, %then], [%y, %entry]
  %least = call float @llvm.minnum(float %z, float 7.0)
  %next = add i32 %n, 1
  %first = insertvalue {i32, float} poison, i32 %next, 0
  %both = insertvalue {i32, float} %first, float %least, 1
  ret {i32, float} %both
}`, c)
				if err != nil {
					t.Fatalf("%v, %s: %v", c, convention, err)
				}
				bits, first := math.Float32bits, 0
				if c.Triple == "amdgcn-mesa-mesa3d" { // Mesa passes its own pointer first
					first = 2
				}
				result, err := p.Call(t.Context(), sim.Call{
					Function: "f", Exec: 7, SGPRs: map[int]uint32{first: 41, first + 1: bits(4)}, VGPRs: map[int][]uint32{0: {bits(1), bits(2), bits(5)}, 1: {bits(3)}},
				}, sim.Options{})
				if err != nil {
					t.Fatalf("%v, %s: %v", c, convention, err)
				}
				if result.SGPRs[0] != 42 || result.Exec != 7 || !slices.Equal(result.VGPRs[0][:3], []uint32{bits(4), bits(7), bits(3)}) {
					t.Errorf("%v, %s: s0 is %d, exec %#x and v0 %#x", c, convention, result.SGPRs[0], result.Exec, result.VGPRs[0][:3])
				}
			}
		}
	}
}

// Every way of passing a value, with each compiler on each side of the call.
func TestCallsBetweenOurCodeAndLLVMs(t *testing.T) {
	b := benchWithLLVM(t)
	const signature = "<34 x i32> @f(ptr addrspace(5) byval({i8, i64}) align 8 %copy, i32 inreg %scalar, half %h, bfloat %b, <3 x half> %hs, <3 x i8> %bytes, " +
		"{i1, double} %pair, i8 signext %small, <24 x i32> %many, i16 %late, <2 x i16> %later, half %last)"
	const callee = "define hidden " + signature + ` {
  %copied = load {i8, i64}, ptr addrspace(5) %copy
  %wide = extractvalue {i8, i64} %copied, 1
  %v0 = trunc i64 %wide to i32
  %v1 = add i32 %scalar, 0
  %v2 = fptoui half %h to i32
  %v3 = fptoui bfloat %b to i32
  %h2 = extractelement <3 x half> %hs, i32 2
  %v4 = fptoui half %h2 to i32
  %byte = extractelement <3 x i8> %bytes, i32 2
  %v5 = zext i8 %byte to i32
  %double = extractvalue {i1, double} %pair, 1
  %v6 = fptoui double %double to i32
  %v7 = sext i8 %small to i32
  %v8 = extractelement <24 x i32> %many, i32 23
  %v9 = zext i16 %late to i32
  %v10 = bitcast <2 x i16> %later to i32
  %v11 = fptoui half %last to i32
  %s0 = add i32 0, 0
` + "SUM" + `  %result = insertelement <34 x i32> zeroinitializer, i32 %s12, i32 33
  ret <34 x i32> %result
}
define hidden void @g(ptr addrspace(5) sret(i32) %to, i32 %x) {
  store i32 %x, ptr addrspace(5) %to
  ret void
}`
	const caller = "declare hidden " + signature + `
declare hidden void @g(ptr addrspace(5) sret(i32), i32)
define hidden void @greedy(ptr addrspace(1) %p) {
  %x = load volatile <48 x i32>, ptr addrspace(1) %p
  store volatile <48 x i32> %x, ptr addrspace(1) %p
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %copy = alloca {i8, i64}, align 8, addrspace(5)
  %room = alloca i32, addrspace(5)
  store {i8, i64} {i8 0, i64 1}, ptr addrspace(5) %copy
  %many = insertelement <24 x i32> zeroinitializer, i32 %item, i32 23
  %all = call <34 x i32> @f(ptr addrspace(5) byval({i8, i64}) align 8 %copy, i32 inreg 2, half 3.0, bfloat 4.0, <3 x half> <half 0.0, half 0.0, half 5.0>,
    <3 x i8> <i8 0, i8 0, i8 6>, {i1, double} {i1 true, double 7.0}, i8 signext -8, <24 x i32> %many, i16 10, <2 x i16> <i16 11, i16 0>, half 12.0)
  %sum = extractelement <34 x i32> %all, i32 33
  call void @g(ptr addrspace(5) sret(i32) %room, i32 %sum)
  %r = load i32, ptr addrspace(5) %room
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %r, ptr addrspace(1) %mine
  ret void
}`
	sources := []string{strings.Replace(callee, "SUM", repeat(12, "%t$i = mul i32 %s$i, 31\n%s$j = add i32 %t$i, %v$i"), 1), caller}
	compilers := []func(context.Context, string, Config) ([]byte, error){b.Object, b.TheirObject}
	for _, cpu := range []string{"gfx700", "gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1250"} {
		for side, ours := range []string{"callee", "caller"} {
			var objects [2][]byte
			var err error
			for i, source := range sources {
				if ours == "callee" && !slices.Contains([]string{"gfx942", "gfx1100", "gfx1250"}, cpu) {
					source = strings.ReplaceAll(source, " inreg", "") // LLVM's caller would put it over the scratch descriptor
				}
				if objects[i], err = compilers[i^side](t.Context(), source, Config{CPU: cpu}); err != nil {
					t.Fatal(err)
				}
			}
			p, err := b.link(t.Context(), Config{CPU: cpu}, objects[:]...)
			if err != nil {
				t.Fatal(err)
			}
			buffers, err := run(t.Context(), p, "k", 4, sim.Buffer(make([]uint32, 4)))
			if err != nil {
				t.Errorf("%s, our %s: %v", cpu, ours, err)
				continue
			}
			for item, got := range sim.Elements[uint32](buffers[0]) {
				values := []uint32{1, 2, 3, 4, 5, 6, 7, 1<<32 - 8, uint32(item), 10, 11, 12}
				if want := fold(12, 0, func(sum, i uint32) uint32 { return 31*sum + values[i] }); got != want {
					t.Errorf("%s, our %s: item %d has %d, want %d", cpu, ours, item, got, want)
				}
			}
		}
	}
}

func TestDebugInformationChangesNoResult(t *testing.T) {
	b := benchWithLLVM(t)
	source, err := os.ReadFile(testenv.Root("examples", "saxpy.ll"))
	if err != nil {
		t.Fatal(err)
	}
	if source, err = Command(t.Context(), string(source), b.Opt, "-S", "-passes=debugify"); err != nil || !bytes.Contains(source, []byte("#dbg_value")) {
		t.Fatalf("no debug information was added: %v", err)
	}
	launch, err := sim.ReadLaunch(testenv.Root("examples", "saxpy.json"))
	if err != nil {
		t.Fatal(err)
	}
	p, err := b.Ours(t.Context(), string(source), Config{CPU: "gfx1100"})
	if err != nil {
		t.Fatal(err)
	}
	result, err := p.Run(t.Context(), launch, sim.Options{})
	if err == nil {
		err = launch.Check(result)
	}
	if err != nil {
		t.Error(err)
	}
}

// Each 16-bit pattern is widened, and is the top half of a float that is narrowed from just below, at and above a tie.
func TestEveryHalfAndBFloat(t *testing.T) {
	t.Parallel()
	b := &Bench{Compiler: wavepipe.New()}
	single := floatTypes()[2]
	for _, cpu := range []string{"gfx600", "gfx900", "gfx950", "gfx1250"} {
		for _, narrow := range floatTypes()[:2] {
			p, err := b.Ours(t.Context(), strings.ReplaceAll(`define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %tie) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [%item, %entry], [%next, %loop]
  %bits = trunc i32 %i to i16
  %x = bitcast i16 %bits to $T
  %wide = fpext $T %x to float
  %raw = bitcast float %wide to i32
  %nudge = urem i32 %i, 3
  %offset = add i32 %tie, %nudge
  %moved = add i32 %raw, %offset
  %between = bitcast i32 %moved to float
  %back = fptrunc float %between to $T
  %to = getelementptr {float, $T}, ptr addrspace(1) %out, i32 %i
  %first = insertvalue {float, $T} poison, float %wide, 0
  %both = insertvalue {float, $T} %first, $T %back, 1
  store {float, $T} %both, ptr addrspace(1) %to
  %next = add i32 %i, 64
  %more = icmp ult i32 %next, 65536
  br i1 %more, label %loop, label %done
done:
  ret void
}`, "$T", narrow.Float), Config{CPU: cpu})
			if err != nil {
				t.Fatal(err)
			}
			belowTie := uint32(1)<<(22-narrow.fractionBits()) - 1
			buffers, err := run(t.Context(), p, "k", 64, sim.Buffer(make([]uint64, 1<<16)), sim.Value(belowTie))
			if err != nil {
				t.Fatal(err)
			}
			for i, pair := range sim.Elements[int64](buffers[0]) {
				wide, back := big.NewInt(pair&math.MaxUint32), big.NewInt(pair>>32&math.MaxUint16)
				between := math.Float32frombits(uint32(pair) + belowTie + uint32(i%3))
				if !single.agrees(wide, single.encode(narrow.decode(big.NewInt(int64(i)))), 0) || !narrow.agrees(back, narrow.encode(float64(between)), 0) {
					t.Fatalf("%s: %s %#x widens to %#x, and %g narrows to %#x", cpu, narrow, i, wide, between, back)
				}
			}
		}
	}
}
