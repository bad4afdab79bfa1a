package emit

import (
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

func (e *emitter) resources(f *function) pipeline.Resources {
	t, u := f.target, f.total
	r := pipeline.Resources{
		Name: f.program.Name, IsEntry: f.abi.Role != mir.Callable, CodeBytes: len(f.code),
		SGPRs: int(f.program.TotalSGPRs(e.target)), VGPRs: u.vgprs, AGPRs: u.agprs,
		ScratchBytes: u.stack, DynamicStack: u.dynamicStack, LDSBytes: f.abi.LDS,
		SGPRSpills: int(f.program.SGPRSpills), VGPRSpills: int(f.program.VGPRSpills),
	}
	if r.IsEntry {
		r.Occupancy = min(t.Occupancy(t.TotalVGPRs(u.vgprs, u.agprs), r.SGPRs), t.LDSOccupancy(f.abi.LDS, f.abi.MaxWorkgroupSize))
	}
	if len(f.scopes) > 0 {
		r.File, r.Line = f.scopes[0].File, int(f.scopes[0].Line)
	}
	return r
}
