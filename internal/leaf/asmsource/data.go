package asmsource

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Data is the bytes that a directive stands for.
type Data struct {
	Bytes []byte
	// Fields are the places that depend on addresses; Bytes has zeros there.
	Fields []Field
}

// Field is a place in [Data] that holds an address or a distance.
type Field struct {
	Offset, Size int
	Value
}

var integerSizes = map[string]int{
	".byte": 1, ".short": 2, ".2byte": 2, ".hword": 2, ".value": 2, ".long": 4, ".int": 4, ".4byte": 4, ".quad": 8, ".8byte": 8,
}

// Data returns nil for a statement that is no data directive.
func (s *Scope) Data(st Statement) (*Data, error) {
	d := &Data{}
	switch st.Name {
	case ".fill", ".space", ".skip", ".zero":
		return d, s.fill(d, st)
	case ".ascii", ".asciz", ".string":
		return d, d.strings(st)
	case ".float", ".single", ".double":
		return d, d.floats(st)
	}
	size := integerSizes[st.Name]
	if size == 0 {
		return nil, nil
	}
	for text := range strings.SplitSeq(st.Operands, ",") {
		v, err := s.Evaluate(text)
		if err != nil {
			return nil, err
		}
		if !v.IsNumber() {
			d.Fields, v.Number = append(d.Fields, Field{len(d.Bytes), size, v}), 0
		} else if !Fits(v.Number, size) {
			return nil, fmt.Errorf("%d is too large for %s", v.Number, st.Name)
		}
		d.put(uint64(v.Number), size)
	}
	return d, nil
}

// Fits reports whether so many bytes hold a number, with or without a sign.
func Fits(n int64, size int) bool { return n>>(8*size) == 0 || n>>(8*size-1) == -1 }

func (d *Data) put(bits uint64, size int) {
	d.Bytes = binary.LittleEndian.AppendUint64(d.Bytes, bits)[:len(d.Bytes)+size]
}

// Numbers reads a directive's operands over their defaults. An empty one keeps its default.
func (s *Scope) Numbers(st Statement, values ...*int64) (err error) {
	for i, text := range strings.Split(st.Operands, ",") {
		if i >= len(values) {
			return fmt.Errorf("%s has too many operands", st.Name)
		}
		if strings.TrimSpace(text) != "" || i == 0 {
			if *values[i], err = s.Number(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Scope) fill(d *Data, st Statement) error {
	var count, value int64
	size, operands := int64(1), []*int64{&count, &value}
	if st.Name == ".fill" {
		operands = []*int64{&count, &size, &value}
	}
	if err := s.Numbers(st, operands...); err != nil {
		return err
	}
	if count < 0 || count > math.MaxInt32 || size < 0 || size > 8 {
		return fmt.Errorf("%s has a count or size that is out of range", st.Name)
	}
	s.spend(int(count * max(size, 1)))
	for range count {
		d.put(uint64(uint32(value)), int(size))
	}
	return nil
}

func (d *Data) floats(st Statement) error {
	for text := range strings.SplitSeq(st.Operands, ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		switch {
		case err != nil:
			return fmt.Errorf("%q is no number", text)
		case st.Name == ".double":
			d.put(math.Float64bits(x), 8)
		default:
			d.put(uint64(math.Float32bits(float32(x))), 4)
		}
	}
	return nil
}

func (d *Data) strings(st Statement) error {
	for rest := st.Operands; rest != ""; rest = strings.TrimLeft(rest, blanks+",") {
		quoted := commentOrString().FindString(rest)
		if !strings.HasPrefix(quoted, `"`) || !strings.HasPrefix(rest, quoted) {
			return fmt.Errorf("%s needs strings in quotes", st.Name)
		}
		for text := quoted[1 : len(quoted)-1]; text != ""; {
			c, size := text[0], 1
			if c == '\\' {
				if c, size = escape(text[1:]); size == 0 {
					return fmt.Errorf("%s has an unknown escape", quoted)
				}
				size++
			}
			d.Bytes, text = append(d.Bytes, c), text[size:]
		}
		if rest = rest[len(quoted):]; st.Name != ".ascii" {
			d.Bytes = append(d.Bytes, 0)
		}
	}
	return nil
}

// escape reads what follows a backslash.
func escape(text string) (c byte, size int) {
	if i := strings.IndexByte(`bfnrt"\`, text[0]); i >= 0 {
		return "\b\f\n\r\t\"\\"[i], 1
	}
	base, start, end := 8, 0, min(len(text)-len(strings.TrimLeft(text, "01234567")), 3)
	if text[0] == 'x' {
		base, start, end = 16, 1, len(text)-len(strings.TrimLeft(text[1:], "0123456789abcdefABCDEF"))
	}
	n, err := strconv.ParseUint(text[start:end], base, 64)
	if err != nil {
		return 0, 0
	}
	return byte(n), end
}

// Alignment returns the bytes that a directive aligns to, or 0 for any other statement.
func (s *Scope) Alignment(st Statement) (int64, error) {
	var n, padding, most int64
	if st.Name != ".align" && !strings.HasPrefix(st.Name, ".p2align") && !strings.HasPrefix(st.Name, ".balign") {
		return 0, nil
	}
	if err := s.Numbers(st, &n, &padding, &most); err != nil {
		return 0, err
	}
	if strings.HasPrefix(st.Name, ".p2align") {
		n = 1 << min(uint64(n), 32)
	}
	if n = max(n, 1); n&(n-1) != 0 || n > 1<<16 {
		return 0, fmt.Errorf("%s needs a power of two up to 65536", st.Name)
	}
	return n, nil
}
