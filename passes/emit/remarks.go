package emit

import (
	"fmt"
	"sort"
	"strings"

	"github.com/wavepipe/wavepipe/pipeline"
)

// explainOccupancy says what keeps more waves of each entry point off a SIMD, and what would let one more on.
func (e *emitter) explainOccupancy(c *pipeline.Context) {
	for _, f := range e.funcs {
		if f == nil {
			continue
		}
		if r := e.resources(f); r.IsEntry {
			c.AddRemark(pipeline.Remark{
				Kind: pipeline.Explained, Name: "occupancy", Function: r.Name, File: r.File, Line: r.Line,
				Message: fmt.Sprintf("occupancy is %d of %d waves for each SIMD%s", r.Occupancy, f.target.MaxWaves,
					limitsOf(f, r)),
			})
		}
	}
}

func limitsOf(f *function, r pipeline.Resources) string {
	t, group := f.target, f.abi.MaxWorkgroupSize
	if r.Occupancy >= t.MaxWaves {
		return ""
	}
	var limits []string
	limit := func(what string, used int, waves func(int) int) {
		if waves(used) > r.Occupancy {
			return
		}
		fewer := sort.Search(used, func(n int) bool { return waves(n) <= r.Occupancy }) - 1
		if fewer >= 0 {
			limits = append(limits, fmt.Sprintf("%d %s (%d would allow %d)", used, what, fewer, waves(fewer)))
		}
	}
	limit("vector registers", t.TotalVGPRs(r.VGPRs, r.AGPRs), func(n int) int { return t.Occupancy(n, 0) })
	limit("SGPRs", r.SGPRs, func(n int) int { return t.Occupancy(0, n) })
	limit(fmt.Sprint("bytes of LDS for a work-group of ", group), r.LDSBytes, func(n int) int {
		return t.LDSOccupancy(n, group)
	})
	if t.LDSOccupancy(0, group) <= r.Occupancy {
		limits = append(limits, fmt.Sprintf("work-groups of %d, of which only whole ones fit", group))
	}
	return ", limited by " + strings.Join(limits, " and by ")
}
