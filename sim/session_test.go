package sim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// npy returns a file as NumPy writes it.
func npy(descr, shape, data string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	return fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n%s", header, data)
}

func writeFiles(t *testing.T, files map[string]string) (folder string) {
	folder = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestLaunchesShareBuffersAndGlobals(t *testing.T) {
	program := openCL(t, "gfx942", "-", `
global int calls = 5;
global short offset;
KERNEL(4)(global short *from, global short *to) {
  to[ITEM] = from[ITEM] + offset;
  if (ITEM == 0) calls++;
}`)
	folder := writeFiles(t, map[string]string{"x.npy": npy(">i2", "2, 2", "\x00\x01\x00\x02\x00\x03\x01\x00"), "launch.json": `{"launches": [
 {"kernel": "k", "grid": [4], "block": [4], "globals": [{"name": "offset", "type": "i16", "data": [10]}],
  "args": [{"name": "x", "file": "x.npy"}, {"name": "y", "type": "i16", "count": 4, "output": "y.bin"}]},
 {"kernel": "k", "grid": [4], "block": [4], "globals": [{"name": "calls", "type": "i32", "expect": [7]}],
  "args": [{"name": "y"}, {"name": "x", "expect": [21, 22, 23, 276], "output": "out.npy"}]}]}`})
	session, launches := program.NewSession(), must(sim.ReadLaunches(filepath.Join(folder, "launch.json")))
	var results []*sim.Result
	for _, l := range launches {
		results = append(results, must(session.Run(t.Context(), l, sim.Options{})))
	}
	for i, l := range launches {
		if err := l.Check(results[i]); err != nil || l.Save(results[i]) != nil {
			t.Error(err)
		}
	}
	for name, want := range map[string]string{"y.bin": "\x0b\x00\x0c\x00\x0d\x00\x0a\x01", "out.npy": npy("<i2", "2, 2, ", "\x15\x00\x16\x00\x17\x00\x14\x01")} {
		if got := string(must(os.ReadFile(filepath.Join(folder, name)))); got != want {
			t.Errorf("%s is %q", name, got)
		}
	}
	if got := sim.Elements[int16](results[0].Buffers[0]); !slices.Equal(got, []int16{1, 2, 3, 256}) {
		t.Errorf("the second launch has changed the first one's result to %v", got)
	}
	again := must(session.Run(t.Context(), launches[1], sim.Options{}))
	if err := launches[1].Check(again); err == nil || err.Error() != `global "calls" differs at index 0: got 8, want 7 (1 wrong in all)` {
		t.Errorf("got %v", err)
	}
	if got := must(program.NewSession().Global("calls")); got[0] != 5 {
		t.Errorf("a new session starts with %v", got)
	}
	if _, err := session.Global("k"); err == nil {
		t.Error("a kernel is taken for a variable")
	}
}

// printing has ROCm's way to print, which HIP and Triton use, and OpenCL's.
const printing = `
global char *__printf_alloc(uint);
ulong __ockl_printf_begin(ulong), __ockl_printf_append_string_n(ulong, constant char *, ulong, uint);
ulong __ockl_printf_append_args(ulong, uint, ulong, ulong, ulong, ulong, ulong, ulong, ulong, uint);
KERNEL(128)(int how) {
  if (how == 9) __printf_alloc(0); // so that it is linked
  if (ITEM % 64 != 1) return;
  if (how == 0) {
    printf("%d: %.1v2hlf %s\n", ITEM, (float2)(GROUP, 0.5f), "done");
    return;
  }
  constant char format[] = "a format that is longer than one packet can carry: item %3d has %g\n";
  ulong message = __ockl_printf_append_string_n(__ockl_printf_begin(0), format, sizeof format, 0);
  __ockl_printf_append_args(message, 2, ITEM, as_ulong(GROUP + 0.25), 0, 0, 0, 0, 0, 1);
  if (how == 2) __builtin_trap();
}`

func TestKernelsPrint(t *testing.T) {
	flags := []string{"-mcode-object-version=6"}
	for _, name := range strings.Fields("opencl ockl oclc_isa_version_942 oclc_abi_version_600 oclc_wavefrontsize64_on") {
		flags = append(flags, "-Xclang", "-mlink-builtin-bitcode", "-Xclang", filepath.Join(testenv.DeviceLibraries(t), name+".bc"))
	}
	program := openCL(t, "gfx942", "-", printing, flags...)
	const line = "a format that is longer than one packet can carry: item "
	for how, want := range []string{
		"1: 0.0,0.5 done\n65: 0.0,0.5 done\n1: 1.0,0.5 done\n65: 1.0,0.5 done\n",
		line + "  1 has 0.25\n" + line + " 65 has 0.25\n" + line + "  1 has 1.25\n" + line + " 65 has 1.25\n",
		line + "  1 has 0.25\n",
	} {
		var out strings.Builder
		launch := &sim.Launch{Kernel: "k", Grid: []int{256}, Block: []int{128}, Args: []sim.Arg{sim.Value(int32(how))}}
		if _, err := program.Run(t.Context(), launch, sim.Options{Output: &out}); out.String() != want || (err != nil) != (how == 2) {
			t.Errorf("way %d: got %q and %v", how, &out, err)
		}
	}
}

func TestBadFilesOfNumbers(t *testing.T) {
	for contents, want := range map[string]string{
		npy("<f8", "1,", "12345678"):                                     "holds f64, not f32",
		npy("<f4", "2,", "1234"):                                         "damaged",
		npy("<U1", "1,", "1234"):                                         "plain numbers",
		"\x93NUMPY\x01\x00\xff\xff{}":                                    "damaged",
		strings.Replace(npy("<f4", "1, 1", "1234"), "False", "True ", 1): "Fortran",
	} {
		const text = `{"kernel": "k", "grid": [1], "block": [1], "args": [{"type": "f32", "file": "x.npy"}]}`
		_, err := sim.ParseLaunch([]byte(text), func(string) ([]byte, error) { return []byte(contents), nil })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", contents, want, err)
		}
	}
}

func TestPythonsNonFiniteNumbers(t *testing.T) {
	l := must(sim.ParseLaunch([]byte(`{"kernel": "NaN \" -Infinity", "grid": [1], "block": [1],
		"args": [{"type": "f32", "data": [NaN,-Infinity, -1, Infinity]}]}`), nil))
	if got := fmt.Sprint(l.Kernel, sim.Elements[float32](l.Args[0].Data)); got != `NaN " -Infinity[NaN -Inf -1 +Inf]` {
		t.Errorf("got %s", got)
	}
}
