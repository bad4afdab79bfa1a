package sim

import (
	"encoding/json"
	"fmt"
)

type writtenLaunch struct {
	Kernel     string       `json:"kernel"`
	Grid       []int        `json:"grid"`
	Block      []int        `json:"block"`
	DynamicLDS int          `json:"dynamic_lds,omitempty"`
	Args       []writtenArg `json:"args"`
	Globals    []writtenArg `json:"globals,omitempty"`
}

type writtenArg struct {
	Type       Type     `json:"type,omitempty"`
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

// LaunchFiles returns, by name, the launch file STEM.json and the buffers that it names. It has no outputs.
func LaunchFiles(stem string, launches []*Launch) map[string][]byte {
	files := map[string][]byte{}
	keep := func(data []byte) string {
		if data == nil {
			return ""
		}
		name := fmt.Sprintf("%s.%d.bin", stem, len(files))
		files[name] = data
		return name
	}
	spell := func(args []Arg) (spelt []writtenArg) {
		for _, a := range args {
			f := writtenArg{Offset: a.Offset, Name: a.Name, Atomic: a.Atomic, Abs: a.Abs, Rel: a.Rel}
			switch f.Null = a.Kind == NullArg; {
			case a.Kind == BufferArg:
				f.Type, f.File, f.ExpectFile = a.Type, keep(a.Data), keep(a.Expect)
			case a.Kind == LocalArg:
				f.Local = &a.Size
			case a.Kind == ValueArg && len(a.Data)%4 == 0:
				f.Type, f.Value = "u32", Elements[uint32](a.Data)
			case a.Kind == ValueArg:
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
		Version  int             `json:"version"`
		Launches []writtenLaunch `json:"launches"`
	}{Version: 1}
	for _, l := range launches {
		file.Launches = append(file.Launches,
			writtenLaunch{l.Kernel, l.Grid, l.Block, l.DynamicLDS, spell(l.Args), spell(l.Globals)})
	}
	text, _ := json.MarshalIndent(file, "", " ") // the tolerances come from JSON, and so are finite
	files[stem+".json"] = append(text, '\n')
	return files
}
