package isel

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/mirnames"
)

// addPattern reads one of machine.Rules' patterns.
func (r *ruleSet) addPattern(text string) error {
	match, emitted, _ := strings.Cut(text, "=>")
	words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ", ",", " ").Replace(match))
	sources := strings.Fields(strings.ReplaceAll(emitted, ",", " "))
	if len(words) < 2 || len(sources) == 0 {
		return errors.New(`it must read "TYPE pattern => instruction sources"`)
	}
	p := patternReader{words: words[1:]}
	root := p.term().pattern()
	instruction, known := mirnames.Op(sources[0])
	res := inst(instruction)
	for _, word := range sources[1:] {
		if n := strings.Index(variableNames, word); len(word) == 1 && n >= 0 && p.bound[n] {
			res.sources = append(res.sources, variable(n))
		} else {
			res.sources = append(res.sources, p.constant(word))
		}
	}
	switch info := mir.Info(instruction); {
	case p.err != nil:
		return p.err
	case root.op == ir.Invalid || len(p.words) > 0:
		return errors.New("its pattern must be one operation with its operands in parentheses")
	case !known || info.Defs == 0 || len(info.Operands) != int(info.Defs)+len(res.sources):
		return fmt.Errorf("there is no instruction %s with a result and %d sources", sources[0], len(res.sources))
	}
	r.add(unitFor(instruction), anyType, where(root, func(s *selector, v value) bool { return ir.Spells(words[0], s.f.Type(v)) }), res)
	return nil
}

const variableNames = "xyzw"

type patternReader struct {
	words []string
	bound [len(variableNames)]bool
	err   error
}

func (p *patternReader) term() term {
	word := p.words[0]
	p.words = p.words[1:]
	if n := strings.Index(variableNames, word); len(word) == 1 && n >= 0 {
		p.bound[n] = true
		return variable(n)
	}
	if len(p.words) == 0 || p.words[0] != "(" {
		return p.constant(word)
	}
	var args []term
	for p.words = p.words[1:]; len(p.words) > 0 && p.words[0] != ")"; {
		args = append(args, p.term())
	}
	p.words = p.words[min(len(p.words), 1):]
	for o := range ir.Op(ir.NumOps) {
		if o.IsInst() && (o.String() == word || o.String() == "llvm."+word) {
			return op(o, args...)
		}
	}
	p.err = fmt.Errorf("there is no operation %s", word)
	return imm(0)
}

func (p *patternReader) constant(word string) imm {
	n, err := strconv.ParseInt(word, 0, 33)
	if err != nil {
		p.err = fmt.Errorf("%s is neither a variable of the pattern nor a 32-bit number", word)
	}
	return imm(n)
}

// addIntrinsic makes the rules for a row that the subtarget adds. The legalizer has put its number before its arguments.
func (r *ruleSet) addIntrinsic(number int, row *ir.Intrinsic) error {
	forms, err := parseForms(&row.Description, r.t)
	for _, f := range forms {
		f.skipped = 1
		mine := func(s *selector, v value) bool { return s.constant(s.f.Arg(v, 0)) == uint64(number) && f.fits(s, v) }
		for _, o := range [...]ir.Op{ir.Added, ir.AddedEffect} {
			r.add(unitFor(f.instruction), anyType, where(op(o), mine), by(f.instruction, f.emit))
			if unitFor(f.instruction) == scalarUnit && o == ir.AddedEffect { // which is taken as divergent
				r.vector(anyType, where(op(o), mine), by(f.instruction, f.emit))
			}
		}
	}
	return err
}
