package sim_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

// litmus is one kernel of testdata/litmus.ll, for a chip and a scope.
type litmus struct{ kernel, chip, features, scope string }

// splitGroup reports whether the waves of a group can be behind different caches.
func (l litmus) splitGroup() bool {
	return l.features == "+tgsplit" || len(l.chip) == 7 && l.chip != "gfx1250" && l.features != "+cumode"
}

func (l litmus) run(t *testing.T, object []byte) error {
	program := must(sim.Load(object))
	for writer := range int32(2) {
		launch := &sim.Launch{Kernel: l.kernel, Grid: []int{128}, Block: []int{64}, Args: []sim.Arg{
			sim.Buffer([]int32{0, 0}), sim.Buffer([]int32{0, 0}), sim.Buffer([]int32{0}), sim.Value(writer)}}
		if l.scope == "workgroup" {
			launch.Block = launch.Grid
		}
		// Behind one cache, atomic loads and stores that wait for nothing are plain ones in the machine code.
		launch.Args[1].Atomic = l.kernel == "buffering" && l.scope == "workgroup" && !l.splitGroup()
		result, err := program.Run(t.Context(), launch, sim.Options{MaxInstructions: 100_000})
		switch {
		case err != nil:
			return err
		case l.kernel == "buffering" && !slices.Contains(sim.Elements[int32](result.Buffers[0]), 1):
			return errors.New("neither party saw the other's flag")
		case l.kernel != "buffering" && result.Buffers[2][0] != 42:
			return fmt.Errorf("the result is %d", result.Buffers[2][0])
		}
	}
	return nil
}

// control is a kind of cache control or wait, what is left when it is removed, and where it is needed.
type control struct {
	name, pattern, rest string
	needed              func(litmus) bool
}

func anyApart(l litmus) bool   { return l.scope != "workgroup" || l.splitGroup() }
func dataApart(l litmus) bool  { return l.kernel != "buffering" && anyApart(l) }
func dataAcross(l litmus) bool { return l.kernel != "buffering" && l.scope != "workgroup" }
func separateL2s(l litmus) bool {
	return dataAcross(l) && slices.Contains([]string{"gfx942", "gfx950", "gfx1250"}, l.chip)
}

var controls = []control{
	{"invalidation", `(buffer_(wbinvl1|inv |gl0_inv)|global_inv).*`, "", dataApart},
	{"invalidation of GL1", `buffer_gl1_inv`, "", dataAcross},
	{"write-back", `(buffer_wbl2|global_wb) .*`, "", separateL2s},
	{"bits of a load", `(_load_.*?)( (glc|dlc|sc0|sc1|scope:\w+))+`, "$1", anyApart},
	{"bits of a store", `(_store_.*?)( (sc0|sc1|scope:\w+))+`, "$1", func(l litmus) bool { return separateL2s(litmus{chip: l.chip, scope: l.scope}) }},
	{"wait for stores", `s_waitcnt_vscnt.*|s_wait_storecnt .*`, "", anyApart},
	{"wait for a store, to gfx9", `(_store_.*\n(?:\s+(?:[vs]_[^w]|s_waitcnt [el]|buffer_wbl2|ds_|;).*\n|[.;].*\n)*?\s+s_waitcnt) vmcnt\(0\)`, "$1 expcnt(0)",
		func(l litmus) bool { return len(l.chip) == 6 && anyApart(l) }},
	{"wait for LDS", `(ds_(?:write|store).*\n(?:.*\n)*?\s+s_waitcnt.*) lgkmcnt\(0\)((?:.*\n){1,3}\s+s_barrier)`, "$1 expcnt(0)$2",
		func(l litmus) bool { return l.kernel == "barrier" }},
}

func TestLitmus(t *testing.T) {
	source := string(must(os.ReadFile("testdata/litmus.ll")))
	compiler := wavepipe.New()
	for _, target := range append(strings.Fields("gfx90a+tgsplit gfx942+tgsplit gfx1100+cumode gfx1200+cumode gfx1010"), chips...) {
		for _, scope := range []string{"workgroup", "agent", ""} {
			t.Run(target+"/"+scope, func(t *testing.T) {
				t.Parallel()
				l := litmus{chip: target, scope: scope}
				if i := strings.Index(target, "+"); i >= 0 {
					l.chip, l.features = target[:i], target[i:]
				}
				ir := llvm(t, "opt", []byte(strings.ReplaceAll(source, "SCOPE", scope)), "-passes=always-inline,globaldce", "-S")
				ours := must(compiler.Compile(t.Context(), wavepipe.Source{Name: "litmus.ll", Data: ir}, wavepipe.Options{Triple: hsa, CPU: l.chip, Features: l.features}))
				l.check(t, "ours", string(ours))
				l.check(t, "LLVM's", string(llvm(t, "llc", ir, "-mtriple="+hsa, "-mcpu="+l.chip, "-mattr="+l.features)))
			})
		}
	}
}

// check runs each kernel as it is, and then without each control that it has and needs.
func (l litmus) check(t *testing.T, whose, text string) {
	assemble := func(text string) []byte {
		return llvm(t, "llvm-mc", []byte(text), "-triple="+hsa, "-mcpu="+l.chip, "-mattr="+l.features, "-filetype=obj")
	}
	kernels := []string{"message", "lock", "buffering", "barrier"}
	if l.scope != "workgroup" {
		kernels = kernels[:3]
	}
	whole := assemble(text)
	for _, l.kernel = range kernels {
		if err := l.run(t, whole); err != nil {
			t.Errorf("%s, %s: %v", l.kernel, whose, err)
		}
	}
	for _, c := range controls {
		pattern := regexp.MustCompile(c.pattern)
		var without []byte
		for _, l.kernel = range kernels {
			_, body, _ := strings.Cut(text, "\n"+l.kernel+":")
			if body, _, _ = strings.Cut(body, ".amdhsa_kernel"); !c.needed(l) || !pattern.MatchString(body) {
				continue
			}
			if without == nil {
				without = assemble(pattern.ReplaceAllString(text, c.rest))
			}
			err := l.run(t, without)
			if t.Logf("%s, %s, without the %s: %.30v", l.kernel, whose, c.name, err); err == nil {
				t.Errorf("%s, %s: it passes without the %s", l.kernel, whose, c.name)
			}
		}
	}
}
