// Package printf formats what kernels print, as C's printf does.
package printf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// maxWidth bounds a field, since a kernel may give any number for it.
const maxWidth = 1 << 12

// arguments gives the bytes of the next argument, or nil.
type arguments func(isString bool) []byte

// AppendMessage formats a message of ROCm's: a word that names the stream, the format, and arguments in words of eight bytes.
func AppendMessage(out, message []byte) []byte {
	next := func(isString bool) (arg []byte) {
		size := 8
		if isString {
			size = (len(cString(message)) + 8) &^ 7
		}
		size = min(size, len(message))
		arg, message = message[:size], message[size:]
		return arg
	}
	next(false)
	return appendFormat(out, cString(next(true)), next)
}

// AppendBuffer formats OpenCL's printf buffer, where each entry is a format's number and its arguments.
// The formats are the metadata's: NUMBER:COUNT:SIZE:...:TEXT.
func AppendBuffer(out, buffer []byte, formats []string) []byte {
	byNumber := map[string]string{}
	for _, format := range formats {
		number, rest, _ := strings.Cut(format, ":")
		byNumber[number] = rest
	}
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\a`, "\a", `\b`, "\b", `\f`, "\f", `\v`, "\v", `\72`, ":")
	for len(buffer) >= 4 {
		rest, known := byNumber[fmt.Sprint(binary.LittleEndian.Uint32(buffer))]
		if buffer = buffer[4:]; !known {
			break
		}
		number := func() (n int) {
			field, after, _ := strings.Cut(rest, ":")
			n, _ = strconv.Atoi(field)
			rest = after
			return min(max(n, 0), len(buffer))
		}
		args := make([][]byte, number())
		for i := range args {
			size := number()
			args[i], buffer = buffer[:size], buffer[size:]
		}
		out = appendFormat(out, unescape.Replace(rest), func(bool) (arg []byte) {
			if len(args) > 0 {
				arg, args = args[0], args[1:]
			}
			return arg
		})
	}
	return out
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

func unsigned(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

var conversion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%([-+ #0]*)(\*|\d*)(\.(?:\*|\d*))?(?:v(\d+))?(hh|hl|h|ll|l|[jztL])?([diouxXcspfFeEgGaA%])`)
})

// spec is one conversion. A negative precision is none.
type spec struct {
	flags, length    string
	width, precision int
	verb             byte
}

func appendFormat(out []byte, format string, next arguments) []byte {
	return append(out, conversion().ReplaceAllStringFunc(format, func(text string) string {
		parts := conversion().FindStringSubmatch(text)
		if parts[6] == "%" {
			return "%"
		}
		number := func(field string) int {
			n, _ := strconv.Atoi(field)
			if field == "*" {
				n = int(int32(unsigned(next(false))))
			}
			return min(max(n, -maxWidth), maxWidth)
		}
		s := spec{flags: parts[1], width: number(parts[2]), precision: -1, length: parts[5], verb: parts[6][0]}
		if s.width < 0 {
			s.flags, s.width = s.flags+"-", -s.width
		}
		if parts[3] != "" {
			s.precision = number(parts[3][1:])
		}
		arg := next(s.verb == 's')
		if len(arg) == 0 {
			return text
		}
		count := max(number(parts[4]), 1)
		size, items := len(arg)/(count+count&1*min(count-1, 1)), make([]string, count) // three are kept as four
		for i := range items {
			items[i] = s.format(arg[i*size:][:size])
		}
		return strings.Join(items, ",")
	})...)
}

func (s spec) format(arg []byte) string {
	bits, width := unsigned(arg), map[string]int{"hh": 8, "h": 16, "": 32, "hl": 32}[s.length]
	if width == 0 || width > 8*len(arg) {
		width = min(8*len(arg), 64)
	}
	switch s.verb {
	case 's':
		return s.without("0").sprint('s', cString(arg))
	case 'c':
		return s.without("0").sprint('s', string(arg[:min(len(arg), 1)]))
	case 'p':
		return s.without("0").sprint('s', fmt.Sprintf("%#x", bits))
	case 'd', 'i':
		return s.sprint('d', int64(bits<<(64-width))>>(64-width))
	case 'u':
		return s.without("+ ").sprint('d', bits<<(64-width)>>(64-width))
	case 'o', 'x', 'X':
		if bits = bits << (64 - width) >> (64 - width); bits == 0 {
			s = s.without("#")
		}
		return s.without("+ ").sprint(s.verb, bits)
	}
	return s.float(map[int]fp.Format{2: fp.F16, 4: fp.F32, 8: fp.F64}[len(arg)].Decode(bits))
}

func (s spec) float(x float64) string {
	if x-x != 0 {
		text := strings.ToLower(strings.TrimPrefix(fmt.Sprint(math.Abs(x)), "+"))
		if math.Signbit(x) {
			text = "-" + text
		}
		if s.precision = -1; s.verb < 'a' {
			text = strings.ToUpper(text)
		}
		return s.without("0").sprint('s', text)
	}
	if s.verb|0x20 == 'a' {
		return strings.NewReplacer("p+0", "p+", "p-0", "p-", "P+0", "P+", "P-0", "P-").Replace(s.sprint(s.verb-'a'+'x', x))
	}
	if s.precision < 0 {
		s.precision = 6
	}
	return s.sprint(s.verb, x)
}

func (s spec) without(flags string) spec {
	s.flags = strings.Map(func(r rune) rune {
		if strings.ContainsRune(flags, r) {
			return -1
		}
		return r
	}, s.flags)
	return s
}

func (s spec) sprint(verb byte, value any) string {
	format := "%" + s.flags
	if s.width > 0 {
		format += strconv.Itoa(s.width)
	}
	if s.precision >= 0 {
		format += "." + strconv.Itoa(s.precision)
	}
	return fmt.Sprintf(format+string(verb), value)
}
