// Package machine holds what the simulators of all GPU families share: memory, dispatches, faults and statistics.
package machine

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
)

// Region is one allocation.
type Region struct {
	Name     string
	Base     uint64
	Data     []byte
	ReadOnly bool
	Atomic   bool   // the kernel's source accesses it only by atomics
	Initial  []byte // what it held when the launch began; nil if the runtime owns it, or if it is ReadOnly
}

// Memory is a sparse address space.
type Memory struct {
	regions []*Region // by address
}

// Map adds a region, which must overlap no other.
func (m *Memory) Map(r Region) *Region {
	m.Add(&r)
	return &r
}

// Add is Map for a region that another address space has too.
func (m *Memory) Add(r *Region) { m.regions = slices.Insert(m.regions, m.above(r.Base), r) }

// Regions returns the regions by address.
func (m *Memory) Regions() []*Region { return m.regions }

// Clone returns an address space with the same regions, to which others can be added.
func (m *Memory) Clone() *Memory { return &Memory{slices.Clone(m.regions)} }

// Remember gives Initial to each writable region that has none.
func (m *Memory) Remember() {
	for _, r := range m.regions {
		if !r.ReadOnly && r.Initial == nil {
			r.Initial = append([]byte{}, r.Data...)
		}
	}
}

// Forget is for the end of a launch.
func (m *Memory) Forget() {
	for _, r := range m.regions {
		r.Initial = nil
	}
}

// Restore puts back what the regions held when the launch began.
func (m *Memory) Restore() {
	for _, r := range m.regions {
		copy(r.Data, r.Initial)
	}
}

func (m *Memory) above(address uint64) int {
	return sort.Search(len(m.regions), func(i int) bool { return m.regions[i].Base > address })
}

// Find returns the region that holds an address, or nil.
func (m *Memory) Find(address uint64) *Region {
	if i := m.above(address) - 1; i >= 0 && address-m.regions[i].Base < uint64(len(m.regions[i].Data)) {
		return m.regions[i]
	}
	return nil
}

// Describe says where an address lies, by the nearest region.
func (m *Memory) Describe(address uint64) string {
	const near = 1 << 28
	i := m.above(address + near/2)
	for i > 1 && m.regions[i-1].Base > address && address-m.regions[i-2].Base < near {
		i--
	}
	if i > 0 {
		r := m.regions[i-1]
		if offset := int64(address - r.Base); offset < int64(len(r.Data))+near && offset > -near {
			return fmt.Sprintf("offset %d of %s, which has %d bytes", offset, r.Name, len(r.Data))
		}
	}
	return fmt.Sprintf("address %#x, far from any allocation", address)
}

const garbageWords = 1 << 13

var garbage = sync.OnceValues(func() ([]uint32, []byte) {
	random := rand.NewPCG(0x77617665, 0x70697065)
	words, bytes := make([]uint32, garbageWords), make([]byte, 4*garbageWords)
	for i := range words {
		words[i] = uint32(random.Uint64()) | 0x01010101 // no byte is zero, so none passes for a cleared one
		binary.LittleEndian.PutUint32(bytes[4*i:], words[i])
	}
	return words, bytes
})

// Garbage fills storage with values that look random and are the same in every run with the same seed.
type Garbage struct{ Seed uint32 }

func (g *Garbage) next() uint32 {
	g.Seed = g.Seed*1664525 + 1013904223
	return g.Seed >> 16 % (garbageWords / 2)
}

// Words fills registers.
func (g *Garbage) Words(to []uint32) {
	words, _ := garbage()
	for len(to) > 0 {
		to = to[copy(to, words[g.next():]):]
	}
}

// Bytes fills memory.
func (g *Garbage) Bytes(to []byte) {
	_, bytes := garbage()
	for len(to) > 0 {
		to = to[copy(to, bytes[4*g.next():]):]
	}
}
