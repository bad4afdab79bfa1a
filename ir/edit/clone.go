package edit

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// Copier copies blocks into the editor's function, from itself or from another of the module.
type Copier struct {
	// Values and Blocks say what stands for each of the source's. An instruction that already
	// has an entry is not copied; within one function, what has none stands for itself.
	Values []ir.Value
	Blocks []ir.Block

	e    *Editor
	from *ir.Body
}

// NewCopier returns a copier from a body, in the storage of the editor's last one.
func (e *Editor) NewCopier(from *ir.Body) *Copier {
	c := &e.copier
	*c = Copier{table.Sized(c.Values, from.NumValues()), table.Sized(c.Blocks, from.NumBlocks()), e, from}
	return c
}

// Value returns what stands for v in the copy.
func (c *Copier) Value(v ir.Value) ir.Value {
	switch {
	case int(v) < len(c.Values) && c.Values[v] != 0:
	case c.from == &c.e.Body:
		return v
	case c.from.IsConst(v):
		c.Values[v] = c.e.CopyConst(c.from, v)
	default:
		return c.e.Poison(c.from.Type(v))
	}
	return c.Values[v]
}

// Forget makes the blocks ready to be copied again.
func (c *Copier) Forget(blocks ...ir.Block) {
	c.Values, c.Blocks = table.Grown(c.Values, c.from.NumValues()), table.Grown(c.Blocks, c.from.NumBlocks())
	for _, b := range blocks {
		c.Blocks[b] = 0
		for _, v := range c.from.Insts(b) {
			c.Values[v] = 0
		}
	}
}

// Copy adds copies of the blocks to the end of the layout, and returns them.
func (c *Copier) Copy(blocks ...ir.Block) []ir.Block {
	e, copies := c.e, make([]ir.Block, len(blocks))
	for i, b := range blocks {
		copies[i] = e.AddBlock()
		c.Blocks[b] = copies[i]
		e.SetBlockName(copies[i], c.from.BlockName(b))
		e.list = e.list[:0]
		for _, v := range c.from.Insts(b) {
			if c.Values[v] == 0 {
				c.Values[v] = e.Clone(c.from, v, c.from.Args(v)...)
				if targets := c.from.Targets(v); len(targets) > 0 {
					e.SetTargets(c.Values[v], targets...)
				}
				e.list = append(e.list, c.Values[v])
			}
		}
		e.SetInsts(copies[i], e.list)
	}
	for _, b := range copies {
		for _, v := range e.Insts(b) {
			c.mapOperands(v)
			targets := e.Targets(v)
			for i, to := range targets {
				if int(to) < len(c.Blocks) && c.Blocks[to] != 0 {
					targets[i] = c.Blocks[to]
				}
			}
		}
	}
	return copies
}

func (c *Copier) mapOperands(v ir.Value) {
	for i, arg := range c.e.Args(v) {
		arg = c.Value(arg)
		c.e.SetArg(v, i, arg)
	}
}

// Inst makes an unplaced duplicate of an instruction that has no targets, and whose operands have been copied.
func (c *Copier) Inst(v ir.Value) ir.Value {
	c.Values[v] = c.e.Clone(c.from, v, c.from.Args(v)...)
	c.mapOperands(c.Values[v])
	c.e.DropMetadata(c.Values[v], ir.MDAliasScope, ir.MDNoAlias)
	return c.Values[v]
}

// Duplicate is Copy for code that will then exist twice. Scoped no-alias promises hold within one copy only.
func (c *Copier) Duplicate(blocks ...ir.Block) []ir.Block {
	copies := c.Copy(blocks...)
	for _, b := range copies {
		for _, v := range c.e.Insts(b) {
			c.e.DropMetadata(v, ir.MDAliasScope, ir.MDNoAlias)
		}
	}
	return copies
}

// Join gives the phis of a block, for one edge from the copy of b, what they take from b.
func (c *Copier) Join(b, to ir.Block) {
	for _, phi := range c.e.Phis(to) {
		c.e.AddIncoming(phi, c.Value(c.e.Incoming(phi, b)), c.Blocks[b])
	}
}

// Compact renumbers the function without the values and blocks that it no longer has.
func (e *Editor) Compact() {
	e.Commit()
	size := e.Size()
	e.Rebuild(&e.old)
	e.Grow(size+size/2, 3*size)
	c := e.NewCopier(&e.old)
	copy(c.Values[1:], e.Params[:len(e.old.Params)])
	c.Copy(e.old.Layout...)
	for _, b := range e.old.Layout {
		for _, v := range e.old.Insts(b) {
			e.SetDebugRecords(c.Values[v], c.records(e.old.DebugRecords(v)))
		}
	}
}

func (c *Copier) records(records []ir.DebugRecord) []ir.DebugRecord {
	records = slices.Clone(records)
	for i := range records {
		args := slices.Clone(records[i].Args)
		for j := range args {
			args[j].Values = slices.Clone(args[j].Values)
			for k, v := range args[j].Values {
				args[j].Values[k] = c.Value(v)
			}
		}
		records[i].Args = args
	}
	return records
}

// Tidy lays the blocks out in the order in which they run, after a pass has added some at the end.
func (e *Editor) Tidy() {
	e.Analyze()
	copy(e.Layout, e.Graph.RPO)
}
