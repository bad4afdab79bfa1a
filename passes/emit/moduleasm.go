package emit

import (
	"debug/elf"
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/asmsource"
	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// moduleAssembler puts the module's own assembly in an object. Like any assembler, it adds no wait and cures no hazard.
type moduleAssembler struct {
	*objectWriter
	scope *asmsource.Scope
	// stack has the current section last, and previous is the one before it.
	stack    []codeobject.SectionID
	previous codeobject.SectionID
	bound    map[codeobject.SymbolID]bool
	// later are the directives that need labels which may follow them.
	later []func() error
	dots  int
}

func (w *objectWriter) assembleModuleText() error {
	text := w.sections[".text"]
	a := moduleAssembler{
		objectWriter: w, scope: asmsource.NewScope(w.e.m.Budget.SpendText),
		stack: []codeobject.SectionID{text}, previous: text, bound: map[codeobject.SymbolID]bool{},
	}
	list, err := a.scope.Expand(strings.Join(w.e.m.Asm, "\n"))
	for _, s := range list {
		if err := a.statement(s); err != nil {
			return w.e.m.Errorf(nil, "in the module-level assembly %q: %v", s, err)
		}
	}
	for i := 0; i < len(a.later) && err == nil; i++ {
		err = a.later[i]()
	}
	if err != nil {
		return w.e.m.Errorf(nil, "in the module-level assembly: %v", err)
	}
	return nil
}

func (a *moduleAssembler) current() codeobject.SectionID { return a.stack[len(a.stack)-1] }

// named returns a symbol that the text names; a dot is the place that it has reached.
func (a *moduleAssembler) named(name string) codeobject.SymbolID {
	if name = strings.Trim(name, ` "`); name == "." {
		a.dots++
		name = ".Lhere$" + strconv.Itoa(a.dots)
		_ = a.label(name) // the name is new
	}
	return a.symbol(a.e.m.Lookup(name), name)
}

func (a *moduleAssembler) label(name string) error {
	s := a.object.Section(a.current())
	return a.locate(name, a.current(), max(s.Size, uint64(len(s.Data))))
}

func (a *moduleAssembler) locate(name string, section codeobject.SectionID, value uint64) error {
	id := a.named(name)
	s := &a.object.Symbols[id]
	if g := a.e.m.Lookup(name); s.Section != codeobject.Undefined || g != nil && isDefined(g) {
		return fmt.Errorf("%s is defined twice", name)
	}
	if s.Section, s.Value = section, value; !a.bound[id] {
		s.Binding = elf.STB_LOCAL
	}
	return nil
}

func (a *moduleAssembler) statement(s asmsource.Statement) error {
	if s.IsLabel {
		return a.label(s.Name)
	} else if !s.IsDirective() {
		return a.instruction(s)
	}
	if align, err := a.scope.Alignment(s); align > 0 || err != nil {
		section := a.object.Section(a.current())
		a.place(section.Name, section.Kind, uint64(max(align, 1)))
		return err
	}
	if data, err := a.scope.Data(s); err != nil {
		return err
	} else if data != nil {
		return a.data(data)
	}
	return a.directive(s.Name, strings.Split(s.Operands, ","))
}

func (a *moduleAssembler) instruction(s asmsource.Statement) error {
	var in isa.Inst
	t, section := a.e.chip, a.object.Section(a.current())
	symbol, err := t.ParseSymbolic(s.String(), &in)
	start := len(section.Data)
	if err == nil {
		section.Data, err = t.Encode(section.Data, &in)
	}
	if err != nil || symbol == "" {
		return err
	}
	v, err := a.scope.Evaluate(symbol)
	name, r, isLiteral := mir.CutRelocation(v.Plus)
	if err != nil || v.Minus != "" || name == "" || isLiteral == (in.Op.Is(isa.Branch) || in.Op == isa.SCallB64) {
		return fmt.Errorf("cannot read the operand %s", symbol)
	}
	if !isLiteral {
		a.fields = append(a.fields, field{section: a.current(), offset: uint64(start), plus: a.named(name), addend: v.Number, isBranch: true})
		return nil
	}
	section.Relocs = append(section.Relocs, codeobject.Reloc{
		Offset: uint64(start + t.LiteralOffset(&in)), Kind: relocations[r], Symbol: a.named(name), Addend: v.Number,
	})
	return nil
}

func (a *moduleAssembler) data(d *asmsource.Data) error {
	s := a.object.Section(a.current())
	if s.Kind == codeobject.Zeroed {
		if s.Size += uint64(len(d.Bytes)); len(d.Fields) > 0 || strings.Trim(string(d.Bytes), "\x00") != "" {
			return fmt.Errorf("%s can hold only zeros", s.Name)
		}
		return nil
	}
	written := 0
	for _, f := range d.Fields {
		if f.Plus == "" {
			return fmt.Errorf("the address of %s cannot be negated", f.Minus)
		}
		s.Data, written = append(s.Data, d.Bytes[written:f.Offset]...), f.Offset
		made := field{section: a.current(), offset: uint64(len(s.Data)), size: f.Size, plus: a.named(f.Plus), addend: f.Number}
		if made.isDistance = f.Minus != ""; made.isDistance {
			made.minus = a.named(f.Minus)
		}
		a.fields = append(a.fields, made)
	}
	s.Data = append(s.Data, d.Bytes[written:]...)
	return nil
}

var (
	bindings     = map[string]elf.SymBind{".globl": elf.STB_GLOBAL, ".global": elf.STB_GLOBAL, ".weak": elf.STB_WEAK, ".local": elf.STB_LOCAL}
	visibilities = map[string]elf.SymVis{".hidden": elf.STV_HIDDEN, ".protected": elf.STV_PROTECTED, ".internal": elf.STV_INTERNAL}
	symbolTypes  = map[string]elf.SymType{"function": elf.STT_FUNC, "object": elf.STT_OBJECT, "notype": elf.STT_NOTYPE}
)

func (a *moduleAssembler) directive(name string, operands []string) error {
	first, second := strings.Trim(operands[0], ` "`), strings.Trim(append(operands, "")[1], ` "@%`)
	binding, binds := bindings[name]
	visibility, hides := visibilities[name]
	switch typ, known := symbolTypes[second]; {
	case binds || hides:
		for _, operand := range operands {
			if id := a.named(operand); binds {
				a.object.Symbols[id].Binding, a.bound[id] = binding, true
			} else {
				a.object.Symbols[id].Visibility = visibility
			}
		}
	case name == ".type" && known:
		id := a.named(first)
		a.object.Symbols[id].Type = typ
	case name == ".size" || name == ".set":
		return a.assign(name, first, second)
	case name == ".text" || name == ".data" || name == ".bss" || name == ".rodata":
		a.enter(a.place(name, kindOfSection(name, ""), 1))
	case name == ".section" || name == ".pushsection":
		if name == ".pushsection" {
			a.stack = append(a.stack, a.current())
		}
		a.enter(a.place(first, kindOfSection(first, strings.Join(operands[1:], ",")), 1))
	case name == ".popsection" && len(a.stack) > 1:
		a.stack = a.stack[:len(a.stack)-1]
	case name == ".previous":
		a.enter(a.previous)
	case name != ".ident" && name != ".file" && name != ".extern" && name != ".amdgcn_target" && name != ".addrsig":
		return fmt.Errorf("this use of %s can only be written with -filetype=asm", name)
	}
	return nil
}

func (a *moduleAssembler) enter(id codeobject.SectionID) {
	a.previous, a.stack[len(a.stack)-1] = a.current(), id
}

func kindOfSection(name, attributes string) codeobject.SectionKind {
	flags, _, _ := strings.Cut(attributes, ",")
	switch {
	case strings.Contains(attributes, "nobits") || strings.HasPrefix(name, ".bss"):
		return codeobject.Zeroed
	case strings.Contains(flags, "x") || strings.HasPrefix(name, ".text"):
		return codeobject.Code
	case strings.Contains(flags, "w") || strings.HasPrefix(name, ".data"):
		return codeobject.Writable
	case strings.Contains(flags, "a") || strings.HasPrefix(name, ".rodata"):
		return codeobject.ReadOnly
	}
	return codeobject.Unloaded
}

// assign gives a symbol its size, or the place of a label.
func (a *moduleAssembler) assign(directive, name, expression string) error {
	v, err := a.scope.Evaluate(expression)
	var terms []codeobject.SymbolID
	for _, term := range [...]string{v.Plus, v.Minus} {
		if term != "" {
			terms = append(terms, a.named(term))
		}
	}
	id := a.named(name)
	a.later = append(a.later, func() error {
		symbols, section, value := a.object.Symbols, codeobject.Absolute, uint64(v.Number)
		if len(terms) > 0 {
			section, value = symbols[terms[0]].Section, value+symbols[terms[0]].Value
		}
		if len(terms) == 2 && section != codeobject.Undefined && section == symbols[terms[1]].Section {
			section, value = codeobject.Absolute, value-symbols[terms[1]].Value
		} else if v.Minus != "" {
			section = codeobject.Undefined
		}
		switch {
		case directive == ".size" && section == codeobject.Absolute:
			symbols[id].Size = value
			return nil
		case directive == ".set" && section != codeobject.Undefined:
			return a.locate(name, section, value)
		}
		return fmt.Errorf("cannot work out %q from the labels of the text", expression)
	})
	return err
}
