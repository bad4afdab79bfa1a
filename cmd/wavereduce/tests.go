package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/shlex"
	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/driver/cli"
	"github.com/wavepipe/wavepipe/internal/driver/reduce"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/sim"
)

func (c *command) startTest(ctx context.Context, input string) (err error) {
	c.input = input
	if c.first.Text, err = textfile.Read(input); err != nil {
		return fmt.Errorf("cannot read %s: %w", input, err)
	}
	test := c.program(c.test)
	if _, err := test(ctx, c.first.Text); err != nil {
		return fmt.Errorf("the test must succeed on %s, to say that it shows the fault: %w", input, err)
	}
	if _, err := test(ctx, nil); err == nil {
		return errors.New("the test succeeds on an empty file too; it must look at the file that is its last argument")
	}
	c.fails = func(ctx context.Context, candidate reduce.Case) bool {
		_, err := test(ctx, candidate.Text)
		return err == nil
	}
	return nil
}

// program runs one of the user's commands with a file of the text as its last argument, and returns what it prints.
func (c *command) program(line string) reduce.Build {
	return func(ctx context.Context, text []byte) ([]byte, error) {
		words, err := shlex.Split(line)
		if err != nil || len(words) == 0 {
			return nil, fmt.Errorf("%q is no command", line)
		}
		folder, err := os.MkdirTemp("", "wavereduce")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		path := filepath.Join(folder, "input"+textExtension(c.input))
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, c.eachLimit)
		defer cancel()
		var messages bytes.Buffer
		cmd := exec.CommandContext(ctx, words[0], append(words[1:], path)...)
		cmd.Stderr, cmd.WaitDelay = &messages, time.Second
		endWithChildren(cmd)
		output, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("%s: %w\n%.500s", words[0], cmp.Or(ctx.Err(), err), &messages)
		}
		return output, nil
	}
}

func (c *command) startCompiler(ctx context.Context, tool cli.Tool, args []string) error {
	request, err := tool.Request(args)
	if err != nil {
		return err
	}
	c.input, request.Instruments = request.Input.Name, &host.Instruments{BisectLimit: request.Instruments.BisectLimit}
	if c.first.Text, err = request.Input.Contents(); err != nil {
		return err
	}
	if err := c.readLaunches(); err != nil {
		return err
	}
	if c.launch != "" && tool == cli.LLC {
		request.FileType = host.Object
	}
	// A compile that dies or hangs needs a process of its own. Any other is quicker in this one.
	first, err := c.build(request, true)(ctx, c.first.Text)
	c.judge = &reduce.Judge{Suspect: c.build(request, errors.Is(err, errProcess))}
	if err != nil {
		c.first.Launches = nil
	} else if c.launch != "" {
		c.addReferences(request, first)
	}
	failure, err := c.judge.Start(ctx, c.first)
	if errors.Is(err, reduce.ErrNoReference) {
		return fmt.Errorf("%s: %v, but %w; name a compiler that is right with -reference", c.input, failure, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", c.input, err)
	}
	fmt.Fprintln(os.Stderr, "Keeping this failure:", failure)
	c.fails = c.judge.Fails
	return nil
}

// addReferences offers stock builds that have as little in common as may be.
func (c *command) addReferences(suspect *host.Request, output []byte) {
	stock := func(level, prologue string) reduce.Build {
		r := &host.Request{
			Triple: suspect.Triple, Arch: suspect.Arch, Cpu: suspect.Cpu, Features: suspect.Features,
			CodeObjectVersion: suspect.CodeObjectVersion, Link: suspect.Link, LinkBuiltins: suspect.LinkBuiltins,
			LinkRocm: suspect.LinkRocm, Merge: suspect.Merge, FileType: host.Object, Level: level, Prologue: prologue,
		}
		if program, err := sim.Load(output); err == nil && r.Cpu != "" {
			if _, err := driver.Find(c.driver.Subtargets, r.Cpu); err != nil {
				r.Cpu = program.Chip() // that from which a plugin's is derived
			}
		}
		return c.build(r, false)
	}
	if c.reference != "" {
		c.judge.References = append(c.judge.References, c.program(c.reference))
	}
	c.judge.References = append(c.judge.References, stock("O0", ""), stock("O2", "default<O2>"), stock("O2", ""))
	if optimize, compile := c.judge.Suspect, stock("O0", ""); suspect.Action == host.Optimize {
		c.judge.Suspect = func(ctx context.Context, text []byte) ([]byte, error) {
			text, err := optimize(ctx, text)
			if err != nil {
				return nil, err
			}
			return compile(ctx, text)
		}
	}
}

// compileHere leaves behind a compile that is stopped, since a pass cannot be interrupted.
func (c *command) compileHere(ctx context.Context, request *host.Request) ([]byte, error) {
	var result driver.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = c.driver.Compile(ctx, request, nil, io.Discard)
		done <- err
	}()
	select {
	case err := <-done:
		return result.Output, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

var errProcess = errors.New("the compiler's process")

func (c *command) build(request *host.Request, apart bool) reduce.Build {
	return func(ctx context.Context, text []byte) ([]byte, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, c.eachLimit, fmt.Errorf("took longer than %v", c.eachLimit))
		defer cancel()
		r := proto.CloneOf(request)
		r.Input = &host.File{Name: c.input, Data: text}
		if !apart {
			return c.compileHere(ctx, r)
		}
		response, err := cli.Apart(ctx, r)
		switch {
		case err != nil || ctx.Err() != nil:
			return nil, fmt.Errorf("%w: %w", errProcess, cmp.Or(context.Cause(ctx), err))
		case response.Error != "":
			return nil, errors.New(response.Error)
		}
		return response.Output, nil
	}
}
