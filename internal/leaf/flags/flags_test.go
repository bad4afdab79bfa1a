package flags

import (
	"fmt"
	"strings"
	"testing"
)

func TestSpellings(t *testing.T) {
	for line, want := range map[string]string{
		"-O2 a --j8 -o=x b":       "[a b] 2 8 x <nil>",
		"a -O 1 - --o x":          "[a -] 1 0 x <nil>",
		"-O3 -- -j1 b":            "[-j1 b] 3 0  <nil>",
		"a -o -O2":                "[a] 0 0 -O2 <nil>",
		"-Os":                     `invalid value "s" for flag -O: it is one of 0, 1, 2, 3`,
		"-ox":                     "unknown flag '-ox'; did you mean",
		"-o":                      "needs an argument",
		"-version":                "wavepipe tool ",
		"a -h":                    "-o=FILE",
		"-verzion a":              "did you mean '-version'?",
		"@testdata/absent -O1 -x": "cannot read @testdata/absent",
	} {
		s, level, workers := New("tool", "[flags]"), 0, 0
		s.Choice("O", "", []string{"0", "1", "2", "3"}, func(i int) { level = i })
		s.Number("j", "", 0, func(n int) { workers = n })
		output := s.String("o", "", "write `FILE`")
		var got strings.Builder
		inputs, err := s.Parse(strings.Fields(line), &got)
		if fmt.Fprintln(&got, inputs, level, workers, *output, err); !strings.Contains(got.String(), want) {
			t.Errorf("%s gives %q, want %q", line, &got, want)
		}
	}
}
