package delayalu_test

import (
	"testing"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/passes/delayalu"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
)

func TestCases(t *testing.T) {
	latetest.Suite{Modules: []fx.Option{delayalu.Module}, Pass: "insert-delay-alu"}.Run(t, "testdata/cases.txt")
}
