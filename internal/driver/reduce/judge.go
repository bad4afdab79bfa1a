package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/sim"
)

// A Build compiles a text, to an object if that is to be run.
type Build func(ctx context.Context, text []byte) ([]byte, error)

// ErrNoReference says that there is nothing to tell a wrong result from a right one.
var ErrNoReference = errors.New("no other build of it gives the right result, so nothing can judge a smaller program")

// Judge tells whether a case fails in a build as the first did: with the same error, at the same rule of the chip,
// or with results that differ from those of other builds.
//
// A smaller program may be undefined, and then any result is right. So it counts only if the references run it with
// no fault or race, and agree with one another under different garbage in registers and memory.
type Judge struct {
	Suspect Build
	// References are tried in order, and the first two that are right about the first case are kept.
	References []Build
	Options    sim.Options

	manner string
	builds bool
}

// Start learns how a case fails, and returns that failure.
func (j *Judge) Start(ctx context.Context, c Case) (failure, err error) {
	object, failure := j.Suspect(ctx, c.Text)
	if j.builds = failure == nil; !j.builds {
		j.manner = mannerOf(failure)
		return failure, ctx.Err()
	}
	if len(c.Launches) == 0 {
		return nil, errors.New("it compiles; a wrong result needs a launch file")
	}
	var right []Build
	var agreed []*sim.Launch
	var longest uint64
	for _, reference := range j.References {
		want, executed, err := j.expected(ctx, reference, c, true)
		if err != nil || agreed != nil && j.differs(ctx, reference, Case{c.Text, agreed}, 1) != nil {
			continue
		}
		if _, _, err := j.run(ctx, object, want, 0, true); err != nil {
			failure, agreed, right, longest = cmp.Or(failure, err), want, append(right, reference),
				max(longest, executed)
		}
		if len(right) == 2 {
			break
		}
	}
	if failure == nil {
		if _, _, err := j.run(ctx, object, c.Launches, 0, true); err != nil {
			return err, cmp.Or(ctx.Err(), ErrNoReference)
		}
		return nil, cmp.Or(ctx.Err(), errors.New("it compiles, and its results are right"))
	}
	const slack, least = 4, 20_000 // an edit may make a loop endless
	j.References, j.manner, j.Options.MaxInstructions = right, mannerOf(failure), slack*longest+least
	return failure, ctx.Err()
}

// Fails is a Test.
func (j *Judge) Fails(ctx context.Context, c Case) bool {
	c, failure := j.Failure(ctx, c)
	if failure == nil || mannerOf(failure) != j.manner {
		return false
	}
	for i := 0; j.builds && i < len(j.References); i++ {
		if j.differs(ctx, j.References[i], c, uint32(i+1)) != nil {
			return false
		}
	}
	return true
}

// Failure returns how a case fails, if it does, and the case with the results that the first reference gives.
func (j *Judge) Failure(ctx context.Context, c Case) (Case, error) {
	object, err := j.Suspect(ctx, c.Text)
	switch {
	case !j.builds:
		return c, err
	case err != nil:
		return c, nil
	}
	if c.Launches, _, err = j.expected(ctx, j.References[0], c, false); err != nil {
		return c, nil
	}
	_, _, err = j.run(ctx, object, c.Launches, 0, true)
	return c, err
}

func (j *Judge) differs(ctx context.Context, build Build, c Case, garbage uint32) error {
	object, err := build(ctx, c.Text)
	if err == nil {
		_, _, err = j.run(ctx, object, c.Launches, garbage, true)
	}
	return err
}

// expected returns the launches with a build's results as their expectations: of the buffers that have one, or of all.
func (j *Judge) expected(ctx context.Context, build Build, c Case, check bool) ([]*sim.Launch, uint64, error) {
	object, err := build(ctx, c.Text)
	if err != nil {
		return nil, 0, err
	}
	results, executed, err := j.run(ctx, object, c.Launches, 0, check)
	if err != nil {
		return nil, 0, err
	}
	all := !slices.ContainsFunc(c.Launches, func(l *sim.Launch) bool {
		return slices.ContainsFunc(slices.Concat(l.Args, l.Globals), func(a sim.Arg) bool { return a.Expect != nil })
	})
	launches := cloneLaunches(c.Launches)
	expect := func(args []sim.Arg, results [][]byte) {
		for i := range args {
			if a := &args[i]; a.Kind == sim.BufferArg && (all || a.Expect != nil) {
				a.Expect, a.Type = results[i], cmp.Or(a.Type, "u8")
			}
		}
	}
	for i, l := range launches {
		expect(l.Args, results[i].Buffers)
		expect(l.Globals, results[i].Globals)
	}
	return launches, executed, nil
}

func (j *Judge) run(
	ctx context.Context, object []byte, launches []*sim.Launch, garbage uint32, check bool,
) (results []*sim.Result, executed uint64, err error) {
	program, err := sim.Load(object)
	if err != nil {
		return nil, 0, err
	}
	session, options := program.NewSession(), j.Options
	options.Seed += garbage
	for _, l := range launches {
		result, err := session.Run(ctx, l, options)
		if err == nil && check {
			err = l.Check(result)
		}
		if err != nil {
			return nil, 0, err
		}
		results, executed = append(results, result), max(executed, result.Stats.Instructions.Total)
	}
	return results, executed, nil
}

// mannerOf returns what stays the same in a failure while its input shrinks: no place, number or name of a value.
func mannerOf(err error) string {
	if fault, ok := errors.AsType[*sim.Fault](err); ok {
		return fmt.Sprint("fault ", fault.Rule)
	}
	if _, ok := errors.AsType[*sim.Mismatch](err); ok {
		return "mismatch"
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	if _, after, found := strings.Cut(message, ": error: "); found {
		message = after
	}
	site := regexp.MustCompile(`\w+\.go:\d+`).FindString(message)
	varying := regexp.MustCompile(`in function @("[^"]*"|\S+): |[%@]("[^"]*"|[-\w.$]+)|-?\b0x[[:xdigit:]]+|-?\d+`)
	return varying.ReplaceAllString(message, "") + site
}
