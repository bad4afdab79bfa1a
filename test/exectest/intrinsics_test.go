package exectest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
)

var mangling = regexp.MustCompile(`^(?:v(\d+))?(i|f|bf)(\d+)$`)

func mangledType(word string) Type {
	m := mangling.FindStringSubmatch(word)
	lanes, _ := strconv.Atoi(m[1])
	bits, _ := strconv.Atoi(m[3])
	return Type{map[string]string{"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}[m[2]+m[3]], bits, lanes}
}

type intrinsicRow struct {
	name, result string
	operands     []string
}

// intrinsicRows returns the wanted ones of those with one result and no pointer, so that a new intrinsic is tried unasked.
func intrinsicRows(t *testing.T, wanted func(ir.Op) bool) (rows []intrinsicRow) {
	for op := range ir.Op(ir.NumOps) {
		result, args, _ := strings.Cut(regexp.MustCompile(`=\S+`).ReplaceAllString(op.Describe().Signature, ""), ": ")
		if strings.HasPrefix(op.String(), "llvm.amdgcn.") && wanted(op) && args != "" && !strings.ContainsAny(args, "pP") && !strings.Contains(result, " ") {
			rows = append(rows, intrinsicRow{op.String(), result, strings.Fields(args)})
		}
	}
	if len(rows) < 80 {
		t.Fatalf("only %d intrinsics were found", len(rows))
	}
	return rows
}

// intrinsics returns every pure target intrinsic.
func intrinsics(t *testing.T, r *rand.Rand) []Operation {
	rows := intrinsicRows(t, func(op ir.Op) bool { return op.Effects()&^ir.Commutes == ir.Pure })
	for _, name := range []string{"sin", "cos", "exp2", "log2", "sqrt"} {
		rows = append(rows, intrinsicRow{"llvm." + name, "F", []string{"0"}})
	}
	var list []Operation
	for _, row := range rows {
		overloads := []string{"i32"}
		if strings.Contains(row.result+strings.Join(row.operands, ""), "F") {
			overloads = []string{"f16", "bf16", "f32", "f64"}
		}
		for _, overload := range overloads {
			resolve := func(word string) Type {
				switch {
				case word == "I" && overload == "f16":
					return integer(16)
				case word == "I":
					return integer(32)
				case len(word) == 1:
					return mangledType(overload)
				}
				return mangledType(word)
			}
			o, operands := Operation{Result: resolve(row.result)}, []string{}
			for _, word := range row.operands {
				if kind, fixed := strings.CutPrefix(word, "#"); fixed {
					operands = append(operands, fmt.Sprint(kind, " ", r.IntN(map[string]int{"i1": 2, "i32": 4}[kind])))
				} else {
					operands, o.Args = append(operands, fmt.Sprint("$", len(o.Args))), append(o.Args, resolve(word))
				}
			}
			o.Text = fmt.Sprintf("%%r = call $R @%s(%s)", row.name, strings.Join(operands, ", "))
			list = append(list, o)
		}
	}
	return list
}

func TestIntrinsicsAgreeWithLLVM(t *testing.T) {
	b := benchWithLLVM(t)
	for i, c := range append(Chips()[:11], Config{CPU: "gfx906"}) {
		r := random(i)
		var trials []*Trial
		for _, o := range intrinsics(t, r) {
			name := regexp.MustCompile(`llvm[\w.]+`).FindString(o.Text)
			if _, err := b.Object(t.Context(), LibraryTrial(o, r).Kernel("k"), c); err == nil {
				for _, trial := range []*Trial{NewTrial(o, r), NewTrial(o, r)} {
					if llvmCanJudge(name, trial, c) {
						trials = append(trials, trial)
					}
				}
			} else if !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), c.CPU) {
				t.Errorf("%v: %v: the error does not name both intrinsic and chip: %v", c, o, err)
			}
		}
		if err := b.Compare(t.Context(), NewComparison("", trials), c, func(trial *Trial, err error) { t.Errorf("%v: %v: %v", c, trial.Operation, err) }); err != nil {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func llvmCanJudge(name string, t *Trial, c Config) bool {
	is := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(name) }
	switch old, from := c.CPU == "gfx600" || c.CPU == "gfx700", t.Args[0].Float; {
	case from == "bfloat" && !is("scalef32"):
		// It truncates to bfloat on old chips, loses the sign of sin(-0), and has no other forms.
		return is(`llvm\.(cos|exp2|log2|sqrt)`) && !old || c.CPU == "gfx1250" && is(`amdgcn\.(rcp|rsq|sqrt|sin|cos|exp2|log|tanh)$`)
	case from == "half" && old && is("class"):
		return false
	case is(`cvt\.pk\.f32`) && strings.HasPrefix(c.CPU, "gfx12") && strings.Contains(t.Text, "i1 1"):
		return false // it picks the half by op_sel, which our decoder does not take on this instruction
	case is(`scalef32\.pk\.\w+\.[bf][pf]8`) && t.sources[0] == constant && strings.Contains(t.Text, "i1 1"):
		return false // it takes the upper half of a 16-bit inline constant, which has none
	case is("alignbyte") && t.sources[2] == constant && strings.Count(string(t.sources), "c") > 1:
		return false // a 16-bit and a 32-bit operand may share a literal, which the simulator takes for two
	case is(`sr\.pk\.fp4|2xpk16`):
		return false // it drops the old value of the first, and overlaps the operands of the second
	}
	// It folds these to the true value, and not to the hardware's.
	return !is(`sin|cos|log|exp|fdiv.fast|frexp`) || strings.Trim(string(t.sources), "c") != ""
}
