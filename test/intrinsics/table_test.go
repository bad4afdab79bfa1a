package intrinsics

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

var updateDoc = flag.Bool("update-doc", false, "rewrite the table in docs/intrinsics.md")

// checkTable takes, for each set of chips spelt with a mark for each, the names that just those have.
func checkTable(t *testing.T, groups map[string][]string) {
	const heading = "\n## By chip\n\n"
	table := "| chips | `llvm.amdgcn.` |\n| --- | --- |\n"
	for _, marks := range slices.Backward(slices.Sorted(maps.Keys(groups))) {
		table += fmt.Sprintf("| %s | `%s` |\n", chipRanges(marks), strings.Join(families(groups[marks]), "`, `"))
	}
	path := testenv.Root("docs", "intrinsics.md")
	doc, err := os.ReadFile(path)
	prose, have, _ := strings.Cut(string(doc), heading)
	if *updateDoc {
		err = os.WriteFile(path, []byte(prose+heading+table), 0o644)
	} else if have != table {
		t.Error("docs/intrinsics.md is out of date; run go test ./test/intrinsics -update-doc")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// families joins in braces the names that differ in one part, from the last part to the first.
func families(names []string) []string {
	const mostParts = 9
	for at := mostParts; at >= 0; at-- {
		choices := map[string][]string{}
		slices.Sort(names)
		for _, name := range names {
			if parts := strings.Split(name, "."); at < len(parts) && len(parts) > 1 {
				choice := parts[at]
				parts[at] = "*"
				choices[strings.Join(parts, ".")] = append(choices[strings.Join(parts, ".")], choice)
			} else {
				choices[name] = nil
			}
		}
		names = names[:0]
		for pattern, list := range choices {
			part := strings.Join(list, ",")
			if len(list) > 1 {
				part = "{" + part + "}"
			}
			names = append(names, strings.Replace(pattern, "*", part, 1))
		}
	}
	slices.Sort(names)
	return names
}

func chipRanges(marks string) string {
	var ranges []string
	for i := 0; i < len(marks); i++ {
		if run := len(marks[i:]) - len(strings.TrimLeft(marks[i:], "x")); run > 2 {
			ranges = append(ranges, chips[i]+" to "+chips[i+run-1])
			i += run
		} else if run > 0 {
			ranges = append(ranges, chips[i])
		}
	}
	return strings.Join(ranges, ", ")
}
