// Wavereduce makes a failing input of llc or opt smaller. docs/reducing.md describes it.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/driver/cli"
	"github.com/wavepipe/wavepipe/internal/driver/reduce"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/targets"
)

const usage = `[flags] llc|opt ARGUMENTS...
       wavereduce [flags] -test=COMMAND INPUT`

const purpose = "Make an input smaller while the compile fails alike, its results are wrong, or COMMAND succeeds."

func main() {
	cli.ServeIfAsked(os.Args[1:])
	os.Exit(flags.Status("wavereduce", run(os.Args[1:])))
}

type command struct {
	output, launch, test, reference string
	limit, eachLimit                time.Duration
	driver                          driver.Driver

	input string
	first reduce.Case
	fails reduce.Test
	judge *reduce.Judge // nil with -test
}

func run(args []string) error {
	c := &command{driver: driver.Driver{Subtargets: targets.All(), Plugins: new(host.Pool)}}
	defer c.driver.Plugins.Close()
	f := flags.New("wavereduce", usage+"\n\n"+purpose)
	f.StringVar(&c.output, "o", "", "the `FILE` for the result (default: reduced.ll, or reduced.mir)")
	f.StringVar(&c.launch, "launch", "", "the launch `FILE` under which the results are wrong")
	f.StringVar(&c.reference, "reference", "", "a `COMMAND` that is given a file of IR and prints a right object")
	f.StringVar(&c.test, "test", "", "a `COMMAND` that is given a file, and succeeds if that still shows the fault")
	f.DurationVar(&c.limit, "time", 10*time.Minute, "stop after this long with the smallest so far; 0 is no limit")
	f.DurationVar(&c.eachLimit, "timeout", time.Minute, "the longest that one compile or command may take")
	tools := map[string]cli.Tool{"llc": cli.LLC, "opt": cli.Opt}
	own := args
	at := slices.IndexFunc(args, func(arg string) bool {
		return !strings.HasPrefix(arg, "-") && tools[filepath.Base(arg)] != cli.Tool{}
	})
	if at >= 0 {
		own = args[:at]
	}
	inputs, err := f.Parse(own, os.Stdout)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	switch {
	case c.eachLimit <= 0 || c.limit < 0:
		err = errors.New("-timeout must be more than zero, and -time no less")
	case at >= 0 && len(inputs) == 0 && c.test == "":
		err = c.startCompiler(ctx, tools[filepath.Base(args[at])], args[at+1:])
	case at < 0 && len(inputs) == 1 && c.test != "" && c.launch+c.reference == "":
		err = c.startTest(ctx, inputs[0])
	default:
		err = errors.New("usage: wavereduce " + usage)
	}
	if err != nil {
		return err
	}
	return c.reduce(ctx)
}

// reduce keeps each smaller case as it comes, so that an interrupt loses nothing.
func (c *command) reduce(ctx context.Context) error {
	c.output = cmp.Or(c.output, "reduced"+textExtension(c.input))
	if err := c.checkOutput(); err != nil {
		return err
	}
	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if c.limit > 0 {
		defer time.AfterFunc(c.limit, func() { stop(nil) }).Stop()
	}
	shown := time.Now()
	reducer := reduce.Reducer{Fails: c.fails, Optimize: c.optimize, Progress: func(best reduce.Case) {
		if err := textfile.Write(c.output, best.Text); err != nil {
			stop(err)
		}
		if time.Since(shown) > 5*time.Second {
			fmt.Fprintf(os.Stderr, "%d lines\n", best.Lines())
			shown = time.Now()
		}
	}}
	best := reducer.Run(limited, c.first)
	if err := textfile.Write(c.output, best.Text); err != nil {
		return err
	}
	fmt.Printf("%s: %d lines, from %d\n", c.output, best.Lines(), c.first.Lines())
	if limited.Err() != nil {
		fmt.Println("It was stopped early, and can be made smaller.")
	}
	if c.judge == nil {
		return nil
	}
	return c.finish(context.WithoutCancel(ctx), best)
}

// checkOutput finds before the search that the result cannot be written, or would replace what the user gave.
func (c *command) checkOutput() error {
	for output, input := range map[string]string{c.output: c.input, c.stem() + ".json": c.launch} {
		before, _ := os.Stat(output)
		if given, err := os.Stat(input); err == nil && os.SameFile(before, given) {
			return fmt.Errorf("the result would replace %s; name another with -o", input)
		}
	}
	return textfile.Write(c.output, c.first.Text)
}

func (c *command) stem() string { return strings.TrimSuffix(c.output, filepath.Ext(c.output)) }

func (c *command) finish(ctx context.Context, best reduce.Case) error {
	best, failure := c.judge.Failure(ctx, best)
	if fmt.Println("It fails so:", failure); len(best.Launches) == 0 {
		return nil
	}
	for name, data := range sim.LaunchFiles(filepath.Base(c.stem()), best.Launches) {
		if err := textfile.Write(filepath.Join(filepath.Dir(c.output), name), data); err != nil {
			return err
		}
	}
	fmt.Printf("Its launch file is %s.json\n", c.stem())
	return nil
}

func textExtension(input string) string {
	if extension := filepath.Ext(input); extension != ".bc" && extension != "" {
		return extension
	}
	return ".ll"
}

func (c *command) optimize(ctx context.Context, text []byte, passes string) ([]byte, error) {
	return c.compileHere(ctx, &host.Request{
		Action: host.Optimize, Input: &host.File{Name: "input", Data: text},
		Pipelines: []*host.File{{Data: []byte(passes)}},
	})
}

func (c *command) readLaunches() (err error) {
	if c.launch != "" {
		c.first.Launches, err = sim.ReadLaunches(c.launch)
	}
	return err
}
