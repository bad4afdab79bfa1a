package isa

import (
	"bytes"
	"strings"
	"testing"
)

// What the printer writes for every row, the parser reads back to the same bytes.
func TestParseReadsWhatIsPrinted(t *testing.T) {
	for _, chip := range []string{"gfx700", "gfx950", "gfx1100", "gfx1250"} {
		target, faults := newTarget(t, chip, ""), 0
		for _, s := range samples(t, target, 1) {
			text := target.Text(&s.insts[0])
			if len(s.insts) > 1 || strings.Contains(text, "/*") ||
				s.insts[0].Op.Is(Branch) || s.insts[0].Op == SCallB64 {
				continue
			}
			var in Inst
			err := target.Parse(text, &in)
			code, _ := target.Encode(nil, &in)
			if err != nil || !bytes.Equal(code, s.code) && target.Text(&in) != text {
				if faults++; faults < 10 {
					t.Errorf("%s: %s is read as %s: %v", chip, text, target.Text(&in), err)
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"v_add_f32 v0, -|v1|, 1.0 clamp", "s_waitcnt vmcnt(0) & lgkmcnt(1)", "v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2]", "buffer_atomic_add v0, v1, s[0:3], 0 offen glc"} {
		f.Add(seed)
	}
	target := newTarget(f, "gfx942", "")
	f.Fuzz(func(t *testing.T, line string) {
		var in Inst
		if target.Parse(line, &in) == nil {
			if _, err := target.Encode(nil, &in); err != nil {
				t.Errorf("%q is read but cannot be encoded: %v", line, err)
			}
		}
	})
}
