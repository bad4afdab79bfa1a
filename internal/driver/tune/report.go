package tune

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
)

// report is a comparison, in the shape of its JSON.
type report struct {
	Version int       `json:"version"`
	Unit    string    `json:"time_unit"`
	Noise   float64   `json:"noise"`
	Ways    []summary `json:"ways"`
	Rows    []row     `json:"kernels"`
}

// summary sets one way beside the first.
type summary struct {
	Name     string                `json:"name"`
	Verdicts map[trial.Verdict]int `json:"verdicts"`
	// UseScratch counts kernels, since a ratio to zero is none.
	UseScratch int               `json:"kernels_with_scratch"`
	Changes    map[string]change `json:"changes"`
	Conclusion string            `json:"conclusion,omitempty"`
}

type row struct {
	Kernel  string   `json:"kernel"`
	Chip    string   `json:"chip"`
	Results []result `json:"results"` // by way
	family  string
}

// result has no time unless it is right, and no figures unless it compiles.
type result struct {
	Verdict      trial.Verdict `json:"verdict"`
	Reason       string        `json:"reason,omitempty"`
	Time         float64       `json:"time,omitempty"`
	Executed     uint64        `json:"executed,omitempty"`
	Waves        int           `json:"waves_per_simd,omitempty"`
	Instructions int           `json:"instructions,omitempty"`
	VGPRs        int           `json:"vgprs,omitempty"`
	SGPRs        int           `json:"sgprs,omitempty"`
	ScratchBytes int           `json:"scratch_bytes"`
	CompileMs    float64       `json:"compile_ms,omitempty"`
	listing      []byte
}

// measure is a column of every format. Its key is that of the JSON.
type measure struct {
	key, title string
	of         func(result) float64
}

func (r *report) measures() []measure {
	return []measure{
		{"time", r.Unit, func(r result) float64 { return r.Time }},
		{"instructions", "instructions", func(r result) float64 { return float64(r.Instructions) }},
		{"vgprs", "VGPRs", func(r result) float64 { return float64(r.VGPRs) }},
		{"sgprs", "SGPRs", func(r result) float64 { return float64(r.SGPRs) }},
		{"scratch_bytes", "scratch bytes", func(r result) float64 { return float64(r.ScratchBytes) }},
		{"compile_ms", "compile ms", func(r result) float64 { return r.CompileMs }},
	}
}

// report takes the outcomes of each item in turn.
func (c *comparing) report(items []item, outcomes []trial.Outcome) *report {
	r, ways := &report{Version: 1, Unit: c.unit(), Noise: c.noise}, len(c.contenders)
	for i, it := range items {
		row := row{Kernel: it.name, Chip: it.chip, family: it.family}
		for _, o := range outcomes[i*ways:][:ways] {
			result := result{Verdict: o.Verdict, Reason: o.Reason, Time: o.Cost, Executed: o.Executed, Waves: o.Waves}
			if d := o.Details; d != nil {
				result.Instructions, result.ScratchBytes = d.Instructions, d.ScratchBytes
				result.VGPRs, result.SGPRs = d.VGPRs, d.SGPRs
				result.CompileMs, result.listing = float64(int(d.CompileSeconds*1e4+0.5))/10, d.Listing
			}
			row.Results = append(row.Results, result)
		}
		r.Rows = append(r.Rows, row)
	}
	for i, who := range c.contenders {
		r.Ways = append(r.Ways, r.summarize(i, who.name))
	}
	return r
}

func (r *report) summarize(way int, name string) summary {
	s := summary{Name: name, Verdicts: map[trial.Verdict]int{}, Changes: map[string]change{}}
	for _, row := range r.Rows {
		if s.Verdicts[row.Results[way].Verdict]++; row.Results[way].ScratchBytes > 0 {
			s.UseScratch++
		}
	}
	if way == 0 {
		return s
	}
	for _, m := range r.measures() {
		var samples []sample
		for _, row := range r.Rows {
			samples = append(samples, sample{row.family, m.of(row.Results[0]), m.of(row.Results[way])})
		}
		s.Changes[m.key] = changeOf(samples, r.Noise)
	}
	s.Conclusion = s.Changes["time"].sentence()
	return s
}

// cells has a figure for each measure, or none where there is none.
func (r *report) cells(result result, none string) (cells []string) {
	for _, m := range r.measures() {
		if value := m.of(result); value != 0 || m.key == "scratch_bytes" && result.Verdict != trial.Refused {
			cells = append(cells, fmt.Sprintf("%.12g", value))
		} else {
			cells = append(cells, none)
		}
	}
	return cells
}

// print ends with what matters most: the failures, and then the summary.
func (r *report) print(out io.Writer) {
	var titles []string
	for _, m := range r.measures() {
		titles = append(titles, m.title)
	}
	table, failures := newTable(out), new(strings.Builder)
	fmt.Fprintf(table, "kernel\tchip\tway\t%s\tresults\n", strings.Join(titles, "\t"))
	for _, row := range r.Rows {
		for i, result := range row.Results {
			name := r.Ways[i].Name
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", row.Kernel, row.Chip, name,
				strings.Join(r.cells(result, "-"), "\t"), result.Verdict)
			if result.Verdict.Failed() {
				fmt.Fprintf(failures, "%s: %s: %s on %s: %s\n",
					result.Verdict, name, row.Kernel, row.Chip, result.Reason)
			}
		}
	}
	table.Flush()
	fmt.Fprintf(out, "%s\n", failures)

	fmt.Fprintf(table, "way\tright\twrong\tdo not compile\tnot run\tuse scratch\t%s\n", strings.Join(titles, "\t"))
	for _, s := range r.Ways {
		v := s.Verdicts
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d", s.Name, v[trial.Right], v[trial.Wrong],
			v[trial.Refused], v[trial.Unrun], s.UseScratch)
		for _, m := range r.measures() {
			fmt.Fprintf(table, "\t%v", s.Changes[m.key])
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	for _, s := range r.Ways[1:] {
		fmt.Fprintf(out, "%s against %s: %s.\n", s.Name, r.Ways[0].Name, s.Conclusion)
	}
}

func (r *report) json() ([]byte, error) {
	data, err := json.MarshalIndent(r, "", " ")
	return append(data, '\n'), err
}

func (r *report) csv() ([]byte, error) {
	header := []string{"kernel", "chip", "way", "verdict"}
	for _, m := range r.measures() {
		header = append(header, m.key)
	}
	header[4] = strings.ReplaceAll(r.Unit, " ", "_")
	records := [][]string{append(header, "reason")}
	for _, row := range r.Rows {
		for i, result := range row.Results {
			record := []string{row.Kernel, row.Chip, r.Ways[i].Name, string(result.Verdict)}
			records = append(records, append(append(record, r.cells(result, "")...), result.Reason))
		}
	}
	var text bytes.Buffer
	err := csv.NewWriter(&text).WriteAll(records)
	return text.Bytes(), err
}
