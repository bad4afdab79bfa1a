package llvmrules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/isa"
)

// textureLoads has a load of each queue. All give four dwords.
var textureLoads = map[isa.Op]string{
	isa.BufferLoadFormatXyzw: "raw.buffer.load.format(<4 x i32> %small, i32 %n, i32 0, i32 0)",
	isa.ImageLoad:            "image.load.1d(i32 15, i32 %n, <8 x i32> %image, i32 0, i32 0)",
	isa.ImageGetResinfo:      "image.getresinfo.1d(i32 15, i32 %n, <8 x i32> %image, i32 0, i32 0)",
	isa.ImageSampleLz:        "image.sample.lz.1d(i32 15, float %x, <8 x i32> %image, <4 x i32> %small, i1 0, i32 0, i32 0)",
	isa.ImageGetLod:          "image.getlod.1d(i32 15, float %x, <8 x i32> %image, <4 x i32> %small, i1 0, i32 0, i32 0)",
	isa.ImageMsaaLoad:        "image.msaa.load.2dmsaa(i32 1, i32 %n, i32 %n, i32 %n, <8 x i32> %image, i32 0, i32 0)",
	isa.ImageBvhIntersectRay: "image.bvh.intersect.ray(i32 %n, float %x, <3 x float> %v, <3 x float> %v, <3 x float> %v, <4 x i32> %small)",
}

// textureModule makes a load and then a younger one of another kind, and reads the first or releases both.
func textureModule(first, second isa.Op, then string) string {
	load := func(name string, op isa.Op) string {
		element := "float"
		if op == isa.ImageBvhIntersectRay {
			element = "i32"
		}
		return fmt.Sprintf("%%%s.raw = call <4 x %s> @llvm.amdgcn.%s\n%%%[1]s = bitcast <4 x %[2]s> %%%[1]s.raw to <4 x i32>\n"+
			"call void asm sideeffect \"\", \"~{memory}\"()\ncall void @llvm.amdgcn.sched.barrier(i32 0)\n", name, element, textureLoads[op])
	}
	return fmt.Sprintf(`define amdgpu_cs void @%s.%s.%d(<8 x i32> inreg %%image, <4 x i32> inreg %%small, i32 %%n, float %%x, <3 x float> %%v) {
		%s%scall void @llvm.amdgcn.s.setprio(i16 1)
		%s
		call void @llvm.amdgcn.s.setprio(i16 2)
		call void asm sideeffect "", "v,v"(<4 x i32> %%a, <4 x i32> %%b)
		ret void
	}
	`, first, second, len(then), load("a", first), load("b", second), then)
}

const readsFirst = `%lane = extractelement <4 x i32> %a, i32 0
	call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,v"(i32 %lane)`

var loadWait = regexp.MustCompile(`(vmcnt|loadcnt|samplecnt|bvhcnt)(?:_dscnt)?[( ](?:0x)?(\d+)`)

// loadWaitsOf returns the waits for loads that follow the last load and come before the second marker.
func loadWaitsOf(f function) (waits []string) {
	for _, line := range f.lines[:slices.Index(f.lines, "s_setprio 2")] {
		if strings.HasPrefix(line, "image_") || strings.HasPrefix(line, "buffer_load") {
			waits = nil
		} else if m := loadWait.FindStringSubmatch(line); m != nil {
			waits = append(waits, m[1]+" "+m[2])
		}
	}
	slices.Sort(waits)
	return slices.Compact(waits)
}

func TestTextureWaits(t *testing.T) {
	forChips(t, "gfx900 gfx1030 gfx1100 gfx1200", func(t *testing.T, c chip) {
		var module strings.Builder
		has := func(op isa.Op) bool { return c.HasOp(op) && (op != isa.ImageMsaaLoad || c.Gathers(op)) }
		for first := range textureLoads {
			for second := range textureLoads {
				if first != second && has(first) && has(second) {
					module.WriteString(textureModule(first, second, readsFirst))
					module.WriteString(textureModule(first, second, `fence syncscope("agent") release`))
				}
			}
		}
		options := wavepipe.Options{Triple: "amdgcn-amd-amdpal", CPU: c.Name}
		assembly, err := compiler.Compile(t.Context(), wavepipe.Source{Name: "loads.ll", Data: []byte(module.String())}, options)
		if err != nil {
			t.Fatal(err)
		}
		ours := functionsOf(string(assembly))
		theirs := functionsOf(c.llvm(t, "llc", module.String(), "-mtriple="+options.Triple, "-O1"))
		if len(ours) == 0 || len(ours) != len(theirs) {
			t.Fatalf("we have %d functions and LLVM has %d", len(ours), len(theirs))
		}
		for i, f := range ours {
			if got, want := loadWaitsOf(f), loadWaitsOf(theirs[i]); !slices.Equal(got, want) {
				t.Errorf("%s waits for %q, and LLVM for %q", f.name, got, want)
			}
		}
	})
}
