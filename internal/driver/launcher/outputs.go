package launcher

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/sim"
)

// addOutputs applies the -save flags. A number is an argument of the last launch.
func (c *Command) addOutputs(launches []*sim.Launch) error {
	last := launches[len(launches)-1]
	for _, value := range c.saves {
		which, path, _ := strings.Cut(value, "=")
		if which == "" || path == "" {
			return fmt.Errorf("-save takes WHICH=FILE, not %q", value)
		}
		if n, err := strconv.Atoi(which); err == nil {
			if n < 0 || n >= len(last.Args) || last.Args[n].Kind != sim.BufferArg {
				return fmt.Errorf("-save: argument %d is no buffer", n)
			}
			last.Args[n].Output = path
		} else if a := lastNamed(launches, which); a != nil {
			a.Output = path
		} else {
			last.Globals = append(last.Globals, sim.Arg{Kind: sim.BufferArg, Name: which, Output: path})
		}
	}
	return nil
}

// lastNamed returns the last use of a named buffer, or the last launch's entry for a global.
func lastNamed(launches []*sim.Launch, name string) *sim.Arg {
	lists := [][]sim.Arg{launches[len(launches)-1].Globals}
	for _, l := range slices.Backward(launches) {
		lists = append(lists, l.Args)
	}
	for _, args := range lists {
		if i := slices.IndexFunc(args, func(a sim.Arg) bool { return a.Name == name }); i >= 0 {
			return &args[i]
		}
	}
	return nil
}
