package optimize_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var (
	seeds     = flag.Uint64("seeds", 2, "how many random programs to try")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first")
)

// generator writes C that has no undefined behaviour and always ends.
type generator struct {
	*rand.Rand
	strings.Builder
	counters []string
	callees  int
	labels   int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) index(depth int, mask int) string {
	switch n := g.IntN(8); {
	case n < 3 && len(g.counters) > 0:
		return fmt.Sprintf("(%s + %d) & %d", g.pick(g.counters...), g.IntN(3), mask)
	case n == 3 && depth > 0:
		return fmt.Sprintf("%s & %d", g.expr(depth-1), mask)
	}
	return fmt.Sprint(g.IntN(mask + 1))
}

func (g *generator) place(depth int) string {
	switch g.IntN(16) {
	case 0, 1:
		return "t[" + g.index(depth, 3) + "]"
	case 2, 3:
		return g.pick("p", "q", "G") + "[" + g.index(depth, 7) + "]"
	case 4:
		return g.pick("s.a", "s.b", "s.c", "r.a", "r.b", "r.c", "v.x", "v.y", "v.w")
	case 5:
		return g.pick("u.b[1]", "u.b[6]", "u.h[1]", "u.h[2]", "u.w[0]", "u.w[1]", "u.l")
	case 6:
		if len(g.counters) > 0 {
			return fmt.Sprintf("%s[%s + %d]", g.pick("p", "q"), g.pick(g.counters...), g.IntN(4))
		}
	}
	return g.pick("a", "b", "c", "d", "e")
}

func (g *generator) expr(depth int) string {
	if depth <= 0 || g.IntN(6) == 0 {
		switch n := g.IntN(8); {
		case n < 3:
			return g.pick("0u", "1u", "2u", "3u", "8u", "255u", "256u", "0xffffu", "0x7fffffffu", "0x80000000u", "~0u",
				"~7u", "~0ul", "0xfffffffful", "(1ul<<63)", "5ul")
		case n == 3 && len(g.counters) > 0:
			return fmt.Sprintf("(0ul + (%s * %d - %d))", g.pick(g.counters...), g.IntN(5), g.IntN(4))
		}
		return "(0u + " + g.place(depth) + ")"
	}
	x, y := g.expr(depth-1), g.expr(depth-1)
	cast := g.pick("(int)", "(long)", "(unsigned)", "(unsigned long)", "(short)", "(signed char)", "(unsigned char)")
	switch g.IntN(15) {
	case 10:
		real := g.pick("(float)", "(double)")
		return fmt.Sprintf("(0ul + (long)(%s(%s(short)%s %s %s(%s & 255 | %s)) * %s))",
			g.pick("", "-", "__builtin_fabs", "__builtin_floor", "(float)"),
			real, x, g.pick("+", "-", "*", "/", "<", "+ -"), real, y, g.pick("1", "256"), g.pick("1", "-1", "4096",
				"0.3f"))
	case 0:
		return fmt.Sprintf("(%s(%s%s))", g.pick("(unsigned)", "(unsigned long)"), cast, x)
	case 1:
		return fmt.Sprintf("(%s %s %s)", x, g.pick("<<", ">>"), g.pick("1", "8", "16", "24", "31", "("+y+" & 31)"))
	case 2:
		return fmt.Sprintf("(0ul + (%s%s %s %s))", cast, x, g.pick("/", "%", ">>"),
			g.pick("1", "2", "7", "16", "((int)("+y+" & 15) + 1)"))
	case 3, 4:
		return fmt.Sprintf("(0u + (%s%s %s %s%s))", cast, x, g.pick("<", "<=", "==", "!=", ">", ">="), cast, y)
	case 5:
		return fmt.Sprintf("(0u + (%s %s %s))", x, g.pick("&&", "||", "&& !"), y)
	case 6:
		return fmt.Sprintf("(%s ? %s : %s)", g.expr(depth-1), x, y)
	case 7:
		return fmt.Sprintf("(%s%s %s %s%s ? %s : %s)", cast, x, g.pick("<", ">", "<=", ">=", "=="), cast, y,
			g.pick(x, y), g.pick(x, y, "-"+x))
	case 8:
		return fmt.Sprintf("(%s%s)", g.pick("~", "-", "0u + !"), x)
	case 9:
		return fmt.Sprintf("(%s << 8 | %s >> 24)", x, g.pick(x, y))
	}
	return fmt.Sprintf("(%s %s %s)", x, g.pick("+", "+", "-", "*", "&", "|", "^"), y)
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *generator) block(depth int) {
	g.line("{ unsigned local = %s;", g.expr(1))
	for range 1 + g.IntN(3) {
		g.statement(depth)
	}
	g.line("b += local; }")
}

func (g *generator) statement(depth int) {
	switch n := g.IntN(16); {
	case depth > 0 && n < 3:
		g.line("if (%s)", g.expr(2))
		if g.block(depth - 1); n == 0 {
			g.line("else")
			g.block(depth - 1)
		}
	case depth > 0 && n < 6:
		i := fmt.Sprint("i", len(g.counters))
		g.line("%s", g.pick("", "", "", "#pragma unroll 2", "#pragma unroll 3", "#pragma unroll 4", "#pragma nounroll"))
		bound := g.pick("1", "2", "4", "6", "60", "(int)("+g.expr(1)+" & 7)")
		g.line(g.pick("for (int %[1]s = 0; %[1]s < %[2]s; %[1]s++)", "for (int %[1]s = %[2]s; %[1]s > 0; %[1]s -= 2)"),
			i, bound)
		g.counters = append(g.counters, i)
		g.block(depth - 1)
		g.counters = g.counters[:len(g.counters)-1]
	case depth > 0 && n == 6:
		g.line("switch (%s & 3) {", g.expr(1))
		for _, label := range []string{"case 0", "case 2", "default"} {
			g.line("%s:", label)
			g.block(depth - 2)
			g.line("%s", g.pick("break;", "break;", ""))
		}
		g.line("}")
	case depth > 0 && n == 7: // a cycle with two entries
		g.labels++
		label := g.labels
		g.line("{ int n = 0; if (%s) goto in%d; again%[2]d: a += n; in%[2]d:", g.expr(1), label)
		g.block(depth - 2)
		g.line("if (++n < 3) goto again%d; }", label)
	case n == 8 && len(g.counters) > 0:
		g.line("if (%s) %s;", g.expr(2), g.pick("break", "continue", "break", "return a ^ c"))
	case n == 9 && g.callees > 0 && len(g.counters) == 0:
		g.line("e = f%d(%s, %s, %s, q);", g.IntN(g.callees), g.expr(1), g.expr(0), g.pick("p", "G", "G + 1"))
	case n == 10:
		g.line("%s", g.pick("s = r;", "r = s;", "v = v.yzxw + v;", "v.xy = v.wz;", "__builtin_memcpy(t, &u, 8);",
			"__builtin_memset(&u, a, 6);",
			"__builtin_memmove(t + 1, t, 12);", "__builtin_memcpy(&v, p, 16);", "__builtin_memcpy(q + 1, t, 12);", "s = a & 1 ? r : s;", "(b & 2 ? &s : &r)->b += a;", "b += *(a < b ? &a : &t[2]);",
			"for (unsigned *at = t; at != t + 3; at++) *at += b;", "for (int i = 0; i < (int)(a & 7); i++) G[40] += H[i];",
			"{ p[0] = a; p[1] = b; p[2] = q[1]; p[3] = q[2]; }"))
	default:
		g.line("{ unsigned long x = %s; %s %s x; }", g.expr(3), g.place(1), g.pick("=", "=", "+=", "^="))
	}
}

func program(seed uint64) string {
	const funcs = 40
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.line("int printf(const char *, ...); unsigned G[80], H[80]; struct S { unsigned char a; unsigned b; unsigned long c; };")
	for i := range funcs {
		g.callees = min(i, 4)
		g.line("%s unsigned long f%d(unsigned a, unsigned long c, unsigned *p, unsigned *q) {", g.pick("", "static"), i)
		g.line("unsigned b = 7, t[4] = {1, 2, 3, 4}; unsigned short d = a; unsigned char e = 0; struct S s = {0}, r = {a, 2, c};")
		g.line("union { unsigned char b[8]; unsigned short h[4]; unsigned w[2]; unsigned long l; } u; u.l = c;")
		g.line("unsigned __attribute__((ext_vector_type(4))) v = a;")
		g.block(min(i/2, 3))
		g.block(min(i/2, 3))
		g.line("return a + 3*b + 5*c + 7*d + 11*e + t[0] + 13*t[1] + t[2] + 17*t[3] + s.a + s.b + s.c + 19*(r.a + r.b + r.c) + u.l + v.x + 23*v.y + v.w; }")
	}
	g.line("volatile unsigned long inputs[] = {0, 1, 5, 0x80000000, -1, 0x123456789abcdef}; int main() { for (int k = 0; k < 36; k++) {")
	for i := range funcs {
		g.line("{ for (int j = 0; j < 80; j++) G[j] = j * k, H[j] = ~j; unsigned long h = f%d(inputs[k %% 6], inputs[k / 6], G, k & 1 ? H : G + (k & 2));", i)
		g.line(`for (int j = 0; j < 80; j++) h = h * 31 + G[j] + 3 * H[j]; printf("f%d %%lx\n", h); }`, i)
	}
	g.line("} return 0; }")
	return g.String()
}

func run(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.LLVM(t, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return out
}

// TestRandomPrograms runs programs on the host before and after the passes.
func TestRandomPrograms(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the programs assume Linux's types")
	}
	host := regexp.MustCompile(`(?m)^target .*|"(target-cpu|target-features|tune-cpu)"="[^"]*"`)
	names := strings.Fields("sroa mem2reg instcombine instsimplify sccp simplifycfg early-cse gvn adce dse licm loop-rotate loop-unroll inline load-store-vectorizer " +
		"reassociate simple-loop-unswitch sink")
	compiler := wavepipe.New()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		raw := host.ReplaceAll(run(t, []byte(program(seed)), "clang", "-x", "c", "-w", "-O2", "-Xclang",
			"-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", "-"), nil)
		want := strings.Split(string(run(t, raw, "lli", "-O0")), "\n")
		random, shuffled := rand.New(rand.NewPCG(seed, 1)), "sroa"
		for range 16 {
			shuffled += "," + names[random.IntN(len(names))]
		}
		for _, passes := range []string{"default<O3>,load-store-vectorizer", shuffled} {
			out, err := compiler.Optimize(t.Context(), wavepipe.Source{Data: raw},
				wavepipe.Options{Passes: passes, Verify: true})
			if err != nil {
				t.Errorf("seed %d, %s: %v", seed, passes, err)
				continue
			}
			for i, got := range strings.Split(string(run(t, out, "lli", "-O0")), "\n") {
				if got != want[i] {
					kept := filepath.Join(t.ArtifactDir(), fmt.Sprintf("seed%d.ll", seed))
					t.Errorf("seed %d, %s: got %s, want %s; -artifacts keeps %s (%v)", seed, passes, got, want[i], kept,
						os.WriteFile(kept, raw, 0o666))
					break
				}
			}
		}
	}
}
