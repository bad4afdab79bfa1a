package r600_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/exectest"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func command(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	output, err := exectest.Command(t.Context(), input, testenv.LLVM(t, program), args...)
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func passes(t *testing.T, object []byte, launch *sim.Launch) error {
	program, err := sim.Load(object)
	if err != nil {
		return err
	}
	result, err := program.Run(t.Context(), launch, sim.Options{})
	if err != nil {
		return err
	}
	return launch.Check(result)
}

// Our code and LLVM's compute what each kernel must, and ours has no more ALU groups.
func TestKernels(t *testing.T) {
	const library = "/usr/lib/clc/cypress-r600--.bc"
	if _, err := os.Stat(library); err != nil {
		testenv.Missing(t, "libclc for cypress")
	}
	groupEnd := regexp.MustCompile(`(?m)^\t  (\w+ ?\* |GROUP_BARRIER)`)
	wrongInLLVM := map[string]bool{"histogram": true, "private_sort": true, "struct_copy": true} // docs/r600.md says why
	ours, theirs := 0, 0
	for name := range strings.FieldsSeq(`bit_ops chacha20 crc32 divrem32 float_modifiers half_storage histogram int64_arith
		loop_exits narrow_ints prefix_scan private_sort struct_copy switch_machine transpose`) {
		folder := testenv.Kernels(name)
		launch, err := sim.ReadLaunch(filepath.Join(folder, "launch.json"))
		if err != nil {
			t.Fatal(err)
		}
		source := command(t, "", "clang", "-O2", "-w", "-cl-std=CL1.2", "--target=r600--", "-mcpu=cypress", "-Xclang", "-mlink-builtin-bitcode",
			"-Xclang", library, "-S", "-emit-llvm", filepath.Join(folder, "kernel.cl"), "-o", "-")
		source = command(t, source, "opt", "-S", "-passes=internalize,globaldce", "-internalize-public-api-list="+launch.Kernel)
		optimized, err := compiler.Optimize(t.Context(), wavepipe.Source{Name: name, Data: []byte(source)}, wavepipe.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for level, source := range map[wavepipe.Level]string{wavepipe.O0: source, wavepipe.O2: source, wavepipe.O3: string(optimized)} {
			object, err := compile(t, source, wavepipe.Options{Level: level, FileType: wavepipe.Object})
			if err == nil {
				err = passes(t, object, launch)
			}
			if err != nil {
				t.Errorf("%s at %s: %v", name, level, err)
			}
		}
		if err := passes(t, []byte(command(t, source, "llc", "-mcpu=cypress", "-filetype=obj")), launch); err != nil != wrongInLLVM[name] {
			t.Errorf("LLVM's build of %s: %v", name, err)
		}
		text, _ := compile(t, source, wavepipe.Options{})
		ours += len(groupEnd.FindAll(text, -1))
		theirs += len(groupEnd.FindAllString(command(t, source, "llc", "-mcpu=cypress"), -1))
	}
	if ours == 0 || ours > theirs {
		t.Errorf("%d ALU groups, and LLVM has %d", ours, theirs)
	}
}

// variations load a value, apply one operation and store the result.
const variations = `float;i16;call i16 @llvm.convert.to.fp16.f32(float %v)
i16;float;call float @llvm.convert.from.fp16.f32(i16 %v)
float;half;fptrunc float %v to half
half;float;fpext half %v to float
i32;i16;trunc i32 %v to i16
i32;i8;trunc i32 %v to i8
i8;i32;zext i8 %v to i32
i16;i32;sext i16 %v to i32
i32;i64;zext i32 %v to i64
i32;i64;sext i32 %v to i64
i32;float;sitofp i32 %v to float
i32;float;uitofp i32 %v to float
float;i32;fptosi float %v to i32
float;i32;fptoui float %v to i32
float;i16;fptosi float %v to i16
float;float;fneg float %v
float;float;call float @llvm.fabs.f32(float %v)
float;float;call float @llvm.floor.f32(float %v)
float;float;fadd float %v, 1.0
float;float;fmul float %v, 3.0
float;float;fmul float %v, %v
i32;i32;add i32 %v, 7
i32;i32;mul i32 %v, %v
i32;i32;xor i32 %v, -1
i32;i32;shl i32 %v, 5
i32;i32;call i32 @llvm.ctpop.i32(i32 %v)
i16;i16;add i16 %v, 3
i8;i8;xor i8 %v, 5
i64;i64;add i64 %v, 9
<2 x float>;<2 x float>;fadd <2 x float> %v, %v
<4 x i32>;<4 x i32>;add <4 x i32> %v, %v
<2 x float>;<2 x half>;fptrunc <2 x float> %v to <2 x half>`

// Most small kernels come out as LLVM's do, and the same listing is then the same bytes.
func TestSmallKernelsMatchLLVM(t *testing.T) {
	var source string
	count := 0
	for line := range strings.SplitSeq(variations, "\n") {
		parts := strings.Split(line, ";")
		for _, offsets := range [][2]int{{0, 0}, {3, 0}, {0, 5}} {
			source += fmt.Sprintf(`define amdgpu_kernel void @k%d(ptr addrspace(1) noalias %%out, ptr addrspace(1) noalias %%in) {
  %%p = getelementptr %s, ptr addrspace(1) %%in, i32 %d
  %%q = getelementptr %s, ptr addrspace(1) %%out, i32 %d
  %%v = load %[2]s, ptr addrspace(1) %%p
  %%r = %[6]s
  store %[4]s %%r, ptr addrspace(1) %%q
  ret void
}
`, count, parts[0], offsets[0], parts[1], offsets[1], parts[2])
			count++
		}
	}
	listing := regexp.MustCompile(`(?s); %bb.0:.*?\.Lfunc_end`)
	text, err := compile(t, source, wavepipe.Options{})
	if err != nil {
		t.Fatal(err)
	}
	object, _ := compile(t, source, wavepipe.Options{FileType: wavepipe.Object})
	ours, theirs := listing.FindAllString(string(text), -1), listing.FindAllString(command(t, source, "llc", "-mtriple=r600", "-mcpu=cypress"), -1)
	ourBytes, theirBytes := kernelBytes(t, object), kernelBytes(t, []byte(command(t, source, "llc", "-mtriple=r600", "-mcpu=cypress", "-filetype=obj")))
	same := 0
	for i := range count {
		if name := fmt.Sprint("k", i); ours[i] == theirs[i] {
			if same++; ourBytes[name] != theirBytes[name] || ourBytes[name] == "" {
				t.Errorf("%s is %s, and LLVM's is %s", name, ourBytes[name], theirBytes[name])
			}
		}
	}
	if t.Logf("%d of %d are the same", same, count); ours[0] != theirs[0] || 100*same < 80*count {
		t.Errorf("too few are; the first is\n%s", ours[0])
	}
}

// kernelBytes returns each kernel's config entry and code, in hexadecimal.
func kernelBytes(t *testing.T, object []byte) map[string]string {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := file.Symbols()
	text, _ := file.Section(".text").Data()
	config, _ := file.Section(".AMDGPU.config").Data()
	kernels := map[string]string{}
	for _, s := range symbols {
		if index, err := strconv.Atoi(strings.TrimPrefix(s.Name, "k")); err == nil {
			kernels[s.Name] = fmt.Sprintf("%x %x", config[24*index:][:24], text[s.Value:][:s.Size])
		}
	}
	return kernels
}
