package isel

import (
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

func TestEveryRowNamesRealInstructions(t *testing.T) {
	for op := range ir.Op(ir.NumOps) {
		if _, err := parseForms(op.Describe(), &isa.Target{}); err != nil {
			t.Error(err)
		}
	}
}
