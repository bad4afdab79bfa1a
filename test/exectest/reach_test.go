package exectest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/test/progen"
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

// The generator must make each shape of launch and of module in which faults have hidden from it.
func TestGeneratorReachesKnownShapes(t *testing.T) {
	t.Parallel()
	type program struct {
		*progen.Program
		text string
	}
	has := func(patterns ...string) func(program) bool {
		var all []*regexp.Regexp
		for _, pattern := range patterns {
			all = append(all, regexp.MustCompile(pattern))
		}
		return func(p program) bool {
			return !slices.ContainsFunc(all, func(r *regexp.Regexp) bool { return !r.MatchString(p.text) })
		}
	}
	definitions := func(p program, holds func(body string) bool) (n int) {
		for _, body := range strings.Split(p.text, "define ")[1:] {
			if holds(body) {
				n++
			}
		}
		return n
	}
	shared := func(variable string) func(program) bool {
		return func(p program) bool {
			users := func(kernels bool) int {
				return definitions(p, func(body string) bool {
					return strings.HasPrefix(body, "amdgpu_kernel") == kernels && strings.Contains(body, variable)
				})
			}
			return users(true) > 1 && users(false) > 0
		}
	}
	compiled := func(first func(program) bool, pattern string) func(program) bool {
		shows := regexp.MustCompile(pattern)
		return func(p program) bool {
			if !first(p) {
				return false
			}
			listing, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Data: []byte(p.text)}, wavepipe.Options{CPU: "gfx900"})
			return err == nil && shows.Match(listing)
		}
	}
	shapes := map[string]func(program) bool{
		"groups in three dimensions":          func(p program) bool { return slices.Min(p.Groups[:]) > 1 },
		"items in three dimensions":           func(p program) bool { return slices.Min(p.Block[:]) > 1 },
		"a partial wave in each of 2 groups":  func(p program) bool { return p.Block.Count()%32 != 0 && p.Groups.Count() > 1 },
		"a partial wave after a whole one":    func(p program) bool { return p.Block.Count() > 64 },
		"static LDS of kernels and a callee":  shared("@cell."),
		"dynamic LDS of kernels and a callee": shared("@dynamic"),
		"two names for dynamic LDS":           has(`@dynamic0, i32`, `@dynamic1, i32`),
		"unnamed LDS":                         has(`addrspace\(3\) @\d+, i32`),
		"two unnamed variables":               has(`addrspace\([14]\) @0, i32`, `addrspace\([14]\) @1, i32`),
		"an unnamed function":                 has(`call .* @\d+\(`),
		"a weak variable":                     has(`@weak0 = weak `, `@weak0, i32`),
		"a weak function":                     has(`define weak .*@f0\(`, `call .*@f0\(`),
		"an absent hidden variable":           has(`extern_weak hidden addrspace`, `@absent, null`),
		"an absent hidden function":           has(`extern_weak hidden i32`, `@hook, null`),
		"byval aligned beyond the stack":      has(`call .* byval\(.*\) align (64|128)`),
		"a tail call that is a jump":          compiled(has(` tail call`), `s_setpc_b64 s\[(?:[^3]|3[^0])`),
		"musttail with many arguments":        has(`musttail call .*%depth, `),
		"a long chain of musttail calls":      has(`call i32 @even\(i32 %t`),
		"hundreds of guarded calls": func(p program) bool {
			return definitions(p, func(body string) bool {
				return strings.Count(body, " @f0(") > 200 && strings.Count(body, "br i1") > 200
			}) > 0
		},
		"a scalar load before a store":   compiled(has(`icmp eq i32 %item, `), `s_load_dword s\d+, .*, 0x[0-9a-f]{4,}\n(?:\t[^s].*\n|\ts_[^b].*\n)*?\tglobal_store_dword`),
		"a scalar load before a barrier": compiled(has(`barrier\(\)\n.*\n  br label %b0`), `s_load_dword s\d+, .*, 0x[0-9a-f]{4,}\n(?:\t.*\n)*?\ts_barrier`),
	}
	for _, promise := range []string{"add nuw", "add nsw", "shl nuw", "lshr exact", "or disjoint", "zext nneg", "trunc nsw", "getelementptr inbounds"} {
		made := regexp.MustCompile(`(%t\d+) = ` + promise + ` `)
		shapes["a frozen "+promise] = func(p program) bool {
			return definitions(p, func(body string) bool {
				return strings.Contains(body, "= freeze") && slices.ContainsFunc(made.FindAllStringSubmatch(body, -1), func(m []string) bool {
					return strings.Contains(body, "freeze i32 "+m[1]+"\n") || strings.Contains(body, "freeze ptr addrspace(1) "+m[1]+"\n")
				})
			}) > 0
		}
	}
	for n := uint64(0); n < 2000 && len(shapes) > 0; n++ {
		p := progen.Generate(n, progen.Options{})
		text := p.Device()
		for name, shows := range shapes {
			if shows(program{p, text}) {
				t.Logf("seed %d has %s", n, name)
				delete(shapes, name)
			}
		}
	}
	for name := range shapes {
		t.Errorf("no program has %s", name)
	}
}
