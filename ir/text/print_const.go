package text

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/spell"
)

func (p *printer) scalar(t ir.Type, bits uint64) {
	switch {
	case t == ir.I1:
		p.out = strconv.AppendBool(p.out, bits != 0)
	case t.IsInt():
		p.out = strconv.AppendInt(p.out, ir.SignExtend(bits, t.Bits()), 10)
	case t == ir.Half:
		p.out = appendHex(append(p.out, "0xH"...), bits, 4)
	case t == ir.BFloat:
		p.out = appendHex(append(p.out, "0xR"...), bits, 4)
	default:
		x, start := ir.FloatFromBits(t, bits), len(p.out)
		p.out = strconv.AppendFloat(p.out, x, 'e', 6, 64)
		if back, _ := strconv.ParseFloat(string(p.out[start:]), 64); back != x || math.IsInf(x, 0) {
			p.out = appendHex(append(p.out[:start], "0x"...), math.Float64bits(x), 16)
		}
	}
}

func appendHex(out []byte, bits uint64, digits int) []byte {
	for i := digits - 1; i >= 0; i-- {
		out = append(out, "0123456789ABCDEF"[bits>>(4*i)&15])
	}
	return out
}

// blank prints a zero, undef or poison.
func (p *printer) blank(op ir.Op, t ir.Type) {
	switch {
	case op == ir.Zero && t.IsPtr():
		p.put("null")
	case op == ir.Zero && t == ir.Token:
		p.put("none")
	default:
		p.put(op.String())
	}
}

func (p *printer) wide(t ir.Type, words []uint64) {
	if t == ir.FP128 {
		p.out = appendHex(appendHex(append(p.out, "0xL"...), words[0], 16), words[1], 16)
		return
	}
	var raw []byte
	for _, word := range slices.Backward(words) {
		raw = binary.BigEndian.AppendUint64(raw, word)
	}
	n := new(big.Int).SetBytes(raw)
	if n.Bit(t.Bits()-1) != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(t.Bits())))
	}
	p.out = n.Append(p.out, 10)
}

func (p *printer) typedConstant(c *ir.Const) { p.typ(c.Type).put(" ").constant(c) }

func (p *printer) constants(list []*ir.Const) *printer {
	for i, c := range list {
		p.comma(i).typedConstant(c)
	}
	return p
}

func (p *printer) constant(c *ir.Const) {
	switch p.pay(); c.Op {
	case ir.ConstInt, ir.ConstFloat:
		p.scalar(c.Type, c.Bits)
	case ir.ConstWide:
		p.wide(c.Type, c.Words)
	case ir.Zero, ir.Undef, ir.Poison:
		p.blank(c.Op, c.Type)
	case ir.GlobalAddr:
		p.globalName(c.Global)
	case ir.ConstData:
		p.data(c)
	case ir.ConstAggregate:
		p.aggregate(c)
	default:
		p.put(c.Op.String()).flags(c.Flags).put(" (")
		if c.Op == ir.GEP {
			p.typ(c.ElemType).put(", ")
		}
		if p.constants(c.Args); c.Op.IsCast() {
			p.put(" to ").typ(c.Type)
		}
		p.put(")")
	}
}

func (p *printer) data(c *ir.Const) {
	elem := p.m.Types.Member(c.Type, 0)
	if elem == ir.I8 {
		p.put("c").quoted(c.Data)
		return
	}
	size := elem.Bits() / 8
	p.put("[")
	for i := range len(c.Data) / size {
		p.comma(i).typ(elem).put(" ").scalar(elem, c.DataElem(i, size))
	}
	p.put("]")
}

func isSplat(lanes []*ir.Const) bool {
	return len(lanes) > 0 && !slices.ContainsFunc(lanes, func(c *ir.Const) bool {
		return c.Op != ir.ConstInt && c.Op != ir.ConstFloat || c.Bits != lanes[0].Bits
	})
}

func (p *printer) aggregate(c *ir.Const) {
	switch kind := c.Type.Kind(); {
	case kind == ir.VectorKind && isSplat(c.Args):
		p.put("splat (").constants(c.Args[:1]).put(")")
	case kind == ir.VectorKind:
		p.put("<").constants(c.Args).put(">")
	case kind == ir.StructKind:
		packed, filled := p.m.Types.IsPacked(c.Type), len(c.Args) > 0
		p.putIf(packed, "<").put("{").putIf(filled, " ").constants(c.Args).putIf(filled, " ").put("}").putIf(packed, ">")
	default:
		p.put("[").constants(c.Args).put("]")
	}
}

func (p *printer) metadataName(name string) *printer {
	p.put("!")
	for i := range len(name) {
		if c := name[i]; spell.IsNameByte(c) && (i > 0 || c < '0' || c > '9') {
			p.out = append(p.out, c)
		} else {
			p.out = spell.Escaped(p.out, c)
		}
	}
	return p.pay()
}

func (p *printer) attachments(list []ir.Attachment, separator string) {
	for _, a := range list {
		p.put(separator).metadataName(string(a.Kind)).put(" ").nodeRef(a.Node)
	}
}

func (p *printer) nodeRef(md ir.MD) {
	n, ok := p.nodeNumbers[md]
	if !ok {
		node := p.m.Node(md)
		if node.Kind == "DIExpression" && !slices.ContainsFunc(node.Ops, func(o ir.MDOperand) bool { return o.Form != ir.MDLiteral }) {
			p.node(node)
			return
		}
		n, p.nodes = len(p.nodes), append(p.nodes, md)
		p.nodeNumbers[md] = n
	}
	p.put("!").int(n)
}

func (p *printer) node(node *ir.MDNode) {
	opener, closer := "(", ")"
	if node.Kind == "" {
		opener, closer = "{", "}"
	}
	p.putIf(node.Distinct, "distinct ").metadataName(node.Kind).put(opener)
	for i, o := range node.Ops {
		p.comma(i).put(o.Field).putIf(o.Field != "", ": ")
		if o.Form == ir.MDString && node.Kind != "" && o.Field != "extraData" {
			p.quoted(o.Text)
		} else {
			p.metadataOperand(o)
		}
	}
	p.put(closer)
}

func (p *printer) metadataOperand(o ir.MDOperand) {
	switch o.Form {
	case ir.MDRef:
		p.nodeRef(o.Node)
	case ir.MDString:
		p.put("!").quoted(o.Text)
	case ir.MDConst:
		p.typedConstant(o.Const)
	case ir.MDLiteral:
		p.put(o.Text).pay()
	default:
		p.put("null")
	}
}

func (p *printer) metadataDefinitions() {
	p.gap()
	for _, named := range p.m.NamedMetadata {
		p.metadataName(named.Name).put(" = !{")
		for i, md := range named.Nodes {
			p.comma(i).nodeRef(md)
		}
		p.put("}\n")
	}
	p.gap()
	for i := 0; i < len(p.nodes); i++ { // printing a node may add more
		p.put("!").int(i).put(" = ").node(p.m.Node(p.nodes[i]))
		p.put("\n")
	}
}
