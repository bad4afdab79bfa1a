// Command wavetune looks for the best pipeline, compares pipelines over a corpus, or finds the pass that breaks a kernel.
// See docs/tuning.md.
package main

import (
	"os"

	"github.com/wavepipe/wavepipe/internal/driver/tune"
)

func main() { os.Exit(tune.Main(os.Args[1:])) }
