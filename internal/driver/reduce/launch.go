package reduce

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/sim"
)

func cloneLaunches(launches []*sim.Launch) (copies []*sim.Launch) {
	for _, l := range launches {
		own := *l
		own.Grid, own.Block = slices.Clone(l.Grid), slices.Clone(l.Block)
		own.Args, own.Globals = slices.Clone(l.Args), slices.Clone(l.Globals)
		copies = append(copies, &own)
	}
	return copies
}

// fewerItems has a chance for each halving of the work-groups and of their size, and for each launch of several.
func fewerItems(c Case, p *picker) (Case, bool) {
	var kept []*sim.Launch
	for _, l := range cloneLaunches(c.Launches) {
		for axis := range l.Grid {
			size := 1
			if axis < len(l.Block) {
				size = l.Block[axis]
			}
			groups := l.Grid[axis] / size
			if size = halved(size, p); axis < len(l.Block) {
				l.Block[axis] = size
			}
			l.Grid[axis] = size * halved(groups, p)
		}
		if len(c.Launches) == 1 || !p.take() {
			kept = append(kept, l)
		}
	}
	return Case{c.Text, kept}, len(kept) > 0
}

func halved(n int, p *picker) int {
	for left := n; left > 1; left = (left + 1) / 2 {
		if p.take() {
			n = (n + 1) / 2
		}
	}
	return n
}

func shorterBuffers(c Case, p *picker) (Case, bool) {
	const unit = 16 // holds whole elements of any type
	launches := cloneLaunches(c.Launches)
	for _, l := range launches {
		for i := range l.Args {
			if a := &l.Args[i]; a.Kind == sim.BufferArg && a.Name == "" {
				size := min(unit*halved((len(a.Data)+unit-1)/unit, p), len(a.Data))
				if a.Data, a.Shape = a.Data[:size], nil; a.Expect != nil {
					a.Expect = a.Expect[:size]
				}
			}
		}
	}
	return Case{c.Text, launches}, true
}

type launchFile struct {
	Kernel     string    `json:"kernel"`
	Grid       []int     `json:"grid"`
	Block      []int     `json:"block"`
	DynamicLDS int       `json:"dynamic_lds,omitempty"`
	Args       []argFile `json:"args"`
	Globals    []argFile `json:"globals,omitempty"`
}

type argFile struct {
	Type       sim.Type `json:"type,omitempty"`
	Value      []uint32 `json:"value,omitempty"`
	File       string   `json:"file,omitempty"`
	Local      *int     `json:"local,omitempty"`
	Null       bool     `json:"null,omitempty"`
	Offset     int      `json:"offset,omitempty"`
	Name       string   `json:"name,omitempty"`
	Atomic     bool     `json:"atomic,omitempty"`
	ExpectFile string   `json:"expect_file,omitempty"`
	Abs        float64  `json:"abs,omitempty"`
	Rel        float64  `json:"rel,omitempty"`
}

// LaunchFiles returns, by name, the launch file STEM.json and the buffers that it names.
func LaunchFiles(stem string, launches []*sim.Launch) map[string][]byte {
	files := map[string][]byte{}
	keep := func(data []byte) string {
		if data == nil {
			return ""
		}
		name := fmt.Sprintf("%s.%d.bin", stem, len(files))
		files[name] = data
		return name
	}
	spell := func(args []sim.Arg) (spelt []argFile) {
		for _, a := range args {
			f := argFile{Offset: a.Offset, Name: a.Name, Atomic: a.Atomic, Abs: a.Abs, Rel: a.Rel}
			switch f.Null = a.Kind == sim.NullArg; {
			case a.Kind == sim.BufferArg:
				f.Type, f.File, f.ExpectFile = a.Type, keep(a.Data), keep(a.Expect)
			case a.Kind == sim.LocalArg:
				f.Local = &a.Size
			case a.Kind == sim.ValueArg && len(a.Data)%4 == 0:
				f.Type, f.Value = "u32", sim.Elements[uint32](a.Data)
			case a.Kind == sim.ValueArg:
				f.Type = "u8"
				for _, b := range a.Data {
					f.Value = append(f.Value, uint32(b))
				}
			}
			spelt = append(spelt, f)
		}
		return spelt
	}
	file := struct {
		Version  int          `json:"version"`
		Launches []launchFile `json:"launches"`
	}{Version: 1}
	for _, l := range launches {
		file.Launches = append(file.Launches,
			launchFile{l.Kernel, l.Grid, l.Block, l.DynamicLDS, spell(l.Args), spell(l.Globals)})
	}
	text, _ := json.MarshalIndent(file, "", " ") // the tolerances come from JSON, and so are finite
	files[stem+".json"] = append(text, '\n')
	return files
}
