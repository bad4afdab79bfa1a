package ir

import (
	"slices"
	"sort"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// Body is a function's values and blocks. The zero Body is empty storage that
// [Func.Rebuild] can use.
type Body struct {
	// Params are the parameters; they are the values 1 to n.
	Params []Value
	// Layout lists the blocks in order, entry first. Others are not part of the function.
	Layout []Block

	module  *Module
	insts   []Inst
	args    []Value
	targets []Block
	blocks  [][]Value
	extras  []extra
	names   []string // by value, as far as the last that has one
	labels  []string // likewise, by block
	slab    []Value  // spare room for the blocks' lists

	interned    []Value // open-addressed set of the scalar constants
	numInterned int
	words       []uint64 // of constants wider than 64 bits
	asms        []Asm
	mdArgs      []MDOperand
}

// reset empties f, keeps its storage, and makes the parameters.
func (f *Body) reset(m *Module, params []Type) {
	*f = Body{
		Params: f.Params[:0], Layout: f.Layout[:0], module: m,
		insts: append(f.insts[:0], Inst{}), args: f.args[:0], targets: f.targets[:0],
		blocks: append(f.blocks[:0], nil), extras: append(f.extras[:0], extra{}),
		names: f.names[:0], labels: f.labels[:0],
		slab: f.slab, interned: f.interned[:0], words: f.words[:0], asms: f.asms[:0], mdArgs: f.mdArgs[:0],
	}
	for i, t := range params {
		f.Params = append(f.Params, f.add(Param, t, uint64(i)))
	}
}

// Grow makes room for more values and operands.
func (f *Body) Grow(values, operands int) {
	f.insts, f.args = table.Spare(f.insts, values), table.Spare(f.args, operands)
}

// Reserve empties spare storage, and makes room in it.
func (f *Body) Reserve(values, operands, blocks int) {
	f.insts, f.args, f.blocks, f.Layout, f.targets = f.insts[:0], f.args[:0], f.blocks[:0], f.Layout[:0], f.targets[:0]
	f.Grow(values, operands)
	f.GrowBlocks(blocks)
}

// Copy returns an independent body with the same numbering, and room for only a few more values.
func (f *Body) Copy() (c Body) {
	few := 4 + len(f.insts)/16
	c.insts, c.args = make([]Inst, 0, len(f.insts)+few), make([]Value, 0, len(f.args)+2*few)
	f.CopyTo(&c)
	return c
}

// CopyTo is Copy into the storage of another body.
func (f *Body) CopyTo(c *Body) {
	*c = Body{
		Params: append(c.Params[:0], f.Params...), Layout: append(c.Layout[:0], f.Layout...), module: f.module,
		insts: append(c.insts[:0], f.insts...), args: append(c.args[:0], f.args...), targets: append(c.targets[:0], f.targets...),
		blocks: c.blocks[:0], extras: append(c.extras[:0], f.extras...), slab: c.slab,
		names: append(c.names[:0], f.names...), labels: append(c.labels[:0], f.labels...),
		words: append(c.words[:0], f.words...), asms: append(c.asms[:0], f.asms...), mdArgs: append(c.mdArgs[:0], f.mdArgs...),
	}
	total := 0
	for _, list := range f.blocks {
		total += len(list)
	}
	all := make([]Value, 0, total)
	c.blocks = table.Spare(c.blocks, len(f.blocks))
	for _, list := range f.blocks {
		all = append(all, list...)
		c.blocks = append(c.blocks, all[len(all)-len(list):len(all):len(all)])
	}
}

// GrowBlocks makes room for more blocks, each with a few edges.
func (f *Body) GrowBlocks(n int) {
	f.blocks, f.Layout, f.targets = table.Spare(f.blocks, n), table.Spare(f.Layout, n), table.Spare(f.targets, 3*n)
}

// add makes a value with no operands.
func (f *Body) add(op Op, t Type, aux uint64) Value {
	in := table.Extend(&f.insts)
	*in = Inst{}
	if in.Op, in.Type, in.Aux = op, t, aux; len(f.insts)%valueBatch == 0 {
		f.spend(valueBatch)
	}
	return Value(len(f.insts) - 1)
}

// NumValues returns the length of a table indexed by Value.
func (f *Body) NumValues() int { return len(f.insts) }

// Inst returns the record of v, valid until the next value is made.
func (f *Body) Inst(v Value) *Inst { return &f.insts[v] }

// Op returns the op of v.
func (f *Body) Op(v Value) Op { return f.insts[v].Op }

// Type returns the type of v.
func (f *Body) Type(v Value) Type { return f.insts[v].Type }

// Args returns the operands of v. They may be changed in place until the next
// value with operands is made, and read for as long as the body lives.
func (f *Body) Args(v Value) []Value {
	in := &f.insts[v]
	end := in.firstArg + in.numArgs
	return f.args[in.firstArg:end:end]
}

// Arg returns operand i of v.
func (f *Body) Arg(v Value, i int) Value { return f.Args(v)[i] }

// SetArg replaces operand i of v.
func (f *Body) SetArg(v Value, i int, arg Value) { f.Args(v)[i] = arg }

// SetArgs replaces the operands of v with a copy of args.
func (f *Body) SetArgs(v Value, args ...Value) {
	in := &f.insts[v]
	if len(args) <= int(in.numArgs) {
		copy(f.args[in.firstArg:], args)
	} else {
		in.firstArg = uint32(len(f.args))
		f.addOperands(args...)
	}
	in.numArgs = uint32(len(args))
}

// Targets returns the block operands of v, changeable as Args are: a Br's
// target; a CondBr's true and false targets; a Switch's default and cases,
// and a Phi's predecessors, both parallel to Args. Other ops have none.
func (f *Body) Targets(v Value) []Block {
	in := &f.insts[v]
	if !in.Op.hasTargets() {
		return nil
	}
	first := uint32(in.Aux)
	end := first + uint32(in.Aux>>32)
	return f.targets[first:end:end]
}

// SetTargets replaces the block operands of v with a copy of targets.
func (f *Body) SetTargets(v Value, targets ...Block) {
	in := &f.insts[v]
	first := uint32(in.Aux)
	if len(targets) <= int(in.Aux>>32) {
		copy(f.targets[first:], targets)
	} else {
		first = uint32(len(f.targets))
		f.targets = append(table.Spare(f.targets, len(targets)), targets...)
	}
	in.Aux = uint64(first) | uint64(len(targets))<<32
}

// AddIncoming adds an edge to a phi. It copies the earlier edges, so a phi
// with many is better made with SetArgs and SetTargets.
func (f *Body) AddIncoming(phi, v Value, from Block) {
	args, targets := f.Args(phi), f.Targets(phi)
	in := &f.insts[phi]
	in.firstArg, in.numArgs = uint32(len(f.args)), in.numArgs+1
	in.Aux = uint64(len(f.targets)) | uint64(len(targets)+1)<<32
	f.addOperands(args...)
	f.addOperands(v)
	f.targets = append(append(table.Spare(f.targets, len(targets)+1), targets...), from)
}

// Incoming returns what a phi takes on the edge from a block, or 0.
func (f *Body) Incoming(phi Value, from Block) Value {
	if i := slices.Index(f.Targets(phi), from); i >= 0 {
		return f.Arg(phi, i)
	}
	return 0
}

// New makes an instruction that is in no block yet.
func (f *Body) New(op Op, t Type, args ...Value) Value {
	first := uint32(len(f.args))
	f.addOperands(args...)
	v := f.add(op, t, 0)
	f.insts[v].firstArg, f.insts[v].numArgs = first, uint32(len(args))
	return v
}

// Rewrite turns instruction v into another of the same type, in place. Its
// name and source position stay; flags, Aux, attributes and metadata go.
func (f *Body) Rewrite(v Value, op Op, args ...Value) {
	in := &f.insts[v]
	in.Op, in.Flags, in.Aux = op, 0, 0
	if in.extra != 0 {
		own := f.ownExtra(v)
		own.attrs, own.attached = nil, nil
	}
	f.SetArgs(v, args...)
}

// Clone makes an unplaced instruction like v of from, which may be f or
// another body of the module, with new operands and no targets.
func (f *Body) Clone(from *Body, v Value, args ...Value) Value {
	old := from.insts[v]
	c := f.New(old.Op, old.Type, args...)
	f.insts[c].Flags = old.Flags
	if !old.Op.hasTargets() {
		f.insts[c].Aux = old.Aux
	}
	f.copyInfo(c, from, v)
	return c
}

// NumBlocks returns the length of a table indexed by Block.
func (f *Body) NumBlocks() int { return len(f.blocks) }

// NewBlock makes an empty block that is not in Layout yet.
func (f *Body) NewBlock() Block {
	n := len(f.blocks)
	f.blocks = table.Spare(f.blocks, 1)[:n+1]
	f.blocks[n] = f.blocks[n][:0]
	return Block(n)
}

// AddBlock makes an empty block at the end of Layout.
func (f *Body) AddBlock() Block {
	b := f.NewBlock()
	f.Layout = table.Append(f.Layout, b)
	return b
}

// Entry returns the first block.
func (f *Body) Entry() Block { return f.Layout[0] }

// Insts returns the instructions of b in order.
func (f *Body) Insts(b Block) []Value { return f.blocks[b] }

// SetInsts makes a copy of list the instructions of b, overwriting the slice
// that Insts returned. Instructions left out keep a stale Inst.Block.
func (f *Body) SetInsts(b Block, list []Value) {
	for _, v := range list {
		f.insts[v].Block = b
	}
	f.blocks[b] = append(f.blocks[b][:0], list...)
}

// Append places v at the end of b.
func (f *Body) Append(b Block, v Value) {
	list := &f.blocks[b]
	if len(*list) == cap(*list) {
		*list = f.lengthened(*list)
	}
	f.insts[v].Block, *list = b, append(*list, v)
}

// lengthened returns a block's full list with more room. Short lists are cut from one allocation.
func (f *Body) lengthened(list []Value) []Value {
	const least, slab = 4, 512
	n := max(2*len(list), least)
	if n > slab/4 {
		return table.Spare(list, len(list))
	}
	if len(f.slab) < n {
		f.slab = make([]Value, min(max(n, 8*len(f.blocks)), slab))
	}
	list, f.slab = append(f.slab[:0:n], list...), f.slab[n:]
	return list
}

// Insert places values before position i of b, in time linear in the length of b.
func (f *Body) Insert(b Block, i int, values ...Value) {
	for _, v := range values {
		f.insts[v].Block = b
	}
	f.blocks[b] = slices.Insert(f.blocks[b], i, values...)
}

// Phis returns the phis at the start of b, which must have none further on. It takes logarithmic time.
func (f *Body) Phis(b Block) []Value {
	const few = 16
	list, n := f.blocks[b], 0
	for n < len(list) && f.insts[list[n]].Op == Phi {
		if n++; n == few {
			n = sort.Search(len(list), func(i int) bool { return f.insts[list[i]].Op != Phi })
			break
		}
	}
	return list[:n:n]
}

// Terminator returns the instruction that ends b, or 0 if b is unfinished.
func (f *Body) Terminator(b Block) Value {
	if list := f.blocks[b]; len(list) > 0 && f.Op(list[len(list)-1]).IsTerminator() {
		return list[len(list)-1]
	}
	return 0
}

// Succs returns the targets of b's terminator, one for each edge.
func (f *Body) Succs(b Block) []Block {
	if list := f.blocks[b]; len(list) > 0 && f.Op(list[len(list)-1]) != Phi {
		return f.Targets(list[len(list)-1])
	}
	return nil
}

// ReplaceAll replaces each use of a value v with mapping[v], unless that is 0
// or beyond the slice. Chains are followed, and shortened in mapping; there
// must be no cycle other than a value that maps to itself.
func (f *Body) ReplaceAll(mapping []Value) {
	for i, v := range f.args {
		if int(v) < len(mapping) && mapping[v] != 0 {
			f.args[i] = resolve(mapping, v)
		}
	}
	for i := range f.extras {
		if records := f.extras[i].debug; records != nil {
			f.extras[i].debug = remapDebug(records, mapping)
		}
	}
}

func resolve(mapping []Value, v Value) Value {
	last := v
	for int(last) < len(mapping) && mapping[last] != 0 && mapping[last] != last {
		last = mapping[last]
	}
	for v != last {
		mapping[v], v = last, mapping[v]
	}
	return last
}

// UseCounts returns, for each value, how many operands of placed instructions
// it is. It reuses the storage of buf.
func (f *Body) UseCounts(buf []uint32) []uint32 {
	counts := table.Sized(buf, len(f.insts))
	for _, b := range f.Layout {
		for _, v := range f.blocks[b] {
			for _, arg := range f.Args(v) {
				counts[arg]++
			}
		}
	}
	return counts
}

// Callee returns the function that Call v names directly, or nil.
func (f *Body) Callee(v Value) *Func {
	if f.Op(v) == Call {
		if g := f.GlobalOf(f.Arg(v, 0)); g != nil {
			return g.Func
		}
	}
	return nil
}

// Effects returns what v may do. It refines the op's effects by the flags and
// ordering of an access, and by the attributes of a call and its callee.
func (f *Body) Effects(v Value) Effects {
	in := &f.insts[v]
	switch in.Op {
	case Load, Store:
		if in.Flags&Volatile != 0 || in.Ordering().Synchronizes() {
			return Reads | Writes | SideEffects
		}
	case Call:
		return f.callEffects(v)
	}
	if in.Op.Is(OpBuffer) && in.Op.Describe().Arg("policy") >= 0 {
		const volatileBit = 1 << 31
		if policy, _ := f.IntValue(f.Arg(v, in.Op.Describe().Arg("policy"))); policy&volatileBit != 0 {
			return in.Op.Effects() | Reads | Writes | SideEffects
		}
	}
	return in.Op.Effects()
}

func (f *Body) callEffects(v Value) Effects {
	site, callee := f.CallAttrs(v).Fn, AttrSet(nil)
	if fn := f.Callee(v); fn != nil {
		callee = fn.Attrs.Fn
	}
	e := Divergent | site.Memory().Any()&callee.Memory().Any()
	if site.Has(AttrConvergent) || callee.Has(AttrConvergent) {
		e |= Convergent
	}
	if target := f.Arg(v, 0); f.Op(target) == InlineAsm {
		if f.AsmOf(target).SideEffect {
			e |= Reads | Writes | SideEffects
		}
	} else if !site.Has(AttrWillReturn) && !callee.Has(AttrWillReturn) {
		e |= SideEffects
	}
	return e
}

// Address returns the pointer of a load, store or atomic instruction, or 0 for other values.
func (f *Body) Address(v Value) Value {
	switch f.Op(v) {
	case Load, AtomicRMW, CmpXchg:
		return f.Arg(v, 0)
	case Store:
		return f.Arg(v, 1)
	}
	return 0
}
