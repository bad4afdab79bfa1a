//go:build unix

// Library prints the CPU seconds in which a warm wavepipe.Compiler makes a code object of a module.
// It serves tools/bench.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/ir/llir"
	"github.com/wavepipe/wavepipe/ir/text"
)

func main() { os.Exit(flags.Status("library", run())) }

func run() error {
	options := wavepipe.Options{Triple: "amdgcn-amd-amdhsa", FileType: wavepipe.CodeObject}
	f := flags.New("library", "[flags] MODULE")
	f.StringVar(&options.CPU, "mcpu", "", "the `CHIP`")
	f.StringVar(&options.Passes, "passes", "", "the `PIPELINE`")
	fromLLIR := f.Bool("llir", false, "start from an llir module, and not from text")
	profile := f.String("cpu-profile", "", "write a profile to a `FILE`")
	paths, err := f.Parse(os.Args[1:], os.Stdout)
	if err != nil || len(paths) != 1 {
		return cmp.Or(err, errors.New("give one module"))
	}
	source := wavepipe.Source{Name: paths[0]}
	if source.Data, err = os.ReadFile(source.Name); err != nil {
		return err
	}
	compiler, ctx := wavepipe.New(), context.Background()
	compile := func() ([]byte, error) { return compiler.Compile(ctx, source, options) }
	if *fromLLIR {
		parsed, err := text.Parse(source.Name, source.Data)
		if err != nil {
			return err
		}
		module, err := llir.Export(parsed)
		if err != nil {
			return err
		}
		compile = func() ([]byte, error) { return compiler.CompileLLIR(ctx, module, options) }
	}
	endProfile, err := flags.ProfileCPU(*profile)
	if err != nil {
		return err
	}
	defer endProfile()
	_, err = compile()
	count, start := 0, cpuTime()
	for ; err == nil && cpuTime()-start < time.Second; count++ {
		_, err = compile()
	}
	fmt.Println((cpuTime() - start).Seconds() / float64(count))
	return err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
