package trial

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim"
)

func write(t *testing.T, path, text string) string {
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestABenchUsesOnlyItsOwnTools(t *testing.T) {
	folder, files, tools := t.TempDir(), Files{}, new(Tools)
	script := "#!/bin/sh\ntouch " + filepath.Join(folder, "ran") + "\n"
	program := write(t, filepath.Join(folder, "program"), script)
	if _, err := tools.AllowPlugins([]string{write(t, filepath.Join(folder, "allowed"), "another")}); err != nil {
		t.Fatal(err)
	}
	if err := tools.AllowCommand(program + " -a"); err != nil {
		t.Fatal(err)
	}
	bench := NewBench(tools, files.Fetch)
	defer bench.Close()
	source := files.Add("k.ll", []byte("define amdgpu_kernel void @k() { ret void }"))
	for _, task := range []Task{
		{Build: &Build{Plugins: []File{files.Add(program, []byte(script))}}},
		{Build: &Build{Plugins: []File{files.Add("allowed", []byte(script))}}},
		{Build: &Build{Command: program}},
		{Build: &Build{Command: program + " -a -b"}},
		{Build: &Build{}, Measure: program},
		{Build: &Build{LinkROCm: true}},
	} {
		task.Kernel = &Kernel{Source: source}
		if _, err := bench.Do(t.Context(), task); !errors.As(err, new(Forbidden)) {
			t.Errorf("%+v: %v", task.Build, err)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "ran")); err == nil {
		t.Error("the program ran")
	}
	launch := files.Add("k.json",
		[]byte(`{"kernel": "k", "grid": [1], "block": [1], "args": [{"type": "u8", "file": "`+program+`"}]}`))
	_, err := bench.Do(t.Context(), Task{Kernel: &Kernel{Source: source, Launch: []File{launch}}, Build: &Build{}})
	if err == nil || !strings.Contains(err.Error(), "did not come with the launch file") {
		t.Errorf("a file of this machine: %v", err)
	}
}

func TestACopiedLaunchIsTheSameLessItsOutputs(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "launch.json"), `{"launches": [
		{"kernel": "a", "grid": [8, 2], "block": [4], "dynamic_lds": 16, "globals": [{"name": "g", "type": "i32", "data": [1], "expect": [2]}],
		 "args": [{"type": "u8", "value": [0, 255]}, {"local": 0}, {"null": true},
		  {"name": "n", "type": "f32", "data": [1, NaN], "offset": 4, "atomic": true, "output": "n.bin"}]},
		{"kernel": "b", "grid": [1], "block": [1], "args": [{"name": "n", "expect": [1, 2], "rel": 0.5}, {"type": "f16", "data": [1], "expect": [0], "abs": 0}]}]}`)
	want, err := sim.ReadLaunches(path)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range sim.LaunchFiles("launch", want) {
		write(t, filepath.Join(filepath.Dir(path), name), string(data))
	}
	want[0].Args[3].Output = ""
	if got, err := sim.ReadLaunches(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v: %+v", err, got)
	}
}

func TestReadTime(t *testing.T) {
	for output, want := range map[string]float64{
		"time: 3 us\ntime: 12.5 us (median of 20 runs)\n": 12.5, "Kernel time = 1.5ms": 1500,
		"time 2e3 ns": 2, "warming up\r\n7\r\n": 7,
		"": 0, "time: 12": 0, "ran 3 s ago": 0, "NaN": 0, "-1": 0, "time: -4 us": 0,
	} {
		if got, err := readTime(output); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q gives %v, %v", output, got, err)
		}
	}
}
