// Package flags is the command line of every program: the standard package, with what LLVM's tools add to it.
// Flags may follow the inputs, a one-letter flag may be joined to its number as in -O2, and @file stands for words.
package flags

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
)

// Set has -help, -h and -version besides a program's own flags. The help leaves out a flag with no usage.
type Set struct {
	*flag.FlagSet
	usage string
}

// New returns the flags of a program, whose help opens with usage.
func New(program, usage string) *Set {
	s := &Set{flag.NewFlagSet(program, flag.ContinueOnError), usage}
	s.SetOutput(io.Discard)
	s.Usage = func() {}
	return s
}

// Each defines a flag that hands on every value that it is given.
func (s *Set) Each(name, usage string, take func(string)) {
	s.Func(name, usage, func(value string) error {
		take(value)
		return nil
	})
}

// List defines a flag that adds the items between commas to a list.
func (s *Set) List(list *[]string, name, usage string) {
	s.Each(name, usage, func(value string) { *list = append(*list, strings.Split(value, ",")...) })
}

// Switch defines a flag that hands on whether it is on.
func (s *Set) Switch(name, usage string, take func(on bool) error) {
	s.BoolFunc(name, usage, func(value string) error {
		on, err := strconv.ParseBool(cmp.Or(value, "true"))
		if err != nil {
			return errors.New("it is true or false")
		}
		return take(on)
	})
}

// Action defines a switch that does something when it is turned on.
func (s *Set) Action(name, usage string, do func()) {
	s.Switch(name, usage, func(on bool) error {
		if on {
			do()
		}
		return nil
	})
}

// Number defines a flag that takes a whole number of at least least.
func (s *Set) Number(name, usage string, least int, take func(int)) {
	s.Func(name, usage, func(value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || int(n) < least {
			return fmt.Errorf("it takes a whole number from %d up", least)
		}
		take(int(n))
		return nil
	})
}

// Choice defines a flag that takes one of some words, and hands on its index.
func (s *Set) Choice(name, usage string, choices []string, take func(int)) {
	s.Func(name, usage, func(value string) error {
		i := slices.Index(choices, value)
		if i < 0 {
			return fmt.Errorf("it is one of %s", strings.Join(choices, ", "))
		}
		take(i)
		return nil
	})
}

// Parse sets the flags in order, and returns the other arguments.
// If it has answered -help or -version on out, the error is [flag.ErrHelp].
func (s *Set) Parse(args []string, out io.Writer) (inputs []string, err error) {
	version := s.Bool("version", false, "print the version")
	if args, err = expand(args, 0); err != nil {
		return nil, err
	}
	for len(args) > 0 && err == nil {
		err = s.FlagSet.Parse(args)
		rest := s.Args()
		switch read := args[:len(args)-len(rest)]; {
		case errors.Is(err, flag.ErrHelp):
			s.help(out)
		case err != nil:
			err = s.undefined(err)
		case len(rest) == 0 || len(read) > 0 && read[len(read)-1] == "--":
			inputs, rest = append(inputs, rest...), nil
		default:
			inputs, rest = append(inputs, rest[0]), rest[1:]
		}
		args = rest
	}
	if err == nil && *version {
		info, _ := debug.ReadBuildInfo()
		fmt.Fprintln(out, "wavepipe", s.Name(), cmp.Or(cmp.Or(info, &debug.BuildInfo{}).Main.Version, "(devel)"))
		err = flag.ErrHelp
	}
	return inputs, err
}

// undefined reads a flag that the standard package does not know as one such as -O2, or else suggests another.
func (s *Set) undefined(err error) error {
	name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !ok {
		return err
	}
	if letter, value := name[:1], name[1:]; s.Lookup(letter) != nil && (letter == "O" || letter == "j") &&
		(len(value) == 1 || strings.Trim(value, "0123456789") == "") {
		return s.FlagSet.Parse([]string{"-" + letter, value})
	}
	var names []string
	s.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
	return fmt.Errorf("unknown flag '-%s'%s", name, cmp.Or(suggest.Hint("-"+name, names), "; -help lists them"))
}

func (s *Set) help(out io.Writer) {
	fmt.Fprintf(out, "Usage: %s %s\n\n", s.Name(), s.usage)
	s.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		if usage == "" {
			return
		}
		if !slices.Contains([]string{"", "0", "0s", "false"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(out, "  -%-30s %s\n", strings.TrimSuffix(f.Name+"="+value, "="), usage)
	})
}

// Status prints an error, under the program's name unless it has a place of its own, and returns the exit status.
func Status(program string, err error) int { return StatusTo(os.Stderr, program, err) }

// StatusTo is Status with another place for the error.
func StatusTo(log io.Writer, program string, err error) int {
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if first, _, _ := strings.Cut(err.Error(), "\n"); !strings.Contains(first, ": error: ") {
		fmt.Fprintf(log, "%s: error: ", program)
	}
	fmt.Fprintln(log, err)
	return 1
}
