package sim

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const npyMagic = "\x93NUMPY"

// array is the contents of a file: a .npy one, or raw bytes, which have no type.
type array struct {
	data  []byte
	dtype string // such as "f4"
	shape []int
}

var npyFields = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'descr': *'([<>|=])([fiubV][1248])'|'fortran_order': *(True)|'shape': *\(([\d, ]*)\)`)
})

func parseArray(file []byte) (a array, err error) {
	rest, isNPY := bytes.CutPrefix(file, []byte(npyMagic))
	if file == nil {
		return array{data: []byte{}}, nil
	} else if !isNPY {
		return array{data: file}, nil
	}
	damaged := errors.New("the .npy file is damaged")
	if len(rest) < 6 {
		return a, damaged
	}
	start, length := 4, int(binary.LittleEndian.Uint16(rest[2:]))
	if rest[0] > 1 {
		start, length = 6, int(binary.LittleEndian.Uint32(rest[2:]))
	}
	if length > len(rest)-start {
		return a, damaged
	}
	var order string
	var fortran bool
	count := 1
	for _, field := range npyFields().FindAllStringSubmatch(string(rest[start:][:length]), -1) {
		order, a.dtype, fortran = order+field[1], a.dtype+field[2], fortran || field[3] != ""
		for _, text := range strings.Fields(strings.ReplaceAll(field[4], ",", " ")) {
			n, _ := strconv.Atoi(text)
			a.shape, count = append(a.shape, n), min(count*min(n, MaxBufferBytes+1), MaxBufferBytes+1)
		}
	}
	switch a.data = slices.Clone(rest[start+length:]); {
	case len(a.dtype) != 2:
		return a, errors.New("the .npy file does not hold plain numbers")
	case fortran && len(a.shape) > 1:
		return a, errors.New("the .npy file is in Fortran's order; save numpy.ascontiguousarray of it")
	case len(a.data) != count*a.itemSize():
		return a, damaged
	case order == ">":
		for item := range slices.Chunk(a.data, a.itemSize()) {
			slices.Reverse(item)
		}
	}
	return a, nil
}

func (a *array) itemSize() int { return int(a.dtype[1] - '0') }

// typed returns the type of the items, which must agree with the one that is wanted, if any.
// NumPy has no bf16, and no 8-bit floats, so those come as raw or unsigned items.
func (a *array) typed(wanted Type) (Type, error) {
	if a.dtype == "" {
		return wanted, nil
	}
	own := Type(strings.NewReplacer("b", "u", "V", "u").Replace(a.dtype[:1]) + strconv.Itoa(8*a.itemSize()))
	if wanted != "" && wanted != own && (wanted != "bf16" || own != "u16") {
		return "", fmt.Errorf("the .npy file holds %s, not %s", own, wanted)
	}
	if wanted == "" {
		return own, nil
	}
	return wanted, nil
}

// formatNPY returns a .npy file. The shape is kept if it fits the data.
func formatNPY(t Type, shape []int, data []byte) []byte {
	if t == "bf16" {
		t = "u16"
	} else if t.size() == 0 {
		t = "u8"
	}
	count, extents := 1, ""
	for _, n := range shape {
		count, extents = count*n, extents+strconv.Itoa(n)+", "
	}
	if shape == nil || count != len(data)/t.size() {
		extents = strconv.Itoa(len(data)/t.size()) + ","
	}
	const before, align = len(npyMagic) + 4, 64
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", t[0], t.size(), extents)
	header += strings.Repeat(" ", align-1-(before+len(header))%align) + "\n"
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), []byte(header), data)
}
