package hazards_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
	"github.com/wavepipe/wavepipe/pipeline"
)

func TestEveryRule(t *testing.T) {
	suite := latetest.Suite{
		Before: []string{"insert-waits"}, Pass: "hazards", Needed: true,
	}
	names := slices.Concat(suite.Run(t, "testdata/states.txt"), suite.Run(t, "testdata/matrix.txt"), suite.Run(t, "testdata/later.txt"))
	suite.Needed = false // there is no callee to run, and the simulator lacks some of these registers
	suite.Run(t, "testdata/calls.txt")
	names = slices.Concat(names, suite.Run(t, "testdata/faults.txt"), suite.Run(t, "testdata/lasting.txt"))
	for _, cpu := range isa.ChipNames() {
		parts, err := latetest.PartsOf(cpu, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range parts.Hazards.Rows {
			if !slices.Contains(names, row.Name) {
				t.Errorf("no case for %s, a hazard of %s", row.Name, cpu)
			}
		}
	}
}

// Past the number of producers that a join tells apart, the last path's hazard still holds.
func TestJoinOfManyPaths(t *testing.T) {
	const paths = 300
	var source strings.Builder
	source.WriteString("wavepipe-mir 1\ncpu gfx900\nfunc @f {\n" + latetest.Properties + "\nabi role=shader\n")
	for n := range paths {
		written := map[bool]string{false: "s5", true: "s4"}[n == paths-1]
		fmt.Fprintf(&source, "bb%d: wave=bb%d|bb%d\n%s = v_readfirstlane_b32 v2\ns_cbranch_execz bb%[3]d\n", n, n+1, paths+1, written)
	}
	fmt.Fprintf(&source, "bb%d:\ns_endpgm\nbb%d:\nv3 = buffer_load_b32 _, s[12:15], s4\ns_endpgm\n}\n", paths, paths+1)
	code := latetest.Instructions(latetest.MustCompile(t, source.String(), pipeline.Env{}, "hazards"))
	if got := code[len(code)-3]; got != "s_nop 3" && got != "s_nop 4" {
		t.Errorf("the load follows %s", got)
	}
}
