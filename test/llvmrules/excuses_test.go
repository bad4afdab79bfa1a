package llvmrules

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
)

// An excuse says why something that LLVM adds is not needed.
type excuse struct {
	why    string
	covers func(finding) bool
}

var excuses = []excuse{{
	"LLVM takes the LDS address of an asynchronous load for a result",
	func(f finding) bool { return f.what == "V_NOP_e32" && strings.Contains(f.next(), "load_async_to_lds") },
}, {
	"releasing the VGPRs is optional, and LLVM does not see that it has been done",
	func(f finding) bool { return f.next() == "s_endpgm" && (f.what == "S_SENDMSG" || f.what == "S_NOP") },
}, {
	"LLVM puts two v_nop before a write of the mode even when they are there",
	func(f finding) bool {
		return f.what == "V_NOP_e32" && strings.HasPrefix(f.next(), "s_setreg") && slices.Equal(f.before(2), []string{"v_nop", "v_nop"})
	},
}, {
	"only a vector instruction's result is late for DPP; a load's is there once it has been waited for",
	func(f finding) bool {
		last := f.before(2)
		return f.what == "S_NOP" && strings.Contains(f.next(), "_dpp ") && strings.HasPrefix(last[1], "s_waitcnt") &&
			!strings.HasPrefix(last[0], "v_") && !strings.HasPrefix(last[0], "s_")
	},
}, {
	"LLVM repeats the wait after a write to a lane mask, and moves the waits before it there",
	func(f finding) bool {
		repeated := func(line string) bool { return strings.HasPrefix(line, "s_waitcnt_depctr") }
		earlier := func(line string) bool { return strings.Contains(line, "depctr_"+f.what) }
		return f.chip.Family == isa.GFX11 && f.chip.WaveSize == 64 && slices.ContainsFunc(f.before(4), repeated) &&
			slices.ContainsFunc(f.before(40), earlier)
	},
}, {
	"on gfx908 LLVM measures an accumulator move by the slowest MFMA nearby, even one with other registers",
	func(f finding) bool {
		if f.what != "S_NOP" || f.chip.Has(isa.UnifiedVGPRFile) || !strings.HasPrefix(f.next(), "v_accvgpr") {
			return false
		}
		return slices.ContainsFunc(f.before(18), func(line string) bool {
			return strings.HasPrefix(line, "v_mfma") && !f.chip.shareAccumulators(line, f.next())
		})
	},
}, {
	"LLVM moves a wait from a loop to before it, which is a matter of speed",
	func(f finding) bool {
		header, _ := strings.CutPrefix(strings.TrimSuffix(f.next(), ":"), "s_branch ")
		start := slices.Index(f.function.lines, header+":")
		return (f.what == "LOADCNT" || f.what == "DSCNT") && start >= 0 &&
			slices.ContainsFunc(f.function.lines[start:], func(line string) bool { return strings.HasSuffix(line, " "+header) })
	},
}, {
	"the only scalar write since the last call is of its return address, which the callee has read",
	func(f finding) bool {
		for _, line := range slices.Backward(f.before(40)) {
			if strings.HasPrefix(line, "s_") && !strings.HasPrefix(line, "s_wait") || isLabel(line) {
				return f.what == "sa_sdst" && strings.HasPrefix(line, "s_swappc") && strings.Contains(f.next(), "s[30:31]")
			}
		}
		return false
	},
}}

// before returns the n lines before a finding, without s_delay_alu. Some are empty if the function has fewer.
func (f finding) before(n int) []string {
	lines := make([]string, n)
	for at := f.at - 1; at >= 0 && n > 0; at-- {
		if line := f.function.lines[at]; !strings.HasPrefix(line, "s_delay_alu") {
			n--
			lines[n] = line
		}
	}
	return lines
}

// shareAccumulators reports whether a move names an MFMA's result, or overwrites its addend.
func (c chip) shareAccumulators(mfma, move string) bool {
	var a, b isa.Inst
	if c.Parse(mfma, &a) != nil || c.Parse(move, &b) != nil {
		return true
	}
	holds := func(tuple, one isa.Operand) bool {
		return one.Reg >= tuple.Reg && one.Reg < tuple.Reg+isa.Reg(tuple.Size)
	}
	return holds(a.Args[0], b.Args[0]) || holds(a.Args[0], b.Args[1]) || holds(a.Args[3], b.Args[0])
}
