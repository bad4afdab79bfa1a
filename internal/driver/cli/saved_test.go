package cli

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// savings returns a text as editors and shells save it.
func savings(text string) map[string][]byte {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide := func(order binary.ByteOrder) []byte {
		out, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+crlf)))
		return out
	}
	return map[string][]byte{
		"CRLF": []byte(crlf), "BOM": []byte("\ufeff" + text), "no last newline": []byte(strings.TrimSpace(text)),
		"tabs": []byte(strings.ReplaceAll(text, " ", "\t")), "blank lines": []byte("\n \n" + strings.ReplaceAll(text, "\n", " \n\n")),
		"UTF-16LE": wide(binary.LittleEndian), "UTF-16BE": wide(binary.BigEndian),
		"CR": []byte(strings.ReplaceAll(text, "\n", "\r")), "Latin-1 comment": []byte(strings.ReplaceAll(text, "é", "\xe9")),
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "my kernels, ядра")
	if err := os.Mkdir(folder, 0o777); err != nil {
		t.Fatal(err)
	}
	input, saved := filepath.Join(folder, "é 核.ll"), filepath.Join(folder, "saved file")
	writeFile(t, input, manyKernels(t, 1))
	llc := func(stdin []byte, args ...string) []byte {
		t.Helper()
		cmd := exec.Command("llc", append(args, "-mcpu=gfx1100")...)
		cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), t.Output()
		output, _ := cmd.Output()
		return output
	}
	for kind, c := range map[string]struct {
		text string
		args []string
	}{
		"IR":           {"; é 核\n" + string(manyKernels(t, 1)), []string{saved}},
		"IR in a pipe": {"; é 核\n" + string(manyKernels(t, 1)), nil},
		"machine IR":   {"; é 核\n" + string(llc(nil, input, "-stop-after=select")), []string{saved, "-start-after=select"}},
		"a pipeline":   {"# é 核\nversion 1\ndefault, disable<schedule>\nset(emit<whole-registers; plain-wave64>) # é\n", []string{input, "-passes-file", saved}},
		"flags":        {"# é 核\n-O1 -mattr '+wavefrontsize64'\n-mtriple amdgcn\n", []string{input, "@" + saved}},
	} {
		writeFile(t, saved, []byte(c.text))
		want := llc([]byte(c.text), c.args...)
		if !bytes.Contains(want, []byte("s_endpgm")) {
			t.Fatalf("%s gives %q", kind, want)
		}
		for how, data := range savings(c.text) {
			if writeFile(t, saved, data); !bytes.Equal(llc(data, c.args...), want) {
				t.Errorf("%s with %s changes the output", kind, how)
			}
		}
	}
}
