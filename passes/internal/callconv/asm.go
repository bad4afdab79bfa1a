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
		c := Constraint{EarlyClobber: early}
		first, size, named := isa.ParseRegister(strings.Trim(rest, "{}"))
		if named = named && strings.HasPrefix(rest, "{"); named {
			if first == isa.VCC || first == isa.Exec {
				size = min(size, t.MaskSize())
			}
			c.Fixed = mir.Phys(first, size)
			c.Kind = c.Fixed.Kind
		}
		tied, notNumber := strconv.Atoi(rest)
		switch {
		case named && (!t.HasReg(first) || first.IsVGPR() && first.Index()+size > 256):
			return list, fmt.Errorf("the register of the constraint %q cannot be used on %s", word, t.Name)
		case clobber && named:
			list.Clobbers = append(list.Clobbers, c.Fixed)
			continue
		case clobber || text == "": // memory and the flags always count as overwritten
			continue
		case named:
		case rest == "v" || rest == "VA":
			c.Kind = mir.VGPR
		case rest == "s" || rest == "r":
			c.Kind = mir.SGPR
		case rest == "a" && t.Has(isa.AGPRs):
			c.Kind = mir.AGPR
		case !output && len(rest) == 1 && strings.Contains("inIJABC", rest):
			c.Kind = mir.Immediate
		case !output && notNumber == nil && tied >= 0 && tied < len(list.Outputs):
			c = Constraint{Kind: list.Outputs[tied].Kind, Fixed: list.Outputs[tied].Fixed, TiedTo: tied + 1}
		default:
			return list, fmt.Errorf("the constraint %q is not supported on %s", word, t.Name)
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

// clashes reports whether a further operand would have to hold two values in one register.
func (list *Constraints) clashes(c Constraint, output bool) bool {
	overlaps := func(other Constraint) bool {
		return c.Fixed.IsReg() && other.Fixed.IsReg() && c.Fixed.Overlaps(other.Fixed)
	}
	if output {
		return slices.ContainsFunc(list.Outputs, overlaps)
	}
	return slices.ContainsFunc(list.Inputs, overlaps) ||
		c.TiedTo == 0 && slices.ContainsFunc(list.Outputs, func(o Constraint) bool { return o.EarlyClobber && overlaps(o) })
}
