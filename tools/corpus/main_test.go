package main

import (
	"testing"

	"github.com/wavepipe/wavepipe"
)

func TestAFreedModuleCompilesForAnotherChip(t *testing.T) {
	module := withoutChip([]byte(`define void @f() #0 { ret void }
attributes #0 = { "target-cpu"="gfx900" "target-features"="+wavefrontsize64" }
`))
	options := wavepipe.Options{CPU: "gfx1100", Features: "+wavefrontsize32"}
	if _, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Data: module}, options); err != nil {
		t.Error(err)
	}
}
