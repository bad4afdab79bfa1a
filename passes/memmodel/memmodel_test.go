package memmodel_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/passes/internal/latetest"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// An operation is one access as LLVM IR and as machine IR.
type operation struct{ ir, mir string }

func operations() (all []operation) {
	for _, space := range []struct{ name, pointer, load, store, swap string }{
		{"global", "ptr addrspace(1) %g", "global_load_b32 v[0:1], _", "global_store_b32 v[0:1], v2, _", "_ = global_atomic_swap_b32 v[0:1], v2, _"},
		{"local", "ptr addrspace(3) %l", "ds_load_b32 v0", "ds_store_b32 v0, v2", "v9 = ds_storexchg_rtn_b32 v0, v2"},
		{"global|local|private", "ptr %f", "flat_load_b32 v[0:1], _", "flat_store_b32 v[0:1], v2, _", "_ = flat_atomic_swap_b32 v[0:1], v2, _"},
	} {
		add := func(ir, mir, attrs string) {
			all = append(all, operation{ir, fmt.Sprintf("%s {space=%s %s}", mir, space.name, attrs)})
		}
		add("%x = load volatile i32, "+space.pointer, "v9 = "+space.load, "access=volatile")
		add("store volatile i32 %v, "+space.pointer, space.store, "access=volatile")
		add("store i32 %v, "+space.pointer+", !nontemporal !{i32 1}", space.store, "access=nontemporal")
		for _, scope := range []string{"wavefront", "workgroup", "agent", "system"} {
			for _, order := range []string{"monotonic", "acquire", "release", "acq_rel", "seq_cst"} {
				how, attrs := fmt.Sprintf(" syncscope(%q) %s", strings.TrimSuffix(scope, "system"), order), "ordering="+order+" scope="+scope
				if order != "release" && order != "acq_rel" {
					add("%x = load atomic i32, "+space.pointer+how+", align 4", "v9 = "+space.load, attrs)
				}
				if order != "acquire" && order != "acq_rel" {
					add("store atomic i32 %v, "+space.pointer+how+", align 4", space.store, attrs)
				}
				add("%x = atomicrmw xchg "+space.pointer+", i32 %v"+how, space.swap, attrs)
				if order != "monotonic" && space.name == "global" {
					all = append(all, operation{"fence" + how, "fence {" + attrs + "}"})
				}
			}
		}
	}
	return all
}

var (
	access  = regexp.MustCompile(`^(global|flat|ds)_(load|store|atomic|read|write|wrxchg)\S* .*?((?: (?:[gsd]lc|sc[01]|nt|th:\S+|scope:\S+))*)$`)
	ignored = regexp.MustCompile(`^(v_|s_mov|s_nop|s_delay|s_clause|s_wait_(bvh|sample|exp|x)cnt)`)
)

// shapes reduces each function to its waits, its cache operations and the cache bits of its accesses.
func shapes(assembly []byte) (list []string) {
	for function := range bytes.SplitSeq(assembly, []byte("; -- End function")) {
		function, _, _ = bytes.Cut(function, []byte("s_setprio"))
		var parts []string
		for _, line := range latetest.Instructions(function) {
			line, _, _ = strings.Cut(line, "  ")
			if m := access.FindStringSubmatch(line); m != nil {
				parts = append(parts, "access"+m[3])
			} else if !ignored.MatchString(line) {
				parts = append(parts, line)
			}
		}
		const stores, loads = "s_waitcnt_vscnt null, 0x0", "s_waitcnt vmcnt(0)" // in either order
		list = append(list, strings.ReplaceAll(strings.Join(parts, "; "), stores+"; "+loads, loads+"; "+stores))
	}
	return list
}

// These are the rules in which we differ from LLVM 22, or that its IR does not reach in the test below.
func TestCases(t *testing.T) {
	suite := latetest.Suite{Before: []string{"memory-model"}, Pass: "insert-waits"}
	suite.Run(t, "testdata/cases.txt")
}

// Before each operation, accesses of every kind are left outstanding, so that no wait is dropped.
func TestAgainstLLVM(t *testing.T) {
	llc, all := testenv.LLVM(t, "llc"), operations()
	var module, functions strings.Builder
	for i, o := range all {
		fmt.Fprintf(&module, `define i32 @f%d(ptr addrspace(1) %%g, ptr addrspace(3) %%l, ptr %%f, i32 %%v) {
			store atomic i32 %%v, ptr addrspace(1) %%g syncscope("wavefront") monotonic, align 4
			store atomic i32 %%v, ptr addrspace(3) %%l syncscope("wavefront") monotonic, align 4
			%%u = load atomic i32, ptr addrspace(1) %%g syncscope("wavefront") monotonic, align 4
			%s
			call void @llvm.amdgcn.s.setprio(i16 1)
			ret i32 %%u }`+"\n", i, o.ir)
		fmt.Fprintf(&functions, `func @f%d {
			%s
			bb0:
			global_store_b32 v[0:1], v2, _ {space=global ordering=monotonic scope=wavefront}
			ds_store_b32 v0, v2
			v8 = global_load_b32 v[0:1], _
			%s
			s_setprio 1
			s_setpc_b64 s[30:31]
			}`+"\n", i, latetest.Properties, o.mir)
	}
	for _, chip := range []string{"gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1100,+cumode", "gfx1200"} {
		t.Run(chip, func(t *testing.T) {
			t.Parallel()
			cpu, features, _ := strings.Cut(chip, ",")
			cmd := exec.Command(llc, "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+cpu, "-mattr="+features)
			cmd.Stdin = strings.NewReader(module.String())
			theirs, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			source := "wavepipe-mir 1\ncpu " + cpu + "\nfeatures " + features + "\n" + functions.String()
			ours := latetest.MustCompile(t, source, pipeline.Env{OS: pipeline.HSA}, "memory-model", "insert-waits")
			got, want := shapes(ours), shapes(theirs)
			for i, o := range all {
				if got[i] != want[i] {
					t.Errorf("%s\n got %s\nwant %s", o.ir, got[i], want[i])
				}
			}
		})
	}
}
