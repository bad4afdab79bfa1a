package r600

import (
	"fmt"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/mir"
)

type operand = r600.Operand

// The channels, and the trans slot after them.
const (
	chanX = iota
	chanY
	chanZ
	chanW
	trans
	anyChannel
)

// code is a kernel's machine form. Its blocks stand in program order, and nest as their ends say.
type code struct {
	blocks    []*block
	registers []register
	symbols   []*ir.Global // what Operand.Symbol counts from 1
	frame     frame
	ldsBytes  int

	gprs, stack int
	program     []*clause
	slots       uint32
}

// register describes a virtual register: one channel, or a tuple that takes a whole GPR.
type register struct {
	tuple    bool
	channel  uint8
	required bool // the channel is more than the scheduler's wish
	input    bool // the hardware fills it, in gpr
	pinned   bool // live everywhere
	gpr      r600.Sel
}

// ending is the control flow that follows a block's instructions.
type ending uint8

const (
	fallOn ending = iota
	beginIf
	beginElse
	endIf
	beginLoop
	breakLoop
	endLoop
)

type block struct {
	index int
	insts []*inst // before beginIf, the last sets the execute mask
	end   ending
	// succs are the blocks that one lane can run next. They pass over the guards, which read only a pinned register.
	succs   []*block
	clauses []*clause
}

type kind uint8

const (
	aluInst     kind = iota
	fetchInst        // Dst from the address Src[0]
	ratInst          // Src[0] to the address Src[1]
	indexedMove      // a move from Src[0] or to Dst, relative to the index Src[1]
	fenceInst
)

// space is a set of kinds of memory.
type space uint8

const (
	globalSpace space = 1 << iota
	localSpace
	privateSpace
	numSpaces = iota
)

// inst is an instruction. Until bundling, an LDS operation that returns has a Dst.
type inst struct {
	r600.ALU
	kind          kind
	reads, writes space
	partial       bool // other channels of Dst are already written
	startsClause  bool
	follows       bool // it needs the group before it in the same clause
	inTrans       bool
	order         int // in the source

	bytes, buffer uint8 // of a fetch or a store
	offset        uint16
	rat           r600.RATOp
}

func (in *inst) sources() []operand {
	switch in.kind {
	case aluInst:
		return in.Sources()
	case fetchInst:
		return in.Src[:1]
	case fenceInst:
		return nil
	}
	return in.Src[:2]
}

func isVirtual(o operand) bool { return o.Sel >= r600.Virtual }

func number(o operand) int { return int(o.Sel - r600.Virtual) }

// uses yields the virtual registers whose values the instruction needs.
func (in *inst) uses(yield func(int) bool) {
	for _, o := range in.sources() {
		if isVirtual(o) && !yield(number(o)) {
			return
		}
	}
	if in.partial {
		yield(number(in.Dst))
	}
}

// defines returns the virtual register that the instruction writes.
func (in *inst) defines() (int, bool) { return number(in.Dst), in.Write && isVirtual(in.Dst) }

func (in *inst) isCopy() bool {
	return in.kind == aluInst && in.Op == r600.Mov && !in.Clamp && !modified(in.Src[0])
}

func modified(o operand) bool { return o.Neg || o.Abs }

func move(to, from operand) *inst {
	return &inst{ALU: r600.ALU{Op: r600.Mov, Dst: to, Src: [3]operand{from}, Write: true}}
}

func (c *code) newRegister(r register) operand {
	c.registers = append(c.registers, r)
	return operand{Sel: r600.Virtual + r600.Sel(len(c.registers)-1)}
}

func (c *code) newScalar() operand { return c.newRegister(register{channel: anyChannel}) }

// eachVirtual visits every virtual operand, to change it.
func (c *code) eachVirtual(visit func(*operand)) {
	for _, b := range c.blocks {
		for _, in := range b.insts {
			for _, o := range [...]*operand{&in.Dst, &in.Src[0], &in.Src[1], &in.Src[2]} {
				if isVirtual(*o) {
					visit(o)
				}
			}
		}
	}
}

func (in *inst) fetch() r600.Fetch {
	return r600.Fetch{Dst: in.Dst.Sel, Address: in.Src[0], Offset: in.offset, Bytes: in.bytes, Buffer: in.buffer}
}

func (in *inst) update() r600.CF {
	cf := r600.CF{Op: r600.RAT, RAT: in.rat, Data: in.Src[0].Sel, Index: in.Src[1].Sel, Mask: 15}
	if in.rat == r600.RATStore {
		cf.Op, cf.Mask = r600.RATCacheless, 1<<(in.bytes/4)-1
	}
	return cf
}

func (in *inst) String() string {
	switch in.kind {
	case fetchInst:
		return in.fetch().String()
	case ratInst:
		return in.update().String()
	case fenceInst:
		return "fence"
	case indexedMove:
		return fmt.Sprintf("MOV %s, %s with AR.x = %s", in.Dst, in.Src[0], in.Src[1])
	}
	text := strings.TrimRight(in.ALU.String(), ", ")
	if in.Op.Is(r600.LDS) && in.Write {
		text += " -> " + in.Dst.String()
	}
	for _, o := range in.sources() {
		if o.Sel == r600.Literal {
			text += " ; " + r600.LiteralText(o.Value)
		}
	}
	return text
}

func (c *code) String() string {
	var out []byte
	for _, b := range c.blocks {
		out = fmt.Appendf(out, "bb%d:\n", b.index)
		for _, in := range b.insts {
			out = fmt.Appendf(out, "  %s\n", in)
		}
		if b.end != fallOn {
			out = fmt.Appendf(out, "  %s\n", [...]string{"", "if", "else", "endif", "loop", "break", "endloop"}[b.end])
		}
	}
	return string(out)
}

// Verify checks the code against what its properties promise.
func (c *code) Verify(props mir.Properties) error {
	for _, b := range c.blocks {
		if b.end == beginIf && (len(b.insts) == 0 || !b.insts[len(b.insts)-1].UpdateExec) {
			return fmt.Errorf("block %d branches without setting the execute mask", b.index)
		}
		for _, in := range b.insts {
			if problem := c.problemOf(in, props); problem != "" {
				return fmt.Errorf("block %d, `%s`: %s", b.index, in, problem)
			}
		}
		for group := range b.groups {
			if props&mir.Bundled != 0 && (len(group) > trans+1 || !constantsFit(group)) {
				return fmt.Errorf("block %d: the group of `%s` does not fit", b.index, group[0])
			}
		}
	}
	return nil
}

func (c *code) problemOf(in *inst, props mir.Properties) string {
	for _, o := range append([]operand{in.Dst}, in.sources()...) {
		switch {
		case isVirtual(o) && (props&mir.RegistersAssigned != 0 || number(o) >= len(c.registers)):
			return "it has a virtual register that should not be there"
		case modified(o) && (in.kind != aluInst || !in.Op.Is(r600.Float)), o.Abs && in.Op.Sources() == 3:
			return "it cannot take the modifier"
		case (in.kind == fetchInst || in.kind == ratInst) && (o.Chan != chanX || o.Sel.IsConstant()):
			return "its operands must start in channel X of a register"
		}
	}
	return ""
}

// groups yields the ALU groups of a bundled block.
func (b *block) groups(yield func([]*inst) bool) {
	start := 0
	for i, in := range b.insts {
		if in.Last && !yield(b.insts[start:i+1]) {
			return
		}
		if in.Last || in.kind != aluInst {
			start = i + 1
		}
	}
}
