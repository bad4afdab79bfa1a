// Command opt runs IR passes over an LLVM module. See docs/command-line.md.
package main

import (
	"os"

	"github.com/wavepipe/wavepipe/internal/driver/cli"
)

func main() { os.Exit(cli.Opt.Main(os.Args[1:])) }
