package llvmrules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
)

// A finding is something that one of LLVM's passes wants more of, before one of our lines.
type finding struct {
	chip     chip
	function function
	at       int
	what     string // a counter, a field of s_wait_alu, or the opcode of an added instruction
}

func (f finding) next() string {
	if f.at == len(f.function.lines) {
		return ""
	}
	return f.function.lines[f.at]
}

func (f finding) String() string {
	lines := f.function.lines
	return fmt.Sprintf("in %s LLVM wants more %s:\n\t%s\n   >>>\t%s", f.function.name, f.what, strings.Join(lines[max(f.at-10, 0):f.at], "\n\t"), f.next())
}

// A gap is what stands before an instruction or a block's end, as a strength for each thing that can be asked for.
type gap map[string]int

// A place is a gap's function, and the line before which it lies.
type place struct{ function, at int }

var (
	mirInst     = regexp.MustCompile(`^    (?:.* = )?([A-Z]\w+) ?(?:\$sgpr_null, |undef \$sgpr_null, )?(-?\d*)`)
	lineNumber  = regexp.MustCompile(`debug-instr-number (\d+)`)
	depctrNames = map[string]isa.DepctrField{
		"sa_sdst": isa.SaSdst, "va_vcc": isa.VaVcc, "vm_vsrc": isa.VMVsrc, "va_ssrc": isa.VaSsrc, "va_sdst": isa.VaSdst, "va_vdst": isa.VaVdst,
	}
)

// gapsOf reads machine IR, ours or what LLVM made of it.
func (c chip) gapsOf(functions []function, mir string) map[place]gap {
	gaps := map[place]gap{}
	for n, body := range strings.Split(mir, "\nbody:")[1:] {
		body, _, _ = strings.Cut(body, "\n---")
		blockAt, _ := blocksOf(functions[n])
		block, g := -1, gap{}
		end := func(at int) {
			if len(g) > 0 {
				gaps[place{n, at}], g = g, gap{}
			}
		}
		for line := range strings.Lines(body) {
			if strings.HasPrefix(line, "  bb.") {
				block++
				at, _ := slices.BinarySearch(blockAt, block)
				end(at)
			} else if m := mirInst.FindStringSubmatch(line); m != nil {
				value, _ := strconv.Atoi(m[2])
				if c.addFiller(g, m[1], value) {
					continue
				}
				if number := lineNumber.FindStringSubmatch(line); number != nil {
					at, _ := strconv.Atoi(number[1])
					end(at - 1)
				} else {
					g[m[1]]++
				}
			}
		}
		end(len(blockAt))
	}
	return gaps
}

// addFiller adds an instruction to a gap if it only waits, and reports whether it does.
func (c chip) addFiller(g gap, opcode string, value int) bool {
	atMost := func(counter string, n, none int) {
		if n < none {
			g[counter] = max(g[counter], none-n)
		}
	}
	switch counters, isWait := strings.CutPrefix(opcode, "S_WAIT_"); {
	case opcode == "S_NOP":
		g[opcode] += value + 1
	case opcode == "V_NOP_e32":
		g[opcode]++
	case opcode == "S_WAITCNT":
		w := c.UnpackWaitcnt(uint16(value))
		atMost("LOADCNT", w.VM, c.CounterMax(isa.LoadCnt))
		atMost("EXPCNT", w.Exp, c.CounterMax(isa.ExpCnt))
		atMost("DSCNT", w.LGKM, c.CounterMax(isa.DSCnt))
	case opcode == "S_WAITCNT_VSCNT":
		atMost("STORECNT", value, 63)
	case opcode == "S_WAITCNT_DEPCTR":
		for name, field := range depctrNames {
			atMost(name, isa.Depctr(value).Get(field), isa.DepctrNoWait.Get(field))
		}
	case isWait && strings.HasSuffix(counters, "_DSCNT"):
		atMost(strings.TrimSuffix(counters, "_DSCNT"), value>>8, 63)
		atMost("DSCNT", value&63, 63)
	case isWait:
		atMost(counters, value, 63)
	default:
		return false
	}
	return true
}

// findings runs LLVM's passes over some functions. Waits and hazards are asked for apart, so that neither hides the other.
func (c chip) findings(t *testing.T, functions []function) (all []finding) {
	mir := c.machineIR(t, functions)
	ours := c.gapsOf(functions, mir)
	for _, passes := range []string{"si-insert-waitcnts", "post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"} {
		output, err := c.tryLLVM(t, "llc", mir, "-x=mir", "-run-pass="+passes, "-simplify-mir", "-o", "-")
		if err != nil {
			t.Error(err)
			return c.findings(t, readable(t, functions, mir, err))
		}
		if n := strings.Count(output, "\nbody:"); n != len(functions) {
			t.Fatalf("llc gave back %d functions of %d", n, len(functions))
		}
		for where, theirs := range c.gapsOf(functions, output) {
			for _, what := range slices.Sorted(maps.Keys(theirs)) {
				if theirs[what] > ours[where][what] {
					all = append(all, finding{c, functions[where.function], where.at, what})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b finding) int { return a.at - b.at })
	return all
}

var refusedOpcode = regexp.MustCompile(`(?:= |\n +|instruction: )([A-Z]+_\w+)\b.*debug-instr-number`)

// readable leaves out the functions with an instruction that was translated wrongly, so that the rest are still checked.
func readable(t *testing.T, functions []function, mir string, refusal error) (rest []function) {
	opcode := refusedOpcode.FindStringSubmatch(refusal.Error())
	if opcode == nil {
		t.FailNow()
	}
	for n, body := range strings.Split(mir, "\nbody:")[1:] {
		if !strings.Contains(body, " "+opcode[1]+" ") {
			rest = append(rest, functions[n])
		}
	}
	if len(rest) == 0 || len(rest) == len(functions) {
		t.FailNow()
	}
	return rest
}

// check fails the test for each finding that has no excuse.
func (c chip) check(t *testing.T, functions []function) {
	const shown = 12
	failures, excused, instructions := 0, map[string]int{}, 0
	for _, f := range c.findings(t, functions) {
		if i := slices.IndexFunc(excuses, func(e excuse) bool { return e.covers(f) }); i >= 0 {
			excused[excuses[i].why]++
		} else if failures++; failures <= shown {
			t.Error(f)
		}
	}
	for _, f := range functions {
		instructions += len(f.lines)
	}
	t.Logf("%d functions, %d lines, %d findings without an excuse", len(functions), instructions, failures)
	for why, n := range excused {
		t.Logf("%d times: %s", n, why)
	}
}
