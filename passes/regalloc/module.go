// Package regalloc gives virtual registers their places: it joins those that copies connect,
// assigns the rest by priority, spills what does not fit, and checks the result.
package regalloc

import "github.com/wavepipe/wavepipe/pipeline"

// Module offers coalesce and allocate-registers.
var Module = pipeline.Offer(coalesce, allocate)
