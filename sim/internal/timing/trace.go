package timing

import (
	"math/bits"
	"slices"
)

// Trace is what the model must know of one wave's run beyond its code: where each branch went, and the footprint of
// each memory instruction. It is written by the thread that executes the wave, which also does the sums.
type Trace struct {
	Entry    uint32 // the slot of the first instruction
	Executed uint64
	words    []uint32
}

// NotTaken is the target of a branch that falls through.
const NotTaken = ^uint32(0)

// Jump records where a branch went.
func (t *Trace) Jump(slot uint32) { t.words = append(t.words, slot) }

// The tags of an address.
const (
	Private  uint64 = 1 << 62 // an offset in the wave's scratch, with the lanes interleaved
	Resident uint64 = 1 << 61 // the runtime has just written it, so it is in L2
)

// Scalar records the address of a scalar load.
func (t *Trace) Scalar(address uint64) {
	t.words = append(t.words, uint32(address), uint32(address>>32))
}

// LocalCost is what an instruction asks of LDS.
type LocalCost struct{ cycles, conflicts, dwords uint32 }

// Local records the use of LDS by an instruction that can have one.
func (t *Trace) Local(c LocalCost) {
	t.words = append(t.words, min(c.cycles, 1<<12-1)|min(c.conflicts, 1<<12-1)<<12|c.dwords<<24)
}

func unpackLocal(word uint32) LocalCost {
	return LocalCost{word & (1<<12 - 1), word >> 12 & (1<<12 - 1), word >> 24}
}

// LocalAccess is the use of LDS by the lanes of one instruction, at one address each.
type LocalAccess struct {
	At                      *[64]uint32
	Lanes                   uint64
	Size, WaveSize          int
	Store, Atomic, FloatAdd bool
	Paired                  bool
}

// Add adds an access to the cost.
func (c *LocalCost) Add(rules *LDSRules, a *LocalAccess) {
	dwords := uint32(a.Size+3) / 4
	banking, least := &rules.Reads[dwords-1], rules.LeastRead[dwords-1]
	if c.dwords += dwords; a.Store {
		banking, least = &rules.Writes[dwords-1], rules.LeastWrite[dwords-1]
	}
	least *= uint32(a.WaveSize / 32)
	shift := uint32(2 + bits.Len32(dwords-1))
	var needed, ideal, misaligned uint32
	for _, group := range banking.Groups {
		if lanes := group & a.Lanes; lanes != 0 {
			deepest, low := deepestBank(a, lanes, shift, banking.Banks*4>>shift-1, rules)
			needed, ideal, misaligned = needed+deepest, ideal+1, misaligned|low
		}
	}
	switch lanes := bits.OnesCount64(a.Lanes); {
	case a.FloatAdd:
		// Units with one path to LDS still have an adder each.
		ideal = uint32(float64(lanes) * rules.FloatAdd / choose(a.Paired && rules.OnePath, 2.0, 1))
	case misaligned&(1<<bits.Len(uint(a.Size-1))-1) != 0:
		needed = uint32(a.WaveSize)
	}
	ideal = max(ideal, least)
	c.cycles, c.conflicts = c.cycles+max(needed, ideal), c.conflicts+max(needed, ideal)-ideal
}

// deepestBank returns the cycles that a group of lanes takes, and the OR of their addresses.
// It counts in units of the access's size. Lanes share a unit that they read or write, but not one of an atomic.
func deepestBank(a *LocalAccess, lanes uint64, shift, bankMask uint32, rules *LDSRules) (deepest, low uint32) {
	var used uint64
	var first [64]uint32
	crowded := false
	for rest := lanes; rest != 0; rest &= rest - 1 {
		at := a.At[bits.TrailingZeros64(rest)&63]
		unit := at >> (shift & 31)
		bank := unit & bankMask & 63
		crowded = crowded || used>>bank&1 != 0 && (a.Atomic || first[bank] != unit)
		used, first[bank], low = used|1<<bank, unit, low|at
	}
	if !crowded {
		return 1, low
	}
	var depth, latest, earlier, repeats [64]uint8 // for each bank a list of its units in first, counted from one
	n := uint8(0)
	for rest := lanes; rest != 0; rest &= rest - 1 {
		unit := a.At[bits.TrailingZeros64(rest)&63] >> (shift & 31)
		bank := unit & bankMask & 63
		i := latest[bank]
		for i != 0 && first[i-1] != unit {
			i = earlier[i-1]
		}
		if i == 0 {
			first[n], earlier[n] = unit, latest[bank]
			n++
			latest[bank] = n
			depth[bank]++
		} else if a.Atomic {
			depth[bank]++
			repeats[i-1]++
			deepest = max(deepest, 1+uint32(repeats[i-1])*uint32(rules.SameWord))
		}
		deepest = max(deepest, uint32(depth[bank]))
	}
	return deepest, low
}

// Permute returns the cost of moving data between lanes.
func (r *LDSRules) Permute(waveSize int) LocalCost {
	return LocalCost{cycles: uint32(r.PermuteCycles) * uint32(waveSize/32), dwords: 1}
}

// touched is a cache line that an instruction accesses.
type touched struct {
	address uint64
	bytes   [2]uint64 // a bit for each
	asked   int       // bytes, counted for each lane
}

// Lines is working storage for the most lines that an instruction can touch.
type Lines [128]touched

// footprint is a line of a trace: its address, then how many of its bytes are accessed, and by how many lanes each.
type footprint struct {
	address      uint64
	bytes, depth uint32
}

const addressBits = 48

// Vector records the use of global memory and scratch by an instruction.
func (t *Trace) Vector(rules *VectorRules, room *Lines, addresses *[64]uint64, lanes uint64, size, waveSize int) {
	lines, highest, lineSize := room[:0], uint64(0), uint64(rules.Line)
	for rest := lanes; rest != 0; rest &= rest - 1 {
		at, left, sharing := addresses[bits.TrailingZeros64(rest)&63], uint64(size), 1
		for next := rest & (rest - 1); next != 0; rest, next = next, next&(next-1) { // neighbours, or lanes on one address, are one run
			if following := addresses[bits.TrailingZeros64(next)&63]; following == at+left && sharing == 1 {
				left += uint64(size)
			} else if following == at && left == uint64(size) {
				sharing++
			} else {
				break
			}
		}
		for left > 0 {
			start, i := at&^(lineSize-1), len(lines)-1
			for start <= highest && i >= 0 && lines[i].address != start {
				i--
			}
			if start > highest || i < 0 {
				i, highest = len(lines), max(highest, start)
				lines = append(lines, touched{address: start})
			}
			offset := at - start
			n := min(left, 64-offset%64)
			lines[i].bytes[offset/64&1] |= (1<<n - 1) << (offset % 64)
			lines[i].asked += sharing * int(n)
			at, left = at+n, left-n
		}
	}
	busy := max(rules.Least*float64(waveSize)/32, float64(waveSize*max(size, 4))/rules.Bandwidth, float64(len(lines)))
	if rules.Quads {
		busy = max(rules.Least, quadCycles(addresses, lanes, size))
	}
	t.words = append(t.words, uint32(cycles(busy))<<8|uint32(len(lines)))
	for _, l := range lines {
		n := bits.OnesCount64(l.bytes[0]) + bits.OnesCount64(l.bytes[1])
		depth := min((l.asked+n-1)/n, 64)
		high := uint32(l.address>>32)&(1<<(addressBits-32)-1) | uint32(l.address>>32)&uint32((Private|Resident)>>32)
		t.words = append(t.words, uint32(l.address)|uint32(depth-1), high|uint32(n)<<(addressBits-32))
	}
}

func unpackLine(words []uint32) footprint {
	packed := uint64(words[0]) | uint64(words[1])<<32
	return footprint{packed & (Private | Resident | (1<<addressBits - 64)), uint32(packed>>addressBits) & 255, words[0]&63 + 1}
}

// quadCycles is the address unit of GCN and CDNA. Sixteen lanes pass in a cycle if each four lie within 16 bytes.
func quadCycles(addresses *[64]uint64, lanes uint64, size int) float64 {
	total := 0
	for row := 0; row < 64; row += 16 {
		slow, close := 0, size <= 4
		for quad := row; quad < row+16; quad += 4 {
			var storage [4]uint64
			active := storage[:0]
			for rest := lanes >> quad & 15; rest != 0; rest &= rest - 1 {
				active = append(active, addresses[(quad+bits.TrailingZeros64(rest))&63])
			}
			if len(active) > 0 {
				span := slices.Max(active) - slices.Min(active) + uint64(size)
				slow, close = slow+oneQuad(active, span, size), close && span <= 16
			}
		}
		total += choose(close, min(slow, 1), slow)
	}
	return float64(total)
}

// oneQuad returns the cycles of four lanes: one for each of their items in one bank, or if they are far apart for each
// 128 bytes that they touch. Dwords have four banks, and wider items as many as make 64 bytes.
func oneQuad(active []uint64, span uint64, size int) int {
	shift := max(bits.Len(uint(size-1)), 2) & 7
	if span <= 4<<shift {
		return 1
	}
	var banks [8]int
	lines, bankMask := 0, uint64(choose(size == 8, 7, 3))
	for i, at := range active {
		newLine, newItem := 1, 1
		for _, other := range active[:i] {
			newLine, newItem = choose(other>>7 == at>>7, 0, newLine), choose(other>>shift == at>>shift, 0, newItem)
		}
		lines += newLine
		banks[at>>shift&bankMask&7] += newItem
	}
	return max(choose(span < 64, 1, lines), slices.Max(banks[:]))
}
