package main

import (
	"testing"

	"github.com/wavepipe/wavepipe/passtest"
)

func TestPass(t *testing.T) { passtest.Run(t, "testdata/*.txtar", linearScan) }
