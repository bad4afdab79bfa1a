package race

// Kind describes an access.
type Kind uint8

// The kinds. An access that is no Write is a read.
const (
	Write    Kind = 1 << iota
	Atomic        // a read-modify-write
	Exchange      // an atomic that serves for locks, or for part of a word, and so meets plain accesses by design
	Scalar        // a load through the scalar cache, which sees no stores
	silent        // it left the bytes as they were
)

// Reach is the scope that the cache bits of a load or store name.
type Reach uint8

// The reaches. The machine code of many atomic loads and stores has no bits, and is Plain.
const (
	Plain Reach = iota
	ToGroup
	ToDevice
)

// Intent is what the code around a plain read shows it to be.
type Intent uint8

// The intents.
const (
	Data  Intent = iota
	Polls        // it reads one place again and again
	Seeds        // it gives a compare-and-swap its first guess
)

// Detector holds what the waves of one thread share.
type Detector struct {
	Caches
	Quiet    bool                     // only sharing between groups is of interest
	Share    func()                   // is called, before the access, when two groups meet and one of them writes
	IntentOf func(site uint32) Intent // of a read

	cursor cursor
}

// record is an access, as the bytes remember it.
type record struct {
	time    uint64
	wave    waveID
	from    *release // of a write
	site    uint32
	kind    Kind
	reach   Reach
	counter Counter
}

// Problem says what is missing between two accesses.
type Problem uint8

// The problems.
const (
	none           Problem = iota
	Unordered              // a barrier, or a flag
	Unfinished             // a wait, in the earlier wave
	NotWrittenBack         // a write-back, in the earlier wave's group
	Stale                  // an invalidation, in the later wave
	Untracked              // nothing, but the memory is written after all, and the reads of it were not kept
)

// Conflict is an access that may go wrong, and the earlier one that it meets.
type Conflict struct {
	Problem Problem
	Lane    int
	Offset  uint32
	Site    uint32 // this and the rest are of the earlier access
	Group   uint64
	Wave    int
	Wrote   bool
}

// distance returns the reach that an access needs to meet another without help.
func (c *cursor) distance(r *record) Reach {
	switch {
	case r.wave.group() != c.wave.id.group():
		return ToDevice
	case c.wave.detector.SplitGroup && !c.space.local:
		return ToGroup
	}
	return Plain
}

// signals reports whether a load is meant to see other waves' stores, and does so over a distance.
func (c *cursor) signals(load *record, distance Reach) bool {
	switch {
	case load.kind&(Atomic|Write) != 0:
		return false
	case load.reach != Plain || c.space.Atomic:
		return load.reach >= distance
	}
	intent := c.wave.detector.IntentOf(load.site)
	return intent == Seeds || intent == Polls && distance == Plain
}

// tolerates reports whether an atomic is meant to meet a plain access.
func (c *cursor) tolerates(atomic, other *record) bool {
	return atomic.kind&Atomic != 0 && (atomic.kind&Exchange != 0 || other.kind&Atomic != 0 || c.marked(other) ||
		c.wave.detector.IntentOf(atomic.site) == Polls)
}

func (c *cursor) marked(r *record) bool {
	return r.kind&Write != 0 && (r.reach != Plain || c.space.Atomic)
}

// held reports whether a store may stay in an L2 that the current wave does not see.
func (c *cursor) held(r *record, distance Reach) bool {
	return distance == ToDevice && c.wave.detector.WriteBack && r.kind&(Write|Atomic) == Write && r.reach < ToDevice
}

// meant reports whether two accesses are meant to meet with nothing between them.
func (c *cursor) meant(earlier, now *record, distance Reach) bool {
	return c.signals(now, distance) || c.signals(earlier, distance) || c.tolerates(now, earlier) || c.tolerates(earlier, now) ||
		c.marked(now) && c.marked(earlier)
}

// judge decides on an access that meets an earlier one of another wave, where one of them is a write.
// The bytes are a flag if a load that signals has read them.
func (c *cursor) judge(earlier, now *record, flag bool) Problem {
	w, distance := c.wave, c.distance(earlier)
	if distance == ToDevice {
		w.detector.Share()
	}
	if w.detector.Quiet {
		return none
	}
	reads, held := now.kind&Write == 0, c.held(earlier, distance)
	if !held && c.meant(earlier, now, distance) {
		if earlier.kind&Write != 0 && (reads || now.kind&Atomic != 0) {
			c.learnFrom(earlier)
		}
		return none
	}
	if now.kind&(silent|Atomic) == silent || reads && earlier.kind&silent != 0 || flag && !held {
		return none
	}
	problem := c.missing(earlier, now, distance, held)
	if problem != none && reads && now.reach == Plain && w.detector.IntentOf(now.site) == Seeds {
		return none
	}
	return problem
}

func (c *cursor) missing(earlier, now *record, distance Reach, held bool) Problem {
	w, need := c.wave, finished
	switch {
	case held:
		need = writtenBack
	case earlier.kind&Scalar != 0, distance == Plain && !c.space.local:
		need = issued // one cache serves its waves in order
	}
	if !w.knows(w.known, &w.searches[0], earlier, need) {
		for d, problem := range [...]Problem{issued: Unordered, finished: Unfinished} {
			if !w.knows(w.known, &w.searches[0], earlier, demand(d)) {
				return problem
			}
		}
		return NotWrittenBack
	}
	switch {
	case now.kind&(Write|Atomic) != 0 || now.reach == ToDevice:
	case now.kind&Scalar != 0,
		distance == ToGroup && now.reach == Plain && !w.knows(w.inner, &w.searches[1], earlier, need),
		distance == ToDevice && !w.knows(view{flags: w.cleared.both}, &w.searches[2], earlier, need):
		return Stale
	}
	return none
}
