package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// signature is the types of an intrinsic. ops.txt has the notation.
type signature struct {
	results, args []term
	variadic      bool
	overloaded    bool
	fault         string // what is wrong with the text, if anything
}

type term struct {
	class     byte // a capital, 'e', 'b', '=' for the same as a slot, or 0 for typ
	slot      int
	typ       Type
	immediate bool
	role      string
}

const maxSlots = 8

func intrinsicNamed(name string) (Op, bool) {
	i, found := slices.BinarySearchFunc(intrinsicsByName[:], name, func(op Op, name string) int {
		return strings.Compare(descriptions[op].Name, name)
	})
	if !found {
		return Invalid, false
	}
	return intrinsicsByName[i], true
}

func parseSignature(text string) signature {
	var sig signature
	slots := 0
	parse := func(text string) (terms []term) {
		for word := range strings.FieldsSeq(text) {
			var t term
			word, t.immediate = strings.CutPrefix(word, "#")
			word, t.role, _ = strings.Cut(word, "=")
			switch c := (word + " ")[0]; {
			case word == "...":
				sig.variadic = true
				continue
			case word == "token":
				t.typ = Token
			case c >= 'A' && c <= 'Z':
				t.class, t.slot = c, slots
				slots++
			case c == '^':
				t.class, t.slot = '=', max(slots-1, 0)
			case c >= '0' && c <= '9':
				t.class, t.slot = '=', int(c-'0')
			case len(word) == 2 && (c == 'e' || c == 'b'):
				t.class, t.slot = c, int(word[1]-'0')
			default:
				var known bool
				if t.typ, known = unmangle(word); !known {
					sig.fault = "the unknown type " + strconv.Quote(word)
				}
			}
			if t.slot >= maxSlots {
				sig.fault = "too many overload slots"
			}
			terms = append(terms, t)
		}
		return terms
	}
	results, args, _ := strings.Cut(text, ":")
	sig.results, sig.args = parse(results), parse(args)
	sig.overloaded = slots > 0 || sig.variadic
	if len(sig.results) == 0 {
		sig.fault = "no result; write void"
	}
	return sig
}

// unmangle reads the mangled name of a scalar or vector. It ignores the pointee of a typed pointer.
func unmangle(word string) (Type, bool) {
	switch word {
	case "":
		return Void, false
	case "void", "isVoid":
		return Void, true
	case "md":
		return Metadata, true
	case "f16":
		return Half, true
	case "bf16":
		return BFloat, true
	case "f32":
		return Float, true
	case "f64":
		return Double, true
	case "f128":
		return FP128, true
	}
	rest := strings.TrimLeft(word[1:], "0123456789")
	n, err := strconv.Atoi(word[1 : len(word)-len(rest)])
	switch {
	case err != nil:
	case word[0] == 'i':
		return Int(n), rest == ""
	case word[0] == 'p':
		return Ptr(n), true
	case word[0] == 'v' && !strings.HasPrefix(rest, "v"):
		elem, ok := unmangle(rest)
		return Vec(n, elem), ok
	}
	return Void, false
}

func (ts *Types) mangle(b []byte, t Type) []byte {
	switch t.Kind() {
	case VectorKind:
		return ts.mangle(strconv.AppendInt(append(b, 'v'), int64(t.Lanes()), 10), t.Elem())
	case ArrayKind:
		return ts.mangle(strconv.AppendUint(append(b, 'a'), ts.Len(t), 10), ts.Member(t, 0))
	case StructKind:
		if name := ts.Name(t); name != "" {
			return append(append(append(b, "s_"...), name...), 's')
		}
		b = append(b, "sl_"...)
		for _, field := range ts.Fields(t) {
			b = ts.mangle(b, field)
		}
		return append(b, 's')
	case IntKind:
		b = append(b, 'i')
	case PtrKind:
		b = append(b, 'p')
	case BFloatKind:
		b = append(b, "bf"...)
	case HalfKind, FloatKind, DoubleKind, FP128Kind:
		b = append(b, 'f')
	case VoidKind:
		return append(b, "isVoid"...)
	default:
		return append(b, t.Kind().String()...)
	}
	return strconv.AppendInt(b, int64(t.width()), 10)
}

// LookupIntrinsic returns the op that a call of the named function is, or
// Invalid. The types in the name are ignored: those of the call decide.
func LookupIntrinsic(name string) Op {
	if !strings.HasPrefix(name, "llvm.") && !strings.HasPrefix(name, "wavepipe.") {
		return Invalid
	}
	if op, ok := intrinsicNamed(name); ok {
		return op
	}
	for _, aggregate := range [...]string{".s_", ".sl_"} {
		if i := strings.Index(name, aggregate); i >= 0 {
			name = name[:i] + ".void"
		}
	}
	for {
		i := strings.LastIndexByte(name, '.')
		suffix := name[i+1:]
		isArray := len(suffix) > 1 && suffix[0] == 'a' && suffix[1] >= '0' && suffix[1] <= '9'
		if _, isType := unmangle(suffix); i < 0 || !isType && !isArray && !isLooseSuffix(name[:i], suffix) {
			return Invalid
		}
		name = name[:i]
		if op, ok := intrinsicNamed(name); ok && op.Describe().signature().overloaded {
			return op
		}
	}
}

// isLooseSuffix reports whether a word that is no mangled type can still be dropped, as LLVM drops it. Most of a target's
// intrinsics have longer relatives, which must not be taken for them, so there the word has to be some name of a type.
func isLooseSuffix(stem, word string) bool {
	if stem == "llvm" || !strings.HasPrefix(stem, "llvm.") || strings.Contains(stem+"."+word, ".element") {
		return false
	}
	if family, _, _ := strings.Cut(stem[len("llvm."):], "."); family != "amdgcn" && family != "r600" && family != "experimental" {
		return true
	}
	if (strings.Contains(stem, ".image.") || strings.Contains(stem, "buffer.load")) && strings.Trim(word, "0123456789vifu") == "" {
		return true // a result and its status run together, as in v4f32i32, or an unsigned type
	}
	word = strings.Trim(strings.TrimPrefix(word, "v"), "0123456789")
	return slices.Contains([]string{"float", "double", "half", "bfloat", "int", "long", "ptr"}, word) || strings.HasPrefix(word, "p") && strings.Trim(word, "0123456789pvif") == ""
}

// IsImmArg reports whether argument i of an intrinsic must be a constant.
func (op Op) IsImmArg(i int) bool {
	if !op.IsIntrinsic() {
		return false
	}
	args := op.Describe().signature().args
	return i < len(args) && args[i].immediate
}

// terms calls visit with each term of a signature, the type that a call has
// there, and the argument's index or -1. It reports whether the shapes agree.
func (f *Body) terms(sig *signature, result Type, args []Value, visit func(t *term, have Type, arg int)) bool {
	if len(args) < len(sig.args) || len(args) > len(sig.args) && !sig.variadic {
		return false
	}
	if len(sig.results) == 1 {
		visit(&sig.results[0], result, -1)
	} else {
		if result.Kind() != StructKind || len(f.module.Types.Fields(result)) != len(sig.results) {
			return false
		}
		for i, field := range f.module.Types.Fields(result) {
			visit(&sig.results[i], field, -1)
		}
	}
	for i := range sig.args {
		visit(&sig.args[i], f.Type(args[i]), i)
	}
	return true
}

func (t *term) opensSlot() bool { return t.class >= 'A' && t.class <= 'Z' }

// IntrinsicName returns the mangled name of the function that intrinsic v calls.
func (f *Body) IntrinsicName(v Value) string {
	op := f.Op(v)
	sig := op.Describe().signature()
	if !sig.overloaded {
		return op.String()
	}
	name := append(make([]byte, 0, 64), op.String()...)
	if f.terms(sig, f.Type(v), f.Args(v), func(t *term, have Type, _ int) {
		if t.opensSlot() {
			name = f.module.Types.mangle(append(name, '.'), have)
		}
	}) {
		for _, arg := range f.Args(v)[len(sig.args):] {
			name = f.module.Types.mangle(append(name, '.'), f.Type(arg))
		}
	}
	return string(name)
}

// Fault says how a call with this result and these arguments departs from the signature, or returns "".
func (d *Description) Fault(f *Body, result Type, args []Value) (fault string) {
	var slots [maxSlots]Type
	sig := d.signature()
	if !f.terms(sig, result, args, func(t *term, have Type, _ int) {
		if t.opensSlot() {
			slots[t.slot] = have
		}
	}) {
		return fmt.Sprintf("it takes %d arguments and has %d results", len(sig.args), len(sig.results))
	}
	f.terms(sig, result, args, func(t *term, have Type, arg int) {
		want := t.unmet(f.module.Types, have, slots[t.slot])
		if want == "" && t.immediate {
			if op := f.Op(args[arg]); op != ConstInt && op != ConstFloat {
				want = "a constant"
			}
		}
		switch {
		case want == "" || fault != "":
		case arg < 0:
			fault = "the result must be " + want
		default:
			fault = fmt.Sprintf("argument %d must be %s", arg+1, want)
		}
	})
	return fault
}

// unmet describes what the term asks for, or returns "" if have is that.
func (t *term) unmet(types *Types, have, slot Type) string {
	want := have
	switch {
	case t.class == 'I' && !have.Elem().IsInt():
		return "an integer"
	case t.class == 'F' && !have.Elem().IsFloat():
		return "floating-point"
	case t.class == 'P' && !have.Elem().IsPtr():
		return "a pointer"
	case t.class == 'V' && !have.IsVector():
		return "a vector"
	case t.class == '=':
		want = slot
	case t.class == 'e':
		want = slot.Elem()
	case t.class == 'b':
		want = slot.WithElem(I1)
	case t.class == 0:
		want = t.typ
	}
	if want != have {
		return types.String(want)
	}
	return ""
}

// Spells reports whether a word of a signature, such as v2f16, is a type.
func Spells(word string, t Type) bool {
	spelt, ok := unmangle(word)
	return ok && spelt == t
}
