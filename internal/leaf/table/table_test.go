package table

import (
	"fmt"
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

func TestNamesAgreeWithAMap(t *testing.T) {
	var names Names
	random := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{5000, 10, 300} {
		names.Reset()
		want, list := map[string]int32{}, []string{""}
		for range 3 * n {
			name := fmt.Sprint("v"[:random.IntN(2)], random.IntN(n))
			number, isNew := names.Number(name, func(number int32) string { return list[number] })
			if isNew != (want[name] == 0) {
				t.Fatalf("%s is new: %v", name, isNew)
			} else if isNew {
				want[name], list = int32(len(list)), append(list, name)
			}
			if number != want[name] {
				t.Fatalf("%s has number %d, want %d", name, number, want[name])
			}
		}
	}
}

func TestArenaGivesZerosOfTheirOwn(t *testing.T) {
	var arena Arena[int]
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 50 {
		var taken [][]int
		for i := range random.IntN(200) {
			s := arena.Take(random.IntN(1 << random.IntN(12)))
			if slices.ContainsFunc(s, func(x int) bool { return x != 0 }) || cap(s) != len(s) {
				t.Fatalf("round %d: slice %d is not fresh", round, i)
			}
			taken = append(taken, Filled(s, len(s), i+1))
		}
		for i, s := range taken {
			if slices.ContainsFunc(s, func(x int) bool { return x != i+1 }) {
				t.Fatalf("round %d: slice %d was handed out twice", round, i)
			}
		}
		arena.Reset()
	}
}

func TestGroupsKeepTheirOrder(t *testing.T) {
	var groups Groups[int]
	for _, n := range []int{1000, 3, 5000} {
		groups.Reset(7)
		want := make([][]int, 7)
		for i := range n {
			groups.Add(i*i%7, i)
			want[i*i%7] = append(want[i*i%7], i)
		}
		groups.Finish()
		for key := range want {
			if !slices.Equal(groups.Of(key), want[key]) {
				t.Errorf("of %d values, key %d has %v", n, key, groups.Of(key))
			}
		}
	}
}
