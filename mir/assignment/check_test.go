package assignment

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/text"
)

func parse(t *testing.T, abi, body string) *mir.Func {
	t.Helper()
	f := new(mir.Func)
	source := fmt.Sprintf("func @f {\nproperties selected,no-phis,exec-masked\nabi maxsgprs=40 maxvgprs=8 %s\n%s\n}", abi, body)
	if err := text.ParseFunc("f.mir", []byte(strings.ReplaceAll(source, " / ", "\n")), f); err != nil {
		t.Fatal(err)
	}
	chip, _ := isa.LookupChip("gfx1100")
	f.Target, _ = isa.NewTarget(chip, "")
	return f
}

func TestCheck(t *testing.T) {
	const (
		sum  = "bb0: / %0:v1 = copy v0 / %1:v1 = v_not_b32 %0 / %2:v1 = v_xor_b32 %0, %1 / v0 = copy %2 / return v0"
		loop = "bb0: succs=bb1 wave=bb1 / %0:s1 = copy s0 / %1:s1 = copy 7 / bb1: succs=bb1|bb2 wave=bb1|bb2 / " +
			"%2:s1 = s_not_b32 %0 / s_cmp_eq_u32 %2, %1 / s_cbranch_scc1 bb1 / bb2: / return"
		top, end = "bb0: succs=bb1 wave=bb1 / ", " / s_cbranch_scc1 bb1 / bb2: / return"
		head     = " / bb1: succs=bb1|bb2 wave=bb1|bb2 / "
		call     = "bb0: / %0:s1 = s_not_b32 s0 / call s[4:5] / s0 = copy %0 / return s0"
	)
	for _, c := range []struct{ before, after, want string }{
		{sum, "bb0: / v1 = v_not_b32 v0 / v0 = v_xor_b32 v0, v1 / return v0", ""},
		{sum, "bb0: / v0 = v_not_b32 v0 / v0 = v_xor_b32 v0, v0 / return v0", "v0 does not hold the value of %0"},
		{sum, "bb0: / v1 = v_not_b32 v0 / v1 = v_xor_b32 v0, v1 / return v0", "v0 does not hold the value of v0"},
		{sum, "bb0: / spill v0 {offset=8} / v0 = v_not_b32 v0 / v1 = reload {offset=8} / v0 = v_xor_b32 v1, v0 / return v0", ""},
		{sum, "bb0: / spill v0 {offset=8} / v0 = v_not_b32 v0 / v1 = reload {offset=4} / v0 = v_xor_b32 v1, v0 / return v0", "v1 does not hold"},
		{sum, "bb0: / v9 = v_not_b32 v0 / v0 = v_xor_b32 v0, v9 / return v0", "v9 is beyond the function's budget"},
		{sum, "bb0: / v1 = v_not_b32 v0 / v0 = v_or_b32 v0, v1 / return v0", "new, changed or moved"},
		{sum, "bb0: / v1 = v_not_b32 v0", "has lost a v_xor_b32"},
		{strings.Replace(sum, "v_not_b32 %0", "v_not_b32 v1 {flags=early_clobber}", 1),
			"bb0: / v1 = v_not_b32 v1 / v0 = v_xor_b32 v0, v1 / return v0", "may share no register"},
		{loop, top + "s1 = copy 7" + head + "s2 = s_not_b32 s0 / s_cmp_eq_u32 s2, s1" + end, ""},
		{loop, top + "s1 = copy 7" + head + "s0 = s_not_b32 s0 / s_cmp_eq_u32 s0, s1" + end, "in bb1, at 's0 = s_not_b32 s0'"},
		{loop, top + head + "s2 = s_not_b32 s0 / s1 = copy 7 / s_cmp_eq_u32 s2, s1" + end, ""},
		{loop, top + head + "s2 = s_not_b32 s0 / s1 = copy 8 / s_cmp_eq_u32 s2, s1" + end, "s1 does not hold the value of %1"},
		{loop, top + "s1 = copy 7" + head + "s28 = s_not_b32 s0 / s_cmp_eq_u32 s28, s1" + end, "s28 is in Frame.Spare"},
		{call, "bb0: / s1 = s_not_b32 s0 / call s[4:5] / s0 = copy s1 / return s0", "s0 does not hold"},
		{call, "bb0: / s34 = s_not_b32 s0 / call s[4:5] / s0 = copy s34 / return s0", ""},
		{call, "bb0: / s35 = s_not_b32 s0 / call s[4:5] / s0 = copy s35 / return s0", "s35 is the caller's"},
	} {
		before, after := Take(parse(t, "", c.before)), parse(t, "frame.spare=s28 frame.saved=s34", c.after)
		err := before.Check(after)
		if err == nil {
			err = before.CheckReserved(after)
		}
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s\nwant %q, got %v", c.after, c.want, err)
		}
	}
}

func TestACallKeepsTheScratchDescriptor(t *testing.T) {
	f := parse(t, "", "bb0: / call s[4:5] / buffer_store_b32 v40, _, s[0:3], 0 / return")
	chip, _ := isa.LookupChip("gfx900")
	f.Target, _ = isa.NewTarget(chip, "")
	if err := Take(f).Check(f); err != nil {
		t.Error(err)
	}
}
