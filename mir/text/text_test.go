package text

import (
	_ "embed"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/mirnames"
)

// version1 has every key and form of version 1, which later releases must go on reading.
//
//go:embed testdata/version1.mir
var version1 string

func TestVersion1(t *testing.T) {
	var f mir.Func
	if err := ParseFunc("f.mir", []byte(version1), &f); err != nil {
		t.Fatal(err)
	}
	words := func(s string) []string { return strings.Fields(strings.ReplaceAll(s, "  abi ", " ")) }
	if diff := cmp.Diff(words(version1), words(string(PrintFunc(&f)))); diff != "" {
		t.Error(diff)
	}
	want := []mir.Operand{
		mir.Regs(mir.VGPR, mir.FirstVirtual+9, 1), mir.Regs(mir.VGPR, mir.FirstVirtual+5, 1).With(isa.Neg | isa.Abs),
		mir.Imm(0xffffffff), mir.Imm(0x3f000000).With(isa.Lit),
	}
	if diff := cmp.Diff(want, f.Layout[0].Insts[2].Args); diff != "" {
		t.Error(diff)
	}
}

// A new field needs a place here and in package mirwire.
func TestAllFieldsAreKnown(t *testing.T) {
	for value, want := range map[any]int{&mir.Inst{}: 8, &mir.Operand{}: 4, &mir.Shape{}: 3, &mir.Memory{}: 6, &mir.Block{}: 5, &isa.Attrs{}: 7} {
		if got := reflect.TypeOf(value).Elem().NumField(); got != want {
			t.Errorf("%T has %d fields, and the text knows %d", value, got, want)
		}
	}
	for op := isa.Op(1); op < isa.NumOps; op++ {
		if found, _ := mirnames.Op(op.String()); found != op {
			t.Errorf("two operations are named %s", op)
		}
	}
}

func TestErrors(t *testing.T) {
	for body, want := range map[string]string{
		"bb0:\n  v0 = v_mov_b33 v1":      "f.mir:3:8: error: unknown operation 'v_mov_b33'; did you mean 'v_mov_b32'?",
		"bb0:\n  v_mov_b32 v0, v1":       "has 1 results, not 0",
		"bb0:\n  v0 = copy %x":           "%x is nowhere given a class",
		"bb0:\n  %x:v1 = copy %x:s1":     "already has the class v1",
		"bb0:\n  %x:v2 = copy %x[2]":     "has only 2 dwords",
		"bb0:\n  v0 = copy w1":           "unknown register 'w1'",
		"bb0:\n  v0 = copy v1 {ofset=1}": "did you mean 'offset'?",
		"bb0:\n  v0 = copy v1 {sel=300}": "out of range",
		"bb0: succs=bb1":                 "there is no block bb1",
		"bb0:\nbb0:":                     "is there twice",
		"bb99999999:":                    "expected a block from",
		"  return":                       "expected a block",
	} {
		err := ParseFunc("f.mir", []byte("func @f {\n"+body+"\n}"), new(mir.Func))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", body, err, want)
		}
	}
	if _, err := ParseFile("f.mir", []byte("wavepipe-mir 2")); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version gives %v", err)
	}
	if _, err := ParseFile("f.mir", []byte("wavepipe-mir 1\n\n| @g = global what")); err == nil || !strings.HasPrefix(err.Error(), "f.mir:3:15:") {
		t.Errorf("a fault in the IR gives %v", err)
	}
}

func TestSpellings(t *testing.T) {
	for _, c := range [][3]string{
		{"gfx900", "v0 = v_add_f32 1.0, v1", "v0 = v_add_f32 0x3f800000, v1"},
		{"gfx900", "v0 = v_add_f32 v1, 2.5e-1.neg {enc=e64}", "v0 = v_add_f32 v1, 0x3e800000.neg {enc=e64}"},
		{"gfx900", "v0 = v_add_f32 1.neg, 0x1e5", "v0 = v_add_f32 1.neg, 485"},
		{"gfx900", "v0 = v_add_f16 -2.0, v1", "v0 = v_add_f16 0xc000, v1"},
		{"gfx900", "v[0:1] = v_add_f64 0.5, v[2:3]", "v[0:1] = v_add_f64 0x3fe0000000000000:2, v[2:3]"},
		{"gfx900", "%x:s2 = copy 1e3", "%x:s2 = copy 0x408f400000000000:2"},
		{"gfx900", "s_waitcnt vmcnt(0) ; (a comment)", "s_waitcnt 0xf70"},
		{"gfx1100", "s_waitcnt vmcnt(1) lgkmcnt(0) {flags=pinned}", "s_waitcnt 0x407 {flags=pinned}"},
		{"gfx1100", "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)", "s_delay_alu 0x11"},
		{"gfx900", "%x:s1 = s_getreg_b32 hwreg(HW_REG_MODE, 0, 4)", "%x:s1 = s_getreg_b32 0x1801"},
		{"gfx900", "s_waitcnt vmcount(0)", "f.mir:3:11: error"},
		{"gfx900", "v0 = copy vmcnt(0)", "f.mir:3:11: error: copy takes no"},
	} {
		print := func(line string) string {
			chip, _ := isa.LookupChip(c[0])
			var f mir.Func
			f.Target, _ = isa.NewTarget(chip, "")
			if err := ParseFunc("f.mir", []byte("func @f {\nbb0:\n"+line+"\n}"), &f); err != nil {
				return err.Error()
			}
			return string(PrintFunc(&f))
		}
		if got := print(c[1]); strings.HasPrefix(got, "func") && got != print(c[2]) || got[1] == '.' && !strings.HasPrefix(got, c[2]) {
			t.Errorf("%s is not %s:\n%s", c[1], c[2], got)
		}
	}
}
