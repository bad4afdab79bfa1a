// Package table has the flat containers that passes index by dense handles
// and keep from one function to the next.
package table

import (
	"cmp"
	"slices"
)

// Sized returns n zero elements, in the storage of s if that is large enough.
// It writes even fresh memory, since a page that is read first is faulted in twice.
func Sized[T any](s []T, n int) []T {
	s = Room(s, n)[:n]
	clear(s)
	return s
}

// Room returns an empty slice that n elements fit in, in the storage of s if that is large enough.
func Room[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, 0, capacityFor(n, cap(s)))
	}
	return s[:0]
}

// capacityFor is generous to a table that has been outgrown, since larger functions tend to follow.
// Pages that are never touched cost nothing, but they count towards a collection.
func capacityFor(n, outgrown int) int {
	const mostSpare = 1 << 16
	if outgrown == 0 {
		return n + n/4
	}
	return n + n/4 + min(3*n, mostSpare)
}

// Append is append for a slice that may get long, which the built-in
// grows in such small steps that it allocates five times the final size.
func Append[T any](s []T, x T) []T {
	if len(s) == cap(s) {
		s = append(make([]T, 0, 2*len(s)+16), s...)
	}
	return append(s, x)
}

// Extend lengthens a slice as Append does, and returns the new element, which may hold what it last did.
// Filling a wide struct in place spares building it on the stack first.
func Extend[T any](s *[]T) *T {
	n := len(*s)
	if n == cap(*s) {
		*s = append(make([]T, 0, 2*n+16), *s...)
	}
	*s = (*s)[:n+1]
	return &(*s)[n]
}

// Spare returns s with room for n more elements. Unlike [slices.Grow] it does not touch the pages of that room.
func Spare[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = append(make([]T, 0, len(s)+max(n, len(s))), s...)
	}
	return s
}

// Filled returns n copies of value, in the storage of s if that is large enough.
func Filled[T any](s []T, n int, value T) []T {
	s = Room(s, n)[:n]
	for i := range s {
		s[i] = value
	}
	return s
}

// Grown returns s with at least n elements, the new ones zero.
func Grown[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	if n > cap(s) {
		s = append(make([]T, 0, max(n+n/2, capacityFor(n, cap(s)))), s...)
	}
	clear(s[len(s):n])
	return s[:n]
}

// Groups is a list of values for each of n keys, stored end to end.
// Call Reset, then Add any number of times, then Finish, then Of.
type Groups[T any] struct {
	start  []int32
	added  []keyed[T]
	full   [][]keyed[T] // what was added before, which is not copied to make room
	values []T
}

type keyed[T any] struct {
	value T
	key   int32
}

// Reset empties the lists and sets the number of keys.
func (g *Groups[T]) Reset(n int) {
	g.start, g.added, g.full = Sized(g.start, n+2), g.added[:0], nil
}

// Add appends a value to a key's list.
func (g *Groups[T]) Add(key int, value T) {
	g.start[key+2]++
	if len(g.added) == cap(g.added) {
		g.full, g.added = append(g.full, g.added), make([]keyed[T], 0, 2*len(g.added)+64)
	}
	g.added = append(g.added, keyed[T]{value, int32(key)})
}

// Finish makes the lists readable. Each keeps the order in which it was added to.
func (g *Groups[T]) Finish() {
	for i := 2; i < len(g.start); i++ {
		g.start[i] += g.start[i-1]
	}
	total := int(g.start[len(g.start)-1])
	g.values = Room(g.values, total)[:total]
	for _, added := range g.full {
		g.place(added)
	}
	g.place(g.added)
}

func (g *Groups[T]) place(added []keyed[T]) {
	next, values := g.start[1:], g.values
	for _, a := range added {
		values[next[a.key]] = a.value
		next[a.key]++
	}
}

// Of returns a key's list. Appending to it copies it.
func (g *Groups[T]) Of(key int) []T {
	return g.values[g.start[key]:g.start[key+1]:g.start[key+1]]
}

// SortByHigh sorts words whose lower halves are in order already, in linear time. It returns the result and spare storage.
func SortByHigh(words, spare []uint64) (sorted, rest []uint64) {
	const few = 96
	if len(words) <= few {
		slices.Sort(words)
		return words, spare
	}
	var differ uint64
	for _, w := range words {
		differ |= w ^ words[0]
	}
	spare = Room(spare, len(words))[:len(words)]
	for shift := 32; shift < 64; shift += 8 {
		if uint8(differ>>shift) == 0 {
			continue
		}
		var next [256]int32
		for _, w := range words {
			next[uint8(w>>shift)]++
		}
		for digit, sum := 0, int32(0); digit < len(next); digit++ {
			next[digit], sum = sum, sum+next[digit]
		}
		for _, w := range words {
			at := &next[uint8(w>>shift)]
			spare[*at] = w
			*at++
		}
		words, spare = spare, words
	}
	return words, spare
}

// Heap is a priority queue with its least element at index 0.
type Heap[T cmp.Ordered] []T

// Push adds an element.
func (h *Heap[T]) Push(x T) {
	s := append(*h, x)
	for i := len(s) - 1; i > 0 && s[i] < s[(i-1)/2]; i = (i - 1) / 2 {
		s[i], s[(i-1)/2] = s[(i-1)/2], s[i]
	}
	*h = s
}

// Pop removes and returns the least element.
func (h *Heap[T]) Pop() T {
	s := *h
	least, last := s[0], len(s)-1
	s[0], s = s[last], s[:last]
	for i := 0; 2*i+1 < last; {
		child := 2*i + 1
		if child+1 < last && s[child+1] < s[child] {
			child++
		}
		if s[i] <= s[child] {
			break
		}
		s[i], s[child], i = s[child], s[i], child
	}
	*h = s
	return least
}

// Arena hands out zeroed slices from chunks that Reset makes available again.
type Arena[T any] struct {
	chunks [][]T
	next   int
	free   []T
	used   int // of free
}

// Take returns n zero elements. Appending to them copies them.
func (a *Arena[T]) Take(n int) []T {
	if len(a.free)-a.used < n {
		a.refill(n)
	}
	a.used += n
	return a.free[a.used-n : a.used : a.used]
}

// refill clears no more of a chunk than was handed out of it, which its length says.
func (a *Arena[T]) refill(n int) {
	for a.leaveChunk(); len(a.free) < n; a.next++ {
		if a.next == len(a.chunks) {
			a.chunks = append(a.chunks, make([]T, 0, max(n, 64<<min(a.next, 7))))
		}
		if chunk := a.chunks[a.next]; cap(chunk) >= n {
			clear(chunk)
			a.free = chunk[:cap(chunk)]
		}
	}
}

func (a *Arena[T]) leaveChunk() {
	if a.free != nil {
		a.chunks[a.next-1], a.free, a.used = a.free[:a.used], nil, 0
	}
}

// Keep returns a copy of some elements, or nil for none.
func (a *Arena[T]) Keep(elements ...T) []T {
	if len(elements) == 0 {
		return nil
	}
	return append(a.Take(len(elements))[:0], elements...)
}

// Reset takes back everything handed out.
func (a *Arena[T]) Reset() {
	a.leaveChunk()
	a.next = 0
}
