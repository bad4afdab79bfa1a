package exectest

import (
	"math/big"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
)

const formGlobals = `@numbers = internal addrspace(4) constant [4 x {i8, i32}] [{i8, i32} {i8 1, i32 20}, {i8, i32} {i8 3, i32 40}, {i8, i32} zeroinitializer, {i8, i32} {i8 -5, i32 -60}]
@second = protected addrspace(1) global ptr addrspace(4) getelementptr ({i8, i32}, ptr addrspace(4) @numbers, i32 1, i32 1)
@steps = internal addrspace(4) constant [2 x ptr] [ptr @twice, ptr @inner]
@shared = internal addrspace(3) global [64 x i32] poison
define internal i32 @twice(i32 %x) noinline {
  %y = shl i32 %x, 1
  ret i32 %y
}
define internal i32 @inner(i32 %x) noinline {
  %y = musttail call i32 @twice(i32 %x)
  ret i32 %y
}
`

// Each form is its result, its operands and its IR, with semicolons for line ends. They are those that the generator does not make.
const forms = `
i32 | i32 | %i = and $0, 3; %p = getelementptr {i8, i32}, ptr addrspace(4) @numbers, i32 %i; %s = load {i8, i32}, ptr addrspace(4) %p; %r = extractvalue {i8, i32} %s, 1
i32 | i32 | %p = load ptr addrspace(4), ptr addrspace(1) @second; %x = load i32, ptr addrspace(4) %p; %r = add $0, %x
i32 | i32 | %i = and $0, 1; %p = getelementptr ptr, ptr addrspace(4) @steps, i32 %i; %f = load ptr, ptr addrspace(4) %p; %r = call i32 %f($0)
i64 | i1 i64 half | %a = insertvalue {half, [2 x i64]} zeroinitializer, $1, 1, 1; %b = insertvalue {half, [2 x i64]} %a, $2, 0; %c = select $0, {half, [2 x i64]} %b, {half, [2 x i64]} zeroinitializer; %r = extractvalue {half, [2 x i64]} %c, 1, 1
v4i32 | v4i1 v4i32 | %r = call $R @llvm.masked.load(ptr addrspace(4) align 4 @numbers, $0, $1)
v2i32 | v2i1 v2i32 | %i = and $1, splat (i32 7); %p = getelementptr i32, ptr addrspace(4) @numbers, $R %i; %q = and $R %i, splat (i32 1); %o = trunc $R %q to $B; %m = and $0, %o; %r = call $R @llvm.masked.gather(<2 x ptr addrspace(4)> align 4 %p, $B %m, $1)
v3i16 | v3i1 v3i16 | store $R zeroinitializer, ptr addrspace(5) %room; call void @llvm.masked.store($1, ptr addrspace(5) align 2 %room, $0); %r = load $R, ptr addrspace(5) %room
i1 | i1 | %p = select $0, ptr addrspace(3) @shared, ptr addrspace(3) inttoptr (i32 -1 to ptr addrspace(3)); %f = addrspacecast ptr addrspace(3) %p to ptr; %r = icmp eq ptr %f, null
i1 | i1 | %f = addrspacecast ptr addrspace(5) %room to ptr; %p = select $0, ptr %f, ptr addrspacecast (ptr addrspace(3) @shared to ptr); %r = call i1 @llvm.amdgcn.is.private(ptr %p)
i1 | i1 | %f = addrspacecast ptr addrspace(5) %room to ptr; %p = select $0, ptr %f, ptr addrspacecast (ptr addrspace(3) @shared to ptr); %r = call i1 @llvm.amdgcn.is.shared(ptr %p)
float | float v5f32 | %r = call float @llvm.vector.reduce.fadd($0, $1)
half | half v3f16 | %r = call half @llvm.vector.reduce.fmul($0, $1)
double | v3f64 | %r = call double @llvm.vector.reduce.fmaximum($0)
i1 | v7i1 | %r = call i1 @llvm.vector.reduce.xor($0)
i64 | v4i1 | %r = call $R @llvm.experimental.cttz.elts($0, i1 false)
v5i8 | v5i8 | %r = call $R @llvm.vector.reverse($0)
v2i16 | v6i16 | %r = call $R @llvm.vector.extract($0, i64 4)
v6i16 | v6i16 v2i16 | %r = call $R @llvm.vector.insert($0, $1, i64 2)
v3i7 | i21 | %r = bitcast $0 to $R
i33 | v11i3 | %r = bitcast $0 to $R
v32i1 | v2f16 | %r = bitcast $0 to $R
i8 | v17i8 i32 | %i = urem $1, 17; %r = extractelement $0, i32 %i
v9f64 | v9f64 f64 i32 | %i = urem $2, 9; %r = insertelement $0, $1, i32 %i
i128 | i128 i128 | %a = zext $0 to i256; %b = sext $1 to i256; %c = mul i256 %a, %b; %h = ashr i256 %c, 101; %r = trunc i256 %h to i128
i128 | i128 | %a = bitcast $0 to fp128; %b = freeze fp128 %a; %r = bitcast fp128 %b to i128
float | float | %r = call float @llvm.powi($0, i32 5)
double | double | %r = call double @llvm.powi($0, i32 -2)
double | double double double | %r = call double @llvm.fmuladd($0, $1, $2)
i32 | i32 | %w = call i32 @llvm.amdgcn.readfirstlane($0); %n = and i32 %w, 15; call void @llvm.amdgcn.s.setreg(i32 6145, i32 %n); %r = call i32 @llvm.get.rounding(); call void @llvm.set.rounding(i32 1)
i32 | i32 | %w = call i32 @llvm.amdgcn.readfirstlane($0); %n = and i32 %w, 11; call void @llvm.set.rounding(i32 %n); %r = call i32 @llvm.amdgcn.s.getreg(i32 6145); call void @llvm.set.rounding(i32 1)
i64 | i1 | %m = call i64 @llvm.amdgcn.ballot($0); %r = and i64 %m, 4294967295
`

// llc-22 gets this wrong in all lanes but the last.
func TestNegatedChoiceOfIntegers(t *testing.T) {
	o := Operation{Result: mangledType("v4f32"), Args: []Type{mangledType("v4i1"), mangledType("v4i32")},
		Text: "%s = select $0, $W splat (i32 1049624576), $1\n%f = bitcast $W %s to $R\n%r = fneg $R %f",
		Define: func(args []*big.Int) *big.Int {
			return big.NewInt([]int64{args[1].Int64(), 1049624576}[args[0].Bit(0)] ^ 1<<31)
		}}
	for i, c := range Chips() {
		if err := (&Bench{Compiler: wavepipe.New()}).Try(t.Context(), LibraryTrial(o, random(i)), c); err != nil {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestRarerFormsAgreeWithLLVM(t *testing.T) {
	b := benchWithLLVM(t)
	kind := func(word string) Type {
		if t, ok := parseType(word); ok {
			return t
		}
		return mangledType(word)
	}
	for i, cpu := range []string{"gfx803", "gfx900", "gfx1200"} {
		r, c := random(i), Config{CPU: cpu}
		var trials []*Trial
		for form := range strings.Lines(forms[1:]) {
			fields := strings.Split(strings.TrimSpace(form), " | ")
			o := Operation{Result: kind(fields[0]), Text: strings.ReplaceAll(fields[2], "; ", "\n")}
			for word := range strings.FieldsSeq(fields[1]) {
				o.Args = append(o.Args, kind(word))
			}
			// LLVM folds the power of a constant with one rounding, and multiplies otherwise.
			if trial := NewTrial(o, r); !strings.Contains(o.Text, "powi") || trial.sources[0] != constant {
				trials = append(trials, trial)
			}
			trials = append(trials, LibraryTrial(o, r))
		}
		if err := b.Compare(t.Context(), NewComparison(formGlobals, trials), c, func(trial *Trial, err error) { t.Errorf("%v: %v: %v", c, trial.Operation, err) }); err != nil {
			t.Errorf("%v: %v", c, err)
		}
	}
}
