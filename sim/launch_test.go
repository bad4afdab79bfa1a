package sim_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/sim"
)

const launchText = `{"version": 1, "kernel": "k", "grid": [8, 2], "block": [4],
 "args": [{"type": "f16", "value": [1, -2.5]}, {"type": "u64", "value": 18446744073709551615}, {"local": 256},
  {"type": "i16", "file": "x.bin", "expect": [-1]}, {"type": "f32", "count": 1, "expect": ["inf"], "rel": 0.5}]}`

func readSample(string) ([]byte, error) { return []byte{1, 2}, nil }

func TestLaunchFilesAsPeopleSaveThem(t *testing.T) {
	want := &sim.Launch{Kernel: "k", Grid: []int{8, 2}, Block: []int{4}, Args: []sim.Arg{
		{Type: "f16", Data: []byte{0, 0x3c, 0, 0xc1}}, sim.Value[uint64](math.MaxUint64), {Kind: sim.LocalArg, Size: 256},
		{Kind: sim.BufferArg, Type: "i16", Data: []byte{1, 2}, Expect: []byte{255, 255}},
		{Kind: sim.BufferArg, Type: "f32", Data: make([]byte, 4), Expect: []byte{0, 0, 0x80, 0x7f}, Rel: 0.5},
	}}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(launchText, ""), "\x00") + "\x00"
	for _, text := range []string{launchText, "\ufeff" + strings.ReplaceAll(launchText, "\n", "\r\n"), utf16} {
		if diff := cmp.Diff(want, must(sim.ParseLaunch([]byte(text), readSample))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadLaunchFiles(t *testing.T) {
	arg := func(text string) string { return `{"kernel": "k", "grid": [1], "block": [1], "args": [` + text + `]}` }
	for text, want := range map[string]string{
		" \n":                                              "is empty",
		"\x7fELF\x02\x01\x01\x00":                          "an ELF file",
		"{\n  \"kernel\" 1}":                               "line 2, column 12",
		"[]":                                               "one JSON object",
		`{"version": 2, "new": 1}`:                         "has version 2",
		`{"kernal": "k"}`:                                  `unknown key "kernal"`,
		`{"grid": "big"}`:                                  `"grid" cannot take this string`,
		`{"kernel": "k"}`:                                  `"grid" must have one to three numbers`,
		arg(`{"type": "f32"}`):                             "argument 0: it needs exactly one of",
		arg(`{"local": -1}`):                               "no size",
		arg(`{"value": 1}`):                                `the type "" is not one of`,
		arg(`{"type": "u8", "data": [256]}`):               "256 is not a number of type u8",
		arg(`{"type": "i32", "value": 1.5}`):               "1.5 is not a number",
		arg(`{"type": "i32", "value": []}`):                "empty",
		arg(`{"type": "i32", "file": "x"}`):                "2 bytes are not a whole number of i32",
		arg(`{"type": "f64", "count": 99999999999}`):       "limit",
		arg(`{"type": "u8", "count": 2, "expect": [1]}`):   "the buffer has 2 bytes, and the expected result 1",
		arg(`{"type": "u8", "value": 2, "expect": [1]}`):   "only a buffer",
		`{"kernel": "k", "grid": [6, 3], "block": [2, 2]}`: "in y the grid of 3 is not a multiple",
		arg(`{"name": "x"}`):                               `no earlier argument has made a buffer "x"`,
		arg(`{"local": 4, "output": "x"}`):                 "only a buffer",
		`{"kernel": "k", "launches": [{}]}`:                `only "version" beside it`,
		`{"launches": [{"kernel": "k"}]}`:                  `launch 0: "grid" must`,
		`{"globals": [{}]}`:                                `needs a "name"`,
		`{"kernel": "k", "grid": [6], "block": [0]}`:       "from 1 to 1024",
	} {
		if _, err := sim.ParseLaunch([]byte(text), readSample); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

func TestFloatsAreComparedAsTheFormatSays(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		got, want, abs, rel float64
		match               bool
	}{
		{1, 1, 0, 0, true}, {0, math.Copysign(0, -1), 0, 0, false}, {-nan, nan, 0, 0, true}, {nan, 1, inf, 0, false},
		{1, inf, 1, 1, false}, {-inf, inf, 1, 1, false}, {11.5, 10, 0.5, 0.1, true}, {11.6, 10, 0.5, 0.1, false},
	} {
		arg := sim.Buffer([]float64{5, c.got})
		arg.Expect, arg.Abs, arg.Rel = sim.Value(5, c.want).Data, c.abs, c.rel
		err := (&sim.Launch{Args: []sim.Arg{arg}}).Check(&sim.Result{Buffers: [][]byte{arg.Data}})
		if m, differs := errors.AsType[*sim.Mismatch](err); differs == c.match || differs && m.Index != 1 {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
