// Package frame finishes what register allocation leaves: the prologue and epilogue,
// spills, calls and returns, and copies.
package frame

import (
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers lower-frame and lower-copies.
var Module = pipeline.Bundle(func(quirks machine.Quirks) []*pipeline.Pass {
	return []*pipeline.Pass{lowerFrame(&quirks), lowerCopies(&quirks)}
})
