package mir

import (
	"cmp"

	"github.com/wavepipe/wavepipe/ir"
)

// Locator turns the positions of one IR function into locations of its machine function. The zero value is ready.
type Locator struct {
	m      *ir.Module
	source *Source
	// last spares a look-up for the many instructions that share a node.
	last    ir.MD
	lastLoc Loc
	locs    map[ir.MD]Loc
	scopes  map[scopeKey]uint32
}

// scopeKey is a DISubprogram or a block in one, in one inlined copy.
type scopeKey struct{ scope, inlinedAt ir.MD }

// Start readies l for a function. If that has debug information, it becomes the first scope of to.
func (l *Locator) Start(from *ir.Func, to *Func) {
	l.m, l.source, l.last, l.lastLoc = from.Module, nil, 0, 0
	own := from.FindMetadata(ir.MDDebug)
	if own == 0 || l.m.Node(l.m.Node(own).Field("unit").Node).Field("emissionKind").Text == "NoDebug" {
		return
	}
	l.source, l.locs, l.scopes = &to.Source, map[ir.MD]Loc{}, map[scopeKey]uint32{}
	l.scopes[scopeKey{scope: own}] = l.addFunction(l.m.Node(own), Place{})
}

// Loc returns the location of what is made for an instruction.
func (l *Locator) Loc(at ir.Position) Loc {
	if l.source == nil {
		return InputLine(at.Line)
	}
	if at.Debug != l.last {
		l.last, l.lastLoc = at.Debug, l.loc(at.Debug)
	}
	return l.lastLoc
}

func (l *Locator) loc(md ir.MD) Loc {
	loc, known := l.locs[md]
	if !known && md != 0 {
		l.locs[md] = 0 // ends a chain that is a cycle
		at := l.m.Location(md)
		loc = l.source.NewLoc(Place{l.scope(scopeKey{at.Scope, at.InlinedAt}), at.Line, at.Col})
		l.locs[md] = loc
	}
	return loc
}

func (l *Locator) scope(key scopeKey) uint32 {
	number, known := l.scopes[key]
	if known {
		return number
	}
	number, l.scopes[key] = 1, 1
	switch node := l.m.Node(key.scope); node.Kind {
	case "DISubprogram":
		if call := l.source.Place(l.loc(key.inlinedAt)); call.Scope != 0 {
			number = l.addFunction(node, call)
		}
	case "DILexicalBlock", "DILexicalBlockFile":
		number = l.scope(scopeKey{node.Field("scope").Node, key.inlinedAt})
		block, outer := l.fileOf(node), l.source.Scope(number)
		if block.File != "" && (block.File != outer.File || block.Directory != outer.Directory) {
			block.Parent.Scope = number
			number = l.add(block)
		}
	}
	l.scopes[key] = number
	return number
}

func (l *Locator) fileOf(node *ir.MDNode) SourceScope {
	file := l.m.Node(node.Field("file").Node)
	return SourceScope{Directory: file.Field("directory").Text, File: file.Field("filename").Text}
}

func (l *Locator) addFunction(node *ir.MDNode, call Place) uint32 {
	s := l.fileOf(node)
	s.Function, s.LinkageName = node.Field("name").Text, node.Field("linkageName").Text
	if s.Line, s.Parent = node.Field("line").Number(), call; s.Function == "" {
		s.Function = cmp.Or(s.LinkageName, "<unnamed>")
	}
	return l.add(s)
}

func (l *Locator) add(s SourceScope) uint32 {
	l.source.Scopes = append(l.source.Scopes, s)
	return uint32(len(l.source.Scopes))
}
