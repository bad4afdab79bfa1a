package machine

import "github.com/wavepipe/wavepipe/isa"

// Reach is how far apart the threads of a scope may be.
type Reach uint8

// A work-group is SpreadGroup where its function runs with tgsplit, or without cumode.
const (
	OneWave Reach = iota
	OneCache
	SpreadGroup
	Device
	System
	numReaches
)

// Bits holds a memory instruction's cache bits for each reach.
type Bits [numReaches]isa.CachePolicy

// Each returns the sequences that are one operation with these bits, for the given reaches.
func (b Bits) Each(op isa.Op, reaches ...Reach) (s Sequences) {
	for _, r := range reaches {
		s[r] = []Step{{Op: op, Bits: b[r]}}
	}
	return s
}

// Sequences holds a sequence of cache operations for each reach.
type Sequences [numReaches][]Step

// Step is a cache operation with its bits, or a wait until some counters are zero.
type Step struct {
	Op    isa.Op
	Bits  isa.CachePolicy
	Drain []isa.Counter
}

// Policy holds the cache bits of a load and of a store.
type Policy struct{ Load, Store isa.CachePolicy }

// Caches says how a chip's accesses to global memory are made coherent.
type Caches struct {
	// These make an atomic access pass the caches that its scope does not share.
	Load, Store, Update Bits
	// Release writes those caches back, and Acquire invalidates them.
	Release, Acquire Sequences

	Volatile, NonTemporal Policy
	// HintsApart says that an access can have the bits of both.
	HintsApart bool
	// BeforeSystemStore lists the counters that must be zero before a plain store whose bits say system scope.
	BeforeSystemStore []isa.Counter
	// Even one cache may not keep loads and stores in order, so that a work-group waits at a release, or at an acquire.
	GroupReleaseWaits, GroupAcquireWaits bool
}
