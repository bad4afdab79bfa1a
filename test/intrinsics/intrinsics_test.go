// Package intrinsics tests every row of the AMDGPU intrinsics against llc, and makes the manual's table of them.
package intrinsics

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var chips = strings.Fields("gfx600 gfx700 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1200 gfx1250")

// Halves of registers would only make the two compilers' operands harder to match.
const triple, features = "amdgcn-amd-amdpal", "-real-true16"

// compiled is a call, with our code for it.
type compiled struct {
	call
	object []byte
}

type tester struct {
	*testing.T
	compiler *wavepipe.Compiler
	targets  []*isa.Target
}

// compile returns nil for a call that is refused.
func (t *tester) compile(c call, chip int, verify bool) []byte {
	result, err := t.compiler.Compile(t.Context(), wavepipe.Source{Name: "k.ll", Data: []byte(c.kernel("k"))},
		wavepipe.Options{
			CPU: chips[chip], Triple: triple, Features: features, FileType: wavepipe.Object, Verify: verify, Workers: 1,
		})
	if failure := (*pipeline.Failure)(nil); errors.As(err, &failure) {
		t.Errorf("on %s, %s is neither compiled nor refused: %v", chips[chip], c.op, err)
	} else if err == nil {
		return result
	}
	return nil
}

// working returns the calls of the first signature that compiles, or nil.
func (t *tester) working(op ir.Op, chip int) []call {
	if ops, named := instructionsOf(op, t.targets[chip]); named && len(ops) == 0 && op.Is(ir.OpMatrix|ir.OpBuffer) {
		return nil // as these large families are never made of other instructions
	}
	for _, signature := range signatures(op, t.targets[chip]) {
		all := calls(op, signature)
		if slices.ContainsFunc(all, func(c call) bool { return t.compile(c, chip, false) != nil }) {
			return all
		}
	}
	return nil
}

// repeatsAnother matches the image intrinsics that are left to the one for two dimensions.
var repeatsAnother = regexp.MustCompile(`^image\..*(\.(1d|3d|cube|nortn)|array(msaa)?)$|^image\.[^m].*2dmsaa$`)

// A row is compared on the first and the last chip that have it.
func TestRows(test *testing.T) {
	t := tester{T: test, compiler: wavepipe.New()}
	for _, name := range chips {
		chip, _ := isa.LookupChip(name)
		target, _ := isa.NewTarget(chip, features)
		t.targets = append(t.targets, target)
	}
	groups, batches := map[string][]string{}, make([][]compiled, len(chips))
	for op := range ir.Op(ir.NumOps) {
		name, ours := strings.CutPrefix(op.String(), "llvm.amdgcn.")
		ours = ours && !repeatsAnother.MatchString(name)
		marks, works := "", make([][]call, len(chips))
		for chip := 0; ours && chip < len(chips); chip++ {
			works[chip] = t.working(op, chip)
			marks += map[bool]string{true: "x", false: " "}[works[chip] != nil]
		}
		if !strings.Contains(marks, "x") {
			if ours && op.Describe().Instructions != "" {
				t.Errorf("no chip compiles %s", op)
			}
			continue
		}
		groups[marks] = append(groups[marks], name)
		for _, chip := range slices.Compact([]int{strings.Index(marks, "x"), strings.LastIndex(marks, "x")}) {
			for _, c := range works[chip] {
				if object := t.compile(c, chip, true); object != nil && t.wanted(op, chip) != nil {
					batches[chip] = append(batches[chip], compiled{c, object})
				}
			}
		}
	}
	checkTable(test, groups)
	for chip, batch := range batches {
		test.Run(chips[chip], func(sub *testing.T) { (&tester{sub, nil, t.targets}).compare(chip, batch) })
	}
}

// wanted returns what tells the instruction that a row becomes, or nil if it is no single one.
func (t *tester) wanted(op ir.Op, chip int) func(isa.Op) bool {
	switch ops, _ := instructionsOf(op, t.targets[chip]); {
	case differs.MatchString(op.String() + " " + chips[chip]):
	case op.Is(ir.OpBuffer):
		return func(o isa.Op) bool { return o.Is(isa.Buffer) }
	case len(ops) > 0:
		return func(o isa.Op) bool { return slices.Contains(ops, o) }
	}
	return nil
}

// differs matches the rows and chips where llc cannot be the judge.
var differs = regexp.MustCompile(`^llvm\.amdgcn\.(` + strings.Join([]string{
	`fmad\.ftz`, `fma\.legacy`, `fdot2\.f32\.bf16 gfx950`, // it takes the short form that accumulates in place
	`s\.waitcnt gfx12`,           // we write the waits that these chips have in its place
	`image\.`,                    // TestImages has these
	`fdot2c`,                     // it cannot select this
	`cvt\.scalef32\.sr\.pk\.fp4`, // it loses the old value of the other bytes
}, "|") + `)`)

func (t *tester) compare(chip int, batch []compiled) {
	var module strings.Builder
	for i, c := range batch {
		module.WriteString(c.kernel(fmt.Sprint("k", i)))
	}
	var complaint bytes.Buffer
	llc := exec.Command(testenv.LLVM(t, "llc"), "-mtriple="+triple, "-mcpu="+chips[chip], "-mattr="+features,
		"-filetype=obj")
	llc.Stdin, llc.Stderr = strings.NewReader(module.String()), &complaint
	object, err := llc.Output()
	if err != nil {
		var culprit int
		if _, name, found := strings.Cut(complaint.String(), "on function '@k"); found {
			_, _ = fmt.Sscanf(name, "%d", &culprit)
			t.Errorf("llc cannot compile %s: %.200s", batch[culprit].op, complaint.String())
			op := batch[culprit].op
			t.compare(chip, slices.DeleteFunc(batch, func(c compiled) bool { return c.op == op }))
			return
		}
		t.Fatalf("llc: %.2000s", complaint.String())
	}
	functions := functionsIn(t.T, object)
	for i, c := range batch {
		ours := describe(t.targets[chip], functionsIn(t.T, c.object)["k"], t.wanted(c.op, chip))
		if theirs := describe(t.targets[chip], functions[fmt.Sprint("k", i)], t.wanted(c.op, chip)); ours != theirs {
			t.Errorf("%s\n  ours: %s\n  llc's: %s", c.op, ours, theirs)
		}
	}
	t.Logf("%d calls", len(batch))
}
