package gcn

import (
	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
)

const (
	debugTrap  = 3       // goes on where no debugger is attached
	abortQueue = 1 << 10 // in the M0 of an interrupt
)

// trapAction returns s_trap. Only HSA installs a handler, and the waves of gfx110x run as if they were inside it.
func (r *run) trapAction(in *inst) action {
	if r.image.Target.OS != codeobject.HSA || r.generation == gfx1100 || in.imm() == debugTrap {
		return doNothing
	}
	return func(w *wave, _ *inst) {
		if w.Family <= isa.GFX8 && !w.called && w.pair(0) != queueBase {
			w.failOn(0, "trap-queue", "and s1 must hold the queue's address for the trap handler")
		}
		w.fail("trap", "the wave traps")
	}
}

func sendMessage(w *wave, in *inst) {
	if in.imm() == isa.MsgInterrupt && w.s[isa.M0]&abortQueue != 0 && w.generation == gfx1100 {
		w.fail("trap", "the wave traps, by an interrupt that aborts its queue")
	}
	w.countScalar(in)
}
