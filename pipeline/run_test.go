package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
)

// growing returns functions f0, f1 and so on, of which the later are larger and so are started first.
func growing(t *testing.T, n int) *ir.Module {
	var source strings.Builder
	for i := range n {
		fmt.Fprintf(&source, "define void @f%d() { %s ret void }\n", i, strings.Repeat("fence seq_cst ", 50+i))
	}
	m, err := text.Parse("m.ll", []byte(source.String()))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func of(passes ...*Pass) (p Pipeline) {
	for _, pass := range passes {
		p = append(p, Step{Pass: pass})
	}
	return p
}

func TestFirstErrorIsReported(t *testing.T) {
	fails := &Pass{Name: "fails", Func: func(_ *Context, f *ir.Func) error {
		if f.Name == "f7" {
			panic("seven")
		}
		if len(f.Name) > 2 {
			return errors.New("later")
		}
		return nil
	}}
	for _, workers := range []int{1, 2, 16} {
		_, err := of(fails).Run(t.Context(), &Job{Module: growing(t, 50), Workers: workers})
		failure, ok := errors.AsType[*Failure](err)
		if !ok || !strings.HasPrefix(err.Error(), "m.ll:8:1: error: in function @f7: pass 'fails': internal error: seven (pipeline/run_test.go:") || failure.Stack == "" {
			t.Errorf("with %d workers: %v", workers, err)
		}
	}
}

func TestAnalysesLastUntilInvalidated(t *testing.T) {
	computed := 0
	count := &Analysis[int]{Name: "count", Compute: func(_ *Context, n *int) { computed++; *n = computed }}
	var seen []int
	ask := func(c *Context, _ *ir.Func) error {
		seen = append(seen, *count.Of(c))
		return nil
	}
	keeps, drops := &Pass{Name: "keeps", Preserves: []AnalysisKey{count}, Func: ask}, &Pass{Name: "drops", Func: ask}
	idles := &Pass{Name: "idles", Func: func(c *Context, f *ir.Func) error { c.Unchanged(); return ask(c, f) }}
	if _, err := of(keeps, idles, drops, keeps).Run(t.Context(), &Job{Module: growing(t, 2), Workers: 1}); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(seen); got != "[1 1 1 2 3 3 3 4]" {
		t.Errorf("the passes saw %s", got)
	}
}

func TestCancelStopsBetweenPasses(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	runs := 0
	stop := &Pass{Name: "stop", Func: func(*Context, *ir.Func) error { runs++; cancel(); return nil }}
	if _, err := of(stop, stop).Run(ctx, &Job{Module: growing(t, 9), Workers: 1}); !errors.Is(err, context.Canceled) || runs != 1 {
		t.Errorf("%v after %d runs", err, runs)
	}
}
