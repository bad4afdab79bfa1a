package text

import "github.com/wavepipe/wavepipe/ir"

// Names spells parts of one function as [PrintFunc] does, each in time of its own length.
type Names struct{ p *printer }

// NamesOf returns the names that a function has until it changes.
func NamesOf(f *ir.Func) Names {
	p := newPrinter(f.Module)
	p.nameLocals(f)
	return Names{p}
}

// Value returns v as an operand, without its type.
func (n Names) Value(v ir.Value) string { return n.p.value(v).take() }

// Block returns b as an operand.
func (n Names) Block(b ir.Block) string { return n.p.put("%").local(n.p.blocks, int(b)).take() }

// Inst returns a whole instruction.
func (n Names) Inst(v ir.Value) string {
	n.p.instruction(v)
	return n.p.take()
}

func (p *printer) take() (text string) {
	text, p.out = string(p.out), p.out[:0]
	return text
}
