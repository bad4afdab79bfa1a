// Command wavecluster spreads sweeps, comparisons and fuzz campaigns over many machines. See docs/cluster.md.
package main

import (
	"os"

	"github.com/wavepipe/wavepipe/cluster/internal/jobs"
)

func main() { os.Exit(jobs.Main(os.Args[1:])) }
