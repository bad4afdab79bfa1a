package llvmrules

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/isa"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the random assembly")
	kernels = flag.Int("kernels", 30, "how many kernels of random assembly each chip gets")
)

// Inline assembly can put any instruction after any other, which compiled code seldom does.
func TestRandomAssembly(t *testing.T) {
	forChips(t, *chips, func(t *testing.T, c chip) {
		g := newGenerator(c)
		var module strings.Builder
		for n := range *kernels {
			fmt.Fprintf(&module, "define amdgpu_kernel void @k%d() \"amdgpu-flat-work-group-size\"=\"1,64\" {\n", n)
			for range 80 {
				fmt.Fprintf(&module, "call void asm sideeffect %q, \"\"()\n", g.instruction())
			}
			module.WriteString("ret void\n}\n")
		}
		assembly, err := c.compile(t, wavepipe.Source{Name: "random.ll", Data: []byte(module.String())})
		if err != nil {
			t.Fatal(err)
		}
		c.check(t, functionsOf(assembly))
	})
}

// A generator picks a class of operations, then one of them, and gives it registers from so few that most instructions are linked.
type generator struct {
	*rand.Rand
	t       *isa.Target
	classes [][]isa.Op
}

func newGenerator(c chip) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, uint64(c.Mach))), t: c.Target}
	classes := [][]isa.Op{
		{isa.VMovB32, isa.VAddF32, isa.VFmaF32, isa.VFmacF32, isa.VFmaF64, isa.VFmacF64, isa.VMulF64, isa.VNop},
		{isa.VCndmaskB32, isa.VCmpEqU32, isa.VCmpxEqU32, isa.VAddCoU32, isa.VDivFmasF32},
		{isa.VRcpF32, isa.VSqrtF32, isa.VRcpF64, isa.VSRcpF32},
		{isa.VReadlaneB32, isa.VReadfirstlaneB32, isa.VWritelaneB32, isa.VPermlane16B32, isa.VPermlane64B32, isa.VPermlane16SwapB32},
		{isa.VPkAddF16, isa.VPkMulF32, isa.VFmaMixloF16, isa.VFmaMixhiF16, isa.VCvtPkFp8F32, isa.VCvtScalef32PkFp4F32},
		{isa.VDot2F32F16, isa.VDot4U32U8, isa.VDot2cF32F16},
		{isa.VAccvgprReadB32, isa.VAccvgprWriteB32},
		{isa.SMovB32, isa.SAndB64, isa.SAddU32, isa.SGetregB32, isa.SSetregB32, isa.SDenormMode},
		{isa.SLoadB32, isa.SLoadB128, isa.SBufferLoadB32},
		{isa.GlobalLoadB32, isa.GlobalStoreB32, isa.GlobalStoreB128, isa.GlobalAtomicAddU32, isa.GlobalAtomicMaxF32, isa.GlobalLoadLdsB32},
		{isa.BufferLoadB32, isa.BufferStoreB32, isa.BufferStoreB128, isa.DsLoadB32, isa.DsStoreB32, isa.DsBpermuteB32},
		{isa.GlobalLoadAsyncToLdsB32, isa.GlobalStoreAsyncFromLdsB32, isa.ClusterLoadB32, isa.GlobalPrefetchB8, isa.DsAppend},
		nil,
	}
	for op := range isa.NumOps {
		if op.Is(isa.MFMA | isa.WMMA) {
			classes[len(classes)-1] = append(classes[len(classes)-1], op)
		}
	}
	for _, class := range append(classes, classes[len(classes)-1]) {
		var ops []isa.Op
		for _, op := range class {
			if c.HasOp(op) {
				ops = append(ops, op)
			}
		}
		if len(ops) > 0 {
			g.classes = append(g.classes, ops)
		}
	}
	return g
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) instruction() string {
	for {
		op := pick(g, pick(g, g.classes...)...)
		for range 20 {
			if in := g.attempt(op); g.t.Check(&in) == nil && g.isDefined(&in) {
				return g.t.Text(&in)
			}
		}
	}
}

// isDefined leaves out what encodes but has no meaning: a matrix operation whose result overlaps an input in part.
func (g *generator) isDefined(in *isa.Inst) bool {
	if !in.Op.Is(isa.MFMA | isa.WMMA) {
		return true
	}
	result := in.Args[0]
	for i, a := range in.Args[1:] {
		overlaps := a.Kind == isa.Register && a.Reg < result.Reg+isa.Reg(result.Size) && result.Reg < a.Reg+isa.Reg(a.Size)
		if overlaps && (i != 2 || a != result) {
			return false
		}
	}
	return true
}

func (g *generator) attempt(op isa.Op) isa.Inst {
	in, info := isa.Inst{Op: op}, op.Info()
	if op == isa.VMovB32 || op == isa.VAddF32 {
		switch in.Enc = pick(g, isa.Native, isa.SDWA, isa.DPP16); in.Enc {
		case isa.SDWA:
			in.Ctrl = isa.SDWAControl{Dst: pick(g, isa.Word1, isa.Dword), Src0: isa.Dword, Src1: isa.Dword, Unused: isa.UnusedPreserve}.Pack()
		case isa.DPP16:
			in.Ctrl = isa.DPPControl{Ctrl: isa.DPPRowShl + 1, RowMask: 15, BankMask: 15}.Pack()
		}
	} else if info.Is(isa.VALU) && op != isa.VNop && len(info.Operands) > 2 && !info.Is(isa.Dot) {
		in.Enc = pick(g, isa.Native, isa.E64)
	}
	for i, o := range info.Operands {
		in.Args[i] = g.operand(op, i, o)
		if info.Is(isa.Packed) && i > 0 {
			in.Args[i].Mods = pick(g, 0, isa.OpSelHi)
		}
	}
	return in
}

func (g *generator) operand(op isa.Op, i int, o isa.OperandInfo) isa.Operand {
	size := g.t.OperandSize(op, i)
	if size == 0 {
		size = pick(g, 1, 2, 8, 16)
	}
	switch {
	case o.May&isa.Optional != 0 && g.IntN(2) == 0:
		return isa.Operand{}
	case o.May&isa.MayField != 0 && op == isa.SDenormMode:
		return isa.Imm(15)
	case o.May&isa.MayField != 0:
		return isa.Imm(uint64(isa.Hwreg{ID: pick[uint8](g, isa.HwregMode, isa.HwregStatus), Width: pick[uint8](g, 1, 4)}.Pack()))
	case o.May&isa.MayAGPR != 0 && (o.May&isa.MayVGPR == 0 || op.Is(isa.MFMA) && g.IntN(2) == 0):
		return isa.R(isa.A(pick(g, 0, 0, 2, 32)), size)
	case o.May&isa.MayVGPR != 0 && (o.May&isa.MaySGPR == 0 || op.Is(isa.MFMA|isa.WMMA) || g.IntN(4) > 0):
		return isa.R(isa.V(pick(g, 0, 0, 2, 32, 64)), size)
	case o.Field == isa.FieldSOffset && g.IntN(2) == 0:
		return isa.Imm(0)
	case op.Is(isa.SALU) && i == 0 && g.IntN(3) == 0:
		return isa.R([]isa.Reg{isa.M0, isa.Exec}[size-1], size)
	case op.Is(isa.SALU|isa.VALU) && g.IntN(3) == 0:
		return isa.R(isa.VCC, size)
	}
	return isa.R(isa.S(pick(g, 0, 4)), size)
}
