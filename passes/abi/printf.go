package abi

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// A printf writes a record to the runtime's buffer: the number of its format, and then its arguments, each a multiple of
// four bytes. The formats, with the sizes of their arguments, go to the code object's metadata, and the host does the printing.
const printfFormats = "llvm.printf.fmts"

// allocator takes room in the buffer, which starts with the bytes that are used and its size. It returns null if that is full.
const allocator = `
define ptr addrspace(1) @__printf_alloc(i32 %%bytes) {
entry:
  %%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %%slot = getelementptr i8, ptr addrspace(4) %%hidden, i64 %d
  %%buffer = load ptr addrspace(1), ptr addrspace(4) %%slot
  %%size.at = getelementptr i8, ptr addrspace(1) %%buffer, i64 4
  %%size = load i32, ptr addrspace(1) %%size.at
  %%first = load atomic i32, ptr addrspace(1) %%buffer syncscope("agent") monotonic, align 4
  br label %%test
test:
  %%used = phi i32 [ %%first, %%entry ], [ %%seen, %%take ]
  %%start = add i32 %%used, 8
  %%end = add i32 %%start, %%bytes
  %%full = icmp ugt i32 %%end, %%size
  br i1 %%full, label %%none, label %%take
take:
  %%more = add i32 %%used, %%bytes
  %%pair = cmpxchg ptr addrspace(1) %%buffer, i32 %%used, i32 %%more syncscope("agent") monotonic monotonic
  %%seen = extractvalue { i32, i1 } %%pair, 0
  %%taken = extractvalue { i32, i1 } %%pair, 1
  br i1 %%taken, label %%room, label %%test
room:
  %%offset = zext i32 %%start to i64
  %%record = getelementptr i8, ptr addrspace(1) %%buffer, i64 %%offset
  ret ptr addrspace(1) %%record
none:
  ret ptr addrspace(1) null
}`

func lowerPrintf(m *ir.Module, version int) (err error) {
	printf := m.LookupFunc("printf")
	if printf == nil || !printf.IsDeclaration() || m.Flag("openmp").Const != nil { // OpenMP brings its own
		return nil
	}
	p := printer{m: m, version: version}
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return err
		}
		var replaced []ir.Value
		for _, b := range slices.Backward(slices.Clone(f.Layout)) {
			for i := len(f.Insts(b)) - 1; i >= 0; i-- {
				v := f.Insts(b)[i]
				if f.Callee(v) != printf || len(f.Args(v)) < 2 || f.CallAttrs(v).Fn.Has("nobuiltin") {
					continue
				}
				if replaced == nil {
					replaced = make([]ir.Value, f.NumValues())
				}
				if replaced[v], err = p.lower(f, b, i); err != nil {
					return err
				}
			}
		}
		if replaced != nil {
			f.ReplaceAll(replaced)
		}
	}
	return nil
}

type printer struct {
	m         *ir.Module
	version   int
	allocator *ir.Func
}

// lower replaces the call at a position in a block, and returns its result.
func (p *printer) lower(f *ir.Func, block ir.Block, at int) (result ir.Value, err error) {
	call := f.Insts(block)[at]
	args := slices.Clone(f.Args(call)[1:])
	format, known := constantString(f, args[0])
	if !known && !f.IsUndefined(args[0]) && f.Op(args[0]) != ir.Zero {
		return 0, f.Errorf(call, "the format of printf must be a constant string")
	}
	if p.allocator == nil {
		offset := map[bool]int{true: 24, false: 72}[p.version == 4]
		if p.allocator, err = defineFromText(p.m, "__printf_alloc", fmt.Sprintf(allocator, offset)); err != nil {
			return 0, err
		}
	}
	rest, writing := edit.Split(f, block, at+1), f.AddBlock()
	f.SetInsts(block, f.Insts(block)[:at])
	b := edit.At(f, block)
	b.Position = f.Inst(call).Position
	words, sizes := p.arguments(b, format, args[1:])
	id, size := p.addFormat(format, sizes), uint64(4)
	for _, n := range sizes {
		size += n
	}
	record := b.Call(p.allocator, f.ConstInt(ir.I32, size))
	failed := b.Cmp(ir.IntEQ, record, f.Zero(f.Type(record)))
	if f.Type(call).IsInt() {
		result = b.Select(failed, f.ConstSigned(f.Type(call), -1), f.Zero(f.Type(call)))
	}
	b.CondBr(failed, rest, writing)
	b.Block, size = writing, 0
	for _, word := range slices.Insert(words, 0, f.ConstInt(ir.I32, id)) {
		b.Store(word, b.PtrAdd(record, f.ConstInt(ir.I64, size)), 4)
		size += callconv.AlignUp(p.m.Types.SizeOf(f.Type(word)), 4)
	}
	b.Br(rest)
	return result, nil
}

// arguments returns the values to store, and the size of each argument. One without a conversion is left out.
func (p *printer) arguments(b *ir.Builder, format string, args []ir.Value) (words []ir.Value, sizes []uint64) {
	f := b.Func
	conversions := slices.DeleteFunc(regexp.MustCompile(`%%|%[^%cdieEfFgGaAosuxXp]*.`).FindAllString(format, -1), func(c string) bool { return c == "%%" })
	for i, arg := range args[:min(len(args), len(conversions))] {
		t, letter := f.Type(arg), conversions[i][len(conversions[i])-1]
		if letter == 's' && t.Kind() == ir.PtrKind {
			text, _ := constantString(f, arg)
			padded := append([]byte(text), make([]byte, 4-len(text)%4)...)
			if text == "" { // so the runtime tells it from a null pointer
				padded = []byte{0, 0xff, 0xff, 0xff}
			}
			for word := range slices.Chunk(padded, 4) {
				words = append(words, f.ConstInt(ir.I32, uint64(binary.LittleEndian.Uint32(word))))
			}
			sizes = append(sizes, uint64(len(padded)))
			continue
		}
		if p.m.Types.SizeOf(t)%4 != 0 && t.Elem().IsInt() {
			widen := ir.SExt
			if strings.IndexByte("xXuo", letter) >= 0 {
				widen = ir.ZExt
			}
			arg = b.Cast(widen, arg, t.WithElem(ir.I32))
		}
		words, sizes = append(words, arg), append(sizes, callconv.AlignUp(p.m.Types.SizeOf(f.Type(arg)), 4))
	}
	return words, sizes
}

// addFormat returns the number of a new entry, which reads "number:count:size:...:format".
func (p *printer) addFormat(format string, sizes []uint64) uint64 {
	id := len(p.m.Named(printfFormats)) + 1
	text := fmt.Sprintf("%d:%d:", id, len(sizes))
	for _, n := range sizes {
		text += fmt.Sprint(n, ":")
	}
	text += strings.NewReplacer("\a", `\a`, "\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\v", `\v`, ":", `\72`).Replace(format)
	p.m.AddNamed(printfFormats, p.m.AddNode(ir.MDNode{Ops: []ir.MDOperand{{Form: ir.MDString, Text: text}}}))
	return uint64(id)
}

// constantString returns what a pointer into a constant points to, up to the first zero.
func constantString(f *ir.Func, pointer ir.Value) (text string, known bool) {
	offset := int64(0)
	for op := f.Operation(pointer); op == ir.GEP || op == ir.AddrSpaceCast || op == ir.BitCast; op = f.Operation(pointer) {
		if op == ir.GEP {
			step, constant := f.ConstOffset(pointer)
			if offset += step; !constant {
				return "", false
			}
		}
		pointer = f.Arg(pointer, 0)
	}
	g := f.GlobalOf(pointer)
	if g == nil || !g.Constant || g.Init == nil {
		return "", false
	}
	data, _, err := f.Module.Flatten(g.Init)
	if err != nil || offset < 0 || offset > int64(len(data)) {
		return "", false
	}
	data, _, _ = bytes.Cut(data[offset:], []byte{0})
	return string(data), true
}
