package prefetch_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/passtest"
)

func TestFiles(t *testing.T) { passtest.Run(t, "testdata/*.txtar") }
