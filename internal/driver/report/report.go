// Package report records each function after each pass, and writes it all as one HTML file.
package report

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/mir"
)

var (
	//go:embed report.html
	page string
	//go:embed report.js
	script string
)

// maxText bounds the code in a report, which a browser must hold.
const maxText = 48 << 20

// Report is what the page's script is given.
type Report struct {
	File      string      `json:"file"`
	Error     string      `json:"error"`
	Functions []*function `json:"-"`
	Times     []Time      `json:"times"`
	// Truncated says that maxText was reached, and later code was left out.
	Truncated bool `json:"truncated"`

	byName map[string]*function
	size   int
	// These are storage for one function after another.
	text     []byte
	numbers  []int32
	byInst   map[uint64]int32 // the numbers of the lines of instsOf, by fingerprint
	instsOf  *function
	counts   [][2]int32
	pressure tracker
}

// Time is one pass's total.
type Time struct {
	Pass         string  `json:"pass"`
	Milliseconds float64 `json:"ms"`
}

type function struct {
	Name   string  `json:"name"`
	Stages []stage `json:"stages"`
	// Lines has each line of any stage once, since most passes change few.
	Lines text `json:"lines"`

	// Outcome is nil unless the function has been emitted.
	Outcome *outcome `json:"outcome"`

	ends []int32 // 0, and then where each of the lines does
	*recording
}

type stage struct {
	Time
	// Code is nil if the pass has changed nothing.
	Code *code `json:"code"`
}

type code struct {
	Lines  string  `json:"lines"` // runsOf their numbers among the function's
	Blocks []block `json:"blocks"`
	// Pressure has charactersOf the live scalar and vector registers after each line of machine IR.
	Pressure string `json:"pressure"`
}

type block struct {
	Name  string `json:"name"`
	Line  int    `json:"line"`
	Succs []int  `json:"succs"`
}

// Has reports whether a function has been added.
func (r *Report) Has(f *ir.Func) bool { return r.byName[f.Name] != nil }

// Add records a function as a pass has left it; machine is nil before selection.
func (r *Report) Add(f *ir.Func, machine *mir.Func, pass string, elapsed time.Duration) {
	if r.Truncated = r.size > maxText; r.Truncated || machine == nil && len(f.Layout) == 0 {
		return
	}
	entry := r.byName[f.Name]
	if entry == nil {
		if r.byName == nil {
			r.byName = map[string]*function{}
		}
		entry = &function{Name: f.Name, ends: []int32{0}}
		r.byName[f.Name], r.Functions = entry, append(r.Functions, entry)
	}
	if entry.recording == nil {
		entry.recording = &recording{byText: map[string]int32{}}
	}
	entry.Stages = append(entry.Stages, stage{Time{pass, elapsed.Seconds() * 1000}, r.codeOf(entry, f, machine)})
}

// codeOf returns nil for a function that is as it was.
func (r *Report) codeOf(entry *function, f *ir.Func, machine *mir.Func) *code {
	if machine != nil {
		r.numbers = r.numberMachine(entry, machine)
	} else {
		r.text = irtext.AppendFunc(r.text[:0], f)
		before := entry.lastText
		if entry.lastText = maphash.Bytes(seed, r.text); entry.lastText == before {
			return nil
		}
		r.numbers = entry.appendNumbers(r.numbers[:0], entry.numbering.Steady(r.text))
	}
	if slices.Equal(r.numbers, entry.last) {
		return nil
	}
	entry.last = append(entry.last[:0], r.numbers...)
	for _, n := range r.numbers {
		r.size += len(entry.line(n)) + 1
	}
	c := &code{Lines: runsOf(r.numbers)}
	if machine == nil {
		c.addBlocks(f, r.numbers, entry)
	} else {
		r.counts = table.Sized(r.counts, len(r.numbers))
		c.addMachineBlocks(machine, &r.pressure, r.counts)
		c.Pressure = charactersOf(r.counts)
	}
	return c
}

// AddUnchanged is Add for a pass that is known to have changed nothing.
func (r *Report) AddUnchanged(f *ir.Func, pass string, elapsed time.Duration) {
	if entry := r.byName[f.Name]; entry != nil && !r.Truncated {
		entry.Stages = append(entry.Stages, stage{Time: Time{pass, elapsed.Seconds() * 1000}})
	}
}

func (c *code) addBlocks(f *ir.Func, numbers []int32, entry *function) {
	for i, n := range numbers {
		if label, ok := bytes.CutSuffix(entry.line(n), []byte(":")); ok && entry.line(n)[0] != ' ' {
			c.Blocks = append(c.Blocks, block{Name: string(label), Line: i})
		}
	}
	for len(c.Blocks) < len(f.Layout) {
		c.Blocks = slices.Insert(c.Blocks, 0, block{Name: "entry"})
	}
	position := make([]int, f.NumBlocks())
	for i, b := range f.Layout {
		position[b] = i
	}
	for i, b := range f.Layout {
		for _, s := range f.Succs(b) {
			c.Blocks[i].Succs = append(c.Blocks[i].Succs, position[s])
		}
	}
}

func (c *code) addMachineBlocks(f *mir.Func, t *tracker, pressure [][2]int32) {
	if f.Own != nil {
		c.Blocks = []block{{Name: "code"}}
		return
	}
	position, line := make([]int, len(f.Blocks)), len(pressure)-1
	for i, b := range f.Layout {
		position[b.ID], line = i, line-1-len(b.Insts)
	}
	liveOut := t.liveOut(f)
	c.Blocks = make([]block, 0, len(f.Layout))
	for _, b := range f.Layout {
		node := block{Name: "bb" + strconv.Itoa(int(b.ID)), Line: line}
		for _, s := range f.WaveSuccs(b.ID) {
			node.Succs = append(node.Succs, position[s])
		}
		t.walkBack(f, b, liveOut(b.ID), pressure[line:])
		if f.Props&mir.RegistersAssigned == 0 && b.OnlyChangesMasks() {
			for i := range len(b.Insts) + 1 { // no lane comes this way, but each keeps its registers
				pressure[line+i][1] = pressure[line-1][1]
			}
		}
		c.Blocks, line = append(c.Blocks, node), line+1+len(b.Insts)
	}
}

// HTML returns the page. The names and code reach it only as JSON, in which '<' is escaped.
func (r *Report) HTML() []byte {
	before, after, _ := strings.Cut(strings.Replace(page, "{{script}}", script, 1), "{{data}}")
	// One function at a time, since the encoder would hold all of them twice over.
	out := bytes.NewBuffer(append(make([]byte, 0, len(page)+len(script)+r.size), before+"["...))
	encoder := json.NewEncoder(out)
	_ = encoder.Encode(r) // it has only strings, finite numbers and lists
	for _, f := range r.Functions {
		out.WriteByte(',')
		_ = encoder.Encode(f)
	}
	return append(append(out.Bytes(), ']'), after...)
}
