// Package llir converts modules to and from those of github.com/llir/llvm.
//
// That library describes LLVM 14, with typed pointers. [Export] writes a pointer as i8*, and
// adds bitcasts where an instruction needs another pointee; [Import] removes them again.
// Newer attributes travel as an [Attribute], and newer flags in a !wavepipe.kept attachment.
// What cannot travel is refused by name.
package llir

import (
	"errors"
	"fmt"
	"slices"

	llvm "github.com/llir/llvm/ir"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
)

// keptKind attaches !{i32 flags, i64 alignment} to an instruction that has no fields for them.
const keptKind = "wavepipe.kept"

// Attribute is an attribute that llir has no type for, as LLVM spells it.
type Attribute string

func (a Attribute) String() string { return string(a) }

// IsFuncAttribute lets it stand on a function or a call.
func (Attribute) IsFuncAttribute() {}

// IsParamAttribute lets it stand on a parameter or an argument.
func (Attribute) IsParamAttribute() {}

// IsReturnAttribute lets it stand on a result.
func (Attribute) IsReturnAttribute() {}

// Import returns the equal of an llir module; file names it in messages, whose lines are those of its String.
func Import(file string, module *llvm.Module) (m *ir.Module, err error) {
	if module == nil {
		return nil, errors.New("the llir module is nil")
	}
	source, err := sourceOf(file, module)
	if err == nil {
		m, err = text.Parse(file, []byte(source))
	}
	if err == nil {
		err = ir.Verify(m)
	}
	if err != nil {
		return nil, err
	}
	for _, f := range m.Funcs {
		restore(f)
	}
	return m, nil
}

// sourceOf catches the panic with which llir reports an incomplete module.
func sourceOf(file string, module *llvm.Module) (source string, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &ir.Error{File: file, Msg: fmt.Sprint("llir cannot print the module: ", value)}
		}
	}()
	return module.String(), nil
}

func restore(f *ir.Func) {
	same := make([]ir.Value, f.NumValues())
	for _, b := range f.Layout {
		f.SetInsts(b, slices.DeleteFunc(f.Insts(b), func(v ir.Value) bool {
			in := f.Inst(v)
			if kept := f.Module.Node(f.Attached(v, keptKind)).Ops; len(kept) == 2 {
				flags, _ := kept[0].Int()
				in.Flags |= ir.Flags(flags) & in.Op.AllowedFlags()
				if align, _ := kept[1].Int(); align != 0 && (in.Op == ir.AtomicRMW || in.Op == ir.CmpXchg) {
					in.SetAlign(align)
				}
				f.Attach(v, keptKind, 0)
			}
			if in.Op == ir.BitCast && in.Type.Elem().IsPtr() && f.Type(f.Arg(v, 0)) == in.Type {
				same[v] = f.Arg(v, 0)
			}
			return same[v] != 0
		}))
	}
	f.ReplaceAll(same)
}
