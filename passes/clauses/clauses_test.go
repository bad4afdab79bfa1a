package clauses_test

import (
	"testing"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/passes/clauses"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
)

func TestCases(t *testing.T) {
	latetest.Suite{Modules: []fx.Option{clauses.Module}, Pass: "form-clauses"}.Run(t, "testdata/cases.txt")
}
