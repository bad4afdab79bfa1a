// Package text reads and writes the textual form of LLVM IR.
//
// The reader takes what LLVM 22 prints, and upgrades typed pointers and the
// older forms of common intrinsics. Calls of known intrinsics become ops and
// their declarations vanish; the writer declares them again.
package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/ir"
)

// Reading has two steps. The first goes through the top level, skips function
// bodies, and at its end settles forward references. The second reads the
// bodies side by side, and only reads the tables of the first.

// symbols is what the top level defines.
type symbols struct {
	m               *ir.Module
	types           map[string]*namedType
	typeScan        place // how far the search for later type definitions has gone
	numberedGlobals map[uint64]*ir.Global
	comdats         map[string]*ir.Comdat
	groups          map[string]ir.AttrSet
	nodes           nodeTable
	namedMetadata   map[string]int
	bodies          []body
	pending         []func() // runs when the top level has been read
	settled         bool
	splatLanes      atomic.Int64
	// noExpression is the node for every !DIExpression() that is written in place.
	noExpression struct {
		sync.Once
		md ir.MD
	}
}

// body is a function whose text has been skipped.
type body struct {
	f           *ir.Func
	params      []symbolName
	start       place
	size, lines int
	err         error
	undeclared  bool // it calls an unknown intrinsic with no declaration
}

// parser is one goroutine's state.
type parser struct {
	lexer
	*symbols
	locals
	nodeStorage
	opcodes    *opcodeTable
	depth      int
	marks      markFinder
	attrSets   map[string]ir.AttrSet // by their source text
	attrBuf    ir.AttrSet
	mayDeclare bool

	recentTypes [8]spelledType
	typesRead   int
}

// Parse reads a module; file names it in messages. An error in the text is an
// [*ir.Error]. Parse checks syntax, names and the types written before
// operands; [ir.Verify] checks the rest, and must pass before the module is used.
func Parse(file string, src []byte) (*ir.Module, error) { return ParseOwned(file, bytes.Clone(src)) }

// ParseOwned is [Parse] without a copy: the module's names stay in src, which nobody may change afterwards.
func ParseOwned(file string, src []byte) (*ir.Module, error) {
	if len(src) > textfile.MaxSize {
		return nil, &ir.Error{File: file, Msg: fmt.Sprintf("the file is longer than the limit of %d bytes", textfile.MaxSize)}
	}
	src = textfile.Normalize(src)
	if kind := textfile.Binary(src); kind != "" {
		return nil, &ir.Error{File: file, Msg: "this is " + kind + ", not LLVM IR text; " + binaryAdvice(kind)}
	}
	s := &symbols{
		m: ir.NewModule(), types: map[string]*namedType{}, numberedGlobals: map[uint64]*ir.Global{},
		comdats: map[string]*ir.Comdat{}, groups: map[string]ir.AttrSet{},
		nodes: nodeTable{sparse: map[uint64]*numberedNode{}}, namedMetadata: map[string]int{},
	}
	s.m.File = file
	p := s.newParser(file, unsafe.String(unsafe.SliceData(src), len(src)))
	if err := catch(p.topLevel); err != nil {
		var located *ir.Error
		if advice := sourceAdvice(p.src); advice != "" && s.m.NumGlobals() == 0 && errors.As(err, &located) {
			located.Msg = advice
		}
		return nil, cmp.Or(s.m.CheckTriple(), err)
	}
	if err := p.readBodies(); err != nil {
		return nil, cmp.Or(s.m.CheckTriple(), err)
	}
	return s.m, nil
}

func (s *symbols) newParser(file, src string) *parser {
	return &parser{lexer: lexer{file: file, src: src}, symbols: s, opcodes: opcodes(), attrSets: map[string]ir.AttrSet{}}
}

func binaryAdvice(kind string) string {
	if kind == "LLVM bitcode" {
		return "turn it into text with llvm-dis"
	}
	return "give the IR that it was built from (clang -S -emit-llvm writes it)"
}

// sourceAdvice says what to do with a text that is in another language.
func sourceAdvice(src string) string {
	has := func(words ...string) bool {
		for _, word := range words {
			if strings.Contains(src, word) {
				return true
			}
		}
		return false
	}
	switch {
	case strings.HasPrefix(src, "---") || has("\n---\nname:"):
		return "this is LLVM's machine IR, which differs from ours; give the IR, or what our own -stop-after writes"
	case has("target triple", "source_filename", "\ndefine ") || strings.HasPrefix(src, "define "):
		return ""
	case has(".amdgcn_target", "s_endpgm", "s_setpc_b64"):
		return "this is AMDGPU assembly, not LLVM IR; assemble it with llvm-mc"
	case has("__global__", "__device__"):
		return "this is HIP or CUDA source, not LLVM IR; compile it first with clang -x hip --offload-device-only -S -emit-llvm"
	case has("__kernel", "kernel void", "get_global_id"):
		return "this is OpenCL source, not LLVM IR; compile it first with clang --target=amdgcn-amd-amdhsa -O2 -S -emit-llvm"
	case has("#include"):
		return "this is C or C++ source, not LLVM IR; compile it first with clang --target=amdgcn-amd-amdhsa -O2 -S -emit-llvm"
	}
	return ""
}

func (p *parser) readBodies() error {
	const bytesPerWorker = 400 << 10
	var taken atomic.Int64
	work := func(p *parser) {
		for i := taken.Add(1) - 1; i < int64(len(p.bodies)); i = taken.Add(1) - 1 {
			p.readBody(&p.bodies[i])
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(p.bodies), len(p.src)/bytesPerWorker) - 1 {
		helper := p.newParser(p.file, p.src)
		workers.Go(func() { work(helper) })
	}
	work(p)
	workers.Wait()

	// Declaring a function changes the module, so those bodies are read again, in order.
	p.mayDeclare = true
	for i := range p.bodies {
		b := &p.bodies[i]
		if b.undeclared {
			p.readBody(b)
		}
		if b.err != nil {
			return b.err
		}
	}
	return nil
}

// later runs do once every top-level name is known.
func (p *parser) later(do func()) {
	if p.settled {
		do()
	} else {
		p.pending = append(p.pending, do)
	}
}

// enter and leave bound the depth of recursion.
func (p *parser) enter() {
	if p.depth++; p.depth > ir.MaxNesting {
		p.fail("nesting is deeper than the limit of %d", ir.MaxNesting)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) topLevel() {
	for p.seek(place{line: 1}); p.kind != tokEOF; {
		switch p.kind {
		case tokGlobal:
			p.variable()
		case tokLocal:
			p.typeDefinition()
		case tokMD:
			p.metadataDefinition()
		case tokComdat:
			p.comdatDefinition()
		case '^': // a ThinLTO summary, which holds nothing about the code
			p.rest.offset = lineEnd(p.src, p.rest.offset)
			p.next()
		default:
			p.keywordEntity()
		}
	}
	p.settled = true
	for _, do := range p.pending {
		do()
	}
	p.pending = nil
}

func (p *parser) keywordEntity() {
	assigned := func() string {
		p.expect('=')
		return p.take(tokString, "a string")
	}
	switch {
	case p.isWord("define") || p.isWord("declare"):
		p.functionHeader()
	case p.acceptWord("attributes"):
		p.attributeGroup()
	case p.acceptWord("source_filename"):
		p.m.SourceName = assigned()
	case p.acceptWord("module"):
		p.expectWord("asm")
		p.m.Asm = append(p.m.Asm, p.take(tokString, "a string"))
	case p.acceptWord("target"):
		if p.acceptWord("datalayout") {
			p.m.DataLayout = assigned()
			return
		}
		p.expectWord("triple")
		if p.m.Triple = assigned(); strings.HasPrefix(p.m.Triple, "r600") && p.m.Types.Bits(ir.Ptr(0)) != 32 {
			p.m.Types.SetPointerBits(32)
		}
	case p.isWord("uselistorder") || p.isWord("uselistorder_bb"):
		p.skipUseListOrder()
	default:
		p.expected("a definition or declaration")
	}
}

func (p *parser) skipUseListOrder() {
	for !p.accept('}') {
		if p.kind == tokEOF {
			p.expected("'}'")
		}
		p.next()
	}
}

func (p *parser) comdatNamed(name string) *ir.Comdat {
	c := cmp.Or(p.comdats[name], &ir.Comdat{Name: name})
	p.comdats[name] = c
	return c
}

func (p *parser) comdatDefinition() {
	c := p.comdatNamed(p.text)
	p.next()
	p.expect('=')
	p.expectWord("comdat")
	c.Selection = p.take(tokWord, "a selection kind")
}
