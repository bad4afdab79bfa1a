package waits_test

import (
	"testing"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/passes/waits"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
)

func TestCases(t *testing.T) {
	latetest.Suite{Modules: []fx.Option{waits.Module}, Pass: "insert-waits", Needed: true}.Run(t, "testdata/cases.txt")
}
