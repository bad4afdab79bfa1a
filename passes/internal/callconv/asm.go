package callconv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Constraint says where one operand of inline assembly must be.
type Constraint struct {
	// Kind is a register bank, or Immediate.
	Kind mir.Kind
	// Fixed is the registers that the constraint names, if it does.
	Fixed mir.Operand
	// TiedTo is 1 + the output whose registers an input shares, or 0.
	TiedTo       int
	EarlyClobber bool
	// SCC says that the operand's SGPR stands for that flag, and High that the value is in its register's upper half.
	SCC, High bool
}

// Constraints is the operands of inline assembly, and the registers that it overwrites besides.
type Constraints struct {
	Outputs, Inputs []Constraint
	Clobbers        []mir.Operand
}

// ParseConstraints reads LLVM's constraint string.
func ParseConstraints(text string, t *isa.Target) (list Constraints, err error) {
	for word := range strings.SplitSeq(text, ",") {
		rest, clobber := strings.CutPrefix(word, "~")
		rest, output := strings.CutPrefix(rest, "=")
		rest, early := strings.CutPrefix(rest, "&")
		c, ok := list.choose(rest, output, t)
		if clobber || text == "" { // memory and the flags always count as overwritten, and registers that the chip lacks hold nothing
			if ok && c.Fixed.IsReg() {
				list.Clobbers = append(list.Clobbers, c.Fixed)
			}
			continue
		}
		if c.EarlyClobber = early; !ok {
			return list, fmt.Errorf("the constraint %q cannot be met on %s", word, t.Name)
		}
		if list.clashes(c, output) {
			return list, fmt.Errorf("the constraint %q names a register that another operand has", word)
		}
		if output {
			list.Outputs = append(list.Outputs, c)
		} else {
			list.Inputs = append(list.Inputs, c)
		}
	}
	return list, nil
}

// choose returns the first of a constraint's alternatives that the chip can meet. Any register is better than a constant that may not be one.
func (list *Constraints) choose(codes string, output bool, t *isa.Target) (c Constraint, ok bool) {
	if tied, err := strconv.Atoi(codes); err == nil && !output && tied >= 0 && tied < len(list.Outputs) {
		c = list.Outputs[tied]
		c.TiedTo = tied + 1
		return c, true
	}
	if _, name, named := strings.Cut(codes, "{"); named {
		return namedRegister(strings.ToLower(strings.TrimSuffix(name, "}")), t)
	}
	for _, code := range strings.ReplaceAll(codes, "VA", "v") {
		switch {
		case code == 'v':
			return Constraint{Kind: mir.VGPR}, true
		case code == 's' || code == 'r':
			return Constraint{Kind: mir.SGPR}, true
		case code == 'a' && t.Has(isa.AGPRs):
			return Constraint{Kind: mir.AGPR}, true
		}
	}
	return Constraint{Kind: mir.Immediate}, !output && strings.ContainsAny(codes, "inIJABC")
}

func namedRegister(name string, t *isa.Target) (c Constraint, ok bool) {
	if name == "scc" {
		return Constraint{Kind: mir.SGPR, SCC: true}, true
	}
	name, c.High = strings.CutSuffix(strings.TrimSuffix(name, ".l"), ".h")
	first, size, ok := isa.ParseRegister(name)
	if first == isa.VCC || first == isa.Exec {
		size = min(size, t.MaskSize())
	}
	c.Fixed = mir.Phys(first, size)
	c.Kind = c.Fixed.Kind
	return c, ok && t.HasReg(first) && (!first.IsVGPR() || first.Index()+size <= 256)
}

// clashes reports whether a further operand would have to hold two values in one register.
// An input may take the place of a part of an earlier one, as in LLVM.
func (list *Constraints) clashes(c Constraint, output bool) bool {
	overlaps := func(other Constraint) bool {
		return c.Fixed.IsReg() && other.Fixed.IsReg() && c.Fixed.Overlaps(other.Fixed)
	}
	if output {
		return slices.ContainsFunc(list.Outputs, overlaps)
	}
	replaces := func(other Constraint) bool { return overlaps(other) && c.Fixed.Size >= other.Fixed.Size }
	return slices.ContainsFunc(list.Inputs, replaces) ||
		c.TiedTo == 0 && slices.ContainsFunc(list.Outputs, func(o Constraint) bool { return o.EarlyClobber && overlaps(o) })
}
