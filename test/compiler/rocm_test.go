package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
)

// mockROCm lays out libraries whose one function returns the sum of its controls. The reader goes by content, so they can be text.
func mockROCm(t *testing.T) string {
	root := t.TempDir()
	folder := filepath.Join(root, "lib", "amdgcn", "bitcode")
	control := func(name string, n int) string {
		return fmt.Sprintf("@__oclc_%s = linkonce_odr addrspace(4) constant i32 %d\n", name, n)
	}
	files := map[string]string{
		"ockl": "", "oclc_isa_version_1100": control("isa", 110000), "oclc_abi_version_500": control("abi", 5000), "oclc_abi_version_600": control("abi", 6000),
		"oclc_wavefrontsize64_on": control("wave", 640), "oclc_wavefrontsize64_off": control("wave", 320),
		"oclc_daz_opt_on": control("daz", 1), "oclc_daz_opt_off": control("daz", 0),
	}
	body, sum := "", "0"
	for _, name := range []string{"isa", "abi", "wave", "daz"} {
		files["ocml"] += fmt.Sprintf("@__oclc_%s = external addrspace(4) constant i32\n", name)
		body += fmt.Sprintf("%%%s = load i32, ptr addrspace(4) @__oclc_%[1]s\n%%%[1]s.sum = add i32 %%%[1]s, %s\n", name, sum)
		sum = "%" + name + ".sum"
	}
	files["ocml"] += "define i32 @__ocml_controls() {\n" + body + "ret i32 " + sum + "\n}\n"
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name+".bc"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestROCmControlsFollowTheChipAndTheModule(t *testing.T) {
	root, compiler := mockROCm(t), wavepipe.New()
	for _, name := range []string{"HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH", "ROCM_PATH"} {
		t.Setenv(name, "")
	}
	t.Setenv("CONDA_PREFIX", root)
	for _, c := range []struct {
		attrs   string
		options wavepipe.Options
		want    string
	}{
		{"", wavepipe.Options{CPU: "gfx1100", LinkROCm: "auto"}, "ret i32 116320"},
		{`"target-features"="+wavefrontsize64" "denormal-fp-math-f32"="preserve-sign,preserve-sign"`,
			wavepipe.Options{CPU: "gfx1100", LinkROCm: root, CodeObjectVersion: 5}, "ret i32 115641"},
		{"", wavepipe.Options{CPU: "gfx900", LinkROCm: root}, "oclc_isa_version_900.bc"},
		{"", wavepipe.Options{LinkROCm: root}, "needs a chip"},
		{"", wavepipe.Options{CPU: "gfx1100", LinkROCm: t.TempDir()}, "there is no ocml.bc"},
	} {
		source := "declare i32 @__ocml_controls()\ndefine i32 @f() " + c.attrs + " {\n%n = call i32 @__ocml_controls()\nret i32 %n\n}"
		out, err := compiler.Optimize(t.Context(), wavepipe.Source{Data: []byte(source)}, c.options)
		if got := fmt.Sprint(string(out), err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s, want %s", c.options, got, c.want)
		}
	}
}
