package testenv

import (
	"runtime/metrics"
	"testing"
)

// Bounded fails a fuzz test whose work allocates out of proportion to the size of its input.
// Hangs need no guard: Go's fuzzer fails an input that takes ten seconds.
func Bounded(t testing.TB, inputSize int, work func()) {
	t.Helper()
	const base, perByte = 64 << 20, 4 << 10
	Allocates(t, base+perByte*uint64(inputSize), work)
}

// Allocates fails the test if the process allocates more than limit bytes during work.
func Allocates(t testing.TB, limit uint64, work func()) {
	t.Helper()
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	work()
	metrics.Read(sample)
	if used := sample[0].Value.Uint64() - before; used > limit {
		t.Fatalf("%d MiB were allocated, and the limit is %d MiB", used>>20, limit>>20)
	}
}
