// Command wavetune looks for the best pipeline for one kernel, or for the pass that breaks it. See docs/pipelines.md.
package main

import (
	"os"

	"github.com/wavepipe/wavepipe/internal/driver/tune"
)

func main() { os.Exit(tune.Main(os.Args[1:])) }
