package ir

import (
	"encoding/binary"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/wavepipe/wavepipe/ir/internal/spell"
)

// sharedList is a list that is read with no lock while it grows.
type sharedList[T any] struct{ items atomic.Pointer[[]*T] }

func (l *sharedList[T]) all() []*T {
	if p := l.items.Load(); p != nil {
		return *p
	}
	return nil
}

// add returns the new item's index. Writers must exclude each other.
func (l *sharedList[T]) add(item *T) int {
	items := append(l.all(), item)
	l.items.Store(&items)
	return len(items) - 1
}

// Types interns a module's struct, array, function and target types, and
// knows the size of every type. It is safe for concurrent use.
type Types struct {
	mu      sync.Mutex
	byKey   map[string]Type
	entries sharedList[typeEntry]
	ptrBits int // 0 means amdgcn's widths
}

type typeEntry struct {
	kind                     Kind
	packed, variadic, opaque bool
	name                     string
	elem                     Type // an array's element, a function's result
	fields                   []Type
	length                   uint64
	ints                     []uint32

	sized       bool
	depth       int
	members     int // the fields of all structs within, with an array's element counted once
	size, align uint64
	offsets     []uint64
}

func (ts *Types) entry(t Type) *typeEntry { return ts.entries.all()[t>>widthShift] }

func (ts *Types) intern(e typeEntry) Type {
	key := append(make([]byte, 0, 128), byte(e.kind))
	for _, flag := range [...]bool{e.packed, e.variadic, e.opaque} {
		key = strconv.AppendBool(key, flag)
	}
	for _, n := range [...]uint64{uint64(e.elem), e.length, uint64(len(e.fields)), uint64(len(e.ints))} {
		key = binary.AppendUvarint(key, n)
	}
	for _, t := range e.fields {
		key = binary.AppendUvarint(key, uint64(t))
	}
	for _, n := range e.ints {
		key = binary.AppendUvarint(key, uint64(n))
	}
	key = append(key, e.name...)

	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t, ok := ts.byKey[string(key)]; ok {
		return t
	}
	if ts.byKey == nil {
		ts.byKey = map[string]Type{}
	}
	stored := e
	stored.fields, stored.ints = slices.Clone(e.fields), slices.Clone(e.ints)
	ts.layOut(&stored)
	t := Type(e.kind) | Type(ts.entries.add(&stored))<<widthShift
	ts.byKey[string(key)] = t
	return t
}

// Struct returns the literal struct of the fields.
func (ts *Types) Struct(fields ...Type) Type { return ts.NamedStruct("", false, fields...) }

// NamedStruct returns a struct that prints as %name, or a literal one if name is empty.
func (ts *Types) NamedStruct(name string, packed bool, fields ...Type) Type {
	return ts.intern(typeEntry{kind: StructKind, name: name, packed: packed, fields: fields})
}

// Opaque returns a named struct with no body.
func (ts *Types) Opaque(name string) Type {
	return ts.intern(typeEntry{kind: StructKind, name: name, opaque: true})
}

// Array returns the array of n elements.
func (ts *Types) Array(n uint64, elem Type) Type {
	return ts.intern(typeEntry{kind: ArrayKind, length: n, elem: elem})
}

// Func returns a function type.
func (ts *Types) Func(result Type, params []Type, variadic bool) Type {
	return ts.intern(typeEntry{kind: FuncKind, elem: result, fields: params, variadic: variadic})
}

// Target returns a target extension type.
func (ts *Types) Target(name string, types []Type, ints []uint32) Type {
	return ts.intern(typeEntry{kind: TargetKind, name: name, fields: types, ints: ints})
}

// TargetInts returns the numbers of a target extension type. The caller must not change them.
func (ts *Types) TargetInts(t Type) []uint32 { return ts.entry(t).ints }

// Named returns the named structs, each after those it contains.
func (ts *Types) Named() []Type {
	var named []Type
	for i, e := range ts.entries.all() {
		if e.kind == StructKind && e.name != "" {
			named = append(named, Type(StructKind)|Type(i)<<widthShift)
		}
	}
	return named
}

// Name returns the name of a struct or target type.
func (ts *Types) Name(t Type) string { return ts.entry(t).name }

// Fields returns a struct's fields. The caller must not change them.
func (ts *Types) Fields(t Type) []Type { return ts.entry(t).fields }

// Params returns a function type's parameters. The caller must not change them.
func (ts *Types) Params(t Type) []Type { return ts.entry(t).fields }

// Result returns a function type's result.
func (ts *Types) Result(t Type) Type { return ts.entry(t).elem }

// IsVariadic reports whether a function type takes further arguments.
func (ts *Types) IsVariadic(t Type) bool { return ts.entry(t).variadic }

// IsPacked reports whether a struct has no padding.
func (ts *Types) IsPacked(t Type) bool { return ts.entry(t).packed }

// Len returns the number of members of a struct, array or vector, and 0 for other types.
func (ts *Types) Len(t Type) uint64 {
	switch t.Kind() {
	case VectorKind:
		return uint64(t.Lanes())
	case StructKind:
		return uint64(len(ts.entry(t).fields))
	case ArrayKind:
		return ts.entry(t).length
	}
	return 0
}

// Member returns the type of member i of a struct, array or vector.
func (ts *Types) Member(t Type, i int) Type {
	switch t.base() {
	case StructKind:
		return ts.entry(t).fields[i]
	case ArrayKind:
		return ts.entry(t).elem
	}
	return t.Elem()
}

// Depth returns how deeply t nests; it is 0 for scalars and vectors.
func (ts *Types) Depth(t Type) int {
	if !t.inTable() {
		return 0
	}
	return ts.entry(t).depth
}

// Import returns the equal of type t of another table.
func (ts *Types) Import(from *Types, t Type) Type { return ts.importOnce(from, t, nil) }

func (ts *Types) importOnce(from *Types, t Type, done map[Type]Type) Type {
	if !t.inTable() || from == ts {
		return t
	}
	if mine, ok := done[t]; ok {
		return mine
	}
	if done == nil {
		done = map[Type]Type{}
	}
	e := *from.entry(t)
	e.elem, e.fields = ts.importOnce(from, e.elem, done), slices.Clone(e.fields)
	for i, field := range e.fields {
		e.fields[i] = ts.importOnce(from, field, done)
	}
	done[t] = ts.intern(e)
	return done[t]
}

// String spells t as LLVM does.
func (ts *Types) String(t Type) string { return string(ts.Append(nil, t)) }

// Append appends the spelling of t.
func (ts *Types) Append(b []byte, t Type) []byte {
	if !t.inTable() {
		return t.appendTo(b)
	}
	e := ts.entry(t)
	switch e.kind {
	case ArrayKind:
		b = strconv.AppendUint(append(b, '['), e.length, 10)
		return append(ts.Append(append(b, " x "...), e.elem), ']')
	case FuncKind:
		b = ts.appendList(append(ts.Append(b, e.elem), " ("...), e.fields)
		if e.variadic && len(e.fields) > 0 {
			b = append(b, ", "...)
		}
		if e.variadic {
			b = append(b, "..."...)
		}
		return append(b, ')')
	case TargetKind:
		b = spell.Quoted(append(b, "target("...), e.name)
		for _, field := range e.fields {
			b = ts.Append(append(b, ", "...), field)
		}
		for _, n := range e.ints {
			b = strconv.AppendUint(append(b, ", "...), uint64(n), 10)
		}
		return append(b, ')')
	}
	if e.name == "" {
		return ts.AppendBody(b, t)
	}
	if e.name[0] >= '0' && e.name[0] <= '9' { // an error from ParseUint is costly
		if n, err := strconv.ParseUint(e.name, 10, 32); err == nil && strconv.FormatUint(n, 10) == e.name {
			return append(append(b, '%'), e.name...)
		}
	}
	return spell.Name(append(b, '%'), e.name)
}

// AppendBody appends the spelling of a struct's fields, even if it has a name.
func (ts *Types) AppendBody(b []byte, t Type) []byte {
	e := ts.entry(t)
	if e.opaque {
		return append(b, "opaque"...)
	}
	if e.packed {
		b = append(b, '<')
	}
	if len(e.fields) == 0 {
		b = append(b, "{}"...)
	} else {
		b = append(ts.appendList(append(b, "{ "...), e.fields), " }"...)
	}
	if e.packed {
		b = append(b, '>')
	}
	return b
}

func (ts *Types) appendList(b []byte, list []Type) []byte {
	for i, t := range list {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = ts.Append(b, t)
	}
	return b
}
