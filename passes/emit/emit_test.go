package emit_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var hsa = pipeline.Env{OS: pipeline.HSA, Triple: "amdgcn-amd-amdhsa", CodeObjectVersion: 6}

func as(env pipeline.Env, t pipeline.FileType) pipeline.Env {
	env.FileType = t
	return env
}

func module(t *testing.T, cpu string) string {
	source, err := os.ReadFile("testdata/module.mir")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(string(source), "CPU", cpu, 1)
}

// contents lists an object's sections and the symbols that others can see.
func contents(t *testing.T, object []byte) (list []string) {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range file.Sections {
		if data, _ := s.Data(); s.Size > 0 && slices.Contains([]elf.SectionType{elf.SHT_PROGBITS, elf.SHT_NOBITS, elf.SHT_NOTE}, s.Type) {
			list = append(list, fmt.Sprintf("%s %v %d %x", s.Name, s.Flags, s.Size, data))
		}
	}
	symbols, _ := file.Symbols()
	for _, s := range symbols {
		if elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			list = append(list, fmt.Sprintf("%s info %#x other %d at %d size %d", s.Name, s.Info, s.Other, s.Value, s.Size))
		}
	}
	slices.Sort(list)
	return list
}

func checkAssembles(t *testing.T, source, cpu string, env pipeline.Env) {
	t.Helper()
	cmd := exec.Command(testenv.LLVM(t, "llvm-mc"), "-triple="+env.Triple, "-mcpu="+cpu, "-filetype=obj")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(latetest.MustCompile(t, source, env)), &stderr
	theirs, err := cmd.Output()
	if err != nil {
		t.Fatalf("llvm-mc: %.600s", &stderr)
	}
	if diff := cmp.Diff(contents(t, theirs), contents(t, latetest.MustCompile(t, source, as(env, pipeline.Object)))); diff != "" {
		t.Errorf("our assembly (-) and our object (+) differ:\n%.1500s", diff)
	}
}

var addend = regexp.MustCompile(`.*(rel_|got_|@pointer|@fixed).*\n`)

func TestAssemblyIsTheObject(t *testing.T) {
	for _, env := range []pipeline.Env{
		hsa, {OS: pipeline.HSA, Triple: hsa.Triple, CodeObjectVersion: 5}, {Triple: "amdgcn"},
		{OS: pipeline.PAL, Triple: "amdgcn-amd-amdpal"}, {OS: pipeline.Mesa3D, Triple: "amdgcn-mesa-mesa3d"},
	} {
		for _, cpu := range []string{"gfx700", "gfx90a", "gfx1030", "gfx1100", "gfx1250"} {
			if env.OS == pipeline.Mesa3D && strings.HasPrefix(cpu, "gfx1") {
				continue // llvm-mc sets a reserved bit of the second register in these chips' amd_kernel_code_t
			}
			source := module(t, cpu)
			if env.OS != pipeline.HSA { // there LLVM keeps addends in the sections, and we in the relocations
				source = addend.ReplaceAllString(source, "")
			}
			t.Run(env.Triple+"/"+cpu, func(t *testing.T) { checkAssembles(t, source, cpu, env) })
		}
	}
}

func kernelOf(t *testing.T, source string) codeobject.Kernel {
	image, err := codeobject.Load(latetest.MustCompile(t, source, as(hsa, pipeline.CodeObject)), 1<<20, nil)
	if err != nil {
		t.Fatal(err)
	}
	metadata, err := image.Metadata()
	if err != nil {
		t.Fatal(err)
	}
	return metadata.Kernels[0]
}

func TestKernelCoversItsCallees(t *testing.T) {
	source := module(t, "gfx1100")
	k := kernelOf(t, source)
	if k.VGPRs != 41 || k.SGPRs != 34 || k.PrivateSegmentSize != 64 || k.DynamicStack || k.GroupSegmentSize != 16 {
		t.Errorf("got %+v", k)
	}
	want := []codeobject.Arg{
		{Name: "out", Size: 8, Kind: codeobject.GlobalBuffer, AddressSpace: "global"},
		{Name: "n", Offset: 8, Size: 2, Kind: codeobject.ByValue},
		{Name: "local", Offset: 12, Size: 4, Kind: codeobject.DynamicSharedPointer, AddressSpace: "local", PointeeAlign: 8},
		{Offset: 16, Size: 4, Kind: "hidden_block_count_x"},
	}
	if diff := cmp.Diff(want, k.Args[:4]); diff != "" {
		t.Error(diff)
	}
	for name, leaf := range map[string]string{"recursion": "callees=@middle", "an unknown callee": "callsunknown=true"} {
		if k := kernelOf(t, strings.Replace(source, "abi frame.size=16", "abi "+leaf, 1)); !k.DynamicStack || k.VGPRs != 41 {
			t.Errorf("with %s: got %+v", name, k)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"frame.size=32", "frame.size=1000000", "needs 1000032 bytes of scratch for each work-item, and gfx900 allows 131056"},
		{"lds=16", "lds=70000", "needs 70000 bytes of LDS, and gfx900 allows 65536"},
		{"@text+4", "@_Z13get_global_idj+4", "undefined symbol get_global_id (_Z13get_global_idj): "},
		{"v_mov_b32 0", "v_add3_u32 s1, s2, s3", "cannot encode v_add3_u32 v40, s1, s2, s3 for gfx900"},
	} {
		_, err := latetest.Compile(strings.Replace(module(t, "gfx900"), c.from, c.to, 1), as(hsa, pipeline.CodeObject))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// The loop runs three times, and skips its long body once.
func TestFarBranches(t *testing.T) {
	const body = 17000
	for _, cpu := range []string{"gfx900", "gfx1010", "gfx1200", "gfx1250"} {
		source := "wavepipe-mir 1\ncpu " + cpu + "\nfunc @f {\n" + latetest.Properties + `
			abi role=shader frame.spare=s20
			bb0: wave=bb1
				s4 = s_mov_b32 0
				s5 = s_mov_b32 0
			bb1: wave=bb2|bb3
				s_cmp_eq_u32 s4, 1
				s_cbranch_scc1 bb3
			bb2: wave=bb3
			` + strings.Repeat("s5 = s_add_u32 s5, 100\n", body) + `
			bb3: wave=bb1|bb4
				s4 = s_add_u32 s4, 1
				s_cmp_lt_u32 s4, 3
				s_cbranch_scc1 bb1
			bb4:
				s_endpgm
			}`
		env := pipeline.Env{Triple: "amdgcn"}
		program, err := sim.Load(latetest.MustCompile(t, source, as(env, pipeline.Object)))
		if err != nil {
			t.Fatal(err)
		}
		result, err := program.Call(t.Context(), sim.Call{Function: "f"}, sim.Options{})
		if err != nil || result.SGPRs[5] != 2*100*body {
			t.Fatalf("%s: got %+v, %v", cpu, result, err)
		}
		t.Run(cpu, func(t *testing.T) { checkAssembles(t, source, cpu, env) })
	}
}

func TestWave64NeedsNoAssemblerSwitch(t *testing.T) {
	source := "wavepipe-mir 1\ncpu gfx1100\nfeatures +wavefrontsize64\nfunc @f {\n" + latetest.Properties + `
		bb0:
			vcc = v_cmp_eq_u32 v0, v1
			v0 = v_cndmask_b32 1000, v1, s[2:3] {enc=e64}
			s_setpc_b64 s[30:31]
		}`
	checkAssembles(t, source, "gfx1100", hsa)
}

// On gfx101x no branch may go over exactly 63 dwords, and a far one must wait for a store that reads its registers.
func TestBranchesOfTheFirstRDNA(t *testing.T) {
	for body, want := range map[int]string{62: "s_cmp_eq_u32 s0, s0", 63: "s_nop 0", 1 << 15: "s_waitcnt_depctr depctr_vm_vsrc(0)"} {
		source := "wavepipe-mir 1\ncpu gfx1010\nfunc @f {\n" + latetest.Properties + `
			abi role=shader frame.spare=s20
			bb0: wave=bb1|bb2
				buffer_store_b32 v0, _, s[0:3], s20
				s_cbranch_scc1 bb2
			bb1: wave=bb2
			` + strings.Repeat("s_cmp_eq_u32 s0, s0\n", body) + "bb2:\ns_endpgm\n}"
		if got := latetest.Instructions(latetest.MustCompile(t, source, pipeline.Env{}))[2]; got != want {
			t.Errorf("over %d dwords, the branch is followed by %s", body, got)
		}
	}
}
