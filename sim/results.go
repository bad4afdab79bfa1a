package sim

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

// Mismatch is the error for a buffer that does not hold what the launch expects.
type Mismatch struct {
	Arg, Index int    // the first element that differs
	Global     string // if it is of a global variable, which Arg then counts
	Got, Want  string // its values
	Count      int    // how many elements of the argument differ
}

func (m *Mismatch) Error() string {
	what := fmt.Sprint("argument ", m.Arg)
	if m.Global != "" {
		what = fmt.Sprintf("global %q", m.Global)
	}
	return fmt.Sprintf("%s differs at index %d: got %s, want %s (%d wrong in all)", what, m.Index, m.Got, m.Want, m.Count)
}

// eachResult visits the arguments and then the global variables, each with what the result has for it.
func (l *Launch) eachResult(result *Result, visit func(m Mismatch, a *Arg, data []byte) error) error {
	for list, args := range [...][]Arg{l.Args, l.Globals} {
		results := [...][][]byte{result.Buffers, result.Globals}[list]
		for n := range args {
			a, m := &args[n], Mismatch{Arg: n}
			if a.Expect == nil && a.Output == "" {
				continue
			}
			if a.check() != nil || n >= len(results) || a.Expect != nil && len(results[n]) != len(a.Expect) {
				return fmt.Errorf("argument %d: the result is not of this launch", n)
			}
			if list == 1 {
				m.Global = a.Name
			}
			if err := visit(m, a, results[n]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Check compares the result of running the launch with what it expects. A difference is a *Mismatch.
func (l *Launch) Check(result *Result) error {
	return l.eachResult(result, func(m Mismatch, a *Arg, data []byte) error {
		if a.Expect == nil || bytes.Equal(data, a.Expect) {
			return nil
		}
		for i := range len(a.Expect) / a.Type.size() {
			got, want := a.Type.element(data, i), a.Type.element(a.Expect, i)
			if got == want || a.close(got, want) {
				continue
			}
			if m.Count++; m.Count == 1 {
				m.Index, m.Got, m.Want = i, a.Type.show(got), a.Type.show(want)
			}
		}
		if m.Count > 0 {
			return &m
		}
		return nil
	})
}

// Save writes each buffer and global variable that has an Output: as NumPy does if that ends in .npy, and otherwise raw.
func (l *Launch) Save(result *Result) error { return l.SaveWith(result, textfile.Write) }

// SaveWith is Save with another place for files.
func (l *Launch) SaveWith(result *Result, write func(path string, data []byte) error) error {
	return l.eachResult(result, func(_ Mismatch, a *Arg, data []byte) error {
		if a.Output == "" {
			return nil
		}
		if strings.EqualFold(filepath.Ext(a.Output), ".npy") {
			data = formatNPY(a.Type, a.Shape, data)
		}
		return write(a.Output, data)
	})
}

// close reports whether two elements with different bits still match.
func (a *Arg) close(gotBits, wantBits uint64) bool {
	format, ok := a.Type.float()
	if !ok {
		return false
	}
	got, want := format.Decode(gotBits), format.Decode(wantBits)
	if got-got != 0 || want-want != 0 {
		return math.IsNaN(got) && math.IsNaN(want)
	}
	return a.Abs+a.Rel > 0 && math.Abs(got-want) <= a.Abs+a.Rel*math.Abs(want)
}
