package sim

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

const launchVersion = 1

type launchFile struct {
	Version int       `json:"version"`
	Kernel  string    `json:"kernel"`
	Grid    []int     `json:"grid"`
	Block   []int     `json:"block"`
	Args    []argFile `json:"args"`

	DynamicLDS int `json:"dynamic_lds"`
}

type argFile struct {
	Type       Type            `json:"type"`
	Value      json.RawMessage `json:"value"`
	File       *string         `json:"file"`
	Data       json.RawMessage `json:"data"`
	Count      *int            `json:"count"`
	Local      *int            `json:"local"`
	Expect     json.RawMessage `json:"expect"`
	ExpectFile *string         `json:"expect_file"`
	Abs        *float64        `json:"abs"`
	Rel        *float64        `json:"rel"`
}

// ReadLaunch reads a launch file and the files that it names.
func ReadLaunch(path string) (*Launch, error) {
	text, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	l, err := ParseLaunch(text, func(name string) ([]byte, error) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(path), name)
		}
		return readLimited(name)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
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
	text = textfile.Normalize(text)
	if kind := textfile.Binary(text); kind != "" {
		return nil, fmt.Errorf("this is %s, not a launch file, which is JSON and follows the code object", kind)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New(`the launch file is empty; it needs a JSON object with "kernel", "grid", "block" and "args"`)
	}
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
	if read == nil {
		read = func(name string) ([]byte, error) { return nil, fmt.Errorf("the file %q cannot be read here", name) }
	}
	l, room := &Launch{Kernel: file.Kernel, Grid: file.Grid, Block: file.Block, DynamicLDS: file.DynamicLDS}, MaxBufferBytes
	for i := range file.Args {
		a, err := file.Args[i].parse(read, room)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i, err)
		}
		if l.Args, room = append(l.Args, a), room-max(len(a.Data), len(a.Expect)); room < 0 {
			return nil, errTooLarge
		}
	}
	if _, err := l.dispatch(); err != nil {
		return nil, err
	}
	return l, nil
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
		return fmt.Errorf("%s: %q cannot take this %s", place(wrong.Offset), strings.ToLower(wrong.Field), wrong.Value)
	}
	return errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown key", 1))
}

func (f *argFile) parse(read func(string) ([]byte, error), room int) (a Arg, err error) {
	given := 0
	for _, present := range [...]bool{f.Value != nil, f.File != nil, f.Data != nil, f.Count != nil, f.Local != nil} {
		if present {
			given++
		}
	}
	a = Arg{Kind: BufferArg, Type: f.Type}
	switch {
	case given != 1:
		return a, errors.New(`it needs exactly one of "value", "file", "data", "count" and "local"`)
	case f.Local != nil && (f.Expect != nil || f.ExpectFile != nil):
		return a, errors.New("only a buffer can have an expected result")
	case f.Local != nil:
		return Arg{Kind: LocalArg, Size: *f.Local}, nil
	case f.Type.size() == 0:
		return a, unknownType(f.Type)
	case f.Value != nil:
		a.Kind = ValueArg
		a.Data, err = f.Type.parseNumbers(f.Value)
	case f.Data != nil:
		a.Data, err = f.Type.parseNumbers(f.Data)
	case f.File != nil:
		if a.Data, err = read(*f.File); err == nil {
			err = wholeElements(f.Type, a.Data)
		}
	case *f.Count < 0:
		err = errors.New(`"count" cannot be negative`)
	case *f.Count > room/f.Type.size():
		err = errTooLarge
	default:
		a.Data = make([]byte, *f.Count*f.Type.size())
	}
	if err != nil {
		return a, err
	}
	return a, f.parseExpectation(&a, read)
}

func (f *argFile) parseExpectation(a *Arg, read func(string) ([]byte, error)) (err error) {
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
	case f.Expect != nil:
		a.Expect, err = f.Type.parseNumbers(f.Expect)
	case f.ExpectFile != nil:
		if a.Expect, err = read(*f.ExpectFile); a.Expect == nil {
			a.Expect = []byte{}
		}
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
