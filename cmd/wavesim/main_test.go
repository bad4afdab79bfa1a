package main

import (
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// storeIDs returns a code object whose kernel k stores each lane's number in its one argument.
func storeIDs(t *testing.T) []byte {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	chip, _ := isa.LookupChip("gfx900")
	target, err := isa.NewTarget(chip, "")
	check(err)
	id, offset, arguments, out := isa.R(isa.V(0), 1), isa.R(isa.V(1), 1), isa.R(isa.S(0), 2), isa.R(isa.S(2), 2)
	type args = [isa.MaxOperands]isa.Operand
	var code []byte
	for _, in := range []isa.Inst{
		{Op: isa.SLoadB64, Args: args{out, arguments}},
		{Op: isa.VLshlrevB32, Args: args{offset, isa.Imm(2), id}},
		{Op: isa.SWaitcnt, Args: args{isa.Imm(0)}},
		{Op: isa.GlobalStoreB32, Args: args{offset, id, out}},
		{Op: isa.SEndpgm},
	} {
		code, err = target.Encode(code, &in)
		check(err)
	}
	o := codeobject.Object{Target: codeobject.Target{Processor: "gfx900", OS: codeobject.HSA}}
	text := o.AddSection(codeobject.Section{Name: ".text", Align: 256, Data: code})
	kernel := o.AddSymbol(codeobject.Symbol{Name: "k", Section: text, Binding: elf.STB_GLOBAL, Type: elf.STT_FUNC})
	o.AddDescriptor(o.AddSection(codeobject.Section{Name: ".rodata", Kind: codeobject.ReadOnly}), kernel,
		&codeobject.Descriptor{KernargPtr: true, VGPRs: 2, SGPRs: 4})
	file, err := o.Loadable()
	check(err)
	return file
}

func TestCommand(t *testing.T) {
	folder := t.TempDir()
	launch := `{"kernel": "k", "grid": [3], "block": [3], "args": [{"type": "u32", "count": 3, "expect": [0, 1, 2]}]}`
	for name, data := range map[string][]byte{
		"k.hsaco": storeIDs(t), "right.json": []byte(launch), "wrong.json": []byte(strings.Replace(launch, "1, 2", "7, 2", 1)),
		"empty.json": nil, "ядро.json": []byte("\ufeff\t" + strings.ReplaceAll(launch, ", ", ",\r\n\t")),
		"huge.json": []byte(strings.Replace(launch, `"count": 3`, `"count": 300000000`, 1)),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(folder)
	for line, want := range map[string]string{
		"k.hsaco right.json":                     "k on gfx900: the results are as expected",
		"k.hsaco wrong.json":                     "error: argument 0 differs at index 1: got 1, want 7",
		"k.hsaco --stats right.json":             "bytes written    global 12,",
		"-stats=json k.hsaco right.json":         `"estimated_cycles"`,
		"k.hsaco right.json -trace":              "v_lshlrev_b32_e32 v1, 2, v0  ; v1[0]=0x0",
		"k.hsaco right.json -max-instructions 2": "error: endless-loop",
		"right.json k.hsaco":                     "error: right.json: not a code object",
		"k.hsaco k.hsaco":                        "error: k.hsaco: this is an ELF file",
		"k.hsaco empty.json":                     "error: empty.json: the launch file is empty; it needs a JSON object",
		"k.hsaco ядро.json":                      "the results are as expected",
		"k.hsaco huge.json":                      "the buffers take more than the limit of 1 GiB",
		"k.hsaco":                                "error: usage",
		"k.hsaco right.json -trace-group x":      "one to three numbers",
		"k.hsaco right.json -save 1=x":           "argument 1 is no buffer",
		"k.hsaco right.json -save v=x":           `no global variable "v"`,
		"k.hsaco right.json -profile p.txt":      "must end in .html",
		"k.hsaco right.json -compute-units -1":   "compute units must be",
		"-stats=xml":                             "text or json",
		"-help":                                  "-trace",
	} {
		var out strings.Builder
		testenv.Allocates(t, 64<<20, func() {
			if err := run(t.Context(), &worker.Call{Args: strings.Fields(line), Log: &out}, &out); err != nil {
				out.WriteString("error: " + err.Error())
			}
		})
		if !strings.Contains(out.String(), want) || strings.Contains(line, "=json") && !json.Valid([]byte(out.String())) {
			t.Errorf("wavesim %s: want %q, got:\n%s", line, want, &out)
		}
	}
}

func TestOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	const launch = `{"kernel": "k", "grid": [4], "block": [2], "args": [{"type": "u32", "count": 2, "expect": [0, 2]}]}`
	if os.WriteFile("k.hsaco", storeIDs(t), 0o600) != nil || os.WriteFile("launch.json", []byte(launch), 0o600) != nil {
		t.Fatal("the inputs cannot be written")
	}
	var out strings.Builder
	const flags = "-trace-group 1 -trace-wave 0 -trace-match ^[vg] -trace-addresses 0-0xffff -save 0=a.bin -profile p.json -profile p.html -profile p.pprof"
	err := run(t.Context(), &worker.Call{Args: strings.Fields("k.hsaco launch.json " + flags), Log: &out}, &out)
	if lines := strings.Split(out.String(), "\n"); err == nil || len(lines) != 3 || !strings.HasPrefix(lines[1], "1,0,0/0") {
		t.Errorf("got %v and\n%s", err, &out)
	}
	for name, want := range map[string]string{"a.bin": "\x00\x00\x00\x00\x01\x00\x00\x00", "p.json": "global_store", "p.html": "global_store", "p.pprof": "\x1f\x8b"} {
		if got, err := os.ReadFile(name); !strings.Contains(string(got), want) {
			t.Errorf("%s, of a run with wrong results: %v: %.100q", name, err, got)
		}
	}
}
