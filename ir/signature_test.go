package ir

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

// sampleCall makes an instruction that fits op's signature.
func sampleCall(f *Func, op Op) Value {
	sig := op.Describe().signature()
	var slots [maxSlots]Type
	for _, t := range append(append([]term{}, sig.results...), sig.args...) {
		if t.opensSlot() {
			slots[t.slot] = map[byte]Type{'I': I32, 'F': Float, 'P': Ptr(1), 'V': Vec(2, I32), 'A': I64}[t.class]
		}
	}
	if op == MaskedGather || op == MaskedScatter {
		slots[1] = Vec(2, slots[1])
	}
	typeOf := func(t term) Type {
		switch t.class {
		case 0:
			return t.typ
		case 'e':
			return slots[t.slot].Elem()
		case 'b':
			return slots[t.slot].WithElem(I1)
		}
		return slots[t.slot]
	}
	var results []Type
	for _, t := range sig.results {
		results = append(results, typeOf(t))
	}
	var args []Value
	for _, t := range sig.args {
		args = append(args, f.Zero(typeOf(t)))
	}
	if len(results) > 1 {
		return f.New(op, f.Module.Types.Struct(results...), args...)
	}
	return f.New(op, results[0], args...)
}

func eachSampleCall(visit func(f *Func, v Value)) {
	m := NewModule()
	f := m.NewFunc("f", m.Types.Func(Void, nil, false))
	f.Define()
	for op := range Op(NumOps) {
		if !op.IsIntrinsic() {
			continue
		}
		visit(f, sampleCall(f, op))
	}
}

func TestIntrinsicNamesLeadBack(t *testing.T) {
	eachSampleCall(func(f *Func, v Value) {
		if name := f.IntrinsicName(v); LookupIntrinsic(name) != f.Op(v) || f.Op(v).Describe().Fault(&f.Body, f.Type(v), f.Args(v)) != "" {
			t.Errorf("%s is read as %s: %s", name, LookupIntrinsic(name), f.Op(v).Describe().Fault(&f.Body, f.Type(v), f.Args(v)))
		}
	})
}

// LLVM gives attributes to the declaration of an intrinsic that it knows with
// those types, and renames one that is mangled wrongly.
func TestSignaturesAgreeWithLLVM(t *testing.T) {
	var src strings.Builder
	ops := map[string]Op{}
	eachSampleCall(func(f *Func, v Value) {
		if name := f.IntrinsicName(v); strings.HasPrefix(name, "llvm.") && f.Op(v).Base() != AMDOldBFloatAdd {
			ops[name] = f.Op(v)
			fmt.Fprintln(&src, "declare", strings.Replace(f.Describe(v), f.Op(v).String(), "@"+name, 1))
		}
	})
	cmd := exec.Command(testenv.LLVM(t, "opt"), "-S")
	cmd.Stdin = strings.NewReader(src.String())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	comment := ""
	for line := range strings.Lines(string(out)) {
		_, rest, _ := strings.Cut(line, " @")
		name, params, _ := strings.Cut(rest, "(")
		if op, ok := ops[name]; ok && strings.Contains(params, "#") {
			delete(ops, name)
			for i, param := range strings.Split(params, ",") {
				if !strings.Contains(params, "range(") && strings.Contains(param, "immarg") != op.IsImmArg(i) {
					t.Errorf("argument %d differs in being constant: %s", i+1, line)
				}
			}
			if strings.Contains(comment, "convergent") && op.Effects()&Convergent == 0 {
				t.Errorf("%s must be convergent", name)
			}
		}
		comment = line
	}
	for name := range ops {
		t.Errorf("LLVM does not know %s with this signature", name)
	}
}
