// Package abi settles how a function meets its surroundings: where its LDS variables and
// kernel arguments lie, which implicit inputs it needs, and which memory it leaves alone.
package abi

import "github.com/wavepipe/wavepipe/pipeline"

// Module offers fall-back, bind-runtime, lower-lds, infer-inputs, split-vector-file, private-calls,
// annotate-memory and kernel-abi.
var Module = pipeline.Bundle(fallBack, bindRuntime, lowerLDS, inferInputs, splitVectorFile, privateCalls, annotateMemory, kernelABI)
