package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe/ir/bitcode"
	"github.com/wavepipe/wavepipe/plugins/host"
)

const commandLimit = 10 * time.Minute

// execute returns what a command prints, and its processor time.
func execute(parent context.Context, words []string, input io.Reader) (output []byte, seconds float64, err error) {
	ctx, cancel := context.WithTimeout(parent, commandLimit)
	defer cancel()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Stdin, command.WaitDelay = input, time.Second
	if output, err = command.Output(); err == nil {
		return output, (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), nil
	}
	select { // Ctrl-C may end a child before we hear of it, and that must not pass for the code's failure
	case <-parent.Done():
	case <-time.After(100 * time.Millisecond):
	}
	name := filepath.Base(words[0])
	if ctx.Err() != nil {
		return nil, 0, fmt.Errorf("%s took more than the limit of %v", name, commandLimit)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		lines := strings.Split(strings.TrimSpace(string(exit.Stderr)), "\n")
		telling := slices.IndexFunc(lines,
			func(line string) bool { return strings.Contains(strings.ToLower(line), "error") })
		return nil, 0, errors.New(lines[max(telling, 0)])
	}
	return nil, 0, fmt.Errorf("%s: %w", name, err)
}

// inFolder gives do a temporary folder, whose random name it keeps out of the error.
func inFolder(do func(folder string) error) error {
	folder, err := os.MkdirTemp("", "wavetune")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := do(folder); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), ""))
	}
	return nil
}

// compileOutside runs a compiler that takes llc's flags. That cannot link libraries, so it is given the linked module.
func (b *Bench) compileOutside(ctx context.Context, s *subject) (code []byte, seconds float64, err error) {
	source, words := s.request.Input.Data, slices.Clone(b.tools.commands[s.Build.Command])
	if r := clone(s.request); len(r.Link) > 0 || r.LinkBuiltins || r.LinkRocm != "" {
		r.Action, r.FileType, r.Level = host.Optimize, host.Assembly, "O0"
		if source, err = compile(ctx, &b.driver, r, io.Discard); err != nil {
			return nil, 0, err
		}
	}
	words = append(words, "-mtriple="+cmp.Or(s.Build.Triple, s.Kernel.Triple, "amdgcn-amd-amdhsa"), "-mcpu="+s.Chip)
	if s.Build.Features != "" {
		words = append(words, "-mattr="+s.Build.Features)
	}
	err = inFolder(func(folder string) error {
		in, out := filepath.Join(folder, "in.ll"), filepath.Join(folder, "out.o")
		if bitcode.Is(source) {
			in = filepath.Join(folder, "in.bc")
		}
		if err := os.WriteFile(in, source, 0o666); err != nil {
			return err
		}
		words = append(words, "-relocation-model=pic", "-filetype=obj", in, "-o", out)
		if _, seconds, err = execute(ctx, words, nil); err != nil {
			return err
		}
		code, err = os.ReadFile(out)
		return err
	})
	return code, seconds, err
}
