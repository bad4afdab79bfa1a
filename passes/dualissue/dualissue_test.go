package dualissue_test

import (
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/passes/internal/latetest"
	"github.com/wavepipe/wavepipe/pipeline"
)

func TestPairs(t *testing.T) {
	for _, c := range []struct{ name, chip, code, want string }{
		{"adjacent", "gfx1100", "v0 = v_mov_b32 0; v1 = v_add_f32 v2, v3", "v_dual_mov_b32 v0, 0 :: v_dual_add_f32 v1, v2, v3"},
		{"exchanged", "gfx1100", "v0 = v_and_b32 1, v4; v1 = v_mov_b32 0", "v_dual_mov_b32 v1, 0 :: v_dual_and_b32 v0, 1, v4"},
		{"commuted", "gfx1100", "v0 = v_add_f32 v4, v5; v1 = v_sub_f32 v8, v9", "v_dual_add_f32 v0, v4, v5 :: v_dual_subrev_f32 v1, v9, v8"},
		{"moved up", "gfx1200", "v0 = v_mov_b32 0; v2 = v_rcp_f32 v3; v1 = v_mov_b32 0", "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0; v_rcp_f32_e32 v2, v3"},
		{"wide", "gfx1250", "v0 = v_mov_b32 0; v2 = v_fma_f32 v3, v4, v5", "v_dual_mov_b32 v0, 0 :: v_dual_fma_f32 v2, v3, v4, v5"},
		{"first sources of one parity", "gfx1100", "v0 = v_sub_f32 v0, v1; v1 = v_sub_f32 v2, v3", "v_dual_sub_f32 v0, v0, v1 :: v_dual_subrev_f32 v1, v3, v2"},
		{"second sources of one parity", "gfx1151", "v0 = v_add_f32 1, v4; v1 = v_add_f32 1, v6", "v_add_f32_e32 v0, 1, v4; v_add_f32_e32 v1, 1, v6"},
		{"moves of one parity", "gfx1103", "v0 = v_mov_b32 v4; v1 = v_mov_b32 v6", "v_mov_b32_e32 v0, v4; v_mov_b32_e32 v1, v6"},
		{"parity is free later", "gfx1200", "v0 = v_add_f32 1, v4; v1 = v_add_f32 1, v6", "v_dual_add_f32 v0, 1, v4 :: v_dual_add_f32 v1, 1, v6"},
		{"beside 64 bits", "gfx1250", "v[0:1] = v_add_f64 v[4:5], v[8:9]; v2 = v_mov_b32 v14", "v_dual_add_f64 v[0:1], v[4:5], v[8:9] :: v_dual_mov_b32 v2, v14"},
		{"last register", "gfx1250", "v[0:1] = v_add_f64 v[4:5], v[8:9]; v2 = v_mov_b32 v31", "v_add_f64_e32 v[0:1], v[4:5], v[8:9]; v_mov_b32_e32 v2, v31"},
		{"last register as addend", "gfx1250", "v[0:1] = v_add_f64 v[4:5], v[8:9]; v15 = v_fmac_f32 v2, v3, v15", "v_add_f64_e32 v[0:1], v[4:5], v[8:9]; v_fmac_f32_e32 v15, v2, v3"},
		{"dependent", "gfx1100", "v0 = v_mov_b32 0; v1 = v_mov_b32 v0", "v_mov_b32_e32 v0, 0; v_mov_b32_e32 v1, v0"},
		{"moved down", "gfx1100", "v0 = v_mov_b32 0; v2 = v_rcp_f32 v1; v1 = v_mov_b32 0", "v_rcp_f32_e32 v2, v1; v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0"},
		{"would pass a reader", "gfx1100", "v0 = v_mov_b32 0; v2 = v_xor_b32 v0, v1; v1 = v_mov_b32 0", "v_mov_b32_e32 v0, 0; v_xor_b32_e32 v2, v0, v1; v_mov_b32_e32 v1, 0"},
		{"would pass exec", "gfx1100", "v0 = v_mov_b32 0; exec_lo = s_mov_b32 1; v1 = v_mov_b32 0", "v_mov_b32_e32 v0, 0; s_mov_b32 exec_lo, 1; v_mov_b32_e32 v1, 0"},
	} {
		source := "wavepipe-mir 1\ncpu " + c.chip + "\nfunc @f {\n" + latetest.Properties + "\nbb0:\n" + strings.ReplaceAll(c.code, "; ", "\n") + "\n}\n"
		if got := strings.Join(latetest.Instructions(latetest.MustCompile(t, source, pipeline.Env{}, "dual-issue")), "; "); got != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}
