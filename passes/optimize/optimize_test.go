package optimize_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/passtest"
)

func TestPasses(t *testing.T) { passtest.Run(t, "testdata/*.txtar") }
