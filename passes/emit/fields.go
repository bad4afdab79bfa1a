package emit

import (
	"encoding/binary"
	"fmt"

	"github.com/wavepipe/wavepipe/internal/leaf/asmsource"
	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
)

// A field holds an address, the distance between two, or that of a branch. It is settled once every symbol has its place.
type field struct {
	section              codeobject.SectionID
	offset               uint64
	size                 int
	plus, minus          codeobject.SymbolID
	addend               int64
	isDistance, isBranch bool
}

// settle fills a field in, or leaves a relocation.
func (w *objectWriter) settle(f field) error {
	s, plus, minus := w.object.Section(f.section), &w.object.Symbols[f.plus], &w.object.Symbols[f.minus]
	kinds := map[int]codeobject.RelocKind{4: codeobject.Abs32, 8: codeobject.Abs64}
	store := func(n int64, size int, fits bool) error {
		if copy(s.Data[f.offset:], binary.LittleEndian.AppendUint64(nil, uint64(n))[:size]); !fits {
			return w.e.m.Errorf(nil, "the distance to %s does not fit in %d bytes", plus.Name, size)
		}
		return nil
	}
	switch {
	case f.isBranch && plus.Section == f.section:
		words := (int64(plus.Value-f.offset) + f.addend - 4) / 4
		return store(words, 2, words == int64(int16(words)))
	case f.isBranch:
		kinds[f.size] = codeobject.Rel16
	case f.isDistance && plus.Section == minus.Section && plus.Section != codeobject.Undefined:
		n := int64(plus.Value-minus.Value) + f.addend
		return store(n, f.size, asmsource.Fits(n, f.size))
	case f.isDistance && minus.Section == f.section:
		kinds[4], kinds[8], f.addend = codeobject.Rel32, codeobject.Rel64, f.addend+int64(f.offset-minus.Value)
	case f.isDistance:
		return w.e.m.Errorf(nil, "the distance from %s to %s crosses sections, and cannot be stored in %s", minus.Name, plus.Name, s.Name)
	}
	if kinds[f.size] == 0 {
		return fmt.Errorf("%s: %w", w.e.m.File, unsupportedAddress(plus.Name))
	}
	s.Relocs = append(s.Relocs, codeobject.Reloc{Offset: f.offset, Kind: kinds[f.size], Symbol: f.plus, Addend: f.addend})
	return nil
}
