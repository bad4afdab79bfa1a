package r600

import (
	"fmt"
	"strings"

	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

type lanes [64]uint32

// entry is one level of the control-flow stack.
type entry struct {
	saved  mask
	loop   bool
	broken mask // the lanes that have left the loop
}

type wave struct {
	*run
	index     int
	registers [][4]lanes
	previous  [5]lanes
	address   lanes
	queue     []lanes
	stack     []entry

	active, predicate mask
	afterClause       mask // the lanes that stay active when the ALU clause ends
	pc                uint32
	nextGroup         int // where an ALU clause goes on after a barrier
	done              bool

	at      uint32
	current fmt.Stringer
	err     error
}

// fail records the first fault.
func (w *wave) fail(rule, format string, args ...any) {
	if w.err != nil {
		return
	}
	fault := &machine.Fault{Rule: rule, Detail: fmt.Sprintf(format, args...), Address: w.start + 8*uint64(w.at),
		Place: fmt.Sprintf("%s@%d", w.name, w.at), Group: w.group, Wave: w.index}
	if w.current != nil {
		fault.Instruction = strings.TrimRight(w.current.String(), ", ")
	}
	w.err = fault
}

// begin notes the instruction that is about to run.
func (w *wave) begin(at uint32, in fmt.Stringer, counter *uint64) {
	w.at, w.current = at, in
	*counter++
	w.stats.Instructions.Total++
	if w.budget == 0 {
		w.fail("endless-loop", "the work-group has executed %d instructions", w.options.MaxInstructions)
	} else if w.budget--; w.stats.Instructions.Total%4096 == 0 && w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.options.Trace != nil {
		_, _ = fmt.Fprintf(w.options.Trace, "%d,%d,%d wave %d %016x @%d %s\n", w.group[0], w.group[1], w.group[2], w.index, uint64(w.active), at, in)
	}
}

// resume runs the wave until it has passed a barrier or ended.
func (w *wave) resume() error {
	for !w.done && w.err == nil {
		s := w.stepAt(w.pc)
		if s == nil {
			break
		}
		if w.nextGroup == 0 {
			w.begin(w.pc, s, &w.stats.Instructions.Branch)
		}
		if s.Op.IsALU() && !w.runClause(s) {
			break
		}
		w.pc++
		w.control(s)
		if w.done = s.End; w.done && len(w.stack) > 0 {
			w.fail("stack", "the program ends with %d entries on the stack", len(w.stack))
		}
	}
	return w.err
}

// runClause reports whether the clause has come to its end, and not to a barrier.
func (w *wave) runClause(s *step) bool {
	if w.nextGroup == 0 {
		if w.afterClause = w.active; s.Op == r600.ALUPushBefore {
			w.push(false)
			if elements := w.stackElements(false); w.chip.PushBug && elements > 4 && elements%4 <= 1 {
				w.fail("stack", "on %s, ALU_PUSH_BEFORE fails at the edge of a stack entry", w.chip.Name)
			}
		}
	}
	for w.nextGroup < len(s.groups) && w.err == nil {
		w.nextGroup++
		if barrier := w.runGroup(s.groups[w.nextGroup-1]); barrier {
			return false
		}
	}
	w.active, w.nextGroup = w.afterClause, 0
	return true
}

func (w *wave) control(s *step) {
	switch s.Op {
	case r600.ALUPopAfter:
		w.pop(1)
	case r600.Tex:
		for i := range s.fetches {
			w.begin(s.Address+2*uint32(i), &s.fetches[i], &w.stats.Instructions.VMEM)
			w.fetch(&s.fetches[i])
		}
	case r600.RAT, r600.RATCacheless:
		w.update(&s.CF)
	case r600.Push:
		w.push(false)
	case r600.Pop:
		w.pop(s.Pops)
	case r600.Else:
		if len(w.stack) == 0 || w.stack[len(w.stack)-1].loop {
			w.fail("stack", "there is no branch to turn round")
			return
		}
		w.active = w.stack[len(w.stack)-1].saved &^ w.active &^ w.broken()
		fallthrough
	case r600.Jump:
		if w.active == 0 {
			w.pop(s.Pops)
			w.pc = s.Address
		}
	case r600.LoopStart:
		if w.active == 0 {
			w.pc = s.Address
		} else {
			w.push(true)
		}
	case r600.LoopBreak, r600.LoopEnd:
		w.loopControl(s)
	}
}

func (w *wave) loopControl(s *step) {
	level := w.innermostLoop()
	if level < 0 || s.Op == r600.LoopEnd && level != len(w.stack)-1 {
		w.fail("stack", "the stack does not hold a loop here")
		return
	}
	loop := &w.stack[level]
	if s.Op == r600.LoopBreak {
		if loop.broken, w.active = loop.broken|w.active, 0; loop.broken == loop.saved {
			w.stack, w.pc = w.stack[:level+1], s.Address
		}
	} else if w.active = loop.saved &^ loop.broken; w.active != 0 {
		w.pc = s.Address
	} else {
		w.active, w.stack = loop.saved, w.stack[:level]
	}
}

func (w *wave) innermostLoop() int {
	level := len(w.stack) - 1
	for level >= 0 && !w.stack[level].loop {
		level--
	}
	return level
}

func (w *wave) broken() mask {
	if level := w.innermostLoop(); level >= 0 {
		return w.stack[level].broken
	}
	return 0
}

// stackElements counts quarters of an entry: four for a loop, one for a branch, and one more once there is a branch.
func (w *wave) stackElements(withLoops bool) (n uint32) {
	spare := uint32(0)
	for _, e := range w.stack {
		if !e.loop {
			n, spare = n+1, 1
		} else if withLoops {
			n += 4
		}
	}
	return n + spare
}

func (w *wave) push(loop bool) {
	w.stack = append(w.stack, entry{saved: w.active, loop: loop})
	if w.stackElements(true) > 4*w.kernel.stack {
		w.fail("stack", "the stack outgrows the %d entries of the config section", w.kernel.stack)
	}
}

func (w *wave) pop(n uint8) {
	for range n {
		top := len(w.stack) - 1
		if top < 0 || w.stack[top].loop {
			w.fail("stack", "there is no branch to pop")
			return
		}
		w.active, w.stack = w.stack[top].saved&^w.broken(), w.stack[:top]
	}
}
