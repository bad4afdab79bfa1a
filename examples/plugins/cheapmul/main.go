// Cheapmul is a machine peephole as a plugin. A vector multiplication takes four times as long
// as a shift or an add, so x * (2^a + 2^b) is quicker as (x << a) + (x << b).
package main

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
)

func main() { plugins.Serve(cheapMul) }

var cheapMul = &pipeline.Pass{
	Name:     "cheap-mul",
	Doc:      "multiply by a constant with two bits set using shifts",
	At:       "machine-ssa",
	Needs:    mir.SSA,
	Precedes: mir.OperandsLegal, // which will fit the new operands to the chip
	Optional: true,
	Machine:  run,
}

func run(c *pipeline.Context, f *mir.Func) error {
	if !f.Target.HasOp(isa.VLshlAddU32) {
		return nil
	}
	for _, b := range f.Layout {
		var insts []*mir.Inst
		for _, in := range b.Insts {
			if in.Op == isa.VMulLoU32 {
				product, x, factor := in.Args[0], in.Args[1], in.Args[2]
				if x.IsImm() {
					x, factor = factor, x
				}
				if factor.IsImm() && bits.OnesCount64(factor.Imm) == 2 {
					low, high := uint32(bits.TrailingZeros64(factor.Imm)), uint32(bits.Len64(factor.Imm)-1)
					shifted := f.NewReg(mir.VGPR, 1)
					insts = append(insts, f.New(isa.VLshlrevB32, shifted, mir.Imm(low), x))
					f.Rewrite(in, isa.VLshlAddU32, product, x, mir.Imm(high), shifted)
					c.Count("multiplications replaced", 1)
				}
			}
			insts = append(insts, in)
		}
		f.SetInsts(b, insts)
	}
	return nil
}
