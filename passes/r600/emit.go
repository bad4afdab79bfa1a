package r600

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

const kernelAlign = 256

func newEmit(chip r600.Chip) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "r600-emit", Doc: "write assembly text or an object file",
		Needs: mir.ControlFlowFinal, Gives: mir.Encoded,
		Emit: func(c *pipeline.Context, m *ir.Module) (pipeline.Emitter, error) {
			if c.Env.FileType == pipeline.CodeObject {
				return nil, m.Errorf(nil, "R600 has no HSA code objects; use -filetype=obj")
			}
			if len(m.Asm) > 0 {
				return nil, m.Errorf(nil, "cannot compile module-level assembly for %s", chip.Name)
			}
			return &emitter{chip: chip, module: m, codes: make([]*code, len(m.Funcs))}, nil
		},
	}
}

type emitter struct {
	chip   r600.Chip
	module *ir.Module
	codes  []*code // by function
	tables []table
}

// table is a variable that some kernel reads. It follows the code in the text section.
type table struct {
	*ir.Global
	data  []byte
	align int
}

func (e *emitter) Func(c *pipeline.Context, index int, f *mir.Func) error {
	return onCode(func(_ *pipeline.Context, own *code) error {
		e.codes[index] = own
		return nil
	})(c, f)
}

func (e *emitter) Finish(c *pipeline.Context) ([]byte, error) {
	for _, g := range e.module.Vars {
		if !slices.ContainsFunc(e.codes, func(c *code) bool { return c != nil && slices.Contains(c.symbols, g) }) {
			continue
		}
		data, relocations, err := e.module.Flatten(g.Init)
		if err != nil {
			return nil, err
		}
		if len(relocations) > 0 {
			return nil, e.module.Errorf(g, "the table %s holds addresses, which R600 code cannot follow", g.Name)
		}
		e.tables = append(e.tables, table{g, data, int(max(g.Align, e.module.Types.AlignOf(g.ValueType), 4))})
	}
	switch c.Env.FileType {
	case pipeline.Assembly:
		return e.text(), nil
	case pipeline.Object:
		return e.object()
	}
	return nil, nil
}

func (c *code) config() [6]uint32 {
	return [...]uint32{r600.ConfigResources, uint32(c.gprs | c.stack<<8), r600.ConfigShaderControl, 0, r600.ConfigLDS, uint32(c.ldsBytes+3) / 4}
}

func nameOf(g *ir.Global) string {
	if g.Name == "" {
		return fmt.Sprint("__unnamed_", g.ID())
	}
	return g.Name
}

func quotedName(g *ir.Global) string { return string(codeobject.AppendSymbol(nil, nameOf(g))) }

func appendSymbol(out []byte, g *ir.Global, kind string, align int) []byte {
	name := quotedName(g)
	if out = append(out, "\t.text\n"...); !g.Linkage.IsLocal() {
		out = fmt.Appendf(out, "\t.globl\t%s\n", name)
	}
	return fmt.Appendf(out, "\t.p2align\t%d\n\t.type\t%s,@%s\n%-39s ; @%[2]s\n", bits.TrailingZeros(uint(align)), name, kind, name+":")
}

func (e *emitter) text() (out []byte) {
	count := 0
	for i, c := range e.codes {
		if c == nil {
			continue
		}
		g := &e.module.Funcs[i].Global
		out = append(out, "\t.section\t.AMDGPU.config,\"\",@progbits\n"...)
		for _, word := range c.config() {
			out = fmt.Appendf(out, "\t.long\t%d\n", word)
		}
		out = c.appendText(append(appendSymbol(out, g, "function", kernelAlign), "; %bb.0:\n"...))
		out = fmt.Appendf(out, ".Lfunc_end%d:\n\t.size\t%s, .Lfunc_end%[1]d-%[2]s\n", count, quotedName(g))
		out = fmt.Appendf(out, "\t.section\t.AMDGPU.csdata,\"\",@progbits\n\t;SQ_PGM_RESOURCES:STACK_SIZE = %d\n", c.stack)
		count++
	}
	for _, t := range e.tables {
		out = appendSymbol(out, t.Global, "object", t.align)
		for word := range slices.Chunk(t.data, 4) {
			if len(word) == 4 {
				out = fmt.Appendf(out, "\t.long\t%d\n", binary.LittleEndian.Uint32(word))
				continue
			}
			for _, b := range word {
				out = fmt.Appendf(out, "\t.byte\t%d\n", b)
			}
		}
		out = fmt.Appendf(out, "\t.size\t%s, %d\n", quotedName(t.Global), len(t.data))
	}
	return append(out, "\t.section\t\".note.GNU-stack\",\"\",@progbits\n"...)
}

func (c *code) appendText(out []byte) []byte {
	for _, cl := range c.program {
		out = fmt.Appendf(out, "\t%s\n", cl.CF)
	}
	if len(c.program)%2 != 0 {
		out = append(out, "\tPAD\n"...)
	}
	for _, cl := range c.program {
		if cl.Op == r600.Tex {
			out = fmt.Appendf(out, "\tFetch clause starting at %d:\n", cl.Address)
		}
		for _, f := range cl.fetches {
			out = fmt.Appendf(out, "\t  %s\n", f)
		}
	}
	for _, cl := range c.program {
		if cl.Op.IsALU() {
			out = fmt.Appendf(out, "\tALU clause starting at %d:\n", cl.Address)
		}
		for _, g := range cl.groups {
			for _, in := range g.insts {
				out = fmt.Appendf(out, "\t  %s\n", &in.ALU)
			}
			for pair := range slices.Chunk(g.literals, 2) {
				out = fmt.Appendf(out, "\t%s, %s\n", c.literalText(pair[0]), c.literalText(pair[1]))
			}
		}
	}
	return out
}

func (c *code) literalText(o operand) string {
	if o.Symbol != 0 {
		return "@" + quotedName(c.symbols[o.Symbol-1])
	}
	return r600.LiteralText(o.Value)
}
