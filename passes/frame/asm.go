package frame

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// assemble turns inline assembly into ordinary instructions, which the later passes see but do not move.
func (l *lowering) assemble(in *mir.Inst) error {
	text := l.f.Symbols[in.Args[len(in.Args)-1].Reg]
	for i, o := range in.Args[:len(in.Args)-1] {
		name := strconv.Itoa(int(int32(o.Imm)))
		if o.IsReg() {
			name = string(isa.Reg(o.Reg).AppendText(nil, int(o.Size)))
		} else if o.Size > 1 {
			name = strconv.FormatInt(int64(o.Imm), 10)
		}
		text = strings.ReplaceAll(text, "${"+strconv.Itoa(i)+"}", name)
	}
	setsSCC := false
	for line := range strings.Lines(regexp.MustCompile(`(?s)/\*.*?\*/|(;|//)[^\n]*`).ReplaceAllString(text, "")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		var parsed isa.Inst
		if err := l.f.Target.Parse(line, &parsed); err != nil {
			return fmt.Errorf("in the inline assembly %q: %w", line, err)
		}
		if parsed.Op.Is(isa.Branch) {
			return fmt.Errorf("in the inline assembly %q: the flow of control cannot be changed here", line)
		}
		if parsed.Op.Is(isa.ReadsSCC) && !setsSCC {
			return fmt.Errorf("in the inline assembly %q: SCC is read before the same statement has set it", line)
		}
		setsSCC = setsSCC || parsed.Op.Is(isa.WritesSCC)
		l.raise(&parsed)
	}
	return nil
}

func (l *lowering) raise(parsed *isa.Inst) {
	info := parsed.Op.Info()
	args := make([]mir.Operand, len(info.Operands))
	for i := range args {
		switch a := parsed.Args[i]; a.Kind {
		case isa.Register:
			args[i] = mir.Phys(a.Reg, int(a.Size)).With(a.Mods)
		case isa.Immediate:
			args[i] = mir.Operand{Kind: mir.Immediate, Mods: a.Mods, Size: max(info.Operands[i].Size, 1), Imm: a.Imm}
		}
	}
	for i := 0; info.Is(isa.TiedDst) && i < int(info.Defs); i++ {
		args = append(args, args[i].Plain())
	}
	in := l.emit(parsed.Op, args...)
	in.Enc, in.Attrs, in.Flags = parsed.Enc, parsed.Attrs, mir.Pinned
}
