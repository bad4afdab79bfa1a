// Package mirnames finds machine operations and properties by the names that files and messages use.
package mirnames

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

const lastPseudo = mir.WholeWave

var ops = sync.OnceValue(func() map[string]isa.Op {
	byName := make(map[string]isa.Op, isa.NumOps)
	for op := isa.Op(1); op < isa.NumOps; op++ {
		byName[op.Info().Name] = op
	}
	for op := isa.FirstPseudo; op <= lastPseudo; op++ {
		byName[mir.Info(op).Name] = op
	}
	return byName
})

// Op returns the real or pseudo operation with a name.
func Op(name string) (isa.Op, bool) {
	op, ok := ops()[name]
	return op, ok
}

// Ops lists the operations' names in order.
func Ops() []string { return slices.Sorted(maps.Keys(ops())) }

// IsOp reports whether a number is a real or pseudo operation.
func IsOp(op isa.Op) bool {
	return op > 0 && op < isa.NumOps || op >= isa.FirstPseudo && op <= lastPseudo
}

// Properties lists the properties' names, from the lowest bit.
func Properties() []string { return strings.Split((^mir.Properties(0)).String(), ",") }
