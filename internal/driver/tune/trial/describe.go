package trial

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"debug/elf"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
)

// describe reads every compiler's code in the same way. Of what it cannot load, such as R600's, it says nothing.
func describe(code []byte) *Details {
	d := new(Details)
	image, err := codeobject.Load(code, 0, undefinedSymbols(code))
	if err != nil {
		return d
	}
	waveSize := ""
	if metadata, _ := image.Metadata(); metadata != nil {
		for _, k := range metadata.Kernels {
			d.VGPRs, d.SGPRs = max(d.VGPRs, int(k.VGPRs)), max(d.SGPRs, int(k.SGPRs))
			d.ScratchBytes = max(d.ScratchBytes, int(k.PrivateSegmentSize))
			waveSize = fmt.Sprint("+wavefrontsize", k.WavefrontSize)
		}
	}
	chip, ok := isa.LookupChip(cmp.Or(image.Target.Processor, isa.GenericChip))
	if !ok {
		return d
	}
	target, err := isa.NewTarget(chip, waveSize)
	if err != nil {
		return d
	}
	functions := slices.DeleteFunc(image.Symbols, func(s codeobject.Symbol) bool { return s.Type != elf.STT_FUNC })
	slices.SortFunc(functions, func(a, b codeobject.Symbol) int { return cmp.Compare(a.Name, b.Name) })
	var listing []byte
	seen := map[uint64]bool{}
	for _, f := range functions {
		if body := image.At(f.Value); !seen[f.Value] {
			seen[f.Value] = true
			listing = d.disassemble(fmt.Appendf(listing, "%q:\n", f.Name),
				target, body[:min(uint64(len(body)), f.Size)])
		}
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(listing) // to memory
	_ = packer.Close()
	d.Listing = packed.Bytes()
	return d
}

// undefinedSymbols gives an address to what a module leaves for the linker or the runtime.
func undefinedSymbols(code []byte) map[string]uint64 {
	addresses := map[string]uint64{}
	if file, err := elf.NewFile(bytes.NewReader(code)); err == nil {
		symbols, _ := file.Symbols()
		for _, s := range symbols {
			if s.Section == elf.SHN_UNDEF {
				addresses[s.Name] = 0
			}
		}
	}
	return addresses
}

func (d *Details) disassemble(listing []byte, target *isa.Target, code []byte) []byte {
	for len(code) >= 4 {
		var x, y isa.Inst
		listing = append(listing, ' ')
		size, err := target.DecodePair(code, &x, &y)
		if err == nil {
			listing = target.AppendPairText(listing, &x, &y, "")
		} else if size, err = target.Decode(code, &x); err == nil {
			listing = target.AppendText(listing, &x, "")
		} else {
			listing, size = fmt.Appendf(listing, ".long 0x%02x%02x%02x%02x", code[3], code[2], code[1], code[0]), 4
		}
		listing, code = append(listing, '\n'), code[size:]
		d.Instructions++
	}
	return listing
}
