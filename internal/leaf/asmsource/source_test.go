package asmsource

import (
	"strings"
	"testing"
)

func expand(t *testing.T, text string) (string, error) {
	t.Helper()
	list, err := NewScope(func(int) {}).Expand(text)
	var lines []string
	for _, s := range list {
		lines = append(lines, s.String())
	}
	return strings.Join(lines, "|"), err
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"a: b: op x ; c\n# d\n/* e\n*/ op // f":                                 "a|b|op x|op",
		"n = 3\nop v[n+1:n*2], -n, 0x10, 1.5 offset:n<<2":                       "op v[4:6], -3, 0x10, 1.5 offset:12",
		"s_waitcnt vmcnt(1+1) & lgkmcnt(0)":                                     "s_waitcnt vmcnt(2) & lgkmcnt(0)",
		"op |1|, -|v0|, f@rel32@lo+4":                                           "op |1|, -|v0|, f@rel32@lo+4",
		"op 1+2|4, 2<3, 2==3, -8>>62, !5":                                       "op 7, -1, 0, 3, 0",
		"i=0\n.rept 2\n.rept 2\nop i\ni=i+1\n.endr\n.endr":                      "op 0|op 1|op 2|op 3",
		".irp r, a, b\nop \\r\\()x\n.endr\n.irpc d, 12\nop \\d\n.endr":          "op ax|op bx|op 1|op 2",
		".if 0\n.if 1\na\n.else\nb\n.endif\n.elseif 1\nc\n.else\nd\n.endif":     "c",
		".ifndef q\na\n.endif\n.ifc x,y\nb\n.endif\n.ifge 0\nc\n.endif":         "a|c",
		".macro m a b=2 r:vararg\nl\\@: op \\a,\\b,\\r\n.endm\nm 1\nm 3 4 5, 6": "l0|op 1,2,|l1|op 3,4,5, 6",
		"1: b 1f\nb 1b\n1:": ".L1$1|b .L1$2|b .L1$1|.L1$2",
		`.ascii "a;b"`:      `.ascii "a;b"`,
	} {
		if got, err := expand(t, text); err != nil || got != want {
			t.Errorf("%q gives %q, not %q: %v", text, got, want, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		".rept 2\nop": "has no .endr", ".endif": "closes nothing", ".if x\n.endif": "x has no value", ".rept 1/0\n.endr": "cannot work out",
		".macro m\nm\n.endm\nm": "nest too deeply", ".macro m a\n.endm\nm 1, 2": "takes 1 arguments",
	} {
		if _, err := expand(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, not %q", text, err, want)
		}
	}
}

func TestData(t *testing.T) {
	for st, want := range map[Statement]string{
		{Name: ".short", Operands: "1, -2"}: "\x01\x00\xfe\xff", {Name: ".fill", Operands: "2, 2, 65"}: "A\x00A\x00", {Name: ".space", Operands: "2, 66"}: "BB",
		{Name: ".asciz", Operands: `"a\n\101\x42", "b"`}: "a\nAB\x00b\x00", {Name: ".float", Operands: "1.0"}: "\x00\x00\x80\x3f",
	} {
		if got, err := NewScope(func(int) {}).Data(st); err != nil || string(got.Bytes) != want {
			t.Errorf("%v gives %v, not %q: %v", st, got, want, err)
		}
	}
}
