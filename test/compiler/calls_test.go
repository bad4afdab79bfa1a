package compiler_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// callersFirst has callers before their callees, and a cycle. Each function keeps a value across its call.
func callersFirst() wavepipe.Source {
	var text strings.Builder
	for i := range 40 {
		callee := i + 1
		if i == 9 {
			callee = 5
		}
		fmt.Fprintf(&text, "define hidden i32 @f%d(i32 %%x) {\n%%y = call i32 @f%d(i32 %%x)\n%%z = mul i32 %%x, %%y\nret i32 %%z\n}\n", i, callee)
	}
	text.WriteString("define hidden i32 @f40(i32 %x) {\n%y = add i32 %x, 1\nret i32 %y\n}\n")
	return wavepipe.Source{Name: "chain.ll", Data: []byte(text.String())}
}

func TestCalleesFirstChangesNoByte(t *testing.T) {
	compiler := wavepipe.New()
	compile := func(source wavepipe.Source, options wavepipe.Options) []byte {
		options.CPU, options.Verify = "gfx900", true
		out, err := compiler.Compile(t.Context(), source, options)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	want := compile(callersFirst(), wavepipe.Options{Workers: 1})
	if !bytes.Equal(compile(callersFirst(), wavepipe.Options{Workers: 8}), want) {
		t.Error("the number of workers changes the code")
	}
	stored := wavepipe.Source{Data: compile(callersFirst(), wavepipe.Options{StopAfter: "schedule"})}
	if !bytes.Equal(compile(stored, wavepipe.Options{StartAfter: "schedule", Workers: 8}), want) {
		t.Error("stopping before the allocator changes the code")
	}
	stored.Data = compile(callersFirst(), wavepipe.Options{StopAfter: "allocate-registers"})
	if !bytes.Equal(compile(stored, wavepipe.Options{StartAfter: "allocate-registers"}), want) {
		t.Error("stopping after the allocator changes the code")
	}
	if bytes.Equal(compile(callersFirst(), wavepipe.Options{Passes: "set(allocate-registers<no-interprocedural>)"}), want) {
		t.Error("the callees' registers are not used")
	}
}

func TestFailingCalleeReleasesItsCallers(t *testing.T) {
	fail := &pipeline.Pass{Name: "fail", At: "machine-ssa", Machine: func(_ *pipeline.Context, f *mir.Func) error {
		if f.Name == "f40" {
			return fmt.Errorf("planted")
		}
		return nil
	}}
	_, err := wavepipe.New(pipeline.Offer(fail)).Compile(t.Context(), callersFirst(), wavepipe.Options{CPU: "gfx900", Workers: 8})
	if err == nil || !strings.Contains(err.Error(), "planted") {
		t.Errorf("got %v", err)
	}
}

func TestLatePassCannotTakeAnEntrustedRegister(t *testing.T) {
	grab := &pipeline.Pass{Name: "grab", At: "after-allocation", Machine: func(_ *pipeline.Context, f *mir.Func) error {
		for n := 1; n < 8 && f.Name == "f40"; n++ {
			f.Layout[0].Insert(0, f.New(isa.VMovB32, mir.Phys(isa.V(n), 1), mir.Imm(0)))
		}
		return nil
	}}
	_, err := wavepipe.New(pipeline.Offer(grab)).Compile(t.Context(), callersFirst(), wavepipe.Options{CPU: "gfx900"})
	if err == nil || !strings.Contains(err.Error(), "no-interprocedural") {
		t.Errorf("got %v", err)
	}
}
