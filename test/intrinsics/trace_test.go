package intrinsics

import (
	"bytes"
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
)

// functionsIn returns the code of each function of an object.
func functionsIn(t *testing.T, object []byte) map[string][]byte {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := file.Symbols()
	text, _ := file.Section(".text").Data()
	code := map[string][]byte{}
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			code[s.Name] = text[s.Value : s.Value+s.Size]
		}
	}
	return code
}

// registers follows the arguments' numbers through moves and simple arithmetic.
type registers map[isa.Reg]uint32

func (r registers) read(o isa.Operand, dword int) uint32 {
	if o.Kind == isa.Register {
		return r[o.Reg+isa.Reg(dword)]
	}
	return uint32(o.Imm >> (32 * dword))
}

func (r registers) results(in *isa.Inst) (values []uint32) {
	for dword := 0; in.Op.Info().Defs > 0 && dword < int(in.Args[0].Size); dword++ {
		a, b, value := r.read(in.Args[1], dword), r.read(in.Args[2], dword), uint32(0xbad)
		switch in.Op {
		case isa.VMovB32, isa.VMovB64, isa.SMovB32, isa.SMovB64, isa.VReadfirstlaneB32,
			isa.VAccvgprWriteB32, isa.VAccvgprReadB32, isa.VAccvgprMovB32:
			value = a
		case isa.SMovkI32:
			value = uint32(int16(a))
		case isa.SAndB32, isa.VAndB32:
			value = a & b
		case isa.SOrB32, isa.VOrB32:
			value = a | b
		case isa.SLshlB32:
			value = a << b
		case isa.SLshrB32:
			value = a >> b
		case isa.SBfeU32:
			value = a >> (b & 31) & (1<<(b>>16) - 1)
		}
		values = append(values, value)
	}
	return values
}

// describe spells the first wanted instruction of some code, with what its operands hold in place of their registers.
func describe(t *isa.Target, code []byte, wanted func(isa.Op) bool) string {
	r := registers{}
	for len(code) > 0 {
		var pair [2]isa.Inst
		n, err := t.Decode(code, &pair[0])
		if pair[0].Enc.IsPair() {
			n, err = t.DecodePair(code, &pair[0], &pair[1])
		}
		if err != nil {
			return err.Error()
		} else if wanted(pair[0].Op) && pair[0].Op.Is(isa.Image) {
			return r.spellImage(t, &pair[0])
		} else if wanted(pair[0].Op) {
			return r.spell(&pair[0])
		}
		for i, values := range [][]uint32{r.results(&pair[0]), r.results(&pair[1])} {
			for dword, value := range values {
				r[pair[i].Args[0].Reg+isa.Reg(dword)] = value
			}
		}
		code = code[n:]
	}
	return "none of the row's instructions"
}

func (r registers) spell(in *isa.Inst) string {
	info := in.Op.Info()
	var operands []string
	for i, want := range info.Operands {
		o, values := in.Args[i], []uint32{}
		isRead := i >= int(info.Defs) || info.Is(isa.TiedDst) && !want.Type.Is16() && (i > 0 || !info.Is(isa.LDS))
		for dword := 0; isRead && o.Kind != isa.None && dword < max(int(o.Size), 1); dword++ {
			if values = append(values, r.read(o, dword)); want.Type.Is16() {
				values[dword] &= 0xffff
			}
		}
		operands = append(operands, fmt.Sprintf("%x/%d", values, o.Mods&^isa.Lit))
	}
	if info.Is(isa.Commutes) {
		slices.Sort(operands[info.Defs:][:2])
	}
	if info.Is(isa.ReadsM0) || in.Flags&isa.AttrLDS != 0 {
		operands = append(operands, fmt.Sprintf("m0=%x", r[isa.M0]))
	}
	return fmt.Sprintf("%s %s %+v", in.Op, strings.Join(operands, " "), in.Attrs)
}
