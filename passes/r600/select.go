package r600

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// selector turns legal IR into instructions. Each value becomes one operand for each dword; an i1 is 0 or -1.
// Global pointers arrive as 64-bit integers, whose high halves nothing reads and so are dropped.
type selector struct {
	builder
	chip    r600.Chip
	f       *ir.Func
	values  [][]operand
	blockOf []*block
	uses    []uint32
	inputs  map[[2]uint8]operand
	current ir.Value
	err     error
}

func selectCode(chip r600.Chip, f *ir.Func, graph *cfg.Graph[ir.Block]) (*code, error) {
	s := &selector{chip: chip, f: f, uses: f.UseCounts(nil),
		values: make([][]operand, f.NumValues()), blockOf: make([]*block, f.NumBlocks()), inputs: map[[2]uint8]operand{}}
	s.builder = builder{code: &code{ldsBytes: callconv.Number(f.Attrs.Fn, callconv.LDSSizeAttr)},
		defs: map[operand]*inst{}, zeros: map[operand]uint32{}}
	for _, b := range f.Layout {
		s.enter(new(block))
		s.blockOf[b] = s.block
		for _, s.current = range f.Insts(b) {
			if s.values[s.current] = s.lower(s.current); s.err != nil {
				return s.code, s.err
			}
		}
	}
	s.nest(graph)
	s.removeDead()
	s.fillTuples()
	return s.code, nil
}

func (s *selector) enter(b *block) { s.block, s.made = b, map[expression]operand{} }

func (s *selector) refuse(format string, args ...any) []operand {
	if s.err == nil {
		s.err = s.f.Errorf(s.current, format, args...)
	}
	return nil
}

func (s *selector) unsupported() []operand {
	return s.refuse("cannot compile %s for %s", s.f.Describe(s.current), s.chip.Name)
}

func dwords(t ir.Type) int { return (t.Bits() + 31) / 32 }

func list(operands ...operand) []operand { return operands }

// get returns the dwords of a value.
func (s *selector) get(v ir.Value) []operand {
	in := s.f.Inst(v)
	if !in.Op.IsConst() {
		return s.values[v]
	}
	var raw uint64
	if in.Op == ir.ConstInt || in.Op == ir.ConstFloat {
		raw = in.Aux
	}
	if in.Type == ir.I1 {
		raw = -raw
	}
	parts := make([]operand, dwords(in.Type))
	for i := range parts {
		parts[i] = constant(uint32(raw >> (32 * i)))
	}
	return parts
}

func (s *selector) arg(i int) operand { return s.get(s.f.Arg(s.current, i))[0] }

func (s *selector) immediate(i int) int {
	n, _ := s.f.IntValue(s.f.Arg(s.current, i))
	return int(n)
}

func (s *selector) lower(v ir.Value) []operand {
	f, t := s.f, s.f.Type(v)
	switch op := f.Op(v); op {
	case ir.Ret, ir.Br, ir.CondBr, ir.RequireInput:
		return nil
	case ir.Phi:
		parts := make([]operand, dwords(t))
		for i := range parts {
			parts[i] = s.newScalar()
		}
		return parts
	case ir.Part:
		return s.get(f.Arg(v, 0))[s.immediate(1):][:dwords(t)]
	case ir.IntToPtr, ir.Trunc, ir.ExtractValue:
		return list(s.arg(0))
	case ir.Freeze:
		return s.get(f.Arg(v, 0))
	case ir.Join:
		var parts []operand
		for _, member := range f.Args(v) {
			parts = append(parts, s.get(member)...)
		}
		return parts
	case ir.Select:
		parts := slices.Clone(s.get(f.Arg(v, 1)))
		for i, otherwise := range s.get(f.Arg(v, 2)) {
			parts[i] = s.choose(s.arg(0), parts[i], otherwise)
		}
		return parts
	case ir.ScalarInput, ir.VectorInput:
		return s.input(mir.Inputs(s.immediate(0)))
	case ir.SymbolAddress:
		return list(s.symbol(f.GlobalOf(f.Arg(v, 0))), constant(0))
	case ir.FrameBase:
		if !s.frame.reserve(s.immediate(0)) {
			return s.refuse("the kernel has %d bytes of private arrays, and %s keeps at most %d in its registers", s.immediate(0), s.chip.Name, maxFrameBytes)
		}
		return list(constant(0))
	case ir.Load, ir.Store, ir.AtomicRMW, ir.CmpXchg, ir.Fence, ir.AMDSBarrier:
		return s.access(v, op)
	}
	if len(f.Args(v)) == 0 || t.IsVector() || t == ir.Double || f.Type(f.Arg(v, 0)) == ir.Double {
		return s.unsupported()
	}
	if t.IsFloat() || f.Type(f.Arg(v, 0)).IsFloat() {
		return s.float(v)
	}
	return s.integer(v)
}

func (s *selector) input(which mir.Inputs) []operand {
	if which == mir.KernargPtr {
		return list(constant(0), constant(0))
	}
	for gpr, first := range [...]mir.Inputs{mir.ItemIDX, mir.GroupIDX} {
		if dim := bits.TrailingZeros(uint(which)) - bits.TrailingZeros(uint(first)); dim >= 0 && dim < 3 {
			key := [2]uint8{uint8(gpr), uint8(dim)}
			if _, ok := s.inputs[key]; !ok {
				s.inputs[key] = s.newRegister(register{input: true, required: true, gpr: r600.Sel(gpr), channel: uint8(dim)})
			}
			return list(s.inputs[key])
		}
	}
	return s.unsupported()
}

func (s *selector) symbol(g *ir.Global) operand {
	if g.Init == nil || g.IsAlias {
		s.refuse("R600 code can take the address only of a table that the module defines, and %s is none", g.Name)
	}
	if !slices.Contains(s.symbols, g) {
		s.symbols = append(s.symbols, g)
	}
	return operand{Sel: r600.Literal, Symbol: uint32(slices.Index(s.symbols, g) + 1)}
}

// removeDead keeps what writes memory or branches, and all that those need.
func (c *code) removeDead() {
	defs, live := make([][]*inst, len(c.registers)), make([]bool, len(c.registers))
	var work []*inst
	needed := func(in *inst) bool { return in.writes != 0 || in.UpdateExec }
	for _, b := range c.blocks {
		for _, in := range b.insts {
			if needed(in) {
				work = append(work, in)
			} else if r, ok := in.defines(); ok {
				defs[r] = append(defs[r], in)
			}
		}
	}
	for i := 0; i < len(work); i++ {
		for r := range work[i].uses {
			if !live[r] {
				live[r], work = true, append(work, defs[r]...)
			}
		}
	}
	for _, b := range c.blocks {
		b.insts = slices.DeleteFunc(b.insts, func(in *inst) bool {
			r, ok := in.defines()
			return !needed(in) && (!ok || !live[r])
		})
	}
}

// fillTuples computes a value straight into the tuple that alone needs it, and numbers the instructions.
func (c *code) fillTuples() {
	uses, begun := make([]int, len(c.registers)), make([]bool, len(c.registers))
	c.eachVirtual(func(o *operand) { uses[number(*o)]++ })
	for _, b := range c.blocks {
		defs := map[operand]*inst{}
		b.insts = slices.DeleteFunc(b.insts, func(in *inst) bool {
			r, ok := in.defines()
			if def := defs[in.Src[0]]; ok && c.registers[r].tuple && in.isCopy() && def != nil && uses[number(def.Dst)] == 2 {
				def.Dst = in.Dst
				return true
			} else if ok && in.kind != fetchInst && !c.registers[r].tuple {
				defs[in.Dst] = in
			}
			return false
		})
		for i, in := range b.insts {
			in.order = i
			if r, ok := in.defines(); ok && c.registers[r].tuple {
				in.partial, begun[r] = begun[r], true
			}
		}
	}
}
