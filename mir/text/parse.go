package text

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/mirnames"
)

// Limits on what a text may ask to be allocated.
const (
	maxBlocks    = 1 << 20
	maxRegisters = 1 << 24
)

// spare is how many more block and register numbers a text may skip. Each costs memory, so a short text gets few.
type spare struct{ blocks, registers int }

func newParser(text lines) *parser {
	return &parser{lines: text, spare: spare{blocks: 1<<16 + len(text.text), registers: 1<<20 + 16*len(text.text)}}
}

type parser struct {
	lines
	spare     spare
	f         *mir.Func
	placed    map[mir.BlockID]bool
	named     map[mir.BlockID]lines // where each block was first mentioned
	virtuals  map[string]*virtual
	order     []*virtual
	uses      []use
	args      []mir.Operand
	spellings []spelling
	lineOf    map[mir.BlockID][]int // of each block's header and instructions
}

// ParseFunc reads what PrintFunc writes into f, which it resets. It keeps f.Target.
// It checks syntax, not meaning. An error is an [*ir.Error].
func ParseFunc(file string, src []byte, f *mir.Func) (err error) {
	p := newParser(lines{file: file, text: string(textfile.Normalize(src))})
	defer catch(&err)
	target := f.Target
	p.nextLine()
	p.function(f)
	f.Target = target
	p.settleSpellings()
	if p.nextLine() {
		p.fail("expected nothing after the function")
	}
	return nil
}

func (p *parser) function(f *mir.Func) {
	f.Reset()
	*p = parser{lines: p.lines, spare: p.spare, f: f, placed: map[mir.BlockID]bool{}, named: map[mir.BlockID]lines{}, virtuals: map[string]*virtual{}}
	p.lineOf = map[mir.BlockID][]int{}
	p.expect("func")
	f.Name, f.Props = p.name(), mir.Selected
	p.expect("{")
	for {
		if p.endLine(); !p.nextLine() {
			p.fail("expected '}'")
		}
		switch {
		case p.accept("}"):
			p.endLine()
			p.finish()
			return
		case p.accept("properties"):
			p.properties()
		case p.accept("abi"):
			p.abi()
		case p.accept("scope"):
			p.scope()
		case isLabel(p.peek("")):
			p.blockHeader()
		case len(f.Layout) == 0:
			p.fail("expected a block, such as 'bb0:'")
		default:
			b := f.Layout[len(f.Layout)-1]
			b.Insts, p.lineOf[b.ID] = append(b.Insts, p.inst()), append(p.lineOf[b.ID], p.line)
		}
	}
}

func (p *parser) finish() {
	if len(p.f.Layout) == 0 {
		p.fail("the function has no block")
	}
	for _, id := range slices.Sorted(maps.Keys(p.named)) {
		if at := p.named[id]; !p.placed[id] {
			at.fail("there is no block bb%d", id)
		}
	}
	p.numberVirtuals()
}

func (p *parser) properties() {
	names := mirnames.Properties()
	for more := !p.atEnd(); more; more = p.accept(",") {
		p.f.Props |= 1 << p.choice(names, "-")
	}
}

func (p *parser) abi() {
	var keys []string
	var values []reflect.Value
	eachSetting(&p.f.ABI, func(key string, v reflect.Value) {
		keys, values = append(keys, strings.ToLower(key)), append(values, v)
	})
	for !p.atEnd() {
		v := values[p.choice(keys, ".")]
		if p.expect("="); v.Kind() != reflect.Slice {
			p.setting(v.Type(), func() reflect.Value { return v })
			continue
		}
		for more := true; more; more = p.accept(",") {
			i := v.Len()
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			p.setting(v.Type().Elem(), func() reflect.Value { return v.Index(i) })
		}
	}
}

// setting reads one value into place, which is asked for late since a list may still grow.
func (p *parser) setting(t reflect.Type, place func() reflect.Value) {
	switch v := place(); {
	case t.Kind() == reflect.String:
		v.SetString(p.name())
	case t.Kind() == reflect.Bool:
		v.SetBool(p.choice(booleanNames, "") == 1)
	case t == reflect.TypeFor[mir.Reg]() && p.accept("%"):
		p.uses = append(p.uses, use{virtual: p.virtualNamed(p.word("")), at: p.lines, arg: -1, set: func(o mir.Operand) { place().SetUint(uint64(o.Reg)) }})
	case t == reflect.TypeFor[mir.Reg](), t == reflect.TypeFor[isa.Reg]():
		v.SetUint(uint64(p.physical().Reg))
	case t.Kind() == reflect.Uint64:
		word := p.word("")
		bits, err := strconv.ParseUint(word, 0, 64)
		if v.SetUint(bits); err != nil {
			p.fail("expected a set of 64 bits")
		}
	default:
		n := p.value(settingWords(t))
		switch {
		case v.CanInt() && !v.OverflowInt(n):
			v.SetInt(n)
		case v.CanUint() && n >= 0 && !v.OverflowUint(uint64(n)):
			v.SetUint(uint64(n))
		default:
			p.fail("%d is out of range", n)
		}
	}
}

func isLabel(word string) bool { return len(word) > 2 && word[:2] == "bb" && isDigit(word[2]) }

func (p *parser) label() mir.BlockID {
	at, word := p.lines, p.peek("")
	n, err := strconv.Atoi(strings.TrimPrefix(word, "bb"))
	if !isLabel(word) || err != nil || n >= maxBlocks {
		p.fail("expected a block from bb0 to bb%d", maxBlocks-1)
	}
	if p.spare.blocks -= max(n+1-len(p.f.Blocks), 0); p.spare.blocks < 0 {
		p.fail("too many block numbers are unused; number the blocks from bb0")
	}
	for p.word(""); len(p.f.Blocks) <= n; {
		p.f.NewBlock()
	}
	if _, ok := p.named[mir.BlockID(n)]; !ok {
		p.named[mir.BlockID(n)] = at
	}
	return mir.BlockID(n)
}

func (p *parser) blockHeader() {
	id := p.label()
	b := p.f.Blocks[id]
	if p.placed[id] {
		p.fail("bb%d is there twice", id)
	}
	p.lineOf[id] = []int{p.line}
	p.placed[id], p.f.Layout = true, append(p.f.Layout, b)
	for p.expect(":"); !p.atEnd(); {
		key := p.choice([]string{"succs", "wave", "depth"}, "")
		p.expect("=")
		if key == 2 {
			b.Depth = int(p.number(0, maxBlocks))
			continue
		}
		list := [...]*[]mir.BlockID{&b.Succs, &b.WaveSuccs}[key]
		for more := true; more; more = p.accept("|") {
			*list = append(*list, p.label())
		}
	}
}

func (p *parser) inst() *mir.Inst {
	p.args = p.args[:0]
	firstUse, firstSpelling := len(p.uses), len(p.spellings)
	op, isOp := mirnames.Op(p.peek(""))
	if head, _, _ := strings.Cut(p.rest, "{"); !isOp && strings.Contains(head, "=") {
		p.operands()
		p.expect("=")
		op, isOp = mirnames.Op(p.peek(""))
	}
	if !isOp {
		p.fail("unknown operation '%.60s'%s", p.peek(""), suggest.Hint(p.peek(""), mirnames.Ops()))
	}
	defs := len(p.args)
	if info := mir.Info(op); defs > 255 || defs != int(info.Defs) && op < isa.FirstPseudo {
		p.fail("%s has %d results, not %d; write _ for one that is absent", info.Name, info.Defs, defs)
	}
	if p.word(""); !p.atEnd() && p.rest[0] != '{' {
		p.operands()
	}
	in := p.f.New(op, p.args...)
	if in.NumDefs = uint8(defs); len(p.f.Source.Scopes) == 0 {
		in.Loc = mir.InputLine(uint32(p.line))
	}
	for i := firstSpelling; i < len(p.spellings); i++ {
		p.spellings[i].in = in
	}
	for i := firstUse; i < len(p.uses); i++ {
		o := &in.Args[p.uses[i].arg]
		p.uses[i].set = func(found mir.Operand) { *o = found.With(o.Mods) }
	}
	if p.accept("{") {
		p.attributes(in)
	}
	return in
}

func (p *parser) attributes(in *mir.Inst) {
	keys := make([]string, len(fields))
	for i := range fields {
		keys[i] = fields[i].key
	}
	for !p.accept("}") {
		if p.accept("at") {
			p.expect("=")
			in.Loc = p.f.Source.NewLoc(p.place())
			continue
		}
		field := &fields[p.choice(keys, "")]
		p.expect("=")
		n := p.value(field.words, field.bits)
		if field.set(in, n); field.get(in) != n || field.words != nil && !field.bits && n >= int64(len(field.words)) {
			p.fail("%d is out of range for %s", n, field.key)
		}
	}
}
