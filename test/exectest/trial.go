package exectest

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

// Operation is a line or two of IR, and what it means.
type Operation struct {
	Result Type
	Args   []Type
	// Text defines %r. In it $0, $1 ... are the operands with their types and #0, #1 ... the same without. $R is the
	// result's type, $T the first operand's, $B i1 and $W i32 with as many lanes, and $N the width of $T as a constant.
	Text string
	// Define returns one lane of the result, or nil where any will do. It is nil if LLVM's build is the judge.
	Define func(args []*big.Int) *big.Int
	ULPs   int64
}

func (o Operation) String() string {
	return fmt.Sprintf("%s %v to %s", strings.ReplaceAll(strings.TrimPrefix(o.Text, "%r = "), "\n", "; "), o.Args, o.Result)
}

// Vector returns the operation on several lanes at once.
func (o Operation) Vector(lanes int) Operation {
	args := make([]Type, len(o.Args))
	for i, t := range o.Args {
		args[i] = t.times(lanes)
	}
	o.Args, o.Result = args, o.Result.times(lanes)
	return o
}

// The places that an operand can come from.
const (
	divergent = 'd'
	uniform   = 'u'
	constant  = 'c'
)

// A Trial is a kernel that applies an operation to rows of operands.
type Trial struct {
	Operation
	// Flush compiles with denormals flushed, and leaves the rows that have one unjudged.
	Flush bool

	sources, signs []byte
	items, rounds  int
	rows           [][][]*big.Int // by operand, row and lane
	buffers        []sim.Arg
}

// NewTrial picks where each operand comes from, whether its sign is changed first, and its values.
func NewTrial(o Operation, r *rand.Rand) *Trial {
	t := &Trial{Operation: o, items: 3, rounds: 12}
	choices := []string{"d", "u", "ddc", "uuc", "duc", "c"}[r.IntN(11)/2]
	if !strings.Contains(choices, "u") {
		t.items, t.rounds = 64, 1
	}
	for _, arg := range o.Args {
		t.sources, t.signs = append(t.sources, choices[r.IntN(len(choices))]), append(t.signs, ' ')
		if arg.Float != "" {
			t.signs[len(t.signs)-1] = "      -|~"[r.IntN(9)]
		}
	}
	t.fill(r)
	return t
}

func (t *Trial) fill(r *rand.Rand) {
	count := t.items * t.rounds
	t.rows, t.buffers = nil, []sim.Arg{sim.Buffer(make([]byte, count*t.Result.stride()))}
	for n, arg := range t.Args {
		size, rows, data := arg.stored().Bits/8, make([][]*big.Int, count), make([]byte, count*arg.stride())
		for i := range rows {
			for lane := range arg.count() {
				x := arg.sample(r)
				if n > 0 && arg == t.Args[0] && r.IntN(10) == 0 {
					x = t.rows[0][i][lane]
				}
				rows[i] = append(rows[i], x)
				rubbish := randomBits(r, 8*size-arg.Bits)
				putBits(data[i*arg.stride()+lane*size:][:size], rubbish.Lsh(rubbish, uint(arg.Bits)).Or(rubbish, x))
			}
		}
		t.rows, t.buffers = append(t.rows, rows), append(t.buffers, sim.Buffer(data))
	}
}

// operands returns what one lane of one row is computed from.
func (t *Trial) operands(row, lane int) []*big.Int {
	args := make([]*big.Int, len(t.Args))
	for n, arg := range t.Args {
		from := row
		switch t.sources[n] {
		case uniform:
			from -= row % t.items
		case constant:
			from = 0
		}
		x, top := new(big.Int).Set(t.rows[n][from][lane%arg.count()]), arg.Bits-1
		switch t.signs[n] {
		case '-':
			x.SetBit(x, top, x.Bit(top)^1)
		case '|':
			x.SetBit(x, top, 0)
		case '~':
			x.SetBit(x, top, 1)
		}
		args[n] = x
	}
	return args
}

// Kernel returns the trial's IR.
func (t *Trial) Kernel(name string) string {
	var w strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&w, format+"\n", args...) }
	names, parameters, attributes := []string{"$R", t.Result.String(), "$B", t.Result.as(1).String()}, "", ""
	names = append(names, "$T", t.Args[0].String(), "$W", t.Result.as(32).String())
	if width := fmt.Sprint(t.Args[0].Bits); t.Result.Lanes > 0 {
		names = append(names, "$N", "splat (i"+width+" "+width+")")
	} else {
		names = append(names, "$N", width)
	}
	for n := range t.Args {
		parameters += fmt.Sprintf(", ptr addrspace(4) %%in%d", n)
	}
	if t.Flush {
		attributes = `"denormal-fp-math"="preserve-sign,preserve-sign" `
	}
	line("define amdgpu_kernel void @%s(ptr addrspace(1) %%out%s) %s{", name, parameters, attributes)
	line("entry:\n%%room = alloca [128 x i8], align 128, addrspace(5)\n%%item = call i32 @llvm.amdgcn.workitem.id.x()\nbr label %%loop")
	line("loop:\n%%u = phi i32 [0, %%entry], [%%next, %%loop]\n%%d = add i32 %%u, %%item")
	for n, arg := range t.Args {
		value := t.operand(n, line)
		names = append(names, fmt.Sprint("$", n), arg.String()+" "+value, fmt.Sprint("#", n), value)
	}
	line("%s", strings.NewReplacer(names...).Replace(t.Text))
	raw, stored, widen := t.Result.as(t.Result.Bits), t.Result.stored(), "zext"
	if raw == stored {
		widen = "bitcast"
	}
	line("%%raw = bitcast %s %%r to %s\n%%wide = %s %[2]s %%raw to %[4]s", t.Result, raw, widen, stored)
	line("%%to = getelementptr [%d x i8], ptr addrspace(1) %%out, i32 %%d", t.Result.stride())
	line("store %s %%wide, ptr addrspace(1) %%to, align 16", stored)
	line("%%next = add i32 %%u, %d\n%%more = icmp ult i32 %%next, %d", t.items, t.items*t.rounds)
	line("br i1 %%more, label %%loop, label %%exit\nexit:\nret void\n}")
	return w.String()
}

func (t *Trial) operand(n int, line func(string, ...any)) string {
	arg, value := t.Args[n], fmt.Sprintf("%%x%d", n)
	if t.sources[n] == constant {
		var lanes []string
		for _, x := range t.rows[n][0] {
			value = arg.literal(x)
			lanes = append(lanes, arg.times(0).String()+" "+value)
		}
		if arg.Lanes > 0 {
			value = "<" + strings.Join(lanes, ", ") + ">"
		}
	} else {
		raw, narrow := arg.as(arg.Bits), "trunc"
		if raw == arg.stored() {
			narrow = "bitcast"
		}
		line("%s.at = getelementptr [%d x i8], ptr addrspace(4) %%in%d, i32 %%%c", value, arg.stride(), n, t.sources[n])
		line("%s.wide = load %s, ptr addrspace(4) %[1]s.at, align 16", value, arg.stored())
		line("%s.raw = %s %s %[1]s.wide to %[4]s\n%[1]s = bitcast %[4]s %[1]s.raw to %[5]s", value, narrow, arg.stored(), raw, arg)
	}
	if t.signs[n] == '|' || t.signs[n] == '~' {
		line("%%size%d = call %s @llvm.fabs(%[2]s %s)", n, arg, value)
		value = fmt.Sprintf("%%size%d", n)
	}
	if t.signs[n] == '-' || t.signs[n] == '~' {
		line("%%negated%d = fneg %s %s", n, arg, value)
		value = fmt.Sprintf("%%negated%d", n)
	}
	return value
}

// Run returns the trial's results from a program that has its kernel.
func (t *Trial) Run(ctx context.Context, p *Build, name string) ([]byte, error) {
	buffers, err := run(ctx, p, name, t.items, t.buffers...)
	if err != nil {
		return nil, err
	}
	return buffers[0], nil
}

// Judge compares results with another build's or, if there are none, with the operation's definition.
func (t *Trial) Judge(results, reference []byte) error {
	size := t.Result.stored().Bits / 8
	for row := range t.items * t.rounds {
		for lane := range t.Result.count() {
			at, args := row*t.Result.stride()+lane*size, t.operands(row, lane)
			var want *big.Int
			if reference != nil {
				want = getBits(reference[at:][:size])
			} else if want = t.Define(args); want == nil {
				continue
			}
			want, got := t.Result.wrap(want), getBits(results[at:][:size])
			if !t.Result.agrees(got, want, t.ULPs) && (!t.Flush || !t.meetsDenormal(args, want)) {
				return fmt.Errorf("operands %#x (from %s, signs %q) give %#x in lane %d, want %#x", args, t.sources, t.signs, got, lane, want)
			}
		}
	}
	return nil
}

func (t *Trial) meetsDenormal(args []*big.Int, result *big.Int) bool {
	for n, x := range args {
		if t.Args[n].denormal(x) {
			return true
		}
	}
	// The least normal number may have been a denormal before rounding.
	return t.Result.denormal(result) || t.Result.denormal(new(big.Int).Sub(result, big.NewInt(1)))
}

// Try compiles and runs a trial, and judges it by its definition.
func (b *Bench) Try(ctx context.Context, t *Trial, c Config) error {
	p, err := b.Ours(ctx, t.Kernel("trial"), c)
	if err != nil {
		return err
	}
	results, err := t.Run(ctx, p, "trial")
	if err != nil {
		return err
	}
	return t.Judge(results, nil)
}

// Sweep tries each operation once, as a scalar or a vector and at some level, and reports those that fail.
func (b *Bench) Sweep(ctx context.Context, operations []Operation, c Config, r *rand.Rand, report func(*Trial, Config, error)) {
	for _, o := range operations {
		if lanes := []int{0, 0, 0, 0, 2, 2, 3, 4}[r.IntN(8)]; lanes > 0 && !strings.Contains(o.Text, ".fp16") {
			o = o.Vector(lanes)
		}
		t := NewTrial(o, r)
		t.Flush, c.Level = r.IntN(5) == 0, pick(r, wavepipe.O0, wavepipe.O2, wavepipe.O3, wavepipe.O3)
		if err := b.Try(ctx, t, c); err != nil {
			report(t, c, err)
		}
	}
}
