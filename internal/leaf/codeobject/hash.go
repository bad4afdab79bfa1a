package codeobject

import "math/bits"

func gnuHashOf(name string) uint32 {
	h := uint32(5381)
	for i := range len(name) {
		h = h*33 + uint32(name[i])
	}
	return h
}

func sysvHashOf(name string) uint32 {
	var h uint32
	for i := range len(name) {
		h = h<<4 + uint32(name[i])
		h = (h ^ h>>24&0xf0) & 0x0fffffff
	}
	return h
}

// gnuHashTable returns .gnu.hash for the symbols from index first on, whose hashes are sorted by bucket.
func gnuHashTable(hashes []uint32, buckets, first uint32) []byte {
	const secondBitShift, bitsPerSymbol = 26, 12
	filter := make([]uint64, 1<<bits.Len(uint(len(hashes)*bitsPerSymbol/64)))
	table := make([]uint32, int(buckets)+len(hashes))
	for i, h := range hashes {
		filter[int(h/64)%len(filter)] |= 1<<(h%64) | 1<<(h>>secondBitShift%64)
		if table[h%buckets] == 0 {
			table[h%buckets] = first + uint32(i)
		}
		last := i+1 == len(hashes) || hashes[i+1]%buckets != h%buckets
		table[int(buckets)+i] = h&^1 | bit(last)
	}
	header := appendDwords(nil, buckets, first, uint32(len(filter)), secondBitShift)
	return appendDwords(class64.append(header, filter...), table...)
}

// sysvHashTable returns .hash for the symbols from index 1 on.
func sysvHashTable(names []string) []byte {
	n := uint32(len(names) + 1)
	table := make([]uint32, 2*n)
	for i, name := range names {
		bucket, index := sysvHashOf(name)%n, uint32(i+1)
		table[n+index], table[bucket] = table[bucket], index
	}
	return appendDwords(appendDwords(nil, n, n), table...)
}

func appendDwords(b []byte, dwords ...uint32) []byte {
	for _, dword := range dwords {
		b = le.AppendUint32(b, dword)
	}
	return b
}
