// Package spell writes names and strings as LLVM's text form has them.
package spell

var nameBytes = [256]bool{
	'$': true, '-': true, '.': true, '_': true,
	'0': true, true, true, true, true, true, true, true, true, true,
	'A': true, true, true, true, true, true, true, true, true, true, true, true, true,
	'N': true, true, true, true, true, true, true, true, true, true, true, true, true,
	'a': true, true, true, true, true, true, true, true, true, true, true, true, true,
	'n': true, true, true, true, true, true, true, true, true, true, true, true, true,
}

// IsNameByte reports whether c may stand in a name without quotes.
func IsNameByte(c byte) bool { return nameBytes[c] }

// Name appends a name, in quotes if it needs them.
func Name(b []byte, name string) []byte {
	plain := name != "" && (name[0] < '0' || name[0] > '9')
	for i := 0; plain && i < len(name); i++ {
		plain = IsNameByte(name[i])
	}
	if plain {
		return append(b, name...)
	}
	return Quoted(b, name)
}

// Quoted appends s in quotes.
func Quoted(b []byte, s string) []byte {
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '\\':
			b = append(b, `\\`...)
		case c < ' ' || c > '~' || c == '"':
			b = Escaped(b, c)
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

// Escaped appends c as a backslash and two hexadecimal digits.
func Escaped(b []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(b, '\\', digits[c>>4], digits[c&15])
}
