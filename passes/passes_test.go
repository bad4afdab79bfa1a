// Package passes holds the file-based tests of the passes that need the whole pipeline round them.
package passes

import (
	"testing"

	"github.com/wavepipe/wavepipe/passtest"
)

func TestFiles(t *testing.T) { passtest.Run(t, "testdata/*.txtar") }
