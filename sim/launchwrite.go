package sim

import (
	"encoding/json"
	"fmt"
)

// LaunchFiles returns, by name, the launch file STEM.json and the buffers that it names. It has no outputs.
func LaunchFiles(stem string, launches []*Launch) map[string][]byte {
	files := map[string][]byte{}
	keep := func(data []byte) *string {
		if data == nil {
			return nil
		}
		name := fmt.Sprintf("%s.%d.bin", stem, len(files))
		files[name] = data
		return &name
	}
	spell := func(args []Arg) (spelt []argFile) {
		for _, a := range args {
			f := argFile{Offset: a.Offset, Name: a.Name, Atomic: a.Atomic, Abs: unlessZero(a.Abs), Rel: unlessZero(a.Rel)}
			switch a.Kind {
			case NullArg:
				f.Null = true
			case BufferArg:
				f.Type, f.File, f.ExpectFile = a.Type, keep(a.Data), keep(a.Expect)
			case LocalArg:
				f.Local = &a.Size
			case ValueArg:
				f.Type, f.Value = spellValue(a.Data)
			}
			spelt = append(spelt, f)
		}
		return spelt
	}
	file := struct {
		Version  int         `json:"version"`
		Launches []oneLaunch `json:"launches"`
	}{Version: launchVersion}
	for _, l := range launches {
		file.Launches = append(file.Launches, oneLaunch{l.Kernel, l.Grid, l.Block, l.DynamicLDS, spell(l.Args), spell(l.Globals)})
	}
	text, _ := json.MarshalIndent(file, "", " ") // the tolerances come from JSON, and so are finite
	files[stem+".json"] = append(text, '\n')
	return files
}

func unlessZero(x float64) *float64 {
	if x == 0 {
		return nil
	}
	return &x
}

// spellValue writes whole dwords as such, and anything else as bytes.
func spellValue(data []byte) (t Type, list json.RawMessage) {
	var numbers []uint32
	if len(data)%4 == 0 {
		t, numbers = "u32", Elements[uint32](data)
	} else {
		t = "u8"
		for _, b := range data {
			numbers = append(numbers, uint32(b))
		}
	}
	if len(numbers) > 0 {
		list, _ = json.Marshal(numbers) // integers cannot fail
	}
	return t, list
}
