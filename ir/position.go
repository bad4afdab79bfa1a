package ir

import (
	"slices"
	"strconv"
)

// Position says where an instruction comes from. What is made in its place, or on its behalf, copies it.
type Position struct {
	Line  uint32 // in the file of IR, 0 if unknown
	Col   uint16
	Debug MD // the !dbg node, which has the place in the front end's source, or 0
}

// Location is a DILocation.
type Location struct {
	Line, Col        uint32
	Scope, InlinedAt MD
}

// Field returns the operand of a specialized node that has a label; its Form is MDNull if there is none.
func (n *MDNode) Field(label string) MDOperand {
	for i := range n.Ops {
		if n.Ops[i].Field == label {
			return n.Ops[i]
		}
	}
	return MDOperand{}
}

// Number returns the value of an operand that is an unsigned literal of 32 bits, and else 0.
func (o MDOperand) Number() uint32 {
	n, err := strconv.ParseUint(o.Text, 10, 32)
	if err != nil {
		return 0
	}
	return uint32(n)
}

// Location reads a DILocation.
func (m *Module) Location(md MD) (l Location) {
	ops := m.Node(md).Ops
	for i := range ops {
		switch o := &ops[i]; o.Field {
		case "line":
			l.Line = o.Number()
		case "column":
			l.Col = o.Number()
		case "scope":
			l.Scope = o.Node
		case "inlinedAt":
			l.InlinedAt = o.Node
		}
	}
	return l
}

// Inlining gives the locations of a callee's instructions once they stand in the place of one call.
type Inlining struct {
	m     *Module
	call  MD
	moved map[MD]MD
}

// NewInlining starts on the call that has a location, which may be 0.
func (m *Module) NewInlining(call MD) *Inlining { return &Inlining{m: m, call: call} }

// Move returns a location with the call at the end of its inlinedAt chain. What had none gets the call's.
func (in *Inlining) Move(location MD) MD {
	if location == 0 || in.call == 0 {
		return in.call
	}
	if in.moved == nil { // a distinct node tells this call from others on its line
		site := *in.m.Node(in.call)
		site.Distinct = true
		in.moved = map[MD]MD{0: in.m.AddNode(site)}
	}
	return in.chain(location)
}

func (in *Inlining) chain(location MD) MD {
	if moved, ok := in.moved[location]; ok {
		return moved
	}
	in.moved[location] = in.moved[0] // ends a chain that is a cycle
	node := *in.m.Node(location)
	outer := in.chain(node.Field("inlinedAt").Node)
	node.Ops = slices.DeleteFunc(append(make([]MDOperand, 0, len(node.Ops)+1), node.Ops...), func(o MDOperand) bool {
		return o.Field == "inlinedAt"
	})
	node.Ops = append(node.Ops, MDOperand{Field: "inlinedAt", Form: MDRef, Node: outer})
	in.moved[location] = in.m.AddNode(node)
	return in.moved[location]
}
