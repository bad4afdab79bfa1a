package link

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// Modules adds all of other modules to m, as a linker joins translation units. Definitions keep their linkage,
// visibility and debug information. Of two with one name a weak one gives way, and otherwise it is an error.
func Modules(m *ir.Module, others ...*ir.Module) error {
	for _, from := range others {
		l := &linker{m: m, whole: true, taken: map[*ir.Global]bool{}}
		other, err := l.open(from)
		if err != nil {
			return err
		}
		if err := other.merge(); err != nil {
			return err
		}
	}
	return nil
}

func (l *library) merge() error {
	all := slices.Concat(l.from.Vars, l.from.Aliases)
	for _, f := range l.from.Funcs {
		all = append(all, &f.Global)
	}
	var lists []*ir.Global
	for _, g := range all {
		mine := l.m.Lookup(g.Name)
		if g.Linkage == ir.Appending && mine != nil {
			lists = append(lists, g)
			continue
		}
		if exports(mine) && exports(g) && strength(g) >= strength(mine) {
			if err := l.giveWay(mine, g); err != nil {
				return err
			}
		}
		l.global(g)
	}
	for _, next := range l.copies {
		if next.to.Func != nil {
			next.from = aliased(next.from)
		}
		if err := l.define(next.to, next.from); err != nil {
			return err
		}
	}
	for _, g := range lists {
		if err := l.extend(l.m.Lookup(g.Name), g); err != nil {
			return err
		}
	}
	l.m.Asm = append(l.m.Asm, l.from.Asm...)
	return l.mergeNamedMetadata()
}

const strong = 2

func strength(g *ir.Global) int {
	switch g.Linkage {
	case ir.AvailableExternally:
		return 0
	case ir.External:
		return strong
	}
	return 1
}

// giveWay makes room for a definition that is at least as strong. Of two weak ones the first stays.
func (l *library) giveWay(mine, theirs *ir.Global) error {
	switch {
	case strength(mine) == strong:
		return l.from.Errorf(theirs, "@%s is defined in an earlier module too", theirs.Name)
	case strength(mine) == strength(theirs):
	case mine.Func != nil:
		mine.Func.Undefine()
	default:
		mine.Init = nil
	}
	return nil
}

// extend adds to a list such as llvm.used.
func (l *library) extend(mine, theirs *ir.Global) error {
	types, more := l.m.Types, l.constant(theirs.Init)
	if mine.Linkage != ir.Appending || mine.Init == nil || more == nil || more.Type.Kind() != ir.ArrayKind ||
		mine.ValueType.Kind() != ir.ArrayKind || types.Member(more.Type, 0) != types.Member(mine.ValueType, 0) {
		return l.from.Errorf(theirs, "@%s is a list of another type in an earlier module", theirs.Name)
	}
	members := slices.Concat(mine.Init.Args, more.Args)
	mine.ValueType = types.Array(uint64(len(members)), types.Member(more.Type, 0))
	mine.Init = &ir.Const{Op: ir.ConstAggregate, Type: mine.ValueType, Args: members}
	return nil
}

func (l *library) mergeNamedMetadata() error {
	for _, named := range l.from.NamedMetadata {
		i := slices.IndexFunc(l.m.NamedMetadata, func(mine ir.NamedMD) bool { return mine.Name == named.Name })
		if i < 0 {
			i, l.m.NamedMetadata = len(l.m.NamedMetadata), append(l.m.NamedMetadata, ir.NamedMD{Name: named.Name})
		}
		for _, md := range named.Nodes {
			if ops := l.from.Node(md).Ops; named.Name == "llvm.module.flags" && len(ops) == 3 && l.m.Flag(ops[1].Text).Form != ir.MDNull {
				const mustAgree = 1
				behaviour, _ := ops[0].Int()
				theirs, _ := ops[2].Int()
				if mine, _ := l.m.Flag(ops[1].Text).Int(); behaviour == mustAgree && mine != theirs {
					return l.from.Errorf(nil, "its flag %q is %d, and an earlier module's is %d", ops[1].Text, theirs, mine)
				}
				continue
			}
			l.m.NamedMetadata[i].Nodes = append(l.m.NamedMetadata[i].Nodes, l.node(md))
		}
	}
	return nil
}
