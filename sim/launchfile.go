package sim

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

const launchVersion = 1

type launchFile struct {
	Version int `json:"version"`
	oneLaunch
	Launches []oneLaunch `json:"launches"`
}

type oneLaunch struct {
	Kernel     string    `json:"kernel"`
	Grid       []int     `json:"grid"`
	Block      []int     `json:"block"`
	DynamicLDS int       `json:"dynamic_lds,omitempty"`
	Args       []argFile `json:"args"`
	Globals    []argFile `json:"globals,omitempty"`
}

type argFile struct {
	Type       Type            `json:"type,omitempty"`
	Value      json.RawMessage `json:"value,omitempty"`
	File       *string         `json:"file,omitempty"`
	Data       json.RawMessage `json:"data,omitempty"`
	Count      *int            `json:"count,omitempty"`
	Local      *int            `json:"local,omitempty"`
	Null       bool            `json:"null,omitempty"`
	Offset     int             `json:"offset,omitempty"`
	Name       string          `json:"name,omitempty"`
	Atomic     bool            `json:"atomic,omitempty"`
	Expect     json.RawMessage `json:"expect,omitempty"`
	ExpectFile *string         `json:"expect_file,omitempty"`
	Abs        *float64        `json:"abs,omitempty"`
	Rel        *float64        `json:"rel,omitempty"`
	Output     string          `json:"output,omitempty"`
	Shape      []int           `json:"shape,omitempty"`
}

// ReadLaunch reads a launch file that has one launch, and the files that it names.
func ReadLaunch(path string) (*Launch, error) { return onlyLaunch(ReadLaunches(path)) }

func onlyLaunch(launches []*Launch, err error) (*Launch, error) {
	if err != nil {
		return nil, err
	}
	if len(launches) > 1 {
		return nil, fmt.Errorf("the launch file has %d launches, and only one can be used here", len(launches))
	}
	return launches[0], nil
}

// ReadLaunches reads a launch file and the files that it names. Its launches are to be run in one [Session].
func ReadLaunches(path string) ([]*Launch, error) { return ReadLaunchesWith(path, readLimited) }

// ReadLaunchesWith is ReadLaunches with another source of files.
func ReadLaunchesWith(path string, read func(path string) ([]byte, error)) ([]*Launch, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	locate := func(name string) string {
		if name == "" || filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(path), name)
	}
	launches, err := parseLaunches(text, &launchParser{locate: locate, read: read})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return launches, nil
}

func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > MaxBufferBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	return io.ReadAll(io.LimitReader(f, MaxBufferBytes+1))
}

// ParseLaunch parses the text of a launch file. It gets the files that the text names from read, which may be nil.
func ParseLaunch(text []byte, read func(name string) ([]byte, error)) (*Launch, error) {
	if read == nil {
		read = func(name string) ([]byte, error) { return nil, fmt.Errorf("the file %q cannot be read here", name) }
	}
	return onlyLaunch(parseLaunches(text, &launchParser{locate: func(name string) string { return name }, read: read}))
}

// quoteNonFinite turns NaN and Infinity, as Python writes them, into strings.
func quoteNonFinite(text []byte) []byte {
	var out []byte
	done, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range [...][2]string{{"NaN", `"nan"`}, {"Infinity", `"inf"`}, {"-Infinity", `"-inf"`}} {
				if i >= done && bytes.HasPrefix(text[i:], []byte(word[0])) {
					out, done = append(append(out, text[done:i]...), word[1]...), i+len(word[0])
				}
			}
		}
	}
	if done == 0 {
		return text
	}
	return append(out, text[done:]...)
}

func parseLaunches(text []byte, p *launchParser) ([]*Launch, error) {
	text = textfile.Normalize(text)
	if kind := textfile.Binary(text); kind != "" {
		return nil, fmt.Errorf("this is %s, not a launch file, which is JSON and follows the code object", kind)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New(`the launch file is empty; it needs a JSON object with "kernel", "grid", "block" and "args"`)
	}
	text = quoteNonFinite(text)
	// The version comes first, since a later one may have keys that this one lacks.
	var header struct{ Version *int }
	if err := json.Unmarshal(text, &header); err != nil {
		return nil, explainJSON(text, err)
	}
	if v := header.Version; v != nil && *v != launchVersion {
		return nil, fmt.Errorf("the launch file has version %d, and this simulator reads version %d", *v, launchVersion)
	}
	var file launchFile
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return nil, explainJSON(text, err)
	}
	p.room, p.named = MaxBufferBytes, map[string]Arg{}
	if file.Launches == nil {
		l, err := p.launch(&file.oneLaunch)
		return []*Launch{l}, err
	}
	if len(file.Launches) == 0 || !reflect.ValueOf(file.oneLaunch).IsZero() {
		return nil, errors.New(`"launches" must list at least one launch, and have only "version" beside it`)
	}
	launches := make([]*Launch, len(file.Launches))
	for i := range launches {
		var err error
		if launches[i], err = p.launch(&file.Launches[i]); err != nil {
			return nil, fmt.Errorf("launch %d: %w", i, err)
		}
	}
	return launches, nil
}

type launchParser struct {
	locate func(name string) string
	read   func(path string) ([]byte, error)
	room   int // bytes that buffers may still take
	named  map[string]Arg
}

func (p *launchParser) launch(f *oneLaunch) (*Launch, error) {
	l := &Launch{Kernel: f.Kernel, Grid: f.Grid, Block: f.Block, DynamicLDS: f.DynamicLDS}
	for i := range f.Args {
		a, err := p.argument(&f.Args[i])
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i, err)
		}
		l.Args = append(l.Args, a)
	}
	for i := range f.Globals {
		if f.Globals[i].Name == "" {
			return nil, fmt.Errorf(`global %d needs a "name"`, i)
		}
		g, err := p.parse(&f.Globals[i])
		if err != nil {
			return nil, fmt.Errorf("global %q: %w", g.Name, err)
		}
		l.Globals = append(l.Globals, g)
	}
	_, err := l.dispatch()
	return l, err
}

// argument parses an argument. One that names an earlier buffer takes its type and shape from there.
func (p *launchParser) argument(f *argFile) (Arg, error) {
	earlier, known := p.named[f.Name]
	if f.Type = cmp.Or(f.Type, earlier.Type); f.Shape == nil {
		f.Shape = earlier.Shape
	}
	a, err := p.parse(f)
	switch {
	case err != nil:
	case a.reuses() && !known:
		err = fmt.Errorf("no earlier argument has made a buffer %q", a.Name)
	case known && a.Expect != nil && len(a.Expect) != len(earlier.Data):
		err = fmt.Errorf("the buffer has %d bytes, and the expected result %d", len(earlier.Data), len(a.Expect))
	case a.Name != "" && !known:
		p.named[a.Name] = a
	}
	return a, err
}

func explainJSON(text []byte, err error) error {
	place := func(offset int64) string {
		before := text[:min(max(int(offset)-1, 0), len(text))]
		return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte{'\n'})+1, len(before)-bytes.LastIndexByte(before, '\n'))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: not valid JSON: %w", place(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return errors.New("a launch file is one JSON object")
		}
		return fmt.Errorf("%s: %q cannot take this %s", place(wrong.Offset), strings.TrimPrefix(strings.ToLower(wrong.Field), "onelaunch."), wrong.Value)
	}
	return errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown key", 1))
}

func (p *launchParser) parse(f *argFile) (a Arg, err error) {
	given := 0
	for _, present := range [...]bool{f.Value != nil, f.File != nil, f.Data != nil, f.Count != nil, f.Local != nil, f.Null} {
		if present {
			given++
		}
	}
	a = Arg{Kind: BufferArg, Type: f.Type, Name: f.Name, Atomic: f.Atomic, Output: p.locate(f.Output), Shape: f.Shape, Offset: f.Offset}
	switch {
	case given > 1 || given == 0 && f.Name == "":
		return a, errors.New(`it needs exactly one of "value", "file", "data", "count" and "local"`)
	case (f.Local != nil || f.Null) && (f.Expect != nil || f.ExpectFile != nil):
		return a, errors.New("only a buffer can have an expected result")
	case f.Local != nil:
		a.Kind, a.Type, a.Size = LocalArg, "", *f.Local
	case f.Null:
		a.Kind = NullArg
	case f.File != nil:
		a.Data, err = p.readArray(*f.File, &a)
	case given == 0:
	case f.Type.size() == 0:
		return a, unknownType(f.Type)
	case f.Value != nil:
		a.Kind = ValueArg
		a.Data, err = f.Type.parseNumbers(f.Value)
	case f.Data != nil:
		a.Data, err = f.Type.parseNumbers(f.Data)
	case *f.Count < 0:
		err = errors.New(`"count" cannot be negative`)
	case *f.Count > p.room/f.Type.size():
		err = errTooLarge
	default:
		a.Data = make([]byte, *f.Count*f.Type.size())
	}
	if err == nil {
		err = p.parseExpectation(f, &a)
	}
	if p.room -= max(len(a.Data), len(a.Expect)); p.room < 0 {
		return a, errTooLarge
	}
	return a, err
}

// readArray reads a buffer's file. A .npy one gives the argument the type and the shape that it lacks.
func (p *launchParser) readArray(name string, a *Arg) ([]byte, error) {
	file, err := p.read(p.locate(name))
	if err != nil {
		return nil, err
	}
	contents, err := parseArray(file)
	if err == nil {
		a.Type, err = contents.typed(a.Type)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case a.Type.size() == 0:
		return nil, unknownType(a.Type)
	case a.Shape == nil:
		a.Shape = contents.shape
	}
	return contents.data, wholeElements(a.Type, contents.data)
}

func (p *launchParser) parseExpectation(f *argFile, a *Arg) (err error) {
	if f.Abs != nil {
		a.Abs = *f.Abs
	}
	if f.Rel != nil {
		a.Rel = *f.Rel
	}
	if (f.Abs != nil || f.Rel != nil) && a.Abs == 0 && a.Rel == 0 {
		a.Rel = math.SmallestNonzeroFloat64 // a tolerance of zero still lets the two zeros match
	}
	switch {
	case f.Expect != nil && f.ExpectFile != nil:
		return errors.New(`it has both "expect" and "expect_file"`)
	case f.Expect != nil && a.Type.size() == 0:
		return unknownType(a.Type)
	case f.Expect != nil:
		a.Expect, err = a.Type.parseNumbers(f.Expect)
	case f.ExpectFile != nil:
		a.Expect, err = p.readArray(*f.ExpectFile, a)
	}
	return err
}

// parseNumbers encodes a number or a list of numbers.
func (t Type) parseNumbers(raw json.RawMessage) ([]byte, error) {
	list := []json.RawMessage{raw}
	if raw[0] == '[' {
		list = nil
		if err := json.Unmarshal(raw, &list); err != nil {
			return nil, err
		}
	}
	data := make([]byte, 0, len(list)*t.size()+8)
	for _, number := range list {
		bits, ok := t.parseNumber(string(number))
		if !ok {
			return nil, fmt.Errorf("%.40s is not a number of type %s", number, t)
		}
		data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.size()]
	}
	return data, nil
}

func (t Type) parseNumber(text string) (uint64, bool) {
	width := 8 * t.size()
	if format, ok := t.float(); ok {
		if text == `"nan"` || text == `"inf"` || text == `"-inf"` {
			text = strings.Trim(text, `"`)
		}
		x, err := strconv.ParseFloat(text, 64)
		if format == fp.F32 {
			x, err = strconv.ParseFloat(text, 32)
		}
		return format.Encode(x, fp.Nearest, false), err == nil
	}
	if whole, fraction, ok := strings.Cut(text, "."); ok && strings.Trim(fraction, "0") == "" {
		text = whole
	}
	if t[0] == 'i' {
		n, err := strconv.ParseInt(text, 10, width)
		return uint64(n), err == nil
	}
	n, err := strconv.ParseUint(text, 10, width)
	return n, err == nil
}
