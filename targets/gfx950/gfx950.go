// Package gfx950 is the subtarget for CDNA 4.
package gfx950

import (
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/cdna"
	"github.com/wavepipe/wavepipe/targets/gcn"
	"github.com/wavepipe/wavepipe/targets/gfx942"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx950", gcn.Chips(Model, "gfx950", "gfx9-4-generic"))
}

// Model describes gfx950, whose distances are all at least those of gfx942.
func Model() machine.Model {
	m := gfx942.Model()
	cdna.AddMatrixUnit(&m, cdna.MatrixUnit{
		HalfPasses: true, ToUse: 4, ToAccumulator: 2, DoubleToVector: 19, DoubleToMemory: 19, DoubleToAccumulator: 17,
	})
	m.Timing.LDSBytes, m.Timing.Busy[machine.Trans] = 256, 2
	m.Quirks.ShortFP8ConversionBug, m.Quirks.PackedF32OpSelBug = false, true
	return m
}
