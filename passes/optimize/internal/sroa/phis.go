package sroa

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// SplitPhis gives each member of a phi of structs its own phi, so that those which nothing reads can go.
// Front ends built on MLIR carry whole tiles round their loops in such structs.
func SplitPhis(e *ssa.Editor) {
	var wholes []ir.Value
	members := map[ir.Value][]ir.Value{}
	for _, b := range e.Layout {
		var added []ir.Value
		for _, phi := range e.Phis(b) {
			if e.Type(phi).Kind() != ir.StructKind {
				continue
			}
			for _, t := range e.Types.Fields(e.Type(phi)) {
				member := e.New(ir.Phi, t)
				members[phi] = append(members[phi], member)
				e.Inst(member).Position = e.Inst(phi).Position
			}
			wholes, added = append(wholes, phi), append(added, members[phi]...)
		}
		if added != nil {
			e.Insert(b, 0, added...)
		}
	}
	if wholes == nil {
		return
	}
	for _, phi := range wholes {
		from := slices.Clone(e.Targets(phi))
		incoming := make([][]ir.Value, len(from))
		for i, pred := range from {
			if first := slices.Index(from, pred); first < i { // two edges from one block must bring one value
				incoming[i] = incoming[first]
			} else {
				incoming[i] = membersOf(e.Before(e.Terminator(pred)), e.Arg(phi, i), members)
			}
		}
		args := make([]ir.Value, len(from))
		for n, member := range members[phi] {
			for i := range args {
				args[i] = incoming[i][n]
			}
			e.SetArgs(member, args...)
			e.SetTargets(member, from...)
		}
	}
	replaceWholes(e, wholes, members)
	e.DeadCode()
}

// membersOf takes a struct apart, looking through the insertions that made it.
func membersOf(at edit.Cursor, whole ir.Value, split map[ir.Value][]ir.Value) []ir.Value {
	fields := at.Types.Fields(at.Type(whole))
	members := make([]ir.Value, len(fields))
	for steps := 2 * len(fields); steps > 0 && at.Op(whole) == ir.InsertValue && len(at.Args(whole)) == 3; steps-- {
		if n, _ := at.IntValue(at.Arg(whole, 2)); members[n] == 0 {
			members[n] = at.Arg(whole, 1)
		}
		whole = at.Arg(whole, 0)
	}
	for n, t := range fields {
		switch {
		case members[n] != 0:
		case split[whole] != nil:
			members[n] = split[whole][n]
		default:
			members[n] = at.Emit(ir.ExtractValue, t, whole, at.ConstInt(ir.I32, uint64(n)))
		}
	}
	return members
}

func replaceWholes(e *ssa.Editor, wholes []ir.Value, members map[ir.Value][]ir.Value) {
	rebuilt := make([]ir.Value, len(wholes))
	for i, phi := range wholes {
		b := e.Inst(phi).Block
		at := e.Before(e.Insts(b)[len(e.Phis(b))])
		rebuilt[i] = e.Poison(e.Type(phi))
		for n, member := range members[phi] {
			rebuilt[i] = at.Emit(ir.InsertValue, e.Type(phi), rebuilt[i], member, e.ConstInt(ir.I32, uint64(n)))
		}
	}
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if args := e.Args(v); e.Op(v) == ir.ExtractValue && len(args) == 2 && members[args[0]] != nil {
				n, _ := e.IntValue(args[1])
				e.Replace(v, members[args[0]][n])
			}
		}
	}
	for i, phi := range wholes {
		e.Replace(phi, rebuilt[i])
	}
}
