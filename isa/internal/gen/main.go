// Command gen writes the instruction tables of package isa.
// The operations come from spec.txt; their numbers on each chip are learned by asking llvm-mc-22.
package main

import (
	_ "embed"
	"go/format"
	"log"
	"os"
	"slices"
)

//go:embed spec.txt
var spec string

func main() {
	rows := parseSpec(spec)
	for index, p := range profiles {
		for i, f := range p.learn(rows) {
			rows[i].merge(index, f)
		}
	}
	// Braces in the spec make some names that no chip has.
	rows = slices.DeleteFunc(rows, func(r *row) bool {
		if len(r.forms) == 0 {
			log.Printf("no chip has %s", r.name)
		}
		return len(r.forms) == 0
	})
	write("forms_gen.go", formsSource(rows))
	write("ops_gen.go", opsSource(rows))
	// By its name this is the first file. After any call in an initialiser, Go would fill the table at each start.
	write("all_rows_gen.go", rowsSource(rows))
}

func write(name, source string) {
	formatted, err := format.Source([]byte(source))
	if err == nil {
		err = os.WriteFile(name, formatted, 0o644)
	}
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
}
