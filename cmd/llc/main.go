// Command llc compiles LLVM IR to AMDGPU assembly, objects and code objects. See docs/command-line.md.
package main

import (
	"os"

	"github.com/wavepipe/wavepipe/internal/driver/cli"
)

func main() { os.Exit(cli.LLC.Main(os.Args[1:])) }
