// Package gctune sets the garbage collector and the stack up for a process that compiles one module and ends.
package gctune

import (
	"os"
	"runtime"
	"runtime/debug"
)

// ForOneCompile puts the first collection off until the heap is larger than an input of its size needs, since nearly
// all of it is live until then. GOGC and GOMEMLIMIT overrule it.
func ForOneCompile(inputBytes int64) {
	const heapPerByte, laterPercent = 40, 100
	firstCollection := 64<<20 + heapPerByte*min(inputBytes, 32<<20)
	const leastHeap = 4 << 20 // which the runtime scales by the percentage
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(int(100 * firstCollection / leastHeap))
	runtime.AddCleanup(new(*byte), func(struct{}) { debug.SetGCPercent(laterPercent) }, struct{}{})
}

// ForWorker is for a process that serves many compiles, until it calls end. GOGC and GOMEMLIMIT overrule it.
func ForWorker() (end func()) {
	var ballast []byte // counts as live data, so that small compiles seldom start a collection; its pages are never touched
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 12<<20)
	}
	return func() { runtime.KeepAlive(ballast) }
}

// GrowStack gives the calling goroutine the stack that a compile needs. Left alone it would double five times,
// each time with more frames to move.
//
//go:noinline
func GrowStack() {
	var frame [24 << 10]byte
	touch(&frame[0])
}

//go:noinline
func touch(*byte) {}
