package gcn

import (
	"errors"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// FuzzCode makes sure that any bytes, taken as code, either run or break a named rule.
func FuzzCode(f *testing.F) {
	chips := []string{"gfx600", "gfx803", "gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250"}
	for i := range chips {
		f.Add(uint8(i), []byte("\x01\x03\x02\x7e\x04\x05\x0c\x80\x01\x00\x01\xd1\x04\x08\x00\x00"))
	}
	f.Fuzz(func(t *testing.T, n uint8, code []byte) {
		chip, _ := isa.LookupChip(chips[int(n)%len(chips)])
		_, err := call(loaded(t, chip, code), chip.Name, "f")
		if _, isFault := errors.AsType[*machine.Fault](err); err != nil && !isFault {
			t.Errorf("%s: % x: %v", chip.Name, code, err)
		}
	})
}
