package ir_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
)

func parse(t *testing.T, src string) *ir.Module {
	t.Helper()
	m, err := text.Parse("in.ll", []byte(src))
	if err == nil {
		err = ir.Verify(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestInstSize(t *testing.T) {
	if size := unsafe.Sizeof(ir.Inst{}); size != 48 {
		t.Errorf("an Inst has %d bytes, want 48", size)
	}
}

func TestPhis(t *testing.T) {
	for n := range 70 {
		var phis strings.Builder
		for i := range n {
			fmt.Fprintf(&phis, "%%p%d = phi i32 [%[1]d, %%a]\n", i)
		}
		f := parse(t, "define void @f() {\na:\nbr label %b\nb:\n"+phis.String()+strings.Repeat("fence seq_cst\n", n%3*20)+"ret void\n}").Funcs[0]
		if got := f.Phis(f.Layout[1]); !slices.Equal(got, f.Insts(f.Layout[1])[:n]) {
			t.Errorf("got %d phis, want %d", len(got), n)
		}
	}
}

func TestLayout(t *testing.T) {
	ts := ir.NewModule().Types
	mixed := ts.Struct(ir.I8, ir.Ptr(1), ir.Ptr(3))
	for typ, want := range map[ir.Type][3]uint64{ // store size, size, alignment
		ir.I1: {1, 1, 1}, ir.Int(24): {3, 4, 4}, ir.Int(128): {16, 16, 8}, ir.Int(65): {9, 16, 8},
		ir.Ptr(5): {4, 4, 4}, ir.Ptr(7): {20, 32, 32}, ir.Vec(3, ir.Float): {12, 16, 16}, ir.Vec(9, ir.I1): {2, 2, 2},
		mixed: {24, 24, 8}, ts.Array(3, ir.Vec(3, ir.I8)): {12, 12, 4}, ts.NamedStruct("", true, ir.I8, ir.I32): {5, 5, 1},
	} {
		if got := [3]uint64{ts.StoreSize(typ), ts.SizeOf(typ), ts.AlignOf(typ)}; got != want {
			t.Errorf("%s: got %v, want %v", ts.String(typ), got, want)
		}
	}
	if ts.SetPointerBits(32); ts.SizeOf(mixed) != 12 || ts.FieldOffset(mixed, 2) != 8 {
		t.Errorf("with narrow pointers the size is %d", ts.SizeOf(mixed))
	}
}

func TestPredicates(t *testing.T) {
	for p, want := range map[ir.Pred]string{
		ir.IntEQ: "ne eq", ir.IntUGT: "ule ult", ir.IntULE: "ugt uge", ir.IntSGE: "slt sle", ir.IntSLT: "sge sgt",
		ir.FloatOLT: "uge ogt", ir.FloatUGE: "olt ule", ir.FloatONE: "ueq one",
	} {
		if got := fmt.Sprint(p.Inverse(), p.Swapped()); got != want {
			t.Errorf("%s inverted and swapped: got %s, want %s", p, got, want)
		}
	}
}

const countdown = `define i32 @count(i32 %0) {
  br label %2

2:
  %3 = phi i32 [ %0, %1 ], [ %4, %2 ]
  %4 = call i32 @llvm.usub.sat.i32(i32 %3, i32 3)
  %5 = icmp ugt i32 %4, 7
  br i1 %5, label %2, label %6

6:
  ret i32 %4
}
`

func TestBuilder(t *testing.T) {
	m := ir.NewModule()
	f := m.NewFunc("count", m.Types.Func(ir.I32, []ir.Type{ir.I32}, false))
	b := ir.NewBuilder(f)
	loop, exit := f.AddBlock(), f.AddBlock()
	b.Br(loop)
	b.Block = loop
	phi := b.Phi(ir.I32)
	next := b.Op(ir.USubSat, phi, f.ConstInt(ir.I32, 3))
	f.AddIncoming(phi, f.Params[0], f.Entry())
	f.AddIncoming(phi, next, loop)
	b.CondBr(b.Cmp(ir.IntUGT, next, f.ConstInt(ir.I32, 7)), loop, exit)
	b.Block = exit
	b.Ret(next)
	if err := ir.Verify(m); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(countdown, string(text.PrintFunc(f))); diff != "" {
		t.Error(diff)
	}
	f.SetInsts(loop, slices.Delete(f.Insts(loop), 1, 2))
	if err := ir.Verify(m); err == nil || !strings.Contains(err.Error(), "not in the function") {
		t.Errorf("with a used instruction deleted: got %v", err)
	}
}

func TestRebuild(t *testing.T) {
	f := parse(t, `define <2 x i128> @f(<2 x i128> %x) {
  %y = add nuw <2 x i128> %x, <i128 -1, i128 ptrtoint (ptr @f to i128)>, !note !{}
  ret <2 x i128> %y
}`).Funcs[0]
	want := string(text.PrintFunc(f))
	var old ir.Body
	for range 3 { // from the second time on, storage is reused
		f.Rebuild(&old)
		b, moved := f.AddBlock(), map[ir.Value]ir.Value{old.Params[0]: f.Params[0]}
		for _, v := range old.Insts(old.Entry()) {
			var args []ir.Value
			for _, arg := range old.Args(v) {
				if old.IsConst(arg) {
					moved[arg] = f.CopyConst(&old, arg)
				}
				args = append(args, moved[arg])
			}
			moved[v] = f.Clone(&old, v, args...)
			f.Append(b, moved[v])
		}
		if diff := cmp.Diff(want, string(text.PrintFunc(f))); diff != "" || ir.VerifyFunc(f) != nil {
			t.Fatal(diff, ir.VerifyFunc(f))
		}
	}
}

func TestConstantsAreInterned(t *testing.T) {
	f := parse(t, countdown).Funcs[0]
	if three := f.Arg(f.Insts(f.Layout[1])[1], 1); f.ConstInt(ir.I32, 1<<32+3) != three {
		t.Error("a constant that was read is made again")
	}
	before := f.NumValues()
	for i := range uint64(3000) {
		if x, ok := f.IntValue(f.ConstInt(ir.I64, i%1000<<40)); !ok || x != i%1000<<40 {
			t.Fatalf("constant %d is %#x", i, x)
		}
	}
	if made := f.NumValues() - before; made != 1000 {
		t.Errorf("made %d values, want 1000", made)
	}
}

func TestReplaceAllFollowsChains(t *testing.T) {
	f := parse(t, `define i8 @f(i8 %x) {
  %a = add i8 %x, 0
  %b = add i8 %a, 0
    #dbg_value(i8 %b, !{}, !DIExpression(), !{})
  ret i8 %b
}`).Funcs[0]
	list, mapping := f.Insts(f.Entry()), make([]ir.Value, f.NumValues())
	mapping[list[1]], mapping[list[0]] = list[0], f.Params[0]
	f.ReplaceAll(mapping)
	got := string(text.PrintFunc(f))
	if !strings.Contains(got, "ret i8 %x") || !strings.Contains(got, "#dbg_value(i8 %x") || f.UseCounts(nil)[f.Params[0]] != 3 {
		t.Error(got)
	}
}

func TestFlatten(t *testing.T) {
	m := parse(t, `@g = global { i8, [2 x i16], <3 x i5>, ptr, ptr addrspace(3), half } {
  i8 -1, [2 x i16] [i16 1, i16 -2], <3 x i5> <i5 1, i5 -1, i5 2>,
  ptr getelementptr ([4 x i32], ptr @g, i64 -1, i32 1), ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)), half 1.0 }
@cut = global i32 ptrtoint (ptr @g to i32)`)
	data, relocs, err := m.Flatten(m.Vars[0].Init)
	if got, want := fmt.Sprintf("%x", data), "ff000100feffe10b0000000000000000ffffffff003c0000"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if want := []ir.Reloc{{Offset: 8, Size: 8, Target: m.Vars[0], Addend: -12}}; !slices.Equal(relocs, want) {
		t.Errorf("got %v, want %v", relocs, want)
	}
	if _, _, err := m.Flatten(m.Vars[1].Init); err == nil {
		t.Error("a truncated address was not refused")
	}
}

func TestLookups(t *testing.T) {
	m := parse(t, `declare i8 @reader(ptr byval(i64) align 8) willreturn memory(argmem: read) "k"="v"
define void @f(ptr %p) {
  %a = call range(i8 -2, 5) i8 @reader(ptr %p) convergent
  %b = load volatile i8, ptr %p, !range !{i8 1, i8 9}
  %c = fdiv float 1.0, 3.0, !fpmath !{float 2.5}
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"version", i32 600}`)
	attrs, f := m.Funcs[0].Attrs, m.Funcs[1]
	list := f.Insts(f.Entry())
	for want, got := range map[string]string{
		"i64 8":      fmt.Sprint(attrs.Param(0).Type(ir.AttrByVal), attrs.Param(0).Int(ir.AttrAlign)),
		"vtrue":      fmt.Sprint(attrs.Fn.Text("k")),
		"254 5 true": fmt.Sprint(f.Range(list[0])),
		"1 9 true":   fmt.Sprint(f.Range(list[1])),
		"2.5":        fmt.Sprint(f.FPMath(list[2])),
		"600 true":   fmt.Sprint(m.Flag("version").Int()),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if call := f.Effects(list[0]); call != ir.Reads|ir.Convergent|ir.Divergent || f.Effects(list[1]).Removable() {
		t.Errorf("effects are %b and %b", call, f.Effects(list[1]))
	}
}

func TestLazyBody(t *testing.T) {
	m, loads := ir.NewModule(), 0
	f := m.NewFunc("f", m.Types.Func(ir.Void, nil, false))
	f.DefineLazily(func(f *ir.Func) error {
		loads++
		ir.NewBuilder(f).Ret()
		return nil
	})
	if f.IsDeclaration() || loads != 0 || f.Materialize() != nil || f.Materialize() != nil || loads != 1 || len(f.Layout) != 1 {
		t.Errorf("%d loads gave %d blocks", loads, len(f.Layout))
	}
	if f.DropBody(); f.IsDeclaration() {
		t.Error("a compiled function counts as a declaration")
	}
}

func TestEqualAttachmentsChangeApart(t *testing.T) {
	m := ir.NewModule()
	f := m.NewFunc("f", m.Types.Func(ir.Void, nil, false))
	f.Define()
	tag, other := m.AddNode(ir.MDNode{}), m.AddNode(ir.MDNode{})
	var values [5]ir.Value
	for i := range values {
		values[i] = f.New(ir.Freeze, ir.I32, f.ConstInt(ir.I32, 1))
		f.Attach(values[i], ir.MDTBAA, tag)
	}
	f.SetValueName(values[0], "first")
	f.Attach(values[1], ir.MDTBAA, other)
	f.Rewrite(values[2], ir.Freeze, values[0])
	f.SetDebugRecords(values[3], []ir.DebugRecord{{Kind: "label"}})
	for i, want := range [...]ir.MD{tag, other, 0, tag, tag} {
		v := values[i]
		if f.Attached(v, ir.MDTBAA) != want || (f.ValueName(v) != "") != (i == 0) || (f.DebugRecords(v) != nil) != (i == 3) {
			t.Errorf("value %d has %v, the name %q and %v", i, f.Attachments(v), f.ValueName(v), f.DebugRecords(v))
		}
	}
}
