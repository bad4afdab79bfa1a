package dealloc_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/passes/internal/latetest"
)

func TestCases(t *testing.T) {
	latetest.Suite{Pass: "dealloc-vgprs"}.Run(t, "testdata/cases.txt")
}
