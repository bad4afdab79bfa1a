// Command gen writes the instruction tables of package isa.
// The operations come from spec.txt; their numbers on each chip are learned by asking llvm-mc-22.
package main

import (
	_ "embed"
	"go/format"
	"log"
	"os"
)

//go:embed spec.txt
var spec string

func main() {
	rows := parseSpec(spec)
	write("ops_gen.go", opsSource(rows))
	write("rows_gen.go", rowsSource(rows))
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
