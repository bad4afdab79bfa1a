package cli

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// writeExtras writes what was asked for beside the output.
func (c *command) writeExtras(response *host.Response) error {
	for _, extra := range []struct {
		path string
		data []byte
	}{{c.assembly, response.Assembly}, {c.resources, response.Resources}} {
		if extra.path == "" {
			continue
		}
		if extra.data == nil {
			return fmt.Errorf("there is nothing for %s: only a pipeline that ends in GCN's 'emit' gives it", extra.path)
		}
		if err := c.call.Write(extra.path, extra.data); err != nil {
			return err
		}
	}
	if !c.remarks.printsResources() || response.Resources == nil {
		return nil
	}
	var all []pipeline.Resources
	err := json.Unmarshal(response.Resources, &all)
	for _, r := range all {
		c.printRemarks(r)
	}
	return err
}

// printRemarks has LLVM's words, which scripts look for.
func (c *command) printRemarks(r pipeline.Resources) {
	if !r.IsEntry {
		return
	}
	head := fmt.Sprintf("remark: %s:%d:0: ", cmp.Or(r.File, "<unknown>"), r.Line)
	lines := []string{fmt.Sprint("TotalSGPRs: ", r.SGPRs), fmt.Sprint("VGPRs: ", r.VGPRs)}
	if r.AGPRs > 0 {
		lines = append(lines, fmt.Sprint("AGPRs: ", r.AGPRs))
	}
	lines = append(lines,
		fmt.Sprint("ScratchSize [bytes/lane]: ", r.ScratchBytes),
		"Dynamic Stack: "+map[bool]string{false: "False", true: "True"}[r.DynamicStack],
		fmt.Sprint("Occupancy [waves/SIMD]: ", r.Occupancy),
		fmt.Sprint("SGPRs Spill: ", r.SGPRSpills), fmt.Sprint("VGPRs Spill: ", r.VGPRSpills),
		fmt.Sprint("LDS Size [bytes/block]: ", r.LDSBytes))
	fmt.Fprintf(c.call.Log, "%sFunction Name: %s\n", head, r.Name)
	for _, line := range lines {
		fmt.Fprintf(c.call.Log, "%s    %s\n", head, line)
	}
}
