// Package opencl is the built-in OpenCL C library. It builds a function's body on demand:
// the mangled name says which function is meant and whether its integers are signed, and
// the declaration gives the types. So one recipe serves every element type, width and address space.
package opencl

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/link/internal/mangle"
)

// Library is what the functions need to know of the module.
type Library struct {
	uniformGroups bool // no kernel can have a partial work-group
	hiddenArgs    bool // the kernel's hidden arguments are those of code object version 5
}

// For returns the library for a module.
func For(m *ir.Module) Library {
	version, _ := m.Flag("amdhsa_code_object_version").Int()
	l := Library{hiddenArgs: (m.Triple == "" || strings.Contains(m.Triple, "amdhsa")) && (version == 0 || version >= 500)}
	for _, f := range m.Funcs {
		if uniform, _ := f.Attrs.Fn.Text("uniform-work-group-size"); f.CallConv.IsKernel() {
			if l.uniformGroups = uniform == "true"; !l.uniformGroups {
				break
			}
		}
	}
	return l
}

// body builds one function. A recipe returns the result, or 0 if it does not know the function.
type body struct {
	*ir.Builder
	Library
	name   string
	params []mangle.Param
	args   []ir.Value
	result ir.Type
	signed bool // the first parameter
}

// Define gives a declaration its body, and reports whether the library has one for its name and type.
func (l Library) Define(f *ir.Func) bool {
	name, params, ok := mangle.Parse(f.Name)
	if !ok || !slices.EqualFunc(params, f.ParamTypes(), fits) {
		return false
	}
	b := &body{Builder: ir.NewBuilder(f), Library: l, name: name, params: params, result: f.ResultType()}
	b.args, b.signed = slices.Clone(f.Params), len(params) > 0 && params[0].IsSigned()
	for _, recipe := range []func() ir.Value{b.workItem, b.synchronization, b.atomic, b.transfer, b.conversion, b.relational, b.elementwise} {
		result := recipe()
		if result == 0 {
			continue
		}
		if b.result == ir.Void {
			b.Ret()
		} else {
			b.Ret(result)
		}
		if ir.VerifyFunc(f) != nil { // an overload that OpenCL does not have
			break
		}
		f.Attrs.Fn = f.Attrs.Fn.Without(ir.AttrNoInline).With(ir.Attr{Key: ir.AttrAlwaysInline})
		return true
	}
	f.Undefine()
	return false
}

// elemType returns the scalar type of a mangled code, or Void.
func elemType(base string) ir.Type {
	switch base {
	case "a", "c", "h":
		return ir.I8
	case "s", "t":
		return ir.I16
	case "i", "j", "memory_order", "memory_scope":
		return ir.I32
	case "l", "m":
		return ir.I64
	case "Dh":
		return ir.Half
	case "f":
		return ir.Float
	case "d":
		return ir.Double
	}
	return ir.Void
}

func fits(p mangle.Param, t ir.Type) bool {
	if p.Pointer {
		return t.IsPtr() && elemType(p.Base) != ir.Void && p.Lanes <= 16
	}
	return t.Elem() == elemType(p.Base) && t.Lanes() == max(p.Lanes, 1) && t.Lanes() <= 16
}

// is reports whether the function has a name and a number of parameters.
func (b *body) is(name string, arity int) bool { return b.name == name && len(b.args) == arity }

func (b *body) typeOf(v ir.Value) ir.Type { return b.Func.Type(v) }

func (b *body) i32(n uint64) ir.Value { return b.Func.ConstInt(ir.I32, n) }

// int and float return a constant of another value's type.
func (b *body) int(like ir.Value, n int64) ir.Value { return b.Func.ConstSigned(b.typeOf(like), n) }

func (b *body) float(like ir.Value, x float64) ir.Value { return b.Func.FloatOf(b.typeOf(like), x) }

// either picks the signed or the unsigned form of something.
func either[T any](signed bool, ifSigned, ifNot T) T {
	if signed {
		return ifSigned
	}
	return ifNot
}

func (b *body) resize(x ir.Value, t ir.Type, signed bool) ir.Value {
	switch from := b.typeOf(x); {
	case from == t:
		return x
	case from.Bits() > t.Bits():
		return b.Cast(ir.Trunc, x, t)
	}
	return b.Cast(either(signed, ir.SExt, ir.ZExt), x, t)
}

func intsLike(t ir.Type) ir.Type { return t.WithElem(ir.Int(t.Elem().Bits())) }

func (b *body) bits(x ir.Value) ir.Value { return b.Cast(ir.BitCast, x, intsLike(b.typeOf(x))) }

func (b *body) lane(x ir.Value, i int) ir.Value {
	if !b.typeOf(x).IsVector() {
		return x
	}
	return b.ExtractElement(x, b.i32(uint64(i)))
}

// gather returns the scalar or vector of type t whose lanes each gives.
func (b *body) gather(t ir.Type, each func(lane int) ir.Value) ir.Value {
	if !t.IsVector() {
		return each(0)
	}
	all := b.Func.Poison(t)
	for i := range t.Lanes() {
		all = b.InsertElement(all, each(i), b.i32(uint64(i)))
	}
	return all
}

// spread gives a scalar the shape of a type.
func (b *body) spread(x ir.Value, shape ir.Type) ir.Value {
	if b.typeOf(x).IsVector() {
		return x
	}
	return b.gather(shape.WithElem(b.typeOf(x)), func(int) ir.Value { return x })
}

// reduce combines the lanes of x.
func (b *body) reduce(op ir.Op, x ir.Value) ir.Value {
	all := b.lane(x, 0)
	for i := 1; i < b.typeOf(x).Lanes(); i++ {
		all = b.Op(op, all, b.lane(x, i))
	}
	return all
}

// elementwise serves the functions whose scalar arguments stand for every lane.
func (b *body) elementwise() ir.Value {
	if len(b.args) == 0 || len(b.args) > 3 || b.params[0].Pointer {
		return 0
	}
	if result := b.geometric(); result != 0 {
		return result
	}
	var args [3]ir.Value
	for i, arg := range b.args {
		if args[i] = arg; !b.params[i].Pointer {
			args[i] = b.spread(arg, b.result)
		}
	}
	if b.typeOf(args[0]).Elem().IsFloat() {
		return b.math(args[0], args[1], args[2])
	}
	return b.integer(args[0], args[1], args[2])
}
