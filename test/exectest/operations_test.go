package exectest

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/wavepipe/wavepipe"
)

var seed = flag.Uint64("seed", 1, "the seed of the random choices")

func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// Each chip gets a quarter of the operations; wavefuzz runs them all.
func TestOperations(t *testing.T) {
	t.Parallel()
	b := &Bench{Compiler: wavepipe.New()}
	for i, c := range Chips() {
		var share []Operation
		for n, o := range Operations() {
			if (n+i)%4 == 0 {
				share = append(share, o)
			}
		}
		b.Sweep(t.Context(), share, c, random(i), func(trial *Trial, c Config, err error) { t.Errorf("%v: %v: %v", c, trial.Operation, err) })
	}
}
