package ir

import (
	"slices"
	"strconv"
	"strings"
)

// Attr is one attribute of a function, result, parameter or call.
type Attr struct {
	Key  string
	Form AttrForm
	Type Type
	Int  uint64
	Text string
}

// AttrForm says how an attribute is written, and which field holds its value.
type AttrForm uint8

// The forms of attribute.
const (
	FlagAttr   AttrForm = iota // nounwind
	IntAttr                    // align 4, dereferenceable(8): Int
	TypeAttr                   // byval(i32): Type
	TextAttr                   // memory(none), range(i32 0, 8): Text is what the parentheses hold
	StringAttr                 // "key"="value": Text
)

// The keys of the attributes that passes ask for.
const (
	AttrAlign        = "align"
	AttrAlwaysInline = "alwaysinline"
	AttrByRef        = "byref"
	AttrByVal        = "byval"
	AttrConvergent   = "convergent"
	AttrInReg        = "inreg"
	AttrMemory       = "memory"
	AttrNoAlias      = "noalias"
	AttrNoInline     = "noinline"
	AttrOptNone      = "optnone"
	AttrRange        = "range"
	AttrReadNone     = "readnone"
	AttrReadOnly     = "readonly"
	AttrSignExt      = "signext"
	AttrSRet         = "sret"
	AttrWillReturn   = "willreturn"
	AttrWriteOnly    = "writeonly"
	AttrZeroExt      = "zeroext"
)

// AttrSet is a list of attributes. Sets are shared: With and Without copy.
type AttrSet []Attr

// Attrs is all the attributes of a function or a call.
type Attrs struct {
	Fn, Ret AttrSet
	Params  []AttrSet // may be shorter than the parameter list
}

// Param returns the attributes of parameter i.
func (a Attrs) Param(i int) AttrSet {
	if i < len(a.Params) {
		return a.Params[i]
	}
	return nil
}

// Find returns the attribute with a key.
func (s AttrSet) Find(key string) (Attr, bool) {
	for i := range s {
		if s[i].Key == key {
			return s[i], true
		}
	}
	return Attr{}, false
}

// Has reports whether an attribute has the key.
func (s AttrSet) Has(key string) bool {
	_, ok := s.Find(key)
	return ok
}

// Text returns the value of a string attribute, and whether it is there.
func (s AttrSet) Text(key string) (string, bool) {
	a, ok := s.Find(key)
	return a.Text, ok
}

// Int returns the value of an integer attribute such as align, or 0.
func (s AttrSet) Int(key string) uint64 {
	a, _ := s.Find(key)
	return a.Int
}

// Type returns the type of an attribute such as byval, or Void.
func (s AttrSet) Type(key string) Type {
	a, _ := s.Find(key)
	return a.Type
}

// With returns a copy of s in which a replaces any attribute with its key.
func (s AttrSet) With(a Attr) AttrSet { return append(s.Without(a.Key), a) }

// Without returns a copy of s without the key.
func (s AttrSet) Without(key string) AttrSet {
	return slices.DeleteFunc(slices.Clone(s), func(a Attr) bool { return a.Key == key })
}

// Range returns the half-open, possibly wrapping range of a range attribute of at most 64 bits.
func (s AttrSet) Range() (lo, hi uint64, ok bool) {
	text, ok := s.Text(AttrRange)
	if !ok {
		return 0, 0, false
	}
	typ, bounds, _ := strings.Cut(text, " ")
	width, err := strconv.Atoi(strings.TrimPrefix(typ, "i"))
	first, second, _ := strings.Cut(bounds, ",")
	low, errLow := strconv.ParseInt(strings.TrimSpace(first), 10, 64)
	high, errHigh := strconv.ParseInt(strings.TrimSpace(second), 10, 64)
	if err != nil || errLow != nil || errHigh != nil || width > 64 {
		return 0, 0, false
	}
	return truncate(uint64(low), width), truncate(uint64(high), width), true
}

// MemoryEffects says, with Reads and Writes, what a function may do to each class of memory.
type MemoryEffects struct{ Args, Inaccessible, Other Effects }

// Any returns what may be done to any memory.
func (e MemoryEffects) Any() Effects { return e.Args | e.Inaccessible | e.Other }

// Memory returns what a function's attributes allow it to do to memory.
func (s AttrSet) Memory() MemoryEffects {
	text, ok := s.Text(AttrMemory)
	if !ok {
		switch {
		case s.Has(AttrReadNone):
			text = "none"
		case s.Has(AttrReadOnly):
			text = "read"
		case s.Has(AttrWriteOnly):
			text = "write"
		}
	}
	if text == "" {
		return MemoryEffects{Reads | Writes, Reads | Writes, Reads | Writes}
	}
	var e MemoryEffects
	for part := range strings.SplitSeq(text, ",") {
		place, access, found := strings.Cut(part, ":")
		if !found {
			place, access = "", part
		}
		may := Reads | Writes
		switch strings.TrimSpace(access) {
		case "none":
			may = Pure
		case "read":
			may = Reads
		case "write":
			may = Writes
		}
		switch strings.TrimSpace(place) {
		case "":
			e = MemoryEffects{may, may, may}
		case "argmem":
			e.Args = may
		case "inaccessiblemem":
			e.Inaccessible = may
		default:
			e.Other |= may
		}
	}
	return e
}
