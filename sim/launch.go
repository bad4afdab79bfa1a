package sim

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/wavepipe/wavepipe/sim/internal/fp"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// The limits of a launch.
const (
	MaxBufferBytes = 1 << 30 // of all buffers together
	maxArgs        = 4096
	maxBlock       = 1024
)

// Launch says how to run one kernel, and what it must produce.
type Launch struct {
	Kernel string
	Grid   []int // work-items in one to three dimensions, each a multiple of Block's
	Block  []int // work-items of one work-group
	Args   []Arg // the explicit arguments; the hidden ones are filled in

	// DynamicLDS is the bytes of LDS that the launch adds to the kernel's own, as HIP's shared-memory size does.
	DynamicLDS int
	// Globals are global variables, each a buffer with a Name, to set to its Data before the run or to look at after it.
	Globals []Arg
}

// ArgKind says what a kernel argument is.
type ArgKind uint8

// The kinds of argument.
const (
	ValueArg  ArgKind = iota // Data is passed by value
	BufferArg                // a pointer to global memory that starts as Data
	LocalArg                 // a pointer to Size bytes of LDS
	NullArg                  // a null pointer to global memory
)

// Arg is a kernel argument. Its bytes are little-endian.
type Arg struct {
	Kind ArgKind
	Type Type // of the elements, for comparing
	Data []byte
	Size int

	Offset int    // of the pointer from the buffer's start, in bytes
	Name   string // a buffer with a name stays in its [Session], and a later argument with that name and no Data reuses it
	Atomic bool   // the kernel accesses the buffer only by atomics, so its loads and stores are no races
	Output string // the file that [Launch.Save] writes the buffer to
	Shape  []int  // for a .npy Output

	Expect   []byte  // if not nil, what the buffer must hold after the run
	Abs, Rel float64 // if not both zero, floats may differ by Abs + Rel*|expected|
}

// Type is an element type: i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32 or f64.
type Type string

// Number is a Go type that a kernel can take.
type Number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// Value returns an argument that is passed by value: a number, or the elements of a vector.
func Value[T Number](elements ...T) Arg {
	var zero T
	name := fmt.Sprintf("%T", zero)
	data, _ := binary.Append(nil, binary.LittleEndian, elements) // every Number has a fixed size
	return Arg{Type: Type(name[:1] + strconv.Itoa(8*binary.Size(zero))), Data: data}
}

// Buffer returns an argument that points at a copy of the elements.
func Buffer[T Number](elements []T) Arg {
	a := Value(elements...)
	a.Kind = BufferArg
	return a
}

// Elements returns a buffer's bytes as numbers.
func Elements[T Number](buffer []byte) []T {
	elements := make([]T, len(buffer)/binary.Size(T(0)))
	_, _ = binary.Decode(buffer, binary.LittleEndian, elements) // the length fits
	return elements
}

// size returns the bytes of an element, or zero if there is no such type.
func (t Type) size() int {
	switch t {
	case "i8", "u8":
		return 1
	case "i16", "u16", "f16", "bf16":
		return 2
	case "i32", "u32", "f32":
		return 4
	case "i64", "u64", "f64":
		return 8
	}
	return 0
}

func (t Type) float() (fp.Format, bool) {
	for format, name := range [...]Type{fp.F64: "f64", fp.F32: "f32", fp.F16: "f16", fp.BF16: "bf16"} {
		if t == name {
			return fp.Format(format), true
		}
	}
	return 0, false
}

func (t Type) element(data []byte, i int) uint64 {
	var raw [8]byte
	copy(raw[:], data[i*t.size():][:t.size()])
	return binary.LittleEndian.Uint64(raw[:])
}

func (t Type) show(bits uint64) string {
	width := 8 * t.size()
	if format, ok := t.float(); ok {
		return fmt.Sprintf("%s (%#0*x)", strconv.FormatFloat(format.Decode(bits), 'g', -1, max(width, 32)), width/4, bits)
	}
	if t[0] == 'i' {
		return strconv.FormatInt(int64(bits<<(64-width))>>(64-width), 10)
	}
	return strconv.FormatUint(bits, 10)
}

// dispatch checks the launch and returns its shape, with no arguments yet.
func (l *Launch) dispatch() (*machine.Dispatch, error) {
	d := &machine.Dispatch{Kernel: l.Kernel, Grid: [3]uint32{1, 1, 1}, Block: [3]uint32{1, 1, 1},
		Dimensions: max(len(l.Grid), len(l.Block))}
	if l.Kernel == "" {
		return nil, errors.New(`"kernel" must name the kernel`)
	}
	if err := setExtent(&d.Grid, "grid", l.Grid, math.MaxInt32); err != nil {
		return nil, err
	}
	if err := setExtent(&d.Block, "block", l.Block, maxBlock); err != nil {
		return nil, err
	}
	for axis := range d.Grid {
		if d.Grid[axis]%d.Block[axis] != 0 {
			return nil, fmt.Errorf("in %c the grid of %d is not a multiple of the block of %d", 'x'+axis, d.Grid[axis], d.Block[axis])
		}
	}
	if l.DynamicLDS < 0 || l.DynamicLDS > MaxBufferBytes {
		return nil, fmt.Errorf(`%d is no size for "dynamic_lds"`, l.DynamicLDS)
	}
	d.DynamicLDS = uint32(l.DynamicLDS)
	if len(l.Args) > maxArgs {
		return nil, fmt.Errorf("%d arguments are more than the limit of %d", len(l.Args), maxArgs)
	}
	total := 0
	for i := range l.Args {
		if err := l.Args[i].check(); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i, err)
		}
		if total += len(l.Args[i].Data); total > MaxBufferBytes {
			return nil, errTooLarge
		}
	}
	for i := range l.Globals {
		if err := l.Globals[i].check(); err != nil {
			return nil, fmt.Errorf("global %q: %w", l.Globals[i].Name, err)
		}
	}
	return d, nil
}

var errTooLarge = errors.New("the buffers take more than the limit of 1 GiB")

func setExtent(to *[3]uint32, name string, extent []int, limit int) error {
	if len(extent) < 1 || len(extent) > 3 {
		return fmt.Errorf("%q must have one to three numbers", name)
	}
	for axis, n := range extent {
		if n < 1 || n > limit {
			return fmt.Errorf("%q has %d, and its numbers must be from 1 to %d", name, n, limit)
		}
		to[axis] = uint32(n)
	}
	return nil
}

func (a *Arg) reuses() bool { return a.Name != "" && a.Data == nil }

func (a *Arg) check() error {
	switch {
	case a.Kind > NullArg:
		return fmt.Errorf("there is no kind %d", a.Kind)
	case a.Kind == LocalArg && (a.Size < 0 || a.Size > MaxBufferBytes):
		return fmt.Errorf("%d is no size for local memory", a.Size)
	case a.Kind == ValueArg && len(a.Data) == 0:
		return errors.New("the value is empty")
	case a.Kind != BufferArg && (a.Name != "" || a.Atomic || a.Output != "" || a.Offset != 0):
		return errors.New(`only a buffer can have an "offset", a "name" or an "output", or be "atomic"`)
	case a.Offset < 0 || a.Offset > MaxBufferBytes:
		return fmt.Errorf("%d is no offset in a buffer", a.Offset)
	case a.Expect == nil:
		return nil
	case a.Kind != BufferArg:
		return errors.New("only a buffer can have an expected result")
	case a.Type.size() == 0:
		return unknownType(a.Type)
	case len(a.Expect) != len(a.Data) && !a.reuses():
		return fmt.Errorf("the buffer has %d bytes, and the expected result %d", len(a.Data), len(a.Expect))
	case !(a.Abs >= 0 && a.Rel >= 0):
		return errors.New("a tolerance cannot be negative")
	}
	return wholeElements(a.Type, a.Expect)
}

func unknownType(t Type) error {
	return fmt.Errorf("the type %q is not one of i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64", t)
}

func wholeElements(t Type, data []byte) error {
	if len(data)%t.size() != 0 {
		return fmt.Errorf("%d bytes are not a whole number of %s elements", len(data), t)
	}
	return nil
}
