package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// Each plugin is built, loaded by llc, seen to have its effect, and leaves saxpy right.
func TestPlugins(t *testing.T) {
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "../cmd/llc", "./plugins/...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	launch, err := sim.ReadLaunch("saxpy.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ plugin, flags, has string }{
		{"streamstores", "-mcpu=gfx942", "off nt\n"},
		{"cheapmul", "-mcpu=gfx900 -print-after=cheap-mul", "After cheap-mul on saxpy"},
		{"loadsfirst", "-mcpu=gfx1100 -passes=replace<schedule>(loads-first<window=32>) -time-passes", "%  loads-first"},
		{"leanchip", "-mcpu=gfx900-lean -print-after=select", "maxvgprs=32 "},
		{"tunedchip", "-mcpu=gfx1100-tuned", "amdhsa--gfx1100"},
		{"python", "-mcpu=gfx900 -passes=set(raise-priority<level=2>)", "s_setprio 2"},
	} {
		t.Run(test.plugin, func(t *testing.T) {
			plugin := filepath.Join(bin, test.plugin)
			if test.plugin == "python" {
				if plugin = "plugins/python/priority.py"; exec.Command("/usr/bin/python3", "-c", "import grpc, google.protobuf").Run() != nil {
					testenv.Missing(t, "python3-grpcio with python3-protobuf")
				}
				t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
			}
			llc := func(more ...string) string {
				out, err := exec.Command(filepath.Join(bin, "llc"), append(append(more, "saxpy.ll", "-load-pass-plugin", plugin), strings.Fields(test.flags)...)...).CombinedOutput()
				if err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				return string(out)
			}
			if out := llc(); !strings.Contains(out, test.has) {
				t.Errorf("the output lacks %q:\n%s", test.has, out)
			}
			object := filepath.Join(bin, "saxpy.hsaco")
			llc("-filetype=hsaco", "-o", object)
			code, _ := os.ReadFile(object)
			program, err := sim.Load(code)
			if err != nil {
				t.Fatal(err)
			}
			result, err := program.Run(t.Context(), launch, sim.Options{})
			if err == nil {
				err = launch.Check(result)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}
