package pipeline

import (
	"sync"
	"sync/atomic"

	"github.com/wavepipe/wavepipe/mir"
)

// ShareBlocks calls do for runs of the machine function's blocks, which together are its layout. Where the function is
// huge and processors are idle, the calls come side by side, each with a context and [Scratch] of its own.
//
// So do may reorder and edit the instructions of its blocks, and nothing else: it makes no instruction, asks for
// no analysis and reads no other block. Its result must not depend on where the runs are cut.
func (c *Context) ShareBlocks(do func(c *Context, blocks []*mir.Block)) {
	runs := [][]*mir.Block{c.Machine.Layout}
	if c.idle != nil && c.idle.Load() > 0 {
		runs = cutRuns(c.Machine.Layout)
	}
	if len(runs) == 1 {
		do(c, runs[0])
		return
	}
	var (
		next    atomic.Int32
		crash   atomic.Value
		helpers sync.WaitGroup
	)
	work := func(c *Context) {
		for i := int(next.Add(1)) - 1; i < len(runs); i = int(next.Add(1)) - 1 {
			do(c, runs[i])
		}
	}
	count := 0
	for ; count < len(runs)-1 && c.takeIdle(); count++ {
		helper := c.helper(count)
		helpers.Go(func() {
			defer c.idle.Add(1)
			defer func() {
				if value := recover(); value != nil {
					crash.Store(&value)
				}
			}()
			work(helper)
		})
	}
	defer helpers.Wait() // even if this goroutine panics
	work(c)
	helpers.Wait()
	if value, ok := crash.Load().(*any); ok {
		panic(*value)
	}
	for _, helper := range c.helpers[:count] {
		for statistic, n := range helper.counts {
			c.Count(statistic, n)
		}
		*helper = Context{scratch: helper.scratch}
	}
}

func cutRuns(blocks []*mir.Block) (runs [][]*mir.Block) {
	const leastRun = 8000 // instructions, which repay a helper's storage
	first, size := 0, 0
	for i, b := range blocks {
		if size += len(b.Insts); size >= leastRun || i+1 == len(blocks) {
			runs, first, size = append(runs, blocks[first:i+1]), i+1, 0
		}
	}
	if len(runs) < 3 {
		return [][]*mir.Block{blocks}
	}
	return runs
}

func (c *Context) takeIdle() bool {
	if c.idle.Add(-1) >= 0 {
		return true
	}
	c.idle.Add(1)
	return false
}

func (c *Context) helper(i int) *Context {
	if i == len(c.helpers) {
		c.helpers = append(c.helpers, new(Context))
	}
	h := c.helpers[i]
	h.Target, h.Env, h.Module, h.Func, h.Machine = c.Target, c.Env, c.Module, c.Func, c.Machine
	if h.pass, h.options = c.pass, c.options; c.counts != nil {
		h.counts = map[string]int{}
	}
	return h
}
