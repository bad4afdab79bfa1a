package gcn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// variants returns the code that breaks a rule, and the code that keeps it.
func variants(lines []string) (broken, fixed string) {
	for _, line := range lines {
		if line[0] != '+' {
			broken += strings.TrimPrefix(line, "-") + "\n"
		}
		if line[0] != '-' {
			fixed += strings.TrimPrefix(line, "+") + "\n"
		}
	}
	return broken + "s_endpgm\n", fixed + "s_endpgm\n"
}

func wantFault(t *testing.T, err error, rule, register string) {
	t.Helper()
	fault, ok := errors.AsType[*machine.Fault](err)
	if !ok || fault.Rule != rule || fault.Register != strings.TrimPrefix(register, "-") {
		t.Errorf("want %s on %s, got %v", rule, register, err)
	}
}

func TestRules(t *testing.T) {
	for _, c := range readCases(t, "testdata/rules.txt") {
		for _, chip := range c.header[2:] {
			t.Run(c.header[0]+"/"+chip, func(t *testing.T) {
				t.Parallel()
				broken, fixed := variants(c.lines)
				p := assemble(t, chip, "broken:\n"+broken+"fixed:\n"+fixed)
				_, err := call(p, chip, "broken")
				wantFault(t, err, c.header[0], c.header[1])
				if _, err := call(p, chip, "fixed"); err != nil {
					t.Errorf("with the fix: %v", err)
				}
			})
		}
	}
}

func TestEveryPairRuleIsTestedAndDocumented(t *testing.T) {
	manual, err := os.ReadFile(testenv.Root("docs", "simulator-rules.md"))
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	for _, c := range readCases(t, "testdata/rules.txt") {
		if tested[c.header[0]] = true; !strings.Contains(string(manual), "`"+c.header[0]+"`") {
			t.Errorf("%s is not in the manual", c.header[0])
		}
	}
	for _, rule := range pairRules {
		if !tested[rule.name] {
			t.Errorf("%s has no test", rule.name)
		}
	}
}

func TestKernelRules(t *testing.T) {
	for _, c := range []struct{ rule, register, chip, code string }{
		{"vgpr-count", "v8", "gfx900", "-v_mov_b32 v8, 0\n+v_mov_b32 v7, 0"},
		{"vgpr-count", "v8", "gfx1100", "-v_lshlrev_b64 v[7:8], 0, 0\n+v_lshlrev_b64 v[6:7], 0, 0"},
		{"vgpr-count", "a0", "gfx90a", "-v_accvgpr_write_b32 a0, 0"},
		{"sgpr-count", "s12", "gfx900", "-s_mov_b32 s12, 0\n+s_mov_b32 s11, 0"},
		{"sgpr-count", "s14", "gfx803", "s_mov_b32 s14, 0\n-s_mov_b64 vcc, 0"},
		{"shift64-last-vgpr", "v7", "gfx90a", "-v_lshlrev_b64 v[2:3], v7, 1\n+v_lshlrev_b64 v[2:3], v6, 1"},
		{"barrier-mismatch", "-", "gfx900", "v_cmp_gt_u32 vcc, 64, v0\n-s_cbranch_vccz 1\ns_barrier"},
		{"barrier-mismatch", "-", "gfx1200", "+s_barrier_signal -1\ns_barrier_wait -1"},
		{"scratch-bounds", "-", "gfx1100", "-scratch_store_b32 off, v0, off"},
		{"lds-bounds", "-", "gfx1100", "-ds_store_b32 v0, v0"},
		{"pair-last-vgpr", "v15", "gfx1250", "-v_dual_add_f64 v[0:1], v[0:1], v[2:3] :: v_dual_mov_b32 v5, v15\n" +
			"+v_dual_add_f64 v[0:1], v[0:1], v[2:3] :: v_dual_mov_b32 v5, v14"},
		{"first-access-in-clause", "-", "gfx1250", "s_mov_b32 exec_lo, 0\n+global_load_b32 v3, v[0:1], off\ns_clause 1\n" +
			"global_load_b32 v4, v[0:1], off\nglobal_load_b32 v5, v[0:1], off"},
		{"trap-queue", "s0", "gfx803", "-s_trap 2"},
	} {
		t.Run(c.rule+"/"+c.chip, func(t *testing.T) {
			extra := map[string]string{"gfx90a": ".amdhsa_accum_offset 8"}[c.chip]
			run := func(code string) error {
				p := assemble(t, c.chip, fmt.Sprintf("k:\n%s.rodata\n.p2align 6\n.amdhsa_kernel k\n%s\n"+
					".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel", code, extra))
				size := [3]uint32{128, 1, 1}
				_, err := p.Dispatch(context.Background(), &machine.Dispatch{Kernel: "k", Grid: size, Block: size, Memory: p.NewMemory()}, machine.Options{})
				return err
			}
			broken, fixed := variants(strings.Split(c.code, "\n"))
			wantFault(t, run(broken), c.rule, c.register)
			if err := run(fixed); err != nil {
				t.Errorf("with the fix: %v", err)
			}
		})
	}
}
