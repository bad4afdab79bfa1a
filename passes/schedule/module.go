// Package schedule reorders the instructions within blocks, before and after register allocation.
//
// Both passes are list schedulers over one dependence graph (mir/depend) with one choice function
// (zone.go), and model a wave that issues in order and stalls for results. The first works bottom-up
// and minds register pressure; the second works top-down on real registers and minds only latency.
// Ties keep the order that the instructions had.
package schedule

import "github.com/wavepipe/wavepipe/pipeline"

// Module offers schedule and post-schedule.
var Module = pipeline.Offer(newPrePass, newPostPass)
