package exectest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/progen"
)

// selfLoops returns each block that branches to itself, and the block before it.
func selfLoops(listing string) (loops, before []string) {
	blocks := strings.Split(listing, "\n.LBB")
	for i, b := range blocks[1:] {
		label, _, _ := strings.Cut(b, ":")
		if end := strings.Index(b, " .LBB"+label+"\n"); end >= 0 {
			loops, before = append(loops, b[:end]), append(before, blocks[i])
		}
	}
	return loops, before
}

// The generator must make the code in which each kind of fault of TestKnownKindsOfFault would do harm.
func TestGeneratorReachesKnownKindsOfFault(t *testing.T) {
	t.Parallel()
	const some = `(?:[\t;].*\n)*?` // lines that no label parts
	has := func(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }
	type options = wavepipe.Options
	tight := "set(allocate-registers<vgprs=44;sgprs=48>)"
	kinds := []struct {
		name  string
		c     options
		shows func(listing string) bool
	}{
		{"a uniform value read after a divergent loop", options{CPU: "gfx900", StopAfter: "uniformity"}, has(`wavepipe.lane.copy`)},
		{"a reload where EXEC is narrowed", options{CPU: "gfx900", Passes: tight, StopAfter: "allocate-registers"}, has(`saveexec.*\n(?:  .*\n)*bb.*\n(?:  .*\n)*?  v.* = reload`)},
		{"a scalar load through readfirstlane that may have no lanes", options{CPU: "gfx900"}, has(`execz.*\n` + some + `\tv_readfirstlane.*\n` + some + `\ts_load`)},
		{"a uniform loop that may have no lanes", options{CPU: "gfx900"}, func(listing string) bool {
			loops, before := selfLoops(listing)
			for i, loop := range loops {
				if strings.Contains(loop, "s_cbranch_scc") && strings.Contains(before[i], "s_cbranch_execz") {
					return true
				}
			}
			return false
		}},
		{"a load that is awaited after the back edge", options{CPU: "gfx900"}, func(listing string) bool {
			loops, _ := selfLoops(listing)
			return slices.ContainsFunc(loops, func(loop string) bool {
				return strings.Contains(loop, "vmcnt") && strings.LastIndex(loop, "global_load") > strings.LastIndex(loop, "vmcnt")
			})
		}},
		{"a write-back that is awaited", options{CPU: "gfx942"}, has(`buffer_wbl2.*\n\ts_waitcnt`)},
		{"xcnt awaited after a branch that falls through", options{CPU: "gfx1250"}, has(`s_cbranch.*\n;.*\n(?:\t[sv]_.*\n)*\ts_wait_xcnt`)},
		{"a register of spilled scalars saved for all lanes", options{CPU: "gfx900", Passes: tight}, has(`saveexec.*, -1\n` + some + `\tbuffer_store.*\n` + some + `\tv_writelane`)},
		{"a negated float that an integer instruction takes", options{CPU: "gfx900"}, has(`v_cndmask_b32_e64 .*-v`)},
		{"a hazard across a branch", options{CPU: "gfx942"}, has(`:\n\ts_nop|s_cbranch.*\n;.*\n\ts_nop`)},
		{"SCC live across other instructions", options{CPU: "gfx900"}, has(`s_cmp_.*\n\tv_.*\n\ts_cselect`)},
	}
	compiler := wavepipe.New()
	for _, kind := range kinds {
		found := false
		for n := uint64(0); n < 300 && !found; n++ {
			listing, err := compiler.Compile(t.Context(), wavepipe.Source{Data: []byte(progen.Generate(n, progen.Options{}).Device())}, kind.c)
			if err != nil && !OverBudget(Config{Passes: kind.c.Passes}, err) {
				t.Fatalf("seed %d, %v: %v", n, kind.c, err)
			}
			if found = kind.shows(string(listing)); found {
				t.Logf("seed %d has %s", n, kind.name)
			}
		}
		if !found {
			t.Errorf("no program has %s", kind.name)
		}
	}
	for n := uint64(0); strings.Count(progen.Generate(n, progen.Options{}).Device(), "\n") < 15000; n++ {
		if n == 2000 {
			t.Fatal("no kernel is huge")
		}
	}
}
