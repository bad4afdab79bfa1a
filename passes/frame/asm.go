package frame

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/asmsource"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// assembly turns inline assembly into ordinary instructions, which the later passes see but do not move.
// Its labels and branches cut the block in pieces, so that waits and hazards follow every path.
type assembly struct {
	scope *asmsource.Scope
	// cuts are the blocks that begin inside the one being lowered.
	cuts []cut
	// own has the labels of the statement at hand, and all those of the function, where a name that two statements define is nil.
	own, all map[string]*mir.Block
	// outward are the branches to a label of another statement.
	outward    []branch
	pieces     []*mir.Block
	statements int
}

type cut struct {
	at    int
	block *mir.Block
}

type branch struct {
	statement, jump *mir.Inst
	label           string
}

// moduleScope holds the macros and numbers of the module's own assembly.
type moduleScope struct {
	module *ir.Module
	scope  *asmsource.Scope
}

func (m *moduleScope) of(module *ir.Module) *asmsource.Scope {
	if m.module != module {
		scope := asmsource.NewScope(module.Budget.SpendText)
		_, _ = scope.Expand(strings.Join(module.Asm, "\n")) // an assembler that reads the whole of it reports its faults
		m.module, m.scope = module, scope
	}
	return m.scope.Clone()
}

// textOf returns the text with the registers and numbers of its operands.
func (l *lowering) textOf(in *mir.Inst) string {
	l.statements++
	names := []string{"${:uid}", strconv.Itoa(l.statements), "$$", "$"}
	for i, o := range in.Args[:len(in.Args)-1] {
		name := strconv.Itoa(int(int32(o.Imm)))
		if o.IsReg() {
			name = string(isa.Reg(o.Reg).AppendText(nil, int(o.Size)))
		} else if o.Size > 1 {
			name = strconv.FormatInt(int64(o.Imm), 10)
		}
		names = append(names, "${"+strconv.Itoa(i)+"}", name)
	}
	return strings.NewReplacer(names...).Replace(l.f.Symbols[in.Args[len(in.Args)-1].Reg])
}

func (l *lowering) assemble(in *mir.Inst) error {
	if l.scope == nil {
		l.scope, l.all = l.inherited.of(l.module), map[string]*mir.Block{}
	}
	list, err := l.scope.Expand(l.textOf(in))
	if err != nil {
		return fmt.Errorf("in the inline assembly: %w", err)
	}
	if err := l.declareLabels(list); err != nil {
		return err
	}
	first := len(l.out)
	for i := 0; i < len(list); i++ {
		switch s := list[i]; {
		case s.IsLabel:
			l.continueIn(l.own[s.Name])
		case s.IsDirective():
			count := 1
			for i+count < len(list) && list[i+count].IsDirective() {
				count++
			}
			err, i = l.decode(list[i:i+count]), i+count-1
		default:
			err = l.instruction(in, s)
		}
		if err != nil {
			return fmt.Errorf("in the inline assembly %q: %w", list[i], err)
		}
	}
	uses := l.out[first:]
	if i := slices.IndexFunc(uses, func(in *mir.Inst) bool { return in.Has(isa.ReadsSCC | isa.WritesSCC) }); i >= 0 && uses[i].Has(isa.ReadsSCC) {
		return fmt.Errorf("in the inline assembly, %s reads SCC before the same statement has set it", uses[i].Op)
	}
	return nil
}

func (l *lowering) declareLabels(list []asmsource.Statement) error {
	l.own = map[string]*mir.Block{}
	for _, s := range list {
		if !s.IsLabel {
			continue
		}
		if l.own[s.Name] != nil {
			return fmt.Errorf("the inline assembly defines the label %s twice", s.Name)
		}
		l.own[s.Name] = l.f.NewBlock()
		if _, again := l.all[s.Name]; again {
			l.all[s.Name] = nil
		} else {
			l.all[s.Name] = l.own[s.Name]
		}
	}
	return nil
}

// decode reads the words that a run of directives stands for. Alignment is dropped: nothing can depend on it.
func (l *lowering) decode(directives []asmsource.Statement) error {
	var code []byte
	for _, s := range directives {
		if align, err := l.scope.Alignment(s); err != nil {
			return err
		} else if align > 0 {
			continue
		}
		data, err := l.scope.Data(s)
		if err != nil {
			return err
		} else if data == nil || len(data.Fields) > 0 {
			return fmt.Errorf("%s cannot stand inside a function", s)
		}
		code = append(code, data.Bytes...)
	}
	for len(code) > 0 {
		var decoded isa.Inst
		n, err := l.f.Target.Decode(code, &decoded)
		if err != nil {
			return fmt.Errorf("the data is no instruction of %s: %w", l.f.Target.Name, err)
		} else if decoded.Op.Is(isa.Branch) {
			return errNoLabel
		}
		l.raise(&decoded, mir.Operand{})
		code = code[n:]
	}
	return nil
}

var errNoLabel = errors.New("the flow of control can only be changed by a branch to a label")

func (l *lowering) instruction(statement *mir.Inst, s asmsource.Statement) error {
	var parsed isa.Inst
	symbol, err := l.f.Target.ParseSymbolic(s.String(), &parsed)
	switch {
	case err != nil:
		return err
	case parsed.Op == isa.SEndpgm:
		l.raise(&parsed, mir.Operand{}).Flags |= mir.Terminator
		l.cuts = append(l.cuts, cut{len(l.out), l.f.NewBlock()})
	case parsed.Op.Is(isa.Branch) && parsed.Args[0].Kind == isa.Symbol:
		jump := l.raise(&parsed, mir.Target(l.f.Layout[0].ID))
		if jump.Flags |= mir.Terminator; l.own[symbol] != nil {
			jump.Args[0] = mir.Target(l.own[symbol].ID)
		} else {
			l.outward = append(l.outward, branch{statement, jump, symbol})
		}
		if next := l.f.NewBlock(); parsed.Op == isa.SBranch {
			l.cuts = append(l.cuts, cut{len(l.out), next})
		} else {
			l.continueIn(next)
		}
	case parsed.Op.Is(isa.Branch) || parsed.Op == isa.SCallB64:
		return errNoLabel
	case symbol != "":
		return l.relocated(&parsed, symbol)
	default:
		l.raise(&parsed, mir.Operand{})
	}
	return nil
}

// relocated keeps the instruction with the one before it, since its addend counts the bytes from s_getpc.
func (l *lowering) relocated(parsed *isa.Inst, symbol string) error {
	v, err := l.scope.Evaluate(symbol)
	name, reloc, ok := mir.CutRelocation(v.Plus)
	if err != nil || !ok || v.Minus != "" {
		return fmt.Errorf("cannot read the operand %s", symbol)
	}
	l.raise(parsed, l.f.Symbol(name, reloc, v.Number)).Flags |= mir.Glued
	return nil
}

func (l *lowering) raise(parsed *isa.Inst, symbol mir.Operand) *mir.Inst {
	info := parsed.Op.Info()
	args := make([]mir.Operand, len(info.Operands))
	for i := range args {
		switch a := parsed.Args[i]; a.Kind {
		case isa.Register:
			args[i] = mir.Phys(a.Reg, int(a.Size)).With(a.Mods)
		case isa.Immediate:
			args[i] = mir.Constant(a.Imm, int(max(info.Operands[i].Size, 1))).With(a.Mods)
		case isa.Symbol:
			args[i] = symbol
		}
	}
	for i := 0; info.Is(isa.TiedDst) && i < int(info.Defs); i++ {
		args = append(args, args[i].Plain())
	}
	in := l.emit(parsed.Op, args...)
	in.Enc, in.Attrs, in.Flags = parsed.Enc, parsed.Attrs, mir.Pinned
	return in
}

// continueIn ends the piece with a jump to the next.
func (l *lowering) continueIn(next *mir.Block) {
	l.emit(isa.SBranch, mir.Target(next.ID)).Flags = mir.Terminator
	l.cuts = append(l.cuts, cut{len(l.out), next})
}

// distribute gives what was made of a block to its pieces, and appends them to a layout. The last has the block's way out.
func (l *lowering) distribute(b *mir.Block, layout []*mir.Block) []*mir.Block {
	piece, from, succs, waveSuccs := b, 0, b.Succs, b.WaveSuccs
	for _, c := range l.cuts {
		l.f.SetInsts(piece, l.out[from:c.at])
		piece.Succs, piece.WaveSuccs, c.block.Depth = nil, nil, b.Depth
		l.pieces, layout = append(l.pieces, piece), append(layout, piece)
		piece, from = c.block, c.at
	}
	l.f.SetInsts(piece, l.out[from:])
	piece.Succs, piece.WaveSuccs, l.cuts = succs, waveSuccs, l.cuts[:0]
	return append(layout, piece)
}

// connect gives the pieces their successors, once all labels are known.
func (l *lowering) connect() {
	for _, b := range l.outward {
		if target := l.all[b.label]; target != nil {
			b.jump.Args[0] = mir.Target(target.ID)
		} else {
			l.fail(b.statement, fmt.Errorf("the inline assembly branches to %s, which the function does not define exactly once", b.label))
		}
	}
	for _, piece := range l.pieces {
		for _, in := range piece.Insts[piece.FirstTerminator():] {
			if len(in.Args) > 0 && in.Args[0].Kind == mir.Label {
				piece.WaveSuccs = append(piece.WaveSuccs, in.Args[0].Block())
			}
		}
	}
}
