package dealloc_test

import (
	"testing"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/passes/dealloc"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
)

func TestCases(t *testing.T) {
	latetest.Suite{Modules: []fx.Option{dealloc.Module}, Pass: "dealloc-vgprs"}.Run(t, "testdata/cases.txt")
}
