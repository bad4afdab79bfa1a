package ir

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Verify checks a module and returns its first fault as an [*Error].
// Bodies that are not materialized are not checked.
func Verify(m *Module) error {
	if err := VerifyGlobals(m); err != nil {
		return err
	}
	var c Verifier
	for _, f := range m.Funcs {
		if err := c.Func(f); err != nil {
			return err
		}
	}
	return nil
}

// VerifyFunc checks the body of one function.
func VerifyFunc(f *Func) error { return new(Verifier).Func(f) }

// Verifier checks function bodies, and keeps its storage from one to the
// next. The zero value is ready for use.
type Verifier struct {
	f        *Func
	types    *Types
	graph    cfg.Graph[Block]
	preds    table.Groups[Block] // from unreachable blocks too
	position []uint32            // from 1 in its block; for a constant, 1 once checked
	blocks   []blockState
	cases    []uint64
}

type blockState struct {
	placed bool
	edges  uint32 // to the block whose phis are being checked
	phi    Value  // the last one that named this block
	named  uint32 // how often it did
	value  Value  // and with what
}

// Func checks types, terminators, phis, dominance and intrinsic signatures.
func (c *Verifier) Func(f *Func) error {
	if len(f.Layout) == 0 {
		if f.defined && f.NumValues() > 0 {
			return f.Errorf(0, "the body has no blocks")
		}
		return nil
	}
	c.f, c.types = f, f.Module.Types
	c.position, c.blocks = table.Sized(c.position, f.NumValues()), table.Sized(c.blocks, f.NumBlocks())
	if !slices.EqualFunc(f.Params, f.ParamTypes(), func(v Value, t Type) bool { return f.Op(v) == Param && f.Type(v) == t }) {
		return f.Errorf(0, "the parameters do not match the function's type")
	}
	for _, b := range f.Layout {
		if err := c.placement(b); err != nil {
			return err
		}
	}
	if err := c.edges(); err != nil {
		return err
	}
	c.graph.Build(f.NumBlocks(), f.Entry(), f.Succs)
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if err := c.operands(v); err != nil {
				return err
			}
			if fault := c.instFault(v, f.Op(v)); fault != "" {
				return f.Errorf(v, "invalid %s: %s", f.Describe(v), fault)
			}
		}
		if err := c.phis(b); err != nil {
			return err
		}
	}
	return nil
}

func (c *Verifier) placement(b Block) error {
	f := c.f
	if b == 0 || int(b) >= f.NumBlocks() || c.blocks[b].placed {
		return f.Errorf(0, "block %d does not exist, or is laid out twice", b)
	}
	c.blocks[b].placed = true
	list := f.Insts(b)
	if len(list) == 0 {
		return f.Errorf(0, "%s is empty", f.blockLabel(b))
	}
	for i, v := range list {
		switch op := f.Op(v); {
		case !op.IsInst():
			return f.Errorf(v, "%s holds a value that is not an instruction (%s)", f.blockLabel(b), op)
		case c.position[v] != 0 || f.insts[v].Block != b:
			return f.Errorf(v, "%s is placed twice, or records the wrong block", op)
		case op == Phi && i > 0 && f.Op(list[i-1]) != Phi:
			return f.Errorf(v, "a phi must stand at the start of its block")
		case op.IsTerminator() != (i == len(list)-1):
			return f.Errorf(v, "%s must end with its only terminator", f.blockLabel(b))
		}
		c.position[v] = uint32(i + 1)
	}
	return nil
}

func (c *Verifier) isPlaced(b Block) bool { return int(b) < len(c.blocks) && c.blocks[b].placed }

func (c *Verifier) edges() error {
	f := c.f
	c.preds.Reset(f.NumBlocks())
	for _, b := range f.Layout {
		for _, to := range f.Succs(b) {
			if !c.isPlaced(to) {
				return f.Errorf(f.Terminator(b), "branch to a block that is not in the function")
			}
			if to == f.Entry() {
				return f.Errorf(f.Terminator(b), "nothing may branch to the entry block")
			}
			c.preds.Add(int(to), b)
		}
	}
	c.preds.Finish()
	return nil
}

// operands checks that each operand of v exists and, unless v is a phi, is defined before it.
func (c *Verifier) operands(v Value) error {
	f := c.f
	in := &f.insts[v]
	for i, arg := range f.Args(v) {
		if arg == 0 || int(arg) >= len(f.insts) {
			return f.Errorf(v, "operand %d of %s is missing", i+1, in.Op)
		}
		switch def := &f.insts[arg]; {
		case def.Op == Param:
		case def.Op == InlineAsm && (in.Op != Call && in.Op != RawAsm || i != 0):
			return f.Errorf(v, "inline assembly can only be called")
		case def.Op.IsConst():
			if fault := c.constFault(arg, 0); fault != "" {
				return f.Errorf(v, "operand %d of %s: %s", i+1, in.Op, fault)
			}
		case c.position[arg] == 0:
			return f.Errorf(v, "operand %d of %s is an instruction (%s) that is not in the function", i+1, in.Op, def.Op)
		case def.Type == Void:
			return f.Errorf(v, "operand %d of %s has no value", i+1, in.Op)
		case in.Op == Phi || !c.graph.Reachable(in.Block):
		case def.Block == in.Block:
			if c.position[arg] >= c.position[v] {
				return c.undominated(v, i)
			}
		case !c.dominates(def.Block, in.Block):
			return c.undominated(v, i)
		}
	}
	return nil
}

func (c *Verifier) dominates(a, b Block) bool { return c.graph.Reachable(a) && c.graph.Dominates(a, b) }

func (c *Verifier) undominated(v Value, i int) error {
	f := c.f
	def := f.Arg(v, i)
	return f.Errorf(v, "operand %d of %s (the %s at line %d) does not dominate this use", i+1, f.Op(v), f.Op(def), f.insts[def].Line)
}

func (c *Verifier) phis(b Block) error {
	f := c.f
	phis, preds := f.Phis(b), c.preds.Of(int(b))
	if len(phis) == 0 {
		return nil
	}
	for _, pred := range preds {
		c.blocks[pred].edges++
	}
	for _, phi := range phis {
		if n := len(f.Targets(phi)); n != len(preds) {
			return f.Errorf(phi, "the phi has %d entries, but %d edges lead to its block", n, len(preds))
		}
		for i, pred := range f.Targets(phi) {
			if !c.isPlaced(pred) {
				return f.Errorf(phi, "entry %d of the phi names a block that is not in the function", i+1)
			}
			state, arg := &c.blocks[pred], f.Arg(phi, i)
			if state.phi != phi {
				state.phi, state.named, state.value = phi, 0, arg
			}
			switch state.named++; {
			case state.named > state.edges:
				return f.Errorf(phi, "entry %d of the phi has no edge from %s", i+1, f.blockLabel(pred))
			case !f.sameValue(state.value, arg):
				return f.Errorf(phi, "the phi takes different values from %s", f.blockLabel(pred))
			case f.Op(arg).IsInst() && c.graph.Reachable(pred) && !c.dominates(f.insts[arg].Block, pred):
				return c.undominated(phi, i)
			}
		}
	}
	for _, pred := range preds {
		c.blocks[pred].edges = 0
	}
	return nil
}

// sameValue compares by content the constants that are not interned.
func (f *Body) sameValue(a, b Value) bool {
	x, y := &f.insts[a], &f.insts[b]
	switch {
	case a == b:
		return true
	case x.Op != y.Op || x.Type != y.Type:
		return false
	case x.Op == ConstWide:
		return slices.Equal(f.Words(a), f.Words(b))
	}
	return (x.Op == ConstAggregate || x.Op == ConstExpr) && x.Aux == y.Aux && slices.EqualFunc(f.Args(a), f.Args(b), f.sameValue)
}

// constFault says what is wrong with constant v, or returns "".
func (c *Verifier) constFault(v Value, depth int) string {
	f := c.f
	in := &f.insts[v]
	if c.position[v] != 0 {
		return ""
	}
	if depth > MaxNesting {
		return "a constant is nested too deeply"
	}
	for _, arg := range f.Args(v) {
		if int(arg) >= len(f.insts) || !f.IsConst(arg) {
			return "a constant is made of something that is not constant"
		}
		if fault := c.constFault(arg, depth+1); fault != "" {
			return fault
		}
	}
	valid := true
	switch in.Op {
	case ConstInt:
		valid = in.Type.IsInt()
	case ConstFloat:
		valid = in.Type.IsFloat()
	case GlobalAddr:
		valid = in.Type == f.GlobalOf(v).PtrType()
	case ConstAggregate:
		valid = c.types.Len(in.Type) == uint64(in.numArgs)
		for i, arg := range f.Args(v) {
			valid = valid && f.Type(arg) == c.types.Member(in.Type, i)
		}
	case ConstExpr:
		op := in.ExprOp()
		if !op.IsBinary() && !op.IsCast() && op != GEP && !op.Is(OpRearranges) {
			return op.String() + " cannot be a constant expression"
		}
		if fault := c.instFault(v, op); fault != "" {
			return "invalid constant " + op.String() + ": " + fault
		}
	}
	if !valid {
		return "the " + in.Op.String() + " constant does not fit its type " + c.types.String(in.Type)
	}
	c.position[v] = 1
	return ""
}
