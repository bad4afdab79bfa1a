package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// inlineAsm puts each operand in one tuple. An i1 in scalar registers is a lane mask.
func (l *convention) inlineAsm(v value) []value {
	old := &l.old
	list, err := callconv.ParseConstraints(old.AsmOf(old.Arg(v, 0)).Constraints, l.t)
	if err != nil {
		return l.refuse("%v", err)
	}
	results, inputs := []ir.Type{old.Type(v)}, old.Args(v)[1:]
	if results[0] == ir.Void {
		results = nil
	} else if results[0].Kind() == ir.StructKind {
		results = l.types.Fields(results[0])
	}
	unfit := func(t ir.Type) bool { return !t.Elem().IsScalar() || t.Bits() > 1024 }
	if len(results) != len(list.Outputs) || len(inputs) != len(list.Inputs) || slices.ContainsFunc(results, unfit) ||
		slices.ContainsFunc(inputs, func(arg value) bool { return unfit(old.Type(arg)) }) {
		return l.refuse("the inline assembly's operands do not fit its constraints")
	}
	isMask := func(t ir.Type, c callconv.Constraint) bool { return t == ir.I1 && c.Kind == mir.SGPR && !c.SCC }
	args := []value{l.f.CopyConst(old, old.Arg(v, 0))}
	for i, t := range results {
		if args = append(args, l.int(dwords(t))); isMask(t, list.Outputs[i]) {
			args[len(args)-1] = l.int(l.t.MaskSize())
		}
	}
	for i, arg := range inputs {
		if t := old.Type(arg); isMask(t, list.Inputs[i]) {
			args = append(args, l.get(arg)[0])
		} else if words := l.toDwords(t, l.get(arg)); list.Inputs[i].High {
			args = append(args, l.shift(ir.Shl, words[0], l.int(16)))
		} else {
			args = append(args, l.join(words...))
		}
	}
	l.effect(ir.RawAsm, ir.Void, args...)
	raw := make([]value, len(results))
	for i, t := range results {
		switch c := list.Outputs[i]; {
		case isMask(t, c):
			raw[i] = l.effect(ir.VectorAsmResult, t, l.int(i))
		case c.Kind == mir.SGPR:
			raw[i] = l.effect(ir.ScalarAsmResult, tupleType(dwords(t)), l.int(i))
		default:
			raw[i] = l.effect(ir.VectorAsmResult, tupleType(dwords(t)), l.int(i))
		}
	}
	parts := l.room(l.countParts(old.Type(v)) + 1)
	for i, t := range results {
		if isMask(t, list.Outputs[i]) {
			parts = append(parts, raw[i])
		} else if list.Outputs[i].High {
			parts = append(parts, l.fromDwords(t, []value{l.shift(ir.LShr, raw[i], l.int(16))})...)
		} else {
			parts = append(parts, l.fromDwords(t, l.split(raw[i]))...)
		}
	}
	return parts
}
