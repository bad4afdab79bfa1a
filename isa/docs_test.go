package isa

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/chips.md")

// runs names the chips for which has holds, with "to" for three or more in a row.
func runs(has func(*Chip) bool) string {
	names := slices.DeleteFunc(ChipNames(), func(name string) bool { return strings.HasSuffix(name, GenericChip) })
	var parts []string
	for i := 0; i < len(names); i++ {
		first := i
		for i < len(names) && has(chipRows[i+1].chip()) {
			i++
		}
		switch {
		case i-first == len(names):
			return "all"
		case i-first > 2:
			parts = append(parts, names[first]+" to "+names[i-1])
		default:
			parts = append(parts, names[first:i]...)
		}
	}
	if len(parts) == 0 {
		return "only by `-mattr`"
	}
	return strings.Join(parts, ", ")
}

func chipTables(t *testing.T) string {
	var b strings.Builder
	b.WriteString("\n## Chips\n\n| chip | other names | wave | SGPRs | VGPRs | AGPRs | VGPR file | waves | LDS (KiB) | operations |\n")
	b.WriteString("| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |\n")
	for _, name := range ChipNames() {
		c, ops := newTarget(t, name, ""), 0
		for op := range NumOps {
			ops += int(bit(c.HasOp(op)))
		}
		wave := fmt.Sprint(c.WaveSize)
		if c.Has(WGPs) {
			wave += ", 64"
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %d | %d | %d | %d | %d | %d | %d |\n",
			name, strings.Join(c.Aliases, ", "), wave, c.SGPRs, c.VGPRs, c.AGPRs, c.VGPRFile, c.MaxWaves, c.LDSBytes>>10, ops)
	}
	b.WriteString("\n## Features\n\nA range follows the order of the table above, and leaves out the generic targets.\n\n| feature | meaning | on by default |\n| --- | --- | --- |\n")
	var rows []string
	for f := range NumFeatures {
		if f.String() == "" || f.Doc() == "" {
			t.Errorf("feature %d lacks a name or a description", f)
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", f, f.Doc(), runs(func(c *Chip) bool { return c.Features.Has(f) })))
	}
	slices.Sort(rows)
	return b.String() + strings.Join(rows, "")
}

func TestChipsDoc(t *testing.T) {
	path := testenv.Root("docs", "chips.md")
	doc, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(doc), "\n## Chips\n")
	want := prose + chipTables(t)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(doc) != want {
		t.Error("docs/chips.md is out of date; run go test ./isa -run ChipsDoc -update")
	}
}
