package gcn

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
)

func TestInstructions(t *testing.T) {
	for _, c := range readCases(t, "testdata/instructions.txt") {
		for _, chip := range c.header {
			for _, line := range c.lines {
				code, expected, _ := strings.Cut(line, "=>")
				chip := chip
				if chip == "gfx1100" && strings.Contains(code, "exec") {
					chip += "/64"
				}
				t.Run(chip, func(t *testing.T) {
					t.Parallel()
					pad := "; s_nop 7; s_waitcnt 0;"
					if chip >= "gfx1100" && chip < "gfx1200" {
						pad += "s_waitcnt_depctr 0;"
					} else if chip >= "gfx1200" && chip < "gfx600" {
						pad = "; v_nop; s_wait_alu 0;"
					}
					out, err := call(assemble(t, chip, "f:"+strings.ReplaceAll(code+";", ";", pad)+"s_endpgm"), chip, "f")
					if err != nil {
						t.Fatalf("%s: %v", code, err)
					}
					for _, item := range strings.Fields(expected) {
						register, value, _ := strings.Cut(item, "=")
						number, laneText, _ := strings.Cut(register[1:], ".")
						n, _ := strconv.Atoi(number)
						lane, _ := strconv.Atoi(laneText)
						got := out.SGPRs[n]
						if register[0] == 'v' {
							got = out.VGPRs[n][lane]
						}
						if want, err := strconv.ParseInt(value, 0, 64); err != nil || got != uint32(want) {
							t.Errorf("%s: %s is %#x, want %s", code, register, got, value)
						}
					}
				})
			}
		}
	}
}

// withoutSemantics is the list of the operations that cannot be executed.
var withoutSemantics = regexp.MustCompile(`^v_cvt_scale_pk|^image_|^ds_bvh_stack_`)

func TestEveryOperationHasSemantics(t *testing.T) {
	seen := map[isa.Op]bool{}
	for _, name := range isa.ChipNames() {
		chip, _ := isa.LookupChip(name)
		p := assembled(t, chip, nil)
		target, _ := p.target(chip.Features.Has(isa.Wave32))
		r := &run{setup: setup{Program: p, Target: target, Family: target.Family, WaveSize: target.WaveSize, generation: generationOf(target)}}
		for op := isa.Op(1); op < isa.NumOps; op++ {
			if !target.HasOp(op) {
				continue
			}
			in := &inst{Inst: isa.Inst{Op: op}, info: op.Info()}
			for i := range in.info.Operands {
				in.Args[i] = isa.R(isa.V(0), max(target.OperandSize(op, i), 1))
			}
			in.sortOperands()
			if has := r.semantics(in) != nil; has == withoutSemantics.MatchString(op.String()) && !seen[op] {
				t.Errorf("%s on %s: has semantics: %v", op, name, has)
				seen[op] = true
			}
		}
	}
}
