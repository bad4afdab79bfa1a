// Package report records each function after each pass, and writes it all as one HTML file.
package report

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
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
	Functions []*function `json:"functions"`
	Times     []Time      `json:"times"`
	// Truncated says that maxText was reached, and later code was left out.
	Truncated bool `json:"truncated"`

	byName   map[string]*function
	size     int
	text     []byte // of the latest function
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
	Lines []string `json:"lines"`

	// Outcome is nil unless the function has been emitted.
	Outcome *outcome `json:"outcome"`

	numbering Numbering
	numbers   map[string]int32 // of the lines
	last      []byte
}

type stage struct {
	Time
	// Code is nil if the pass has changed nothing.
	Code *code `json:"code"`
}

type code struct {
	Lines  []int32 `json:"lines"` // among the function's
	Blocks []block `json:"blocks"`
	// Pressure has the live scalar and vector registers after each line of machine IR.
	Pressure [][2]int32 `json:"pressure"`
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
		entry = &function{Name: f.Name, numbers: map[string]int32{}}
		r.byName[f.Name], r.Functions = entry, append(r.Functions, entry)
	}
	s := stage{Time: Time{pass, elapsed.Seconds() * 1000}}
	if text := r.print(f, machine); !bytes.Equal(text, entry.last) {
		entry.last, r.size = append(entry.last[:0], text...), r.size+len(text)
		if machine == nil {
			text = entry.numbering.Steady(text)
		}
		s.Code = &code{Lines: entry.number(text)}
		if machine == nil {
			s.Code.addBlocks(f, entry.Lines)
		} else {
			s.Code.addMachineBlocks(machine, &r.pressure)
		}
	}
	entry.Stages = append(entry.Stages, s)
}

// AddUnchanged is Add for a pass that is known to have changed nothing.
func (r *Report) AddUnchanged(f *ir.Func, pass string, elapsed time.Duration) {
	if entry := r.byName[f.Name]; entry != nil && !r.Truncated {
		entry.Stages = append(entry.Stages, stage{Time: Time{pass, elapsed.Seconds() * 1000}})
	}
}

// print returns text that is valid until the next call.
func (r *Report) print(f *ir.Func, machine *mir.Func) []byte {
	if machine == nil {
		r.text = irtext.AppendFunc(r.text[:0], f)
		return bytes.TrimSpace(r.text)
	}
	r.text = mirtext.AppendFunc(r.text[:0], machine)
	second := bytes.IndexByte(r.text, '\n') + 1 // it has the properties, which are the manager's doing
	r.text = slices.Delete(r.text, second, second+bytes.IndexByte(r.text[second:], '\n')+1)
	return bytes.TrimSpace(r.text)
}

func (f *function) number(text []byte) []int32 {
	numbers := make([]int32, 0, bytes.Count(text, []byte("\n"))+1)
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		n, known := f.numbers[string(line)]
		if !known {
			n, f.Lines = int32(len(f.Lines)), append(f.Lines, string(line))
			f.numbers[f.Lines[n]] = n
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func (c *code) addBlocks(f *ir.Func, lines []string) {
	for i, n := range c.Lines {
		if label, ok := strings.CutSuffix(lines[n], ":"); ok && lines[n][0] != ' ' {
			c.Blocks = append(c.Blocks, block{Name: label, Line: i})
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

func (c *code) addMachineBlocks(f *mir.Func, t *tracker) {
	if c.Pressure = make([][2]int32, len(c.Lines)); f.Own != nil {
		c.Blocks = []block{{Name: "code"}}
		return
	}
	position, line := make([]int, len(f.Blocks)), len(c.Lines)-1
	for i, b := range f.Layout {
		position[b.ID], line = i, line-1-len(b.Insts)
	}
	liveOut := t.liveOut(f)
	for _, b := range f.Layout {
		node := block{Name: "bb" + strconv.Itoa(int(b.ID)), Line: line}
		for _, s := range f.WaveSuccs(b.ID) {
			node.Succs = append(node.Succs, position[s])
		}
		t.walkBack(f, b, liveOut(b.ID), c.Pressure[line:])
		if f.Props&mir.RegistersAssigned == 0 && len(b.Succs) == 0 && len(b.WaveSuccs) > 0 {
			for i := range len(b.Insts) + 1 { // no lane comes this way, but each keeps its registers
				c.Pressure[line+i][1] = c.Pressure[line-1][1]
			}
		}
		c.Blocks, line = append(c.Blocks, node), line+1+len(b.Insts)
	}
}

// HTML returns the page. The names and code reach it only as JSON, in which '<' is escaped.
func (r *Report) HTML() []byte {
	before, after, _ := strings.Cut(strings.Replace(page, "{{script}}", script, 1), "{{data}}")
	out := bytes.NewBuffer(append(make([]byte, 0, len(page)+len(script)+r.size), before...))
	_ = json.NewEncoder(out).Encode(r) // it has only strings, finite numbers and lists
	return append(out.Bytes(), after...)
}
