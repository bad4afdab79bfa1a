package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
)

// RemarkKind sorts remarks as LLVM's flags do.
type RemarkKind string

// A pass has done something, has had to leave something undone, or explains a figure.
const (
	Passed    RemarkKind = "passed"
	Missed    RemarkKind = "missed"
	Explained RemarkKind = "analysis"
)

// Remark is a pass's reason for one of its decisions.
type Remark struct {
	Kind RemarkKind `json:"kind"`
	Pass string     `json:"pass"`
	// Name is the same for all remarks of one sort, such as "spill".
	Name     string `json:"name"`
	Function string `json:"function"`
	// The place is in the front end's source if there is debug information, and else in the compiler's input.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// Listing is a text that a pass has made for the user: a file, or with no File, lines for standard error.
type Listing struct {
	Function, File string
	Text           []byte
}

// Notes gathers what the passes of one job tell the user.
type Notes struct {
	WantRemarks bool
	Remarks     []Remark
	Listings    []Listing

	mutex sync.Mutex
}

// Remarking reports whether remarks are wanted. A pass asks before it does any work for one.
func (c *Context) Remarking() bool { return c.Env.Notes != nil && c.Env.Notes.WantRemarks }

// Remark explains a decision about the machine code at a location; 0 stands for the whole function.
func (c *Context) Remark(kind RemarkKind, name string, at mir.Loc, format string, args ...any) {
	if c.Remarking() {
		r := Remark{Kind: kind, Name: name, Message: fmt.Sprintf(format, args...)}
		r.File, r.Line, r.Column = locate(&c.Machine.Source, at)
		c.AddRemark(r)
	}
}

// RemarkOn is Remark for an instruction of an IR function.
func (c *Context) RemarkOn(kind RemarkKind, name string, f *ir.Func, v ir.Value, format string, args ...any) {
	if !c.Remarking() {
		return
	}
	var scratch mir.Func
	var locator mir.Locator
	var at mir.Loc
	if locator.Start(f, &scratch); v != 0 {
		at = locator.Loc(f.Inst(v).Position)
	}
	r := Remark{Kind: kind, Name: name, Function: f.Name, Message: fmt.Sprintf(format, args...)}
	r.File, r.Line, r.Column = locate(&scratch.Source, at)
	c.AddRemark(r)
}

// Where returns "file:line" of a location, for a remark that speaks of a second place.
func (c *Context) Where(at mir.Loc) string {
	file, line, _ := locate(&c.Machine.Source, at)
	return fmt.Sprint(cmp.Or(file, c.Module.File), ":", cmp.Or(line, c.Func.Line))
}

func locate(source *mir.Source, at mir.Loc) (file string, line, column int) {
	if p := source.Place(at); p.Scope != 0 && p.Line != 0 {
		return source.Scope(p.Scope).File, int(p.Line), int(p.Col)
	}
	if len(source.Scopes) > 0 {
		return source.Scopes[0].File, int(source.Scopes[0].Line), 0
	}
	return "", at.InputLine(), 0
}

// AddRemark takes a whole remark. Its pass is the running one, and its function and place default to the current.
func (c *Context) AddRemark(r Remark) {
	if !c.Remarking() {
		return
	}
	if r.Function == "" && c.Func != nil {
		r.Function = c.Func.Name
	}
	if f := c.Module.LookupFunc(r.Function); f != nil && r.Line == 0 {
		r.Line = f.Line
	}
	r.Pass, r.File = c.pass.Name, cmp.Or(r.File, c.Module.File)
	notes := c.Env.Notes
	notes.mutex.Lock()
	defer notes.mutex.Unlock()
	notes.Remarks = append(notes.Remarks, r)
}

// Show gives the user a text about the current function, as a file, or on standard error if file is empty.
func (c *Context) Show(file string, text []byte) {
	if notes := c.Env.Notes; notes != nil {
		notes.mutex.Lock()
		defer notes.mutex.Unlock()
		notes.Listings = append(notes.Listings, Listing{c.Func.Name, file, text})
	}
}

// Sort puts the notes in the order of the module's functions, so that it does not depend on the workers.
func (n *Notes) Sort(m *ir.Module) {
	if len(n.Remarks)+len(n.Listings) == 0 {
		return
	}
	order := make(map[string]int, len(m.Funcs))
	for i, f := range m.Funcs {
		order[f.Name] = i + 1
	}
	compare := func(a, b string) int { return cmp.Or(cmp.Compare(order[a], order[b]), cmp.Compare(a, b)) }
	slices.SortStableFunc(n.Remarks, func(a, b Remark) int { return compare(a.Function, b.Function) })
	slices.SortStableFunc(n.Listings, func(a, b Listing) int { return compare(a.Function, b.Function) })
}
