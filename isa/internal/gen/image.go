package main

import (
	"fmt"
	"slices"
	"strings"
)

// addImageOperands completes a row. An atomic has a result and data, and so room for only four parts of an address.
func (r *row) addImageOperands() {
	parts := []string{"Addr", "Addr1", "Addr2", "Addr3", "Addr4"}
	if r.is("Atomic") {
		parts = parts[:4]
	}
	for i, field := range parts {
		if !slices.ContainsFunc(r.operands, func(o operand) bool { return o.field == field }) {
			r.operands = append(r.operands, operand{"v", "Tuple", 0, field, i > 0})
		}
	}
	descriptor := operand{"s", "Tuple", 8, "SAddr", false}
	if r.is("RayTracing") {
		descriptor.size = 4
	}
	r.operands = append(r.operands, descriptor, operand{"s", "Tuple", 4, "Sampler", true})
}

func (r *row) count(parts ...string) (n int) {
	for _, part := range strings.Split(r.name, "_") {
		if slices.Contains(parts, part) {
			n++
		}
	}
	return n
}

// imageOperands spells an access to one channel of an image that has one dimension, if the row can have that.
func (p profile) imageOperands(r *row) []string {
	data, words := max(r.operands[0].size, 1), 1+r.count("o", "b", "c", "l", "cl", "mip")+2*r.count("d", "cd", "msaa")
	if r.count("gather4") > 0 || r.count("msaa") > 0 && p.family > 10 {
		data = 4
	}
	data += r.count("cmpswap")
	var parts []int
	switch {
	case r.is("RayTracing") && r.is("TiedDst"):
		parts = []int{2, 2, 3, 3, 1 + r.count("dual")}
	case r.is("RayTracing") && p.family > 10:
		parts = []int{1 + r.count("bvh64"), 1, 3, 3, 3}
	case r.is("RayTracing"):
		parts = []int{11 + r.count("bvh64")}
	case p.family == 12:
		parts = append(slices.Repeat([]int{1}, min(words-1, 3)), max(words-3, 1))
	default:
		parts = []int{words}
	}
	var address []string
	for i, size := range parts {
		address = append(address, sampleRegister("v", 16*(i+1), size))
	}
	texts := []string{sampleRegister("v", 0, data), strings.Join(address, ", "), "s[0:7]", "s[8:11]"}
	if len(parts) > 1 {
		texts[1] = "[" + texts[1] + "]"
	}
	if r.is("RayTracing") {
		texts[2] = "s[0:3]"
	}
	if !r.is("Sampler") {
		return texts[:3]
	}
	return texts
}

func (p profile) imageTail(r *row) string {
	mask := fmt.Sprint(" dmask:", 1+2*r.count("cmpswap"))
	switch {
	case r.is("RayTracing"):
		return ""
	case p.family < 10:
		return mask
	case r.count("msaa") > 0:
		return mask + " dim:2D_MSAA"
	}
	return mask + " dim:1D"
}
