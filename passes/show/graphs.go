package show

import (
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// graph is a function of either IR, with its blocks numbered in layout order.
type graph struct {
	cfg.Graph[uint32]
	function string
	blocks   []block
}

type block struct {
	name  string
	insts []string
	succs []uint32
	// laneSuccs are the edges that a lane takes and its wave does not.
	laneSuccs []uint32
}

func (g *graph) built() *graph {
	g.Build(len(g.blocks), 0, func(b uint32) []uint32 { return g.blocks[b].succs })
	return g
}

func onIR(print func([]byte, *graph) []byte) printer {
	return func(out []byte, c *pipeline.Context) []byte {
		f, names := c.Func, irtext.NamesOf(c.Func)
		g, number := &graph{function: f.Name}, make([]uint32, f.NumBlocks())
		for i, b := range f.Layout {
			number[b] = uint32(i)
		}
		for _, b := range f.Layout {
			node := block{name: names.Block(b)}
			for _, v := range f.Insts(b) {
				node.insts = append(node.insts, strings.TrimSpace(names.Inst(v)))
			}
			for _, s := range f.Succs(b) {
				node.succs = append(node.succs, number[s])
			}
			g.blocks = append(g.blocks, node)
		}
		return print(out, g.built())
	}
}

func onMachine(print func([]byte, *graph) []byte) printer {
	return func(out []byte, c *pipeline.Context) []byte {
		f := c.Machine
		g, number := &graph{function: f.Name}, make([]uint32, len(f.Blocks))
		for i, b := range f.Layout {
			number[b.ID] = uint32(i)
		}
		for _, b := range f.Layout {
			node := block{name: fmt.Sprint("bb", b.ID)}
			for _, in := range b.Insts {
				node.insts = append(node.insts, mirtext.Inst(f, in))
			}
			for _, s := range f.WaveSuccs(b.ID) {
				node.succs = append(node.succs, number[s])
			}
			for _, s := range b.Succs {
				if f.Props&mir.RegistersAssigned == 0 && !slices.Contains(node.succs, number[s]) {
					node.laneSuccs = append(node.laneSuccs, number[s])
				}
			}
			g.blocks = append(g.blocks, node)
		}
		return print(out, g.built())
	}
}

func dominators(out []byte, g *graph) []byte {
	for _, b := range g.RPO[1:] {
		out = fmt.Appendf(out, "%s is dominated by %s\n", g.blocks[b].name, g.blocks[g.Idom(b)].name)
	}
	return out
}

func loops(out []byte, g *graph) []byte {
	own := map[cfg.Loop][]string{}
	for _, b := range g.RPO {
		own[g.LoopOf(b)] = append(own[g.LoopOf(b)], g.blocks[b].name)
	}
	for _, b := range g.RPO {
		if !g.IsHeader(b) {
			continue
		}
		out = fmt.Appendf(out, "loop %s at depth %d", g.blocks[b].name, g.Depth(b))
		if outer := g.Outer(g.LoopOf(b)); outer != cfg.NoLoop {
			out = fmt.Appendf(out, " in %s", g.blocks[g.Header(outer)].name)
		}
		out = fmt.Appendf(out, ": %s\n", strings.Join(own[g.LoopOf(b)], " "))
	}
	if g.Irreducible {
		out = append(out, "some cycle has several entries, and is no loop\n"...)
	}
	return out
}

func dot(out []byte, g *graph) []byte {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\l`, "&", "&amp;").Replace
	out = fmt.Appendf(out, "digraph \"%s\" {\n  node [shape=box fontname=monospace];\n", escape(g.function))
	for i, b := range g.blocks {
		out = fmt.Appendf(out, "  b%d [label=\"%s\"];\n", i, escape(b.name+":\n  "+strings.Join(b.insts, "\n  ")+"\n"))
		for _, s := range b.succs {
			out = fmt.Appendf(out, "  b%d -> b%d;\n", i, s)
		}
		for _, s := range b.laneSuccs {
			out = fmt.Appendf(out, "  b%d -> b%d [style=dashed];\n", i, s)
		}
	}
	return append(out, "}\n"...)
}

// fileName is safe for any function's name, and differs where those do.
func fileName(function string, machine bool) string {
	const longest = 200
	name := url.QueryEscape(function)
	if len(name) > longest {
		name = fmt.Sprintf("%s-%08x", name[:longest], crc32.ChecksumIEEE([]byte(function)))
	}
	if machine {
		name += ".machine"
	}
	return "." + name + ".dot"
}

func eachInst(c *pipeline.Context, visit func(irtext.Names, ir.Value)) {
	names := irtext.NamesOf(c.Func)
	for _, b := range analysis.CFG.Of(c).RPO {
		for _, v := range c.Func.Insts(b) {
			visit(names, v)
		}
	}
}
