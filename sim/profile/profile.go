// Package profile writes the profiles of simulated launches: as a page, as JSON, and for go tool pprof.
package profile

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"os"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/sim"
)

// Launch is a launch that was run with Options.Profile.
type Launch struct {
	Kernel string `json:"kernel"`
	Chip   string `json:"chip"`
	sim.Stats
}

func (l *Launch) instructions() []sim.InstructionCost {
	if l.Timing == nil || l.Timing.Profile == nil {
		return nil
	}
	return l.Timing.Profile.Instructions
}

type document struct {
	Version  int                       `json:"version"`
	Causes   [len(causes{})]string     `json:"causes"`
	Launches []Launch                  `json:"launches"`
	Sources  map[string]map[int]string `json:"sources,omitempty"` // the text of each line that has code, by file
}

type causes = [len(sim.InstructionCost{}.Cycles)]string

// WriteJSON writes all that the launches' statistics hold.
func WriteJSON(out io.Writer, launches []Launch) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	return encoder.Encode(document{Version: 1, Causes: sim.Causes(), Launches: launches})
}

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// WriteHTML writes a page that needs no other file. It gets the text of source files from read, which may return nil.
func WriteHTML(out io.Writer, launches []Launch, read func(file string) []byte) error {
	d := document{Version: 1, Causes: sim.Causes(), Launches: launches, Sources: map[string]map[int]string{}}
	files := map[string][]string{}
	for _, l := range launches {
		for _, in := range l.instructions() {
			if _, known := files[in.File]; !known && in.File != "" {
				files[in.File], d.Sources[in.File] = strings.Split(string(textfile.Normalize(read(in.File))), "\n"), map[int]string{}
			}
			if lines := files[in.File]; in.Line > 0 && in.Line <= len(lines) {
				d.Sources[in.File][in.Line] = strings.TrimRight(lines[in.Line-1], " \t\r")
			}
		}
	}
	return template.Must(template.New("page").Parse(page)).Execute(out, struct {
		Data   document
		Style  template.CSS
		Script template.JS
	}{d, template.CSS(style), template.JS(script)})
}

// ReadSource returns the contents of a source file, or nil if that is no ordinary file of a reasonable size.
func ReadSource(file string) []byte {
	const limit = 16 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	text, _ := os.ReadFile(file)
	return text
}

// WritePprof writes a profile for go tool pprof. Each sample is an instruction, within its function and source line.
func WritePprof(out io.Writer, launches []Launch) error {
	p := &pprof.Profile{DefaultSampleType: "cycles", Mapping: []*pprof.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}}}
	names := sim.Causes()
	for _, name := range append([]string{"cycles", "executed", "bank conflicts", "wasted"}, names[:]...) {
		unit := "count"
		if name == "wasted" {
			unit = "bytes"
		}
		p.SampleType = append(p.SampleType, &pprof.ValueType{Type: strings.ReplaceAll(strings.ToLower(name), " ", "_"), Unit: unit})
	}
	functions := map[pprof.Function]*pprof.Function{}
	for _, l := range launches {
		for _, in := range l.instructions() {
			name, _, _ := strings.Cut(in.Place, "+0x")
			key := pprof.Function{Name: name, Filename: in.File}
			if functions[key] == nil {
				functions[key] = &pprof.Function{ID: uint64(len(functions) + 1), Name: name, SystemName: name, Filename: in.File}
				p.Function = append(p.Function, functions[key])
			}
			location := &pprof.Location{ID: uint64(len(p.Location) + 1), Mapping: p.Mapping[0], Address: in.Address,
				Line: []pprof.Line{{Function: functions[key], Line: int64(in.Line)}}}
			values := []int64{int64(in.Cycles[0] + in.Stalled()), int64(in.Executed), int64(in.BankConflicts), int64(in.BytesMoved - in.BytesUsed)}
			for _, cycles := range in.Cycles {
				values = append(values, int64(cycles))
			}
			p.Location = append(p.Location, location)
			p.Sample = append(p.Sample, &pprof.Sample{Location: []*pprof.Location{location}, Value: values,
				Label: map[string][]string{"kernel": {l.Kernel}, "instruction": {in.Text}}})
		}
	}
	return p.Write(out)
}
