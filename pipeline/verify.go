package pipeline

import "github.com/wavepipe/wavepipe/mir"

func verifyMachine(*mir.Func) error { return nil }
