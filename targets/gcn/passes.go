package gcn

import (
	"github.com/wavepipe/wavepipe/passes/abi"
	"github.com/wavepipe/wavepipe/passes/clauses"
	"github.com/wavepipe/wavepipe/passes/dealloc"
	"github.com/wavepipe/wavepipe/passes/delayalu"
	"github.com/wavepipe/wavepipe/passes/dualissue"
	"github.com/wavepipe/wavepipe/passes/emit"
	"github.com/wavepipe/wavepipe/passes/execmask"
	"github.com/wavepipe/wavepipe/passes/expand"
	"github.com/wavepipe/wavepipe/passes/fold"
	"github.com/wavepipe/wavepipe/passes/frame"
	"github.com/wavepipe/wavepipe/passes/hazards"
	"github.com/wavepipe/wavepipe/passes/isel"
	"github.com/wavepipe/wavepipe/passes/legalize"
	"github.com/wavepipe/wavepipe/passes/memmodel"
	"github.com/wavepipe/wavepipe/passes/memops"
	"github.com/wavepipe/wavepipe/passes/optimize"
	"github.com/wavepipe/wavepipe/passes/prefetch"
	"github.com/wavepipe/wavepipe/passes/regalloc"
	"github.com/wavepipe/wavepipe/passes/schedule"
	"github.com/wavepipe/wavepipe/passes/settings"
	"github.com/wavepipe/wavepipe/passes/show"
	"github.com/wavepipe/wavepipe/passes/sink"
	"github.com/wavepipe/wavepipe/passes/strength"
	"github.com/wavepipe/wavepipe/passes/structurize"
	"github.com/wavepipe/wavepipe/passes/uniformity"
	"github.com/wavepipe/wavepipe/passes/waits"
	"github.com/wavepipe/wavepipe/pipeline"
)

// passes is the catalogue. The order of passes comes from the pipelines alone.
var passes = pipeline.Bundle(
	abi.Module,
	clauses.Module,
	dealloc.Module,
	delayalu.Module,
	dualissue.Module,
	emit.Module,
	execmask.Module,
	frame.Module,
	hazards.Module,
	expand.Module,
	fold.Module,
	isel.Module,
	legalize.Module,
	memmodel.Module,
	optimize.Module,
	settings.Module, show.Module,
	schedule.Module,
	memops.Module,
	prefetch.Module,
	regalloc.Module,
	strength.Module,
	sink.Module,
	structurize.Module,
	uniformity.Module,
	waits.Module,
)
