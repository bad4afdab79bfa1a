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

func all(yield func(isa.Op) bool) {
	for op := isa.Op(1); op <= lastPseudo && yield(op); {
		if op++; op == isa.NumOps {
			op = isa.FirstPseudo
		}
	}
}

var ops = sync.OnceValue(func() map[string]isa.Op {
	byName := make(map[string]isa.Op, isa.NumOps)
	for op := range all {
		byName[mir.Info(op).Name] = op
	}
	return byName
})

// Op returns the real or pseudo operation with a name.
func Op(name string) (isa.Op, bool) {
	op, ok := ops()[name]
	return op, ok
}

// Search is Op for a few names, which do not repay its table.
func Search(name string) (isa.Op, bool) {
	for op := range all {
		if mir.Info(op).Name == name {
			return op, true
		}
	}
	return 0, false
}

// Ops lists the operations' names in order.
func Ops() []string { return slices.Sorted(maps.Keys(ops())) }

// IsOp reports whether a number is a real or pseudo operation.
func IsOp(op isa.Op) bool {
	return op > 0 && op < isa.NumOps || op >= isa.FirstPseudo && op <= lastPseudo
}

// Properties lists the properties' names, from the lowest bit.
func Properties() []string { return strings.Split((^mir.Properties(0)).String(), ",") }
