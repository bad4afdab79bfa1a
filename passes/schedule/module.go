// Package schedule reorders the instructions within blocks, before and after register allocation.
//
// Both passes work on regions of one dependence graph (mir/depend), in two steps. The first gives a region
// an order: by a list scheduler that minds pressure and keeps ties as they were (zone.go), or, for products,
// for long runs of stores and where registers would spill, the leanest order that it can find (lean.go).
// The second times that order by the machine model (clock.go), and moves instructions ahead to fill its
// stalls (ahead.go). Before allocation it does so within the registers of some occupancies, and keeps
// the best (occupancy.go).
package schedule

import "github.com/wavepipe/wavepipe/pipeline"

// Module offers schedule and post-schedule.
var Module = pipeline.Bundle(newPrePass, newPostPass)
