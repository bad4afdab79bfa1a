package ir

import "slices"

// MD names a metadata node of a module; 0 is none.
type MD uint32

// MDNode is a tuple, or a specialized node such as !DILocation(...).
type MDNode struct {
	Kind     string // "" for a tuple, else "DILocation" and the like
	Distinct bool
	Ops      []MDOperand
}

// MDOperand is an operand of a metadata node.
type MDOperand struct {
	Field string // its label in a specialized node, if it has one
	Form  MDForm
	Node  MD
	Text  string
	Const *Const
}

// MDForm says which field of an MDOperand holds its value.
type MDForm uint8

// The forms of metadata operand.
const (
	MDNull    MDForm = iota
	MDRef            // Node
	MDString         // Text
	MDConst          // Const
	MDLiteral        // Text is a number, keyword or set of flags, as written
)

// Int returns the value of an operand that is a constant integer.
func (o MDOperand) Int() (uint64, bool) {
	if o.Form != MDConst || o.Const.Op != ConstInt {
		return 0, false
	}
	return o.Const.Bits, true
}

// NameIn returns the string that a metadata argument is, or that its node begins with, or else "".
func (f *Body) NameIn(arg Value) string {
	md := f.MetadataOf(arg)
	if md.Form == MDRef && len(f.module.Node(md.Node).Ops) > 0 {
		md = f.module.Node(md.Node).Ops[0]
	}
	return md.Text
}

// NamedMD is a module-level list of nodes.
type NamedMD struct {
	Name  string
	Nodes []MD
}

// MDKind is the name under which a node is attached, without the "!".
type MDKind string

// The kinds of attachment that passes ask for.
const (
	MDDebug             MDKind = "dbg"
	MDRange             MDKind = "range"
	MDFPMath            MDKind = "fpmath"
	MDInvariantLoad     MDKind = "invariant.load"
	MDNoClobber         MDKind = "amdgpu.noclobber"
	MDNonTemporal       MDKind = "nontemporal"
	MDAliasScope        MDKind = "alias.scope"
	MDNoAlias           MDKind = "noalias"
	MDTBAA              MDKind = "tbaa"
	MDLoop              MDKind = "llvm.loop"
	MDReqdWorkGroupSize MDKind = "reqd_work_group_size"
)

// Attachment is a node attached to an instruction or a global.
type Attachment struct {
	Kind MDKind
	Node MD
}

func findAttachment(list []Attachment, kind MDKind) MD {
	for _, a := range list {
		if a.Kind == kind {
			return a.Node
		}
	}
	return 0
}

// AddNode adds a metadata node. It is safe for concurrent use. The printer
// numbers nodes by their first use, so handles do not show in the output.
func (m *Module) AddNode(node MDNode) MD {
	m.nodesMu.Lock()
	defer m.nodesMu.Unlock()
	return MD(m.nodes.add(&node))
}

// Node returns the node behind a handle; for 0 it is an empty tuple.
func (m *Module) Node(md MD) *MDNode { return m.nodes.all()[md] }

// NumNodes returns the length of a table indexed by MD.
func (m *Module) NumNodes() int { return len(m.nodes.all()) }

// Named returns the nodes of the named metadata.
func (m *Module) Named(name string) []MD {
	for _, named := range m.NamedMetadata {
		if named.Name == name {
			return named.Nodes
		}
	}
	return nil
}

// AddNamed appends a node to named metadata, which it makes if need be.
func (m *Module) AddNamed(name string, node MD) {
	i := slices.IndexFunc(m.NamedMetadata, func(n NamedMD) bool { return n.Name == name })
	if i < 0 {
		i, m.NamedMetadata = len(m.NamedMetadata), append(m.NamedMetadata, NamedMD{Name: name})
	}
	m.NamedMetadata[i].Nodes = append(m.NamedMetadata[i].Nodes, node)
}

// Flag returns the value of a module flag; its Form is MDNull if there is none.
func (m *Module) Flag(name string) MDOperand {
	for _, md := range m.Named("llvm.module.flags") {
		if ops := m.Node(md).Ops; len(ops) == 3 && ops[1].Form == MDString && ops[1].Text == name {
			return ops[2]
		}
	}
	return MDOperand{}
}
