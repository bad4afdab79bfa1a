package edit_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/ir/text"
)

const source = `
@table = global ptr @taken
define void @taken() {
  ret void
}
define i32 @count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %idle = phi i32 [ 0, %entry ], [ %unused, %loop ]
  %unused = add i32 %idle, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
define i32 @caller(i32 %x) {
  %r = call i32 @count(i32 %x)
  ret i32 %r
}`

func TestEdits(t *testing.T) {
	for name, test := range map[string]struct {
		edit  func(m *ir.Module, f *ir.Func) error
		has   []string
		lacks string
	}{
		"dead code round a loop": {lacks: "%idle", has: []string{"%next = add"}, edit: func(_ *ir.Module, f *ir.Func) error {
			new(edit.Sweeper).Sweep(f)
			return nil
		}},
		"split": {has: []string{"[ %next, %rest ]", "br label %rest", "rest:", "%more = icmp"}, edit: func(_ *ir.Module, f *ir.Func) error {
			f.SetBlockName(edit.Split(f, f.Layout[1], 4), "rest")
			return nil
		}},
		"funnel": {has: []string{"[ %next, %latch ]", "label %latch, label %done"}, edit: func(_ *ir.Module, f *ir.Func) error {
			f.SetBlockName(edit.Funnel(f, f.Layout[1], f.Layout[1:2]), "latch")
			return nil
		}},
		"clone": {has: []string{"%more = icmp ult", "internal i32 @twin(i32 %n)", "%more = icmp ne"}, edit: func(_ *ir.Module, f *ir.Func) error {
			twin, err := edit.CloneFunc(f, "twin")
			twin.Inst(twin.Insts(twin.Layout[1])[4]).SetPred(ir.IntNE)
			return err
		}},
		"add a parameter": {has: []string{"@count(i32 %n, i64 %wide)", "zext i32 %x to i64", "@count(i32 %x, i64 %"}, edit: func(_ *ir.Module, f *ir.Func) error {
			param, err := edit.AddParam(f, ir.I64,
				func(at edit.Cursor) ir.Value { return at.Emit(ir.ZExt, ir.I64, at.Arg(at.At, 1)) })
			f.SetValueName(param, "wide")
			return err
		}},
		"refuse a parameter": {has: []string{"void @taken()"}, edit: func(m *ir.Module, _ *ir.Func) error {
			if _, err := edit.AddParam(m.LookupFunc("taken"), ir.I32, nil); err == nil {
				t.Error("a function whose address is taken got a parameter")
			}
			return nil
		}},
	} {
		m, err := text.Parse("in.ll", []byte(source))
		if err == nil {
			err = test.edit(m, m.LookupFunc("count"))
		}
		if err == nil {
			err = ir.Verify(m)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		printed := string(text.Print(m))
		rest, found := printed, test.lacks == "" || !strings.Contains(printed, test.lacks)
		for i := 0; found && i < len(test.has); i++ {
			_, rest, found = strings.Cut(rest, test.has[i])
		}
		if !found {
			t.Errorf("%s: want %q and no %q in\n%s", name, test.has, test.lacks, printed)
		}
	}
}

func TestTwinsAgreeWithAMap(t *testing.T) {
	var twins edit.Twins
	random := rand.New(rand.NewPCG(1, 2))
	for _, operands := range []int{10, 3000, 100} {
		twins.Reset(operands)
		want, made := map[[2]int]ir.Value{}, [][2]int{{}}
		for range 20_000 {
			key := [2]int{random.IntN(operands), random.IntN(30_000 / operands)}
			hash := uint32(key[0]+key[1]) * 0x9e3779b1 // which many share
			twin := twins.Find(ir.Value(key[0]), hash, func(v ir.Value) bool { return made[v] == key })
			if *twin != want[key] {
				t.Fatalf("%v finds %d, want %d", key, *twin, want[key])
			}
			if random.IntN(2) == 0 {
				*twin, want[key], made = ir.Value(len(made)), ir.Value(len(made)), append(made, key)
			}
		}
	}
}
