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

	byName map[string]*function
	size   int
}

// Time is one pass's total.
type Time struct {
	Pass         string  `json:"pass"`
	Milliseconds float64 `json:"ms"`
}

type function struct {
	Name   string  `json:"name"`
	Stages []stage `json:"stages"`

	last []string
}

type stage struct {
	Time
	// Code is nil if the pass has changed nothing.
	Code *code `json:"code"`
}

type code struct {
	Lines  []string `json:"lines"`
	Blocks []block  `json:"blocks"`
	// Pressure has the live scalar and vector registers after each line of machine IR.
	Pressure [][2]int `json:"pressure"`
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
		entry = &function{Name: f.Name}
		r.byName[f.Name], r.Functions = entry, append(r.Functions, entry)
	}
	var text []byte
	if machine == nil {
		text = irtext.PrintFunc(f)
	} else {
		text = mirtext.PrintFunc(machine)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	if machine != nil {
		lines = slices.Delete(lines, 1, 2) // the properties, which are the manager's doing
	}
	s := stage{Time: Time{pass, elapsed.Seconds() * 1000}}
	if !slices.Equal(lines, entry.last) {
		if entry.last, r.size = lines, r.size+len(text); machine == nil {
			s.Code = irCode(f, lines)
		} else {
			s.Code = machineCode(machine, lines)
		}
	}
	entry.Stages = append(entry.Stages, s)
}

func irCode(f *ir.Func, lines []string) *code {
	c := &code{Lines: lines}
	for i, line := range lines {
		if label, ok := strings.CutSuffix(line, ":"); ok && line[0] != ' ' {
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
	return c
}

func machineCode(f *mir.Func, lines []string) *code {
	c := &code{Lines: lines, Pressure: make([][2]int, len(lines))}
	if f.Own != nil {
		c.Blocks = []block{{Name: "code"}}
		return c
	}
	position, line := make([]int, len(f.Blocks)), len(lines)-1
	for i, b := range f.Layout {
		position[b.ID], line = i, line-1-len(b.Insts)
	}
	liveOut := liveOut(f)
	for _, b := range f.Layout {
		node := block{Name: "bb" + strconv.Itoa(int(b.ID)), Line: line}
		for _, s := range f.WaveSuccs(b.ID) {
			node.Succs = append(node.Succs, position[s])
		}
		walkBack(f, b, liveOut(b.ID), c.Pressure[line:])
		if f.Props&mir.RegistersAssigned == 0 && len(b.Succs) == 0 && len(b.WaveSuccs) > 0 {
			for i := range len(b.Insts) + 1 { // no lane comes this way, but each keeps its registers
				c.Pressure[line+i][1] = c.Pressure[line-1][1]
			}
		}
		c.Blocks, line = append(c.Blocks, node), line+1+len(b.Insts)
	}
	return c
}

// HTML returns the page. The names and code reach it only as JSON, in which '<' is escaped.
func (r *Report) HTML() []byte {
	data, _ := json.Marshal(r) // it has only strings, finite numbers and lists
	before, after, _ := strings.Cut(strings.Replace(page, "{{script}}", script, 1), "{{data}}")
	return bytes.Join([][]byte{[]byte(before), []byte(after)}, data)
}
