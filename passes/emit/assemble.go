package emit

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// An assembler encodes and prints one function. It starts with every branch short,
// and goes over the function again whenever some turn out not to reach.
type assembler struct {
	e        *emitter
	f        *mir.Func
	t        *isa.Target
	out      *function
	printing bool
	// masksAsWords is for wave64 on a chip where assemblers assume wave32. No directive tells them otherwise.
	masksAsWords bool
	err          error

	rows             []row
	code, text, name []byte
	starts           []int // of each block, and then of the function's end
	targeted         []bool
	numbers          []int // of each block in the layout
	current          int   // the number of the block being written
	branches         []branch
	far, padded      []bool // by position in branches
}

type branch struct {
	target mir.BlockID
	// at is where the distance goes, and from where it is measured.
	at, from int
	op       isa.Op
}

func (a *assembler) run(e *emitter, f *mir.Func, out *function) error {
	a.e, a.f, a.t, a.out, a.err = e, f, f.Target, out, nil
	a.printing, a.far, a.padded = e.printing(), a.far[:0], a.padded[:0]
	if e.wholeRegisters && a.printing && a.t.Has(isa.RealTrue16) {
		a.t = a.t.WithWholeRegisters()
	}
	a.masksAsWords = !e.plainWave64 && a.t.WaveSize == 64 && a.t.Has(isa.WGPs)
	a.numberBlocks()
	for a.function(); a.err == nil && !a.resolveBranches(); {
		a.function()
	}
	out.code, out.text = slices.Clone(a.code), slices.Clone(a.text)
	out.scopes, out.rows = slices.Clone(f.Source.Scopes), slices.Clone(a.rows)
	return a.err
}

// end stands for the place after the last instruction.
func (a *assembler) end() mir.BlockID { return mir.BlockID(len(a.f.Blocks)) }

func (a *assembler) numberBlocks() {
	n := len(a.f.Blocks) + 1
	a.starts, a.targeted, a.numbers = table.Sized(a.starts, n), table.Sized(a.targeted, n), table.Sized(a.numbers, n)
	a.numbers[a.end()] = len(a.f.Layout)
	insts := 0
	for i, b := range a.f.Layout {
		a.numbers[b.ID], insts = i, insts+len(b.Insts)
		for _, in := range b.Insts {
			if len(in.Args) > 0 && in.Args[0].Kind == mir.Label {
				a.targeted[in.Args[0].Block()] = true
			}
		}
	}
	const codeBytes, textBytes = 10, 64 // more than most instructions take
	if a.code = table.Room(a.code, codeBytes*insts); a.printing {
		a.text = table.Room(a.text, textBytes*insts)
	}
}

func (a *assembler) function() {
	a.code, a.text, a.branches = a.code[:0], a.text[:0], a.branches[:0]
	a.out.relocs, a.out.own = nil, usage{}
	a.startLines()
	if a.f.Preloaded > 0 && a.e.quirks.PreloadNeedsHeader {
		a.preloadHeader()
	}
	for n, b := range a.f.Layout {
		a.current = n
		a.label(b.ID)
		for i := 0; i < len(b.Insts); i++ {
			if len(a.rows) > 0 {
				a.locate(b.Insts[i])
			}
			switch in := b.Insts[i]; {
			case in.IsPseudo():
				a.pseudo(in, n+1 == len(a.f.Layout))
			case in.Flags&mir.DualIssue != 0 && i+1 < len(b.Insts):
				i++
				a.pair(in, b.Insts[i])
			case len(in.Args) > 0 && in.Args[0].Kind == mir.Label:
				a.out.own.note(a.t, in)
				if n := len(a.branches); in.Flags&mir.Pinned != 0 && n < len(a.far) && a.far[n] { // the long form would overwrite SCC
					a.fail("a branch in inline assembly does not reach its label")
				}
				a.branch(in.Op, in.Args[0].Block())
			default:
				var lowered isa.Inst
				in.Lower(&lowered)
				a.out.own.note(a.t, in)
				a.put(&lowered, a.symbolOf(in, &lowered))
			}
		}
	}
	if a.starts[a.end()] = len(a.code); a.targeted[a.end()] {
		a.label(a.end())
	}
}

// preloadHeader loads the preloaded arguments for firmware that does not. Firmware that does starts behind it.
func (a *assembler) preloadHeader() {
	const size = 256
	put := func(op isa.Op, offset int, args ...isa.Operand) {
		in := isa.Inst{Op: op, Attrs: isa.Attrs{Offset: int32(offset)}}
		copy(in.Args[:], args)
		a.put(&in, nil)
	}
	for i, n := 0, 0; i < a.f.Preloaded; i += n {
		first := isa.Reg(a.f.PreloadRegister(i).Reg)
		log := min(bits.Len(uint(a.f.Preloaded-i))-1, 3)
		if first%4 != 0 {
			log = min(log, bits.TrailingZeros(uint(first)))
		}
		n = 1 << log
		load := [...]isa.Op{isa.SLoadB32, isa.SLoadB64, isa.SLoadB128, isa.SLoadB256}[log]
		put(load, 4*i, isa.R(first, n), isa.R(isa.Reg(a.f.InputRegister(mir.KernargPtr).Reg), 2))
	}
	put(isa.SWaitcnt, 0, isa.Imm(uint64(a.t.PackWaitcnt(isa.Waitcnt{VM: -1, Exp: -1}))))
	put(isa.SBranch, 0, isa.Imm(uint64(size-len(a.code))/4-1))
	for len(a.code) < size {
		put(isa.SNop, 0, isa.Imm(0))
	}
}

func (a *assembler) appendLabel(b []byte, prefix string, n int) []byte {
	if !a.printing {
		return b
	}
	b = strconv.AppendInt(append(b, prefix...), int64(a.out.index), 10)
	return strconv.AppendInt(append(b, '_'), int64(n), 10)
}

func (a *assembler) label(b mir.BlockID) {
	a.starts[b] = len(a.code)
	switch {
	case !a.printing:
	case a.targeted[b]:
		a.text = append(a.appendLabel(a.text, ".LBB", a.numbers[b]), ":\n"...)
	default:
		a.text = append(strconv.AppendInt(append(a.text, "; %bb."...), int64(a.numbers[b]), 10), ":\n"...)
	}
}

func (a *assembler) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

func (a *assembler) pseudo(in *mir.Inst, inLastBlock bool) {
	switch in.Op {
	case mir.ScheduleBarrier, mir.Undef:
	case mir.Return: // a shader's results go to the code that follows it
		a.out.own.note(a.t, in)
		if !inLastBlock {
			a.targeted[a.end()] = true
			a.branch(isa.SBranch, a.end())
		} else if a.printing {
			a.text = append(a.text, "\t; return to shader part epilog\n"...)
		}
	default:
		a.fail("the pseudo instruction %s reached emit", in.Info().Name)
	}
}

// put appends one instruction. The symbol is the text of its label or relocated literal.
func (a *assembler) put(in *isa.Inst, symbol []byte) {
	var err error
	start := len(a.code)
	if a.code, err = a.t.Encode(a.code, in); err != nil {
		a.fail("cannot encode %s for %s: %v", a.t.Text(in), a.t.Name, err)
	}
	if !a.printing {
		return
	}
	a.text = append(a.text, '\t')
	if a.masksAsWords && symbol == nil && dependsOnWaveSize(in) {
		separator := ".long "
		for word := range slices.Chunk(a.code[start:], 4) {
			a.text, separator = fmt.Appendf(a.text, "%s%#08x", separator, binary.LittleEndian.Uint32(word)), ", "
		}
		a.text = append(a.text, " ; "...)
	}
	a.text = append(a.t.AppendText(a.text, in, string(symbol)), '\n')
}

// dependsOnWaveSize reports whether an assembler must know the wave size to read an instruction.
func dependsOnWaveSize(in *isa.Inst) bool {
	info := in.Op.Info()
	for i := range info.Operands {
		if arg := &in.Args[i]; info.Operands[i].Type == isa.LaneMask && arg.Kind == isa.Register && arg.Reg != isa.Null {
			return true
		}
	}
	return info.Is(isa.WMMA | isa.Transpose)
}

func (a *assembler) pair(first, second *mir.Inst) {
	var x, y isa.Inst
	first.Lower(&x)
	second.Lower(&y)
	a.out.own.note(a.t, first)
	a.out.own.note(a.t, second)
	var err error
	if a.code, err = a.t.EncodePair(a.code, &x, &y); err != nil {
		a.fail("cannot encode %s for %s: %v", a.t.AppendPairText(nil, &x, &y, ""), a.t.Name, err)
	}
	if a.printing {
		a.text = append(a.t.AppendPairText(append(a.text, '\t'), &x, &y, ""), '\n')
	}
}

var relocations = [...]codeobject.RelocKind{
	mir.RelLo: codeobject.Rel32Lo, mir.RelHi: codeobject.Rel32Hi, mir.GOTLo: codeobject.GOTPCRel32Lo, mir.GOTHi: codeobject.GOTPCRel32Hi,
	mir.AbsLo: codeobject.Abs32Lo, mir.AbsHi: codeobject.Abs32Hi,
}

// symbolOf records the relocation of an instruction that is about to be put, if it has one, and returns its text.
func (a *assembler) symbolOf(in *mir.Inst, lowered *isa.Inst) []byte {
	for i := range in.Args {
		o := &in.Args[i]
		if o.Kind != mir.Symbol {
			continue
		}
		name := a.f.Symbols[o.Reg]
		a.out.relocs = append(a.out.relocs, reloc{uint64(len(a.code) + a.t.LiteralOffset(lowered)), relocations[o.Reloc], name, int64(o.Imm)})
		a.name = appendAddend(append(codeobject.AppendSymbol(a.name[:0], a.e.symbolName(name)), o.Reloc.Suffix()...), int64(o.Imm))
		return a.name
	}
	return nil
}

func appendAddend(b []byte, addend int64) []byte {
	if addend > 0 {
		b = append(b, '+')
	}
	if addend != 0 {
		b = strconv.AppendInt(b, addend, 10)
	}
	return b
}

func (a *assembler) putOp(op isa.Op, symbol []byte, args ...isa.Operand) {
	in := isa.Inst{Op: op}
	copy(in.Args[:], args)
	a.put(&in, symbol)
}

var relocated = isa.Operand{Kind: isa.Symbol}

func (a *assembler) branch(op isa.Op, target mir.BlockID) {
	if n := len(a.branches); n < len(a.far) && a.far[n] {
		a.farBranch(op, target)
		return
	}
	a.branches = table.Append(a.branches, branch{target, len(a.code), len(a.code) + 4, op})
	a.name = a.appendLabel(a.name[:0], ".LBB", a.numbers[target])
	a.putOp(op, a.name, relocated)
	if n := len(a.branches) - 1; n < len(a.padded) && a.padded[n] {
		a.putOp(isa.SNop, nil, isa.Imm(0))
	}
}

var opposites = [...][2]isa.Op{
	{isa.SCbranchScc0, isa.SCbranchScc1}, {isa.SCbranchExecz, isa.SCbranchExecnz}, {isa.SCbranchVccz, isa.SCbranchVccnz},
}

// farBranch adds the distance to the PC in the spare registers. SCC is never live between blocks.
func (a *assembler) farBranch(op isa.Op, target mir.BlockID) {
	n, skip := len(a.branches), -1
	define := func(prefix string) {
		if a.printing {
			a.text = append(a.appendLabel(a.text, prefix, n), ":\n"...)
		}
	}
	settle := func() { // in case a vector instruction has ever read the spare registers
		if a.e.hazards.WatchesSGPRs() {
			a.putOp(isa.SWaitcntDepctr, nil, isa.Imm(uint64(isa.DepctrNoWait.With(isa.SaSdst, 0))))
		}
	}
	for _, pair := range opposites {
		if i := slices.Index(pair[:], op); i >= 0 {
			skip = len(a.code)
			a.name = a.appendLabel(a.name[:0], ".Lnot_taken", n)
			a.putOp(pair[1-i], a.name, relocated)
		}
	}
	spare := a.f.Frame.Spare
	pc, lo, hi := isa.R(spare, 2), isa.R(spare, 1), isa.R(spare+1, 1)
	a.out.own.sgprs = max(a.out.own.sgprs, int(spare)+2)
	if a.t.HasOp(isa.SWaitXcnt) {
		a.putOp(isa.SWaitXcnt, nil, isa.Imm(0))
	}
	if wait := a.e.hazards.BeforeFarBranch; wait != 0 {
		a.putOp(isa.SWaitcntDepctr, nil, isa.Imm(uint64(wait)))
	}
	a.putOp(isa.SGetpcB64, nil, pc)
	define(".Lpost_getpc")
	from := len(a.code)
	settle()
	a.name = a.appendLabel(a.appendLabel(append(a.name[:0], '('), ".LBB", a.numbers[target]), "-.Lpost_getpc", n)
	a.name = append(a.name, ")&4294967295"...)
	a.putOp(isa.SAddU32, a.name, lo, lo, relocated)
	a.branches = table.Append(a.branches, branch{target, len(a.code) - 4, from, op})
	sign := uint64(0)
	if a.numbers[target] <= a.current {
		sign = math.MaxUint32
	}
	a.putOp(isa.SAddcU32, nil, hi, hi, isa.Imm(sign))
	settle()
	a.putOp(isa.SSetpcB64, nil, pc)
	if skip >= 0 && a.err == nil {
		binary.LittleEndian.PutUint16(a.code[skip:], uint16((len(a.code)-skip-4)/4))
		define(".Lnot_taken")
	}
}

// resolveBranches fills in the distances. If some will not do, it marks those branches far or padded, and reports false.
func (a *assembler) resolveBranches() bool {
	a.far, a.padded = table.Grown(a.far, len(a.branches)), table.Grown(a.padded, len(a.branches))
	done, grown := true, []int(nil)
	for i, b := range a.branches {
		switch distance := a.starts[b.target] - b.from; {
		case a.far[i]:
			binary.LittleEndian.PutUint32(a.code[b.at:], uint32(distance))
		case distance == 4*0x3f && a.e.quirks.BranchOffset3FBug:
			a.padded[i], done = true, false
		case reaches(distance):
			binary.LittleEndian.PutUint16(a.code[b.at:], uint16(distance/4))
		default:
			a.far[i], grown, done = true, append(grown, i), false
		}
	}
	if grown != nil {
		a.foreseeFar(grown)
	}
	return done
}

func reaches(distance int) bool { return distance/4 == int(int16(distance/4)) }

// foreseeFar marks the branches that will not reach once some others have grown, which spares rounds of encoding.
func (a *assembler) foreseeFar(grown []int) {
	plain, conditional := a.farGrowth(isa.SBranch), a.farGrowth(isa.SCbranchScc0)
	growth, shift := make([]int, len(a.branches)), make([]int, len(a.branches)+1)
	passed := make([]int, len(a.branches)) // by each: how many lie before its target
	for i, b := range a.branches {
		passed[i], _ = slices.BinarySearchFunc(a.branches, a.starts[b.target], func(b branch, at int) int { return b.at - at })
	}
	for len(grown) > 0 {
		for _, i := range grown {
			if growth[i] = conditional; a.branches[i].op == isa.SBranch {
				growth[i] = plain
			}
		}
		for i, n := range growth {
			shift[i+1] = shift[i] + n
		}
		grown = grown[:0]
		for i, b := range a.branches {
			if !a.far[i] && !reaches(a.starts[b.target]+shift[passed[i]]-b.from-shift[i]) {
				a.far[i], grown = true, append(grown, i)
			}
		}
		a.f.Budget.Spend(len(a.branches) / ir.OperandsPerStep)
	}
	a.code = table.Room(a.code, len(a.code)+shift[len(a.branches)])
}

// farGrowth returns by how many bytes a branch is longer if it is far. It writes one, for a round that is lost anyway.
func (a *assembler) farGrowth(op isa.Op) int {
	before := len(a.code)
	a.farBranch(op, a.end())
	a.branches = a.branches[:len(a.branches)-1]
	return len(a.code) - before - 4
}
