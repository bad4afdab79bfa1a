package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/wavepipe/wavepipe/sim"
)

type statistics struct {
	Version int `json:"version"`
	*sim.Stats
}

func (s statistics) Print(out io.Writer) {
	row := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%-17s%s\n", label, fmt.Sprintf(format, args...))
	}
	n, m, o, t := &s.Instructions, &s.Traffic, &s.Occupancy, s.Timing
	row("launch", "%d work-groups, %d waves of %d lanes", s.Workgroups, s.Waves, s.WaveSize)
	row("instructions", "%d: valu %d, trans %d, salu %d, vmem %d, smem %d, lds %d, branch %d, control %d",
		n.Total, n.VALU, n.Trans, n.SALU, n.VMEM, n.SMEM, n.LDS, n.Branch, n.Control)
	row("bytes read", "global %d, scalar %d, lds %d, scratch %d", m.GlobalRead, m.ScalarRead, m.LDSRead, m.ScratchRead)
	row("bytes written", "global %d, lds %d, scratch %d", m.GlobalWrite, m.LDSWrite, m.ScratchWrite)
	row("resources", "%d vgprs, %d sgprs, %d bytes of lds, %d of scratch a lane", o.VGPRs, o.SGPRs, o.LDSBytes, o.ScratchBytes)
	row("occupancy", "%d waves a SIMD, limited by %s", o.WavesPerSIMD, o.LimitedBy)
	if t == nil { // R600 has no timing model
		return
	}
	row("estimated cycles", "%d, or %.4g µs, on %d of the %d compute units of the %s", t.EstimatedCycles, t.Microseconds, t.UnitsUsed, t.ComputeUnits, t.Card)
	var busiest []string
	for _, r := range t.Resources[:min(len(t.Resources), 4)] {
		busiest = append(busiest, fmt.Sprintf("%s %.0f%%", r.Name, 100*r.Busy))
	}
	row("bound by", "%s (busy: %s)", t.Bound, strings.Join(busiest, ", "))
	row("wave cycles", "issue %d; stalled on memory %d, dependencies %d, barriers %d, busy units %d",
		t.IssueCycles, t.MemoryStalls, t.DependencyStalls, t.BarrierStalls, t.UnitStalls)
	label := "worst stalls"
	for _, stall := range t.Stalls {
		row(label, "%d cycles in %d runs of %s: %s", stall.Cycles, stall.Executed, stall.Place, stall.Instruction)
		label = ""
	}
}
