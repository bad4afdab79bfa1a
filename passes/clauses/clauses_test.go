package clauses_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/passes/internal/latetest"
)

func TestCases(t *testing.T) {
	latetest.Suite{Pass: "form-clauses"}.Run(t, "testdata/cases.txt")
}
