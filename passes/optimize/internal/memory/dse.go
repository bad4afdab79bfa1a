// Package memory has the passes that remove, join and redirect loads and stores.
package memory

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// window bounds the accesses that an instruction is compared with.
const window = 48

// DeadStores is the dse pass. It removes a store that a later one in its block overwrites
// before anything can read it, and all writes to a private variable that is never read.
func DeadStores(e *ssa.Editor) {
	a := e.Aliases()
	read := map[ir.Value]bool{}
	var writes []ir.Value
	for _, b := range e.Layout {
		var overwritten []alias.Place
		for _, v := range slices.Backward(e.Insts(b)) {
			op, effects := e.Op(v), e.Effects(v)
			if op == ir.Store && e.IsPlain(v) {
				p := a.Of(v)
				if writes = append(writes, v); slices.ContainsFunc(overwritten, func(q alias.Place) bool {
					return q.Origin == p.Origin && q.Offset <= p.Offset && p.Offset+p.Size <= q.Offset+q.Size
				}) {
					e.Remove(v)
				} else if !e.Type(e.Arg(v, 0)).IsAggregate() { // whose padding is not written
					overwritten = append(overwritten[max(len(overwritten)-window, 0):], p)
				}
				continue
			}
			if effects&(ir.Reads|ir.Writes|ir.SideEffects) == 0 {
				continue
			}
			overwritten = slices.DeleteFunc(overwritten, func(p alias.Place) bool {
				return effects&ir.SideEffects != 0 || a.Touches(v, p)&ir.Reads != 0
			})
			args := e.Args(v)
			if e.IsLifetime(v) || (op == ir.Memset || op == ir.Memcpy) && args[3] == e.Bool(false) {
				writes, args = append(writes, v), args[1:]
			}
			for _, arg := range args {
				if e.Type(arg).IsPtr() {
					read[a.Object(arg)] = true
				}
			}
		}
	}
	for _, v := range writes {
		ptr, _ := e.Access(v)
		if object := a.Object(ptr); e.Op(object) == ir.Alloca && !read[object] && !a.Escapes(object) {
			e.Remove(v)
		}
	}
	e.DeadCode()
}
