package edit

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// At returns a builder that appends to a block.
func At(f *ir.Func, b ir.Block) *ir.Builder { return &ir.Builder{Func: f, Block: b} }

// NewPhi puts a phi at the start of a block.
func NewPhi(f *ir.Func, b ir.Block, t ir.Type, values []ir.Value, from []ir.Block) ir.Value {
	phi := f.New(ir.Phi, t, values...)
	f.SetTargets(phi, from...)
	f.Insert(b, len(f.Phis(b)), phi)
	return phi
}

// Jump replaces a block's terminator by a branch. Phis are the caller's business.
func Jump(f *ir.Func, b, to ir.Block) {
	last := f.Terminator(b)
	f.Rewrite(last, ir.Br)
	f.SetTargets(last, to)
}

// KeepIncoming removes from a block's phis the edges for which keep is false.
func KeepIncoming(f *ir.Func, b ir.Block, keep func(from ir.Block) bool) {
	for _, phi := range f.Phis(b) {
		args, from, n := f.Args(phi), f.Targets(phi), 0
		for i := range args {
			if keep(from[i]) {
				args[n], from[n] = args[i], from[i]
				n++
			}
		}
		f.SetArgs(phi, args[:n]...)
		f.SetTargets(phi, from[:n]...)
	}
}

// RenameIncoming makes a block's phis take from one block what they took from another.
func RenameIncoming(f *ir.Func, b, old, renamed ir.Block) {
	for _, phi := range f.Phis(b) {
		replace(f.Targets(phi), old, renamed)
	}
}

func replace(list []ir.Block, old, renamed ir.Block) {
	for i := range list {
		if list[i] == old {
			list[i] = renamed
		}
	}
}

// Split moves the instructions of b from position at on to a new block, which b jumps to.
// The position is after the phis.
func Split(f *ir.Func, b ir.Block, at int) ir.Block {
	rest := f.AddBlock()
	f.SetInsts(rest, f.Insts(b)[at:])
	f.SetInsts(b, f.Insts(b)[:at])
	At(f, b).Br(rest)
	for _, to := range f.Succs(rest) {
		RenameIncoming(f, to, b, rest)
	}
	return rest
}

// Redirect sends b's edges to one block to another. Phis are the caller's business.
func Redirect(f *ir.Func, b, old, to ir.Block) { replace(f.Succs(b), old, to) }

// Funnel sends the edges from preds to target through one new block, which it returns.
// Each of preds has one edge to target.
func Funnel(f *ir.Func, target ir.Block, preds []ir.Block) ir.Block {
	b := f.AddBlock()
	preds = slices.Sorted(slices.Values(preds))
	for _, p := range preds {
		replace(f.Succs(p), target, b)
	}
	for _, phi := range f.Phis(target) {
		var moved, kept []ir.Value
		var movedFrom, keptFrom []ir.Block
		for i, from := range f.Targets(phi) {
			if _, found := slices.BinarySearch(preds, from); found {
				moved, movedFrom = append(moved, f.Arg(phi, i)), append(movedFrom, from)
			} else {
				kept, keptFrom = append(kept, f.Arg(phi, i)), append(keptFrom, from)
			}
		}
		merged := moved[0]
		if slices.ContainsFunc(moved, func(v ir.Value) bool { return v != merged }) {
			merged = NewPhi(f, b, f.Type(phi), moved, movedFrom)
		}
		f.SetArgs(phi, append(kept, merged)...)
		f.SetTargets(phi, append(keptFrom, b)...)
	}
	At(f, b).Br(target)
	return b
}
