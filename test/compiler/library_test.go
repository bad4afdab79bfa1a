package compiler_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	llvm "github.com/llir/llvm/ir"
	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"

	"github.com/wavepipe/wavepipe"
)

// manyKernels repeats saxpy under other names.
func manyKernels(t *testing.T, n int) wavepipe.Source {
	header, kernel, _ := strings.Cut(string(read(t, "examples/saxpy.ll").Data), "define")
	text := []byte(header)
	for i := range n {
		text = append(text, "define"+strings.Replace(kernel, "@saxpy", fmt.Sprint("@k", i), 1)...)
	}
	return wavepipe.Source{Name: "many.ll", Data: text}
}

// One compiler serves different requests at once, each on several workers, among compiles that fail.
func TestConcurrentCompilesAgree(t *testing.T) {
	c, text, bitcode := wavepipe.New(), manyKernels(t, 8), read(t, "ir/bitcode/testdata/saxpy.bc")
	large := manyKernels(t, 400) // its bodies are read side by side
	var group sync.WaitGroup
	for _, job := range []struct {
		run     func(*wavepipe.Compiler, context.Context, wavepipe.Source, wavepipe.Options) ([]byte, error)
		source  wavepipe.Source
		options wavepipe.Options
		times   int
	}{
		{(*wavepipe.Compiler).Compile, text, wavepipe.Options{CPU: "gfx900", FileType: wavepipe.CodeObject}, 20},
		{(*wavepipe.Compiler).Compile, text, wavepipe.Options{CPU: "gfx900", Level: wavepipe.O0, Verify: true}, 3},
		{(*wavepipe.Compiler).Compile, text, wavepipe.Options{CPU: "gfx1100", Level: wavepipe.O3, LinkBuiltins: true}, 3},
		{(*wavepipe.Compiler).Compile, bitcode, wavepipe.Options{CPU: "gfx1250", FileType: wavepipe.Object}, 3},
		{(*wavepipe.Compiler).Compile, text, wavepipe.Options{CPU: "gfx942", StopAfter: "select"}, 3},
		{(*wavepipe.Compiler).Compile, wavepipe.Source{Name: "bad.ll", Data: []byte("define void @f() { call void asm \"what\", \"\"()\n ret void }")}, wavepipe.Options{CPU: "gfx900"}, 3},
		{(*wavepipe.Compiler).Optimize, large, wavepipe.Options{CPU: "gfx900", Link: []wavepipe.Source{bitcode}}, 2},
	} {
		job.options.Workers = 1
		want, wantError := job.run(wavepipe.New(), t.Context(), job.source, job.options)
		if (wantError != nil) != (job.source.Name == "bad.ll") {
			t.Fatalf("%+v: %v", job.options, wantError)
		}
		job.options.Workers = 4
		for range job.times {
			group.Go(func() {
				if got, err := job.run(c, t.Context(), job.source, job.options); !bytes.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantError) {
					t.Errorf("%s for %s: the output differs (%v)", job.source.Name, job.options.CPU, err)
				}
			})
		}
	}
	group.Wait()
}

func TestCancellingStopsAfterThePassesThatAreRunning(t *testing.T) {
	const workers = 4
	ctx, cancel := context.WithCancel(t.Context())
	var runs atomic.Int32
	c := wavepipe.New(pipeline.Offer(&pipeline.Pass{Name: "cancels", At: "machine-ssa", Machine: func(*pipeline.Context, *mir.Func) error {
		cancel()
		runs.Add(1)
		return nil
	}}))
	source, goroutines := manyKernels(t, 100), runtime.NumGoroutine()
	output, err := c.Compile(ctx, source, wavepipe.Options{Workers: workers})
	if !errors.Is(err, context.Canceled) || output != nil || runs.Load() > workers {
		t.Errorf("%d functions went on to %d bytes and %v", runs.Load(), len(output), err)
	}
	for start := time.Now(); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
		if time.Since(start) > time.Minute {
			t.Fatal("goroutines are left running")
		}
	}
	if _, err := c.Compile(ctx, wavepipe.Source{Name: "unread.ll", Data: []byte("?")}, wavepipe.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a context that has already ended gives %v", err)
	}
	if _, err := c.Compile(t.Context(), source, wavepipe.Options{}); err != nil {
		t.Errorf("the next compile gives %v", err)
	}
}

func TestErrorsHaveTypes(t *testing.T) {
	_, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Name: "bad.ll", Data: []byte("\ndefine ?")}, wavepipe.Options{})
	if located, ok := errors.AsType[*ir.Error](err); !ok || located.Line != 2 {
		t.Errorf("a syntax error gives %v", err)
	}
	for _, panics := range []*pipeline.Pass{
		{Name: "panics", At: "start", Module: func(*pipeline.Context, *ir.Module) error { panic("no") }},
		{Name: "panics", At: "start", Func: func(*pipeline.Context, *ir.Func) error { panic("no") }},
		{Name: "panics", At: "machine-ssa", Machine: func(*pipeline.Context, *mir.Func) error { panic("no") }},
		{Name: "panics", At: "machine-ssa", Batch: func(*pipeline.Context, []*mir.Func) error { panic("no") }},
	} {
		_, err = wavepipe.New(pipeline.Offer(panics)).Compile(t.Context(), manyKernels(t, 8), wavepipe.Options{Workers: 4})
		if failure, ok := errors.AsType[*pipeline.Failure](err); !ok || failure.Pass != "panics" {
			t.Errorf("a panic in a %s pass gives %v", panics.Kind(), err)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	c, ctx, source := wavepipe.New(), t.Context(), manyKernels(t, 2)
	unfinished := ir.NewModule()
	f := unfinished.NewFunc("f", unfinished.Types.Func(ir.Void, nil, false))
	f.Define()
	f.AddBlock()
	halfBuilt := llvm.NewModule()
	halfBuilt.Funcs = append(halfBuilt.Funcs, nil)
	for name, compile := range map[string]func() ([]byte, error){
		"no module": func() ([]byte, error) { return c.CompileModule(ctx, nil, wavepipe.Options{}) },
		"a zero module": func() ([]byte, error) {
			return c.CompileModule(ctx, &ir.Module{Funcs: []*ir.Func{nil}}, wavepipe.Options{})
		},
		"an empty block":  func() ([]byte, error) { return c.CompileModule(ctx, unfinished, wavepipe.Options{}) },
		"no llir module":  func() ([]byte, error) { return c.CompileLLIR(ctx, nil, wavepipe.Options{}) },
		"half an llir":    func() ([]byte, error) { return c.CompileLLIR(ctx, halfBuilt, wavepipe.Options{}) },
		"a level":         func() ([]byte, error) { return c.Compile(ctx, source, wavepipe.Options{Level: "O9"}) },
		"a file type":     func() ([]byte, error) { return c.Compile(ctx, source, wavepipe.Options{FileType: 99}) },
		"a version":       func() ([]byte, error) { return c.Compile(ctx, source, wavepipe.Options{CodeObjectVersion: -1}) },
		"a zero compiler": func() ([]byte, error) { return new(wavepipe.Compiler).Compile(ctx, source, wavepipe.Options{}) },
		"a nil pass": func() ([]byte, error) {
			return wavepipe.New(pipeline.Offer(nil)).Compile(ctx, source, wavepipe.Options{})
		},
		"a constructor": func() ([]byte, error) {
			return wavepipe.New(fx.Invoke(func() { panic("no") })).Compile(ctx, source, wavepipe.Options{})
		},
	} {
		if output, err := compile(); err == nil {
			t.Errorf("%s gives %d bytes and no error", name, len(output))
		}
	}
}
