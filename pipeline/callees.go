package pipeline

import (
	"math"
	"sync"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
)

// Callee returns the ABI that a function had when its registers were assigned, and waits for that if need be.
// It is for a pass with CalleesFirst. The answer is false for a function that is defined elsewhere,
// can be replaced by the linker, or can recurse.
func (c *Context) Callee(name string) (mir.ABI, bool) {
	if c.callees == nil || !c.pass.CalleesFirst {
		return mir.ABI{}, false
	}
	callee := c.callees.byName[name]
	if callee == nil || callee.level >= c.callees.byName[c.Func.Name].level {
		return mir.ABI{}, false
	}
	callee.pending.Wait()
	return callee.abi, callee.known
}

// callOrder sorts a stage's functions into levels, each of which calls only lower ones. Workers take
// the levels in order, so whatever one waits for has been taken by another, and no wait is circular.
type callOrder struct {
	nodes  []callNode // indexed like Module.Funcs
	byName map[string]*callNode
}

type callNode struct {
	level   int
	exact   bool
	callees []string

	pending sync.WaitGroup
	settled bool // touched only by the worker that has the function
	known   bool
	abi     mir.ABI
}

const (
	unvisited = 0
	recursive = math.MaxInt
)

func (r *run) orderCalls(s *stage) *callOrder {
	o := &callOrder{nodes: make([]callNode, len(r.Module.Funcs)), byName: make(map[string]*callNode, len(r.Module.Funcs))}
	for i, f := range r.Module.Funcs {
		if !r.takes(s, i, f) {
			continue
		}
		node := &o.nodes[i]
		node.pending.Add(1)
		o.byName[f.Name], node.exact = node, f.Linkage == ir.External || f.Linkage.IsLocal()
		if s.props&mir.Selected != 0 {
			node.callees = r.Machine[i].Callees
		} else if f.Materialize() == nil { // the worker reports a failure
			node.callees = calleesOf(f)
		}
	}
	for i := range o.nodes {
		o.findLevel(&o.nodes[i])
	}
	return o
}

func calleesOf(f *ir.Func) (names []string) {
	for v := ir.Value(1); int(v) < f.NumValues(); v++ {
		if f.Op(v) == ir.GlobalAddr && f.GlobalOf(v).Func != nil {
			names = append(names, f.GlobalOf(v).Name)
		}
	}
	return names
}

func (o *callOrder) findLevel(node *callNode) int {
	if node.level != unvisited {
		return node.level
	}
	node.level = recursive // for whatever reaches it again before it is done
	deepest := 0
	for _, name := range node.callees {
		if callee := o.byName[name]; callee != nil {
			deepest = max(deepest, o.findLevel(callee))
		}
	}
	node.level = min(deepest, recursive-1) + 1
	return node.level
}

func (o *callOrder) level(index int) int {
	if o == nil {
		return 0
	}
	return o.nodes[index].level
}

// settle releases the callers of a function. It has no machine function if it has failed.
func (o *callOrder) settle(index int, f *mir.Func) {
	if o == nil || o.nodes[index].settled {
		return
	}
	node := &o.nodes[index]
	if node.settled, node.known = true, f != nil && node.exact; node.known {
		node.abi = f.ABI
	}
	node.pending.Done()
}
