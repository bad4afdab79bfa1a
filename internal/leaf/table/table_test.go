package table

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortByHigh(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var spare []uint64
	for _, n := range []int{0, 1, 96, 97, 5000} {
		for _, mask := range []uint64{0, 0xff00, 0x80000103, 0xffffffff} {
			words := make([]uint64, n)
			for i := range words {
				words[i] = random.Uint64()&mask<<32 | uint64(i)
			}
			want := slices.Clone(words)
			slices.Sort(want)
			if words, spare = SortByHigh(words, spare); !slices.Equal(words, want) {
				t.Errorf("%d words with the keys %#x are out of order", n, mask)
			}
		}
	}
}
