package printf

import (
	"encoding/binary"
	"math"
	"testing"
)

func message(format string, args ...any) []byte {
	out := make([]byte, 8)
	for _, arg := range append([]any{format}, args...) {
		switch arg := arg.(type) {
		case string:
			out = append(append(out, arg...), make([]byte, 8-len(arg)%8)...)
		case float64:
			out = binary.LittleEndian.AppendUint64(out, math.Float64bits(arg))
		case int:
			out = binary.LittleEndian.AppendUint64(out, uint64(arg))
		}
	}
	return out
}

// The texts are those of the C library.
func TestMessages(t *testing.T) {
	for want, m := range map[string][]byte{
		"-1 4294967295 18446744073709551615 -1 ff": message("%d %u %llu %hhd %hhx", 0xffffffff, -1, -1, 255, -1),
		"[   42] [42   ] [+0042] [0x2a] [0] 100%":  message("[%5d] [%*d] [%+05d] [%#x] [%#x] 100%%", 42, -5, 42, 42, 42, 0),
		"1.500000 1.50e+00 1e+06 0.3 0x1.8p+0":     message("%f %.2e %g %g %a", 1.5, 1.5, 1e6, 0.1+0.2, 1.5),
		"-inf   nan INF":                           message("%f %05g %E", math.Inf(-1), math.NaN(), math.Inf(1)),
		"12345678|ab|x|0x10|%d":                    message("%s|%.2s|%c|%p|%d", "12345678", "abc", int('x'), 16),
	} {
		if got := string(AppendMessage(nil, m)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOpenCLsBuffer(t *testing.T) {
	buffer := []byte("\x02\x00\x00\x00\x01\x00\xfe\xff\x03\x00\x00\x00hi\x00\x00\x01\x00\x00\x00\x09")
	if got := string(AppendBuffer(nil, buffer, []string{`1:0:end\n`, `2:2:8:4:%v3hd\72 %s\n`})); got != "1,-2,3: hi\nend\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzAnyBytes(f *testing.F) {
	f.Add(message("%v16hhd %*.*f %s", 1, 2, 3, 4.0), "1:2:4:4:%d %v9999f")
	f.Fuzz(func(_ *testing.T, data []byte, format string) {
		AppendBuffer(AppendMessage(nil, data), data, []string{format})
	})
}
