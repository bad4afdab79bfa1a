package hazards_test

import (
	"slices"
	"testing"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/passes/hazards"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
	"github.com/wavepipe/wavepipe/passes/waits"
)

func TestEveryRule(t *testing.T) {
	suite := latetest.Suite{
		Modules: []fx.Option{hazards.Module, waits.Module}, Before: []string{"insert-waits"}, Pass: "hazards", Needed: true,
	}
	names := slices.Concat(suite.Run(t, "testdata/states.txt"), suite.Run(t, "testdata/matrix.txt"), suite.Run(t, "testdata/later.txt"))
	suite.Needed = false // there is no callee to run, and the simulator lacks some of these registers
	suite.Run(t, "testdata/calls.txt")
	names = append(names, suite.Run(t, "testdata/faults.txt")...)
	for _, rule := range hazards.DefaultRules() {
		if !slices.Contains(names, rule.Name) {
			t.Errorf("no case for the rule %s", rule.Name)
		}
	}
}
