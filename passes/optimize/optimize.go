// Package optimize offers the IR optimisations, under the names that LLVM gives them.
package optimize

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/branches"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/combine"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/gvn"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/inline"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/loops"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/memory"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/pairs"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/sroa"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers all the passes.
var Module = pipeline.Bundle(passes)

func passes(quirks machine.Quirks) []*pipeline.Pass {
	fract := !quirks.FractBug
	return []*pipeline.Pass{
		onFunc("sroa", "split private variables and turn them into values", func(e *ssa.Editor) { sroa.Run(e) },
			accepted("modify-cfg", "preserve-cfg")...),
		onFunc("split-phis", "give each member of a phi of structs its own phi", sroa.SplitPhis),
		onFunc("mem2reg", "turn the private variables that are always accessed whole into values", sroa.Mem2Reg),
		onFunc("instsimplify", "replace instructions by constants and by values that already exist", combine.Simplify),
		onFunc("instcombine", "rewrite instructions into fewer or cheaper ones, and recognise fract",
			func(e *ssa.Editor) { combine.Run(e, fract) }, accepted("verify-fixpoint")...),
		onFunc("sccp", "propagate constants along the branches that can be taken", combine.SCCP),
		onFunc("simplifycfg", "fold, merge and thread branches, and turn short ones into selects",
			func(e *ssa.Editor) { branches.Run(e) }),
		withContext("early-cse", "reuse earlier computations, and earlier loads on a straight path",
			func(c *pipeline.Context, e *ssa.Editor) {
				if c.Bool("memssa") {
					gvn.Run(e)
				} else {
					gvn.EarlyCSE(e)
				}
			}, pipeline.Option{Name: "memssa", Doc: "follow memory across joins too, as gvn does"}),
		onFunc("gvn", "reuse earlier computations and loads, across branches and loops", gvn.Run),
		onFunc("dce", "remove instructions that no effect depends on", (*ssa.Editor).DeadCode),
		onFunc("adce", "remove instructions and finite loops that no effect depends on", func(e *ssa.Editor) {
			e.DeadCode()
			loops.Delete(e)
			e.DeadCode()
		}),
		onFunc("dse", "remove stores that nothing can read", memory.DeadStores),
		onFunc("licm", "move what does not change out of loops", loops.Hoist, accepted("allowspeculation")...),
		onFunc("loop-rotate", "move a loop's test to its end", loops.Rotate),
		onFunc("simple-loop-unswitch", "make two loops of one that branches on what it does not change", loops.Unswitch,
			accepted("nontrivial", "trivial")...),
		onFunc("sink", "move computations down to where they are needed", branches.Sink),
		onFunc("reassociate", "bring together the constants and loop invariants of a sum, product or bitwise chain",
			combine.Reassociate),
		onFunc("slp-vectorizer", "pair scalar operations into the chip's packed ones", pairs.Run),
		onFunc("infer-address-spaces", "give flat accesses the address space that their pointers come from",
			memory.InferSpaces),
		onFunc("load-store-vectorizer", "join adjacent loads, and adjacent stores", memory.Vectorize),
		unroll(),
		onlyWhere(combine.MayHaveFract,
			onFunc("form-fract", "turn the floor, subtract and min idiom into the chip's fract instruction",
				func(e *ssa.Editor) { combine.Fract(e, fract) })),
		onlyWhere(hasVariables, onFunc("promote-alloca", "keep private variables in registers, small arrays with variable indices too, and let the rest share memory", func(e *ssa.Editor) {
			sroa.PromoteIndexed(e)
			sroa.Explain(e)
			sroa.Share(e)
		})),
		onModule("inline", "replace calls of small and of once-called functions by their bodies",
			func(c *pipeline.Context, m *ir.Module) error {
				return (&inline.Inliner{
					Threshold: max(c.Int("threshold"), 1), Open: opener(c), Cleanup: simplify, Context: c,
				}).Run(m)
			}, pipeline.Option{Name: "threshold", Kind: pipeline.IntOption, Default: "500", Doc: "the largest function to inline, in instructions"}),
		onModule("always-inline", "replace calls of alwaysinline functions by their bodies",
			func(c *pipeline.Context, m *ir.Module) error {
				asks := func(f *ir.Func) bool { return !f.IsDeclaration() && f.Attrs.Fn.Has("alwaysinline") }
				if !slices.ContainsFunc(m.Funcs, asks) {
					c.Unchanged()
					return nil
				}
				return (&inline.Inliner{Open: opener(c)}).Run(m)
			}),
		onModule("internalize", "hide every definition but the kernels and shaders from other modules",
			func(c *pipeline.Context, m *ir.Module) error {
				inline.Internalize(m, strings.Split(c.String("preserve-gv"), ":"))
				return nil
			}, pipeline.Option{Name: "preserve-gv", Kind: pipeline.StringOption, Doc: "more names to leave visible, separated by ':'"}),
		onModule("fold-controls", "remove the code for other chips that ROCm's libraries keep behind their control constants", foldControls),
		onModule("globaldce", "remove the functions and variables that nothing can reach",
			func(c *pipeline.Context, m *ir.Module) error { return inline.GlobalDCE(m, opener(c)) }),
		{Name: "verify", Doc: "check that the IR is valid", Precedes: mir.Legal, Func: func(c *pipeline.Context, f *ir.Func) error {
			c.Unchanged()
			return pipeline.Scratch[ir.Verifier](c).Func(f)
		}},
	}
}

func opener(c *pipeline.Context) func(*ir.Func) *ssa.Editor {
	return func(f *ir.Func) *ssa.Editor { return ssa.Open(c, f) }
}

func onFunc(name, doc string, run func(*ssa.Editor), options ...pipeline.Option) *pipeline.Pass {
	return withContext(name, doc, func(_ *pipeline.Context, e *ssa.Editor) { run(e) }, options...)
}

// accepted returns switches that pipelines written for LLVM often have.
func accepted(names ...string) (options []pipeline.Option) {
	for _, name := range names {
		options = append(options, pipeline.Option{Name: name, Doc: "LLVM's; it has no effect here"})
	}
	return options
}

// These passes keep neither the shape of loops nor the order of blocks that structurize leaves.
const tooLate = mir.Structured | mir.Legal

func withContext(name, doc string, run func(*pipeline.Context, *ssa.Editor), options ...pipeline.Option) *pipeline.Pass {
	return &pipeline.Pass{
		Name: name, Doc: doc, Options: options, Precedes: tooLate, Optional: true,
		Func: func(c *pipeline.Context, f *ir.Func) error {
			if ssa.IsOptNone(f) {
				c.Unchanged()
				return nil
			}
			e := ssa.Open(c, f)
			run(c, e)
			e.Close()
			return nil
		},
	}
}

func onModule(name, doc string, run func(*pipeline.Context, *ir.Module) error, options ...pipeline.Option) *pipeline.Pass {
	return &pipeline.Pass{Name: name, Doc: doc, Options: options, Precedes: tooLate, Optional: true, Module: run}
}

// onlyWhere spares a pass that runs in llc the opening of an editor on the many functions that have no work for it.
func onlyWhere(applies func(*ir.Func) bool, pass *pipeline.Pass) *pipeline.Pass {
	run := pass.Func
	pass.Func = func(c *pipeline.Context, f *ir.Func) error {
		if applies(f) {
			return run(c, f)
		}
		c.Unchanged()
		return nil
	}
	return pass
}

func hasVariables(f *ir.Func) bool {
	return slices.ContainsFunc(f.Insts(f.Entry()), func(v ir.Value) bool { return f.Op(v) == ir.Alloca })
}

func unroll() *pipeline.Pass {
	return withContext("loop-unroll", "copy the bodies of loops whose trip count is known, or that ask for it",
		func(c *pipeline.Context, e *ssa.Editor) {
			loops.Unroller{
				Threshold: c.Int("threshold"), Partial: c.Bool("partial"), Runtime: c.Bool("runtime"), Cleanup: afterUnrolling,
			}.Run(e)
		},
		pipeline.Option{Name: "threshold", Kind: pipeline.IntOption, Default: "300", Doc: "the largest loop once unrolled, in instructions"},
		pipeline.Option{Name: "partial", Default: "true", Doc: "let a longer loop take several trips at a time"},
		pipeline.Option{Name: "runtime", Default: "true", Doc: "and a short one of unknown length, if its loads can then overlap"})
}

// afterUnrolling also looks for the end of a walk over a private array, which may be stored beside it.
func afterUnrolling(e *ssa.Editor) {
	simplify(e)
	walks := func(v ir.Value) bool { return e.Type(v) == ir.Ptr(ir.PrivateSpace) }
	if slices.ContainsFunc(e.Layout, func(b ir.Block) bool { return slices.ContainsFunc(e.Phis(b), walks) }) {
		gvn.Run(e)
		simplify(e)
	}
}

// simplify cleans up after code has been copied. Joining the blocks comes first, since that is cheap and spares the
// others work.
func simplify(e *ssa.Editor) {
	const mostRounds = 3
	branches.Merge(e)
	for round, again := 0, true; again && round < mostRounds; round++ {
		combine.Run(e, false)
		again = branches.Run(e)
		again = sroa.Run(e) || again
	}
}
