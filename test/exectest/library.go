package exectest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// parseType reads a number or vector type as the IR writes it.
func parseType(text string) (t Type, ok bool) {
	lanes := 0
	if count, element, isVector := strings.Cut(strings.Trim(text, "<>"), " x "); isVector {
		lanes, _ = strconv.Atoi(count)
		text = element
	}
	for _, t := range floatTypes() {
		if t.Float == text {
			return t.times(lanes), true
		}
	}
	bits, err := strconv.Atoi(strings.TrimPrefix(text, "i"))
	return integer(bits).times(lanes), err == nil
}

// LibraryCalls returns a call of each exported function of a module that takes and returns only numbers, by name.
// A pointer to private memory is taken for a second result, and gets room that is not judged.
func LibraryCalls(module string) map[string]Operation {
	const number = `(<\d+ x \w+>|half|float|double|i\d+)`
	definition := regexp.MustCompile(`^define (?:(?:linkonce_odr|weak|protected|hidden|dso_local) )*((?:fastcc )?)(?:\w+(?:\([^)]*\))? )*?` + number + ` @([\w.]+)\((.+)\)[^()]*\{`)
	parameter := regexp.MustCompile(`^(?:` + number + `|ptr addrspace\(5\))`)
	calls := map[string]Operation{}
	for line := range strings.Lines(module) {
		if !strings.HasPrefix(line, "define ") || strings.HasPrefix(line, "define internal") || strings.HasPrefix(line, "define private") {
			continue
		}
		m := definition.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		result, ok := parseType(m[2])
		o, operands := Operation{Result: result}, []string{}
		for text := range strings.SplitSeq(m[4], ", ") {
			switch p := parameter.FindStringSubmatch(text); {
			case p == nil, p[1] == "" && strings.Contains(m[3], "vload"):
				ok = false
			case p[1] == "":
				operands = append(operands, "ptr addrspace(5) %room")
			default:
				t, _ := parseType(p[1])
				extension := regexp.MustCompile(` (zero|sign)ext`).FindString(text)
				operands, o.Args = append(operands, fmt.Sprintf("%s%s #%d", t, extension, len(o.Args))), append(o.Args, t)
			}
		}
		if ok && len(o.Args) > 0 {
			o.Text = fmt.Sprintf("%%r = call %s$R @%s(%s)", m[1], m[3], strings.Join(operands, ", "))
			if strings.Contains(m[3], "native_") && result.Bits == 16 {
				o.ULPs = 1 // we compute these in float
			}
			calls[m[3]] = o
		}
	}
	return calls
}

// A Comparison holds trials whose judge is LLVM's build of them.
type Comparison struct {
	Trials []*Trial
	// Source has their kernels, and whatever they call. Reference is the same for LLVM.
	Source, Reference string
}

// NewComparison appends the kernels of some trials to a module.
func NewComparison(module string, trials []*Trial) Comparison {
	var source strings.Builder
	source.WriteString(module)
	for n, t := range trials {
		source.WriteString(t.Kernel(fmt.Sprint("trial", n)))
	}
	return Comparison{trials, source.String(), source.String()}
}

// LibraryTrial has a wave call a function on rows of edge and random values.
func LibraryTrial(o Operation, r *rand.Rand) *Trial {
	t := &Trial{Operation: o, items: 64, rounds: 3}
	t.sources, t.signs = []byte(strings.Repeat("d", len(o.Args))), []byte(strings.Repeat(" ", len(o.Args)))
	t.fill(r)
	return t
}

// ReferenceError marks a trial on which LLVM's build could not be run.
type ReferenceError struct{ error }

// Compare builds with both compilers, and reports each trial on which they differ.
func (b *Bench) Compare(ctx context.Context, comparison Comparison, c Config, report func(*Trial, error)) error {
	theirs, err := b.Theirs(ctx, comparison.Reference, c)
	if err != nil {
		return err
	}
	ours, err := b.Ours(ctx, comparison.Source, c)
	if err != nil {
		return err
	}
	// Where LLVM's code breaks a rule of the chip, its build for a plainer one is the judge.
	plain := sync.OnceValues(func() (*Build, error) {
		return b.Theirs(ctx, comparison.Reference, Config{CPU: "gfx900", Features: "-xnack"})
	})
	for n, t := range comparison.Trials {
		name := fmt.Sprint("trial", n)
		want, err := t.Run(ctx, theirs, name)
		if err != nil {
			if p, failure := plain(); failure == nil {
				want, err = t.Run(ctx, p, name)
			}
		}
		if err != nil {
			report(t, ReferenceError{fmt.Errorf("in LLVM's build: %w", err)})
			continue
		}
		got, err := t.Run(ctx, ours, name)
		if err == nil {
			err = t.Judge(got, want)
		}
		if err != nil {
			report(t, err)
		}
	}
	return nil
}

// CompareLibrary is Compare for calls of a library's functions. All that they do not reach is dropped, and so
// are the flags and notes that allow more than one result, and conversions saturate. The builds must then agree bit for bit.
func (b *Bench) CompareLibrary(ctx context.Context, module string, trials []*Trial, c Config, report func(*Trial, error)) error {
	comparison := NewComparison(module, trials)
	kept, err := Command(ctx, comparison.Source, b.Opt, "-S", "-passes=internalize,globaldce", "-internalize-public-api-list=trial*")
	if err != nil {
		return err
	}
	freedom := regexp.MustCompile(` (contract|afn|arcp|reassoc|fast|nsz|nnan|ninf)\b|, !fpmath !\d+|"target-(cpu|features)"="[^"]*"`)
	text := freedom.ReplaceAllString(string(kept), "")
	text = regexp.MustCompile(`(?m)^declare .*@llvm\.fmuladd.*$`).ReplaceAllString(text, "")
	text = regexp.MustCompile(`= (fpto[su]i) (.*) to (i\d+|<\d+ x i\d+>)`).ReplaceAllString(text, "= call $3 @llvm.$1.sat($2)")
	comparison.Source = strings.ReplaceAll(text, "@llvm.fmuladd.", "@llvm.fma.")
	// llc-22 loses the fneg of a bitcast of a select of three or four integers, so it gets scalars.
	scalars, err := Command(ctx, comparison.Source, b.Opt, "-S", "-passes=scalarizer")
	if err != nil {
		return err
	}
	comparison.Reference = string(scalars)
	return b.Compare(ctx, comparison, c, report)
}
