package report

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
)

// A recording is what is needed of a function only while passes still change it.
type recording struct {
	numbering Numbering
	byText    map[string]int32 // the numbers of its lines
	lastText  uint64           // a hash of the printer's latest IR
	last      []int32
}

func (f *function) numberOf(line []byte) int32 {
	n, known := f.byText[string(line)]
	if !known {
		n = f.add(line)
		f.byText[string(line)] = n
	}
	return n
}

func (f *function) add(line []byte) int32 {
	f.Lines = append(append(table.Spare(f.Lines, len(line)+1), line...), '\n')
	f.ends = table.Append(f.ends, int32(len(f.Lines)))
	return int32(len(f.ends) - 2)
}

func (f *function) line(number int32) []byte { return f.Lines[f.ends[number] : f.ends[number+1]-1] }

// text is written as a JSON string.
type text []byte

func (t text) MarshalText() ([]byte, error) { return t, nil }

func (f *function) appendNumbers(numbers []int32, lines []byte) []int32 {
	for line := range bytes.SplitSeq(lines, []byte("\n")) {
		numbers = append(numbers, f.numberOf(line))
	}
	return numbers
}

// numberMachine prints only the instructions that it has not met, since most passes change few.
func (r *Report) numberMachine(f *function, machine *mir.Func) []int32 {
	if r.instsOf != f {
		const kept = 1 << 12 // clearing a larger map for each small function costs more than a new one
		if r.instsOf = f; r.byInst == nil || len(r.byInst) > kept {
			r.byInst = map[uint64]int32{}
		}
		clear(r.byInst)
	}
	head := mirtext.AppendHead(r.text[:0], machine)
	second := bytes.IndexByte(head, '\n') + 1 // it has the properties, which are the manager's doing
	r.text = slices.Delete(head, second, second+bytes.IndexByte(head[second:], '\n')+1)
	numbers := f.appendNumbers(r.numbers[:0], bytes.TrimSpace(r.text))
	for i := 0; i < len(machine.Layout) && machine.Own == nil; i++ {
		r.text = mirtext.AppendLabel(r.text[:0], machine.Layout[i])
		numbers = append(numbers, f.numberOf(r.text))
		for _, in := range machine.Layout[i].Insts {
			fingerprint := fingerprintOf(machine, in)
			n, known := r.byInst[fingerprint]
			if !known {
				r.text = mirtext.AppendInst(append(r.text[:0], "  "...), machine, in)
				n = f.add(r.text)
				r.byInst[fingerprint] = n
			}
			numbers = append(numbers, n)
		}
	}
	return append(numbers, f.numberOf([]byte("}")))
}

// fingerprintOf differs for instructions whose text does.
func fingerprintOf(f *mir.Func, in *mir.Inst) uint64 {
	type fields struct {
		isa.Attrs
		mir.Place
		mir.Memory
		op    isa.Op
		enc   isa.Encoding
		defs  uint8
		flags mir.Flags
	}
	h := maphash.Comparable(seed, fields{in.Attrs, f.Source.Place(in.Loc), in.Mem, in.Op, in.Enc, in.NumDefs, in.Flags})
	mix := func(x uint64) {
		high, low := bits.Mul64(h^x, 0x9e3779b97f4a7c15)
		h = high ^ low
	}
	for _, o := range in.Args {
		mix(uint64(o.Reg)<<32 | uint64(o.Kind)<<24 | uint64(o.Mods)<<16 | uint64(o.Size)<<8 | uint64(o.Reloc))
		switch {
		case o.IsVirtual() && int(o.Reg) < f.NumRegs():
			mix(uint64(f.Whole(o.Reg).Reg)<<8 | uint64(f.Whole(o.Reg).Size))
		case o.Kind == mir.Symbol && int(o.Reg) < len(f.Symbols):
			mix(maphash.String(seed, f.Symbols[o.Reg]) + o.Imm)
		default:
			mix(o.Imm)
		}
	}
	return h
}

var seed = maphash.MakeSeed()

// runsOf returns numbers as the first and the length of each run of consecutive ones.
func runsOf(numbers []int32) string {
	var runs []byte
	for first, i := 0, 1; first < len(numbers); i++ {
		if i == len(numbers) || numbers[i] != numbers[i-1]+1 {
			runs = append(strconv.AppendInt(runs, int64(numbers[first]), 36), ' ')
			runs, first = append(strconv.AppendInt(runs, int64(i-first), 36), ' '), i
		}
	}
	return string(runs)
}

// charactersOf returns each count as one character, from noCount on.
func charactersOf(pressure [][2]int32) string {
	const noCount, most = '?', 50_000 // after '>', which JSON escapes, and before the surrogates
	out := make([]byte, 0, 2*len(pressure))
	for _, counts := range pressure {
		out = utf8.AppendRune(utf8.AppendRune(out, noCount+min(counts[0], most)), noCount+min(counts[1], most))
	}
	return string(out)
}
