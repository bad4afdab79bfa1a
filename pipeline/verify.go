package pipeline

import "github.com/wavepipe/wavepipe/mir"

func verifyMachine(f *mir.Func) error { return mir.Verify(f) }
