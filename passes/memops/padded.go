package memops

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// mergePadded is mergeRun for loads of a segment whose every block of 16 bytes is whole, so that they may have gaps.
// It returns 1 where that is no better.
func (m *merger) mergePadded(members []member) int {
	first := members[0].in
	best, bestOp, used := 1, isa.Op(0), int32(first.Args[0].Size)
	for n := 2; n <= len(members) && first.Mem.Flags&mir.Padded != 0; n++ {
		last := members[n-1]
		at, size := (last.in.Offset-first.Offset)/4, int32(last.in.Args[0].Size)
		if last.in.Offset < members[n-2].end() || at%min(int32(1)<<bits.Len32(uint32(size-1)), 4) != 0 {
			break
		}
		used += size
		whole := int32(1) << bits.Len32(uint32(at+size-1))
		if at+size == 3 && m.f.Target.HasOp(isa.SLoadB96) {
			whole = 3
		}
		if op := sized(first, int(whole)); op != 0 && 8*used >= 5*whole && first.Offset+4*whole <= (last.end()+15)&^15 {
			best, bestOp = n, op
		}
	}
	if best == 1 {
		return 1
	} else if exact, _ := m.longestRun(members); exact >= best {
		return 1
	}
	m.replace(members[:best], bestOp)
	return best
}
