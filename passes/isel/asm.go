package isel

import (
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// asmOperand is an operand of inline assembly, with its number in the author's text or -1.
type asmOperand struct {
	operand
	number int
	tied   bool
	callconv.Constraint
}

// inlineAsm gives every operand registers of its own, in the bank that it asks for, with copies on both sides.
func (s *selector) inlineAsm(v value) {
	asm := s.f.AsmOf(s.f.Arg(v, 0))
	list, _ := callconv.ParseConstraints(asm.Constraints, s.t) // the legalizer has checked them
	sizes, values := s.f.Args(v)[1:][:len(list.Outputs)], s.f.Args(v)[1+len(list.Outputs):]
	results := table.Grown(s.asmResults, len(list.Outputs))
	s.asmResults = nil
	registers := func(c callconv.Constraint, size int) operand {
		if !c.Fixed.IsReg() {
			return s.m.NewReg(c.Kind, size)
		} else if int(c.Fixed.Size) != size {
			s.err = s.f.Errorf(v, "an operand of the inline assembly has %d dwords, and its constraint names %d", size, c.Fixed.Size)
		}
		return c.Fixed
	}
	var outputs, inputs []asmOperand
	early := len(list.Clobbers) > 0
	for i, c := range list.Outputs {
		outputs, early = append(outputs, asmOperand{operand: registers(c, int(s.constant(sizes[i]))), number: i, Constraint: c}), early || c.EarlyClobber
		if results[i].IsReg() {
			s.after = append(s.after, s.m.New(mir.Copy, results[i], outputs[i].operand))
		}
	}
	tied := make([]asmOperand, len(outputs))
	for i, c := range list.Inputs {
		in := asmOperand{operand: s.use(values[i]), number: len(outputs) + i, Constraint: c}
		switch {
		case c.Kind == mir.Immediate && !in.IsImm(), c.TiedTo > 0 && (in.Size != outputs[c.TiedTo-1].Size || tied[c.TiedTo-1].tied):
			s.err = s.f.Errorf(v, "operand %d of the inline assembly does not meet its constraint", in.number)
			return
		case c.TiedTo > 0:
			in.tied, outputs[c.TiedTo-1].tied = true, true
			tied[c.TiedTo-1] = in
			continue
		case c.Kind != mir.Immediate:
			copied := registers(c, int(in.Size))
			s.emit(mir.Copy, copied, in.operand)
			in.operand = copied
		}
		inputs = append(inputs, in)
	}
	tied = slices.DeleteFunc(tied, func(o asmOperand) bool { return !o.tied })
	slices.SortStableFunc(outputs, func(a, b asmOperand) int { return boolRank(b.tied) - boolRank(a.tied) })
	for _, clobber := range list.Clobbers {
		outputs = append(outputs, asmOperand{operand: clobber, number: -1})
	}
	if len(outputs) > 255 {
		s.err = s.f.Errorf(v, "the inline assembly has more than 255 outputs and clobbers")
	}
	in := s.emit(mir.InlineAsm, s.renumbered(v, asm.Text, slices.Concat(outputs, tied, inputs), len(outputs))...)
	in.NumDefs, in.Sel, in.Offset, in.Flags = uint8(len(outputs)), uint8(len(tied)), int32(s.f.Inst(v).Line), mir.Pinned
	if early {
		in.Flags |= mir.EarlyClobber
	}
	s.restoreM0()
}

func boolRank(b bool) int {
	if b {
		return 1
	}
	return 0
}

var asmReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(?:(\d+)|\{(\d*)(?::(\w+))?\}|.)`) })

// renumbered returns the operands, and after them the text with each $N changed to its operand's place among those.
func (s *selector) renumbered(v value, text string, all []asmOperand, outputs int) (args []operand) {
	at := func(place int) string { return "${" + strconv.Itoa(place) + "}" }
	text = asmReference().ReplaceAllStringFunc(text, func(old string) string {
		if same, ok := map[string]string{"$$": old, "${:uid}": old, "${:comment}": ";", "${:private}": ".L"}[old]; ok {
			return same
		}
		match := asmReference().FindStringSubmatch(old)
		number, err := strconv.Atoi(match[1] + match[2])
		place := slices.IndexFunc(all, func(o asmOperand) bool { return o.number == number })
		switch {
		case err != nil || place < 0:
			s.err = s.f.Errorf(v, "the inline assembly has no operand %s", old)
		case all[place].SCC:
			return "scc"
		case all[place].High:
			return at(place) + ".h"
		case match[3] == "n":
			return "-" + at(place)
		}
		return at(place)
	})
	setsSCC := false
	for place, o := range slices.Backward(all) { // the inputs come last
		if o.SCC && (!setsSCC || place >= outputs) {
			text, setsSCC = "s_cmp_lg_u32 "+at(place)+", 0\n"+text, true
		}
		if o.SCC && place < outputs {
			text += "\ns_cselect_b32 " + at(place) + ", 1, 0"
		}
	}
	for _, o := range all {
		args = append(args, o.operand)
	}
	return append(args, s.m.Symbol(text, mir.AbsLo, 0))
}
