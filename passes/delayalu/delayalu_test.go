package delayalu_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/passes/internal/latetest"
)

func TestCases(t *testing.T) {
	latetest.Suite{Pass: "insert-delay-alu"}.Run(t, "testdata/cases.txt")
}
