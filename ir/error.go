package ir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir/internal/spell"
)

// Error is a fault in a module, with its place. Unknown parts are zero.
type Error struct {
	File      string
	Line, Col int
	Func      string
	Msg       string
}

func (e *Error) Error() string {
	place := e.File
	if place == "" {
		place = "<module>"
	}
	if e.Line > 0 {
		place += fmt.Sprintf(":%d:%d", e.Line, max(e.Col, 1))
	}
	if e.Func != "" {
		return fmt.Sprintf("%s: error: in function %s: %s", place, spell.Name([]byte{'@'}, e.Func), e.Msg)
	}
	return place + ": error: " + e.Msg
}

// Errorf returns an *Error at instruction v, or at f itself if v is 0 or has no position.
func (f *Func) Errorf(v Value, format string, args ...any) error {
	e := &Error{File: f.Module.File, Line: f.Line, Func: f.Name, Msg: fmt.Sprintf(format, args...)}
	if int(v) < len(f.insts) && f.insts[v].Line != 0 {
		e.Line, e.Col = int(f.insts[v].Line), int(f.insts[v].Col)
	}
	return e
}

// Errorf returns an *Error at global g, which may be nil.
func (m *Module) Errorf(g *Global, format string, args ...any) error {
	e := &Error{File: m.File, Msg: fmt.Sprintf(format, args...)}
	if g != nil {
		e.Line = g.Line
	}
	return e
}

// Describe returns the shape of v for a message, such as "i64 udiv(i64, i64)".
// Package text prints whole instructions.
func (f *Body) Describe(v Value) string {
	name, args := f.Op(v).String(), f.Args(v)
	if callee := f.Callee(v); callee != nil {
		name, args = "call "+string(spell.Name([]byte{'@'}, callee.Name)), args[1:]
	}
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = f.module.Types.String(f.Type(arg))
	}
	return f.module.Types.String(f.Type(v)) + " " + name + "(" + strings.Join(types, ", ") + ")"
}

func (f *Body) blockLabel(b Block) string {
	if name := f.BlockName(b); name != "" {
		return string(spell.Name([]byte{'%'}, name))
	}
	if list := f.Insts(b); len(list) > 0 && f.insts[list[0]].Line != 0 {
		return "the block at line " + strconv.Itoa(int(f.insts[list[0]].Line))
	}
	return "block " + strconv.Itoa(int(b))
}
