package isel

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// unit is where a result is wanted. Lane masks and operations without a result
// count as scalar, except that a comparison counts as where it is done.
type unit uint8

const (
	scalarUnit unit = iota
	vectorUnit
)

// A rule selects the values of one type that match its pattern. The first rule that matches wins,
// so the larger patterns are listed first. A rule whose instruction the chip lacks is left out.
type rule struct {
	typ   ir.Type // anyType matches all
	match *pattern
	needs opSet // the operations that some operand must be
	result
}

const anyType = ir.Label

// opSet is a hashed set of operations, which turns most rules away without a look at their patterns.
type opSet uint64

func setOf(o ir.Op) opSet { return 1 << (o % 64) }

// result is what a rule emits: one instruction, or whatever a function does.
type result struct {
	op      isa.Op
	sources []source
	attrs   isa.Attrs
	custom  func(s *selector, v value, dst operand)
}

// pattern matches a value. One without an op is a leaf.
type pattern struct {
	op      ir.Op
	args    []*pattern // none means any
	capture int        // 1 + the slot that takes the value
	test    func(*selector, value) bool
	isInt   bool // the test passes only integer constants
	shared  bool // it may be folded even if something else reads it too
}

// term is anything that can stand in a pattern.
type term interface{ pattern() *pattern }

func (p *pattern) pattern() *pattern { return p }

// source is anything that gives an operand of the selected instruction.
type source interface{ operand(*selector) operand }

// variable is a leaf that captures a value. If it appears twice, both must be the same value.
type variable int

const (
	x variable = iota
	y
	z
	w
)

func (n variable) pattern() *pattern           { return &pattern{capture: int(n) + 1} }
func (n variable) operand(s *selector) operand { return s.use(s.captured[n]) }

// constant returns the bits of the constant that a variable captured.
func (n variable) constant(s *selector) uint32 { return uint32(s.constant(s.captured[n])) }

// imm is a constant, as a pattern or as an operand.
type imm uint32

func (c imm) pattern() *pattern {
	return &pattern{isInt: true, test: func(s *selector, v value) bool {
		return s.f.Op(v) == ir.ConstInt && s.constant(v) == uint64(c)
	}}
}
func (c imm) operand(*selector) operand { return mir.Imm(uint32(c)) }

// computed is an operand worked out from the match.
type computed func(*selector) operand

func (c computed) operand(s *selector) operand { return c(s) }

func modified(n variable, mods isa.SrcMods) source {
	return computed(func(s *selector) operand { return n.operand(s).With(mods) })
}

func op(o ir.Op, args ...term) *pattern {
	p := &pattern{op: o, args: make([]*pattern, len(args))}
	for i, arg := range args {
		p.args[i] = arg.pattern()
	}
	return p
}

// where adds a condition to a term. It is tested after the term's operands have been captured.
func where(t term, test func(*selector, value) bool) *pattern {
	p := t.pattern()
	if first := p.test; first != nil {
		p.test = func(s *selector, v value) bool { return first(s, v) && test(s, v) }
	} else {
		p.test = test
	}
	return p
}

func shared(p *pattern) *pattern {
	p.shared = true
	return p
}

func typed(t ir.Type, of term) *pattern {
	return where(of, func(s *selector, v value) bool { return s.f.Type(v) == t })
}

func flagged(flags ir.Flags, of term) *pattern {
	return where(of, func(s *selector, v value) bool { return s.f.Inst(v).Flags.Has(flags) })
}

// number captures an integer constant that passes a test.
func number(n variable, test func(uint64) bool) *pattern {
	p := where(n, func(s *selector, v value) bool {
		return s.f.Op(v) == ir.ConstInt && (test == nil || test(s.constant(v)))
	})
	p.isInt = true
	return p
}

func realNumber(c float64) *pattern {
	return &pattern{test: func(s *selector, v value) bool {
		return s.f.Op(v) == ir.ConstFloat && s.constant(v) == ir.FloatBits(s.f.Type(v), c)
	}}
}

func inst(o isa.Op, sources ...source) result { return result{op: o, sources: sources} }

func (r result) clamped() result {
	r.attrs.Flags |= isa.AttrClamp
	return r
}

// by emits with a function, on the chips that have an instruction; 0 stands for all.
func by(needs isa.Op, custom func(*selector, value, operand)) result {
	return result{op: needs, custom: custom}
}

// ruleSet holds a target's rules by unit and by the operation at their root.
type ruleSet struct {
	quirks   *machine.Quirks
	t        *isa.Target
	patterns [ir.NumOps][2][]*rule
	complete [ir.NumOps]atomic.Pointer[[2][]*rule] // with the rules of the operation's row after them
}

func newRuleSet(t *isa.Target, quirks *machine.Quirks, patterns []string, added []*ir.Intrinsic) (*ruleSet, error) {
	r := &ruleSet{t: t, quirks: quirks}
	for _, text := range patterns {
		if err := r.addPattern(text); err != nil {
			return nil, fmt.Errorf("in the selection rule %q: %w", text, err)
		}
	}
	for i, row := range added {
		if err := r.addIntrinsic(i, row); err != nil {
			return nil, err
		}
	}
	r.scalarIntegers()
	r.vectorIntegers()
	r.indexedLanes()
	r.comparisons()
	r.floats()
	r.conversions()
	r.waveOperations()
	r.laneMoves()
	r.specialLoads()
	r.controls()
	r.waveState()
	return r, nil
}

func (r *ruleSet) of(o ir.Op, u unit) []*rule {
	if rules := r.complete[o].Load(); rules != nil {
		return rules[u]
	}
	rules := r.patterns[o]
	forms, err := parseForms(o.Describe(), r.t)
	if err != nil {
		panic(err) // a test reads every row
	}
	for _, f := range forms {
		on := unitFor(f.instruction)
		rules[on] = append(slices.Clip(rules[on]), f.rule())
	}
	r.complete[o].Store(&rules)
	return rules[u]
}

func available(t *isa.Target, instruction isa.Op) bool {
	return mir.IsPseudo(instruction) || t.HasOp(instruction)
}

func (r *ruleSet) add(u unit, t ir.Type, match *pattern, res result) {
	if res.op != 0 && !available(r.t, res.op) {
		return
	}
	var needs opSet
	for _, arg := range match.args {
		if arg.isInt {
			needs |= setOf(ir.ConstInt)
		} else if arg.op != 0 {
			needs |= setOf(arg.op)
		}
	}
	r.patterns[match.op][u] = append(r.patterns[match.op][u], &rule{t, match, needs, res})
}

func (r *ruleSet) scalar(t ir.Type, match *pattern, res result) { r.add(scalarUnit, t, match, res) }
func (r *ruleSet) vector(t ir.Type, match *pattern, res result) { r.add(vectorUnit, t, match, res) }

// direct adds the rules for an operation whose operands are the instruction's, in order. Either may be 0.
func (r *ruleSet) direct(o ir.Op, t ir.Type, onScalar, onVector isa.Op) {
	for u, instruction := range [...]isa.Op{onScalar, onVector} {
		if instruction != 0 {
			r.add(unit(u), t, &pattern{op: o}, result{op: instruction})
		}
	}
}

func (s *selector) findRule(v value, u unit) *rule {
	in, operands := s.f.Inst(v), opSet(0)
	for _, arg := range s.f.Args(v) {
		operands |= setOf(s.f.Op(arg))
	}
	for _, r := range s.rules.of(in.Op, u) {
		if r.needs&^operands == 0 && (r.typ == in.Type || r.typ == anyType) {
			if s.captured = [4]value{}; s.matchOperands(r.match, v) {
				return r
			}
		}
	}
	return nil
}

func (s *selector) match(p *pattern, v value) bool {
	if p.op != 0 {
		in := s.f.Inst(v)
		if in.Op != p.op || in.Block != s.block || s.uses[v] > 1 && !p.shared {
			return false
		}
	}
	if p.capture != 0 {
		if seen := s.captured[p.capture-1]; seen != 0 && seen != v {
			return false
		}
		s.captured[p.capture-1] = v
	}
	return s.matchOperands(p, v)
}

func (s *selector) matchOperands(p *pattern, v value) bool {
	if len(p.args) == 0 {
		return p.test == nil || p.test(s, v)
	}
	args, before := s.f.Args(v), s.captured
	if len(args) != len(p.args) {
		return false
	}
	matches := func(first, second int) bool {
		for i, arg := range args {
			if i < 2 {
				arg = args[[...]int{first, second}[i]]
			}
			if !s.match(p.args[i], arg) {
				return false
			}
		}
		return p.test == nil || p.test(s, v)
	}
	if matches(0, 1) {
		return true
	}
	if s.captured = before; p.op.Effects()&ir.Commutes != 0 && matches(1, 0) {
		return true
	}
	s.captured = before
	return false
}

func (r *rule) emit(s *selector, v value, dst operand) {
	if r.custom != nil {
		r.custom(s, v, dst)
		return
	}
	info := mir.Info(r.op)
	args := make([]operand, 0, isa.MaxOperands+1)
	if info.Defs > 0 && !dst.IsReg() {
		dst = s.use(v)
	}
	args = append(args, dst, operand{})[:info.Defs]
	if info.Defs > 1 {
		args[1] = s.unusedMask()
	}
	for _, src := range r.sources {
		if n, plain := src.(variable); plain {
			args = append(args, s.source(info, s.captured[n]))
		} else if args = append(args, src.operand(s)); info.Is(isa.Packed) {
			args[len(args)-1].Mods |= isa.OpSelHi
		}
	}
	for i := 0; r.sources == nil && i < len(s.f.Args(v)); i++ {
		args = append(args, s.source(info, s.f.Arg(v, i)))
	}
	in := s.emit(r.op, args...)
	if in.Attrs = r.attrs; !s.f.Op(v).Effects().Removable() {
		in.Flags |= mir.Pinned
	}
}

// source returns a value as an instruction's operand. A packed instruction must be told to take high halves from high halves.
func (s *selector) source(info *isa.Info, v value) operand {
	switch {
	case !info.Is(isa.Packed):
		return s.use(v)
	case info.Is(isa.Dot):
		return s.use(v).With(isa.OpSelHi)
	}
	return s.usePair(v)
}
