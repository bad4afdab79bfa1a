package mirwire

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wavepipe/wavepipe/internal/leaf/packed"
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

const (
	maxBlocks = 1 << 20
	// spareBlocks bounds the blocks that are numbered but not in the layout, which take no room in the data.
	spareBlocks = 1 << 16
)

// scratch is storage that a table keeps from one function to the next.
type scratch struct {
	abi   bytes.Buffer
	insts []*mir.Inst
	succs []mir.BlockID
	args  []mir.Operand
}

// reader yields zeros after its first fault, so that callers need only check at the end.
type reader struct {
	data  []byte
	at    int
	short bool // a read went past the end
	err   error
	f     *mir.Func
	ops   []isa.Op
	*scratch
}

func (r *reader) fail(what string) {
	if r.err == nil {
		r.err = errors.New(what)
	}
	r.at = len(r.data)
}

func (r *reader) byte() byte {
	if r.at++; r.at > len(r.data) {
		r.at, r.short = len(r.data), true
		return 0
	}
	return r.data[r.at-1]
}

func (r *reader) uint() uint64 {
	var n uint64
	for shift := 0; shift < 64; shift += 7 {
		b := r.byte()
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
	r.fail("a number is too long")
	return 0
}

func (r *reader) int32() int32 {
	n := r.uint()
	return int32(n>>1) ^ -int32(n&1)
}

func (r *reader) below(limit int, what string) int {
	n := r.uint()
	if n >= uint64(limit) {
		r.fail(what + " is out of range")
		return 0
	}
	return int(n)
}

// count reads the length of a list whose items each take a byte or more.
func (r *reader) count() int { return r.below(len(r.data)-r.at, "a length") }

func (r *reader) text() []byte {
	n := min(r.count(), len(r.data)-r.at)
	r.at += n
	return r.data[r.at-n : r.at]
}

// Decode replaces f's code. Its name and target stay, as do parts of the ABI that the data does not mention.
// Every number is checked against what it indexes; the meaning is left to the verifier.
func (t *Table) Decode(data []byte, f *mir.Func) error {
	r := &reader{data: data, f: f, ops: t.ops, scratch: &t.scratch}
	if v := r.byte(); v != version {
		return fmt.Errorf("the compact form has version %d, not %d", v, version)
	}
	name, target, abi := f.Name, f.Target, f.ABI
	f.Reset()
	f.Name, f.Target, f.ABI, f.Props = name, target, abi, mir.Properties(r.uint())
	if abi := r.text(); packed.Check(abi) != nil || msgpack.Unmarshal(abi, &f.ABI) != nil {
		r.fail("its ABI cannot be read")
	}
	for left := r.uint(); left > 0 && r.err == nil; {
		bank, size := mir.Kind(r.byte()), uint64(r.byte())
		if bank < mir.SGPR || bank > mir.AGPR || size == 0 || size > left {
			r.fail("a register's class is invalid")
			break
		}
		f.NewReg(bank, int(size))
		left -= size
	}
	for range r.count() {
		f.Symbols = append(f.Symbols, string(r.text()))
	}
	for range r.below(min(maxBlocks, spareBlocks+len(data)), "the number of blocks") {
		f.NewBlock()
	}
	if r.layout(); r.short {
		r.fail("it ends early")
	}
	if r.at < len(r.data) || len(f.Layout) == 0 {
		r.fail("its blocks are not all that follows")
	}
	if r.err != nil {
		return fmt.Errorf("the compact form is damaged: %w", r.err)
	}
	return nil
}

func (r *reader) layout() {
	placed := make([]bool, len(r.f.Blocks))
	for range r.count() {
		id := r.below(len(r.f.Blocks), "a block")
		if r.err != nil || placed[id] {
			r.fail("a block is there twice")
			return
		}
		b := r.f.Blocks[id]
		placed[id], r.f.Layout = true, append(r.f.Layout, b)
		b.Depth = r.below(maxBlocks, "a loop depth")
		b.Succs, b.WaveSuccs = r.edges(), r.edges()
		r.insts = r.insts[:0]
		for n := r.count(); n > 0 && r.err == nil; n-- {
			r.insts = append(r.insts, r.inst())
		}
		r.f.SetInsts(b, r.insts)
	}
}

func (r *reader) edges() []mir.BlockID {
	r.succs = r.succs[:0]
	for range r.count() {
		r.succs = append(r.succs, mir.BlockID(r.below(len(r.f.Blocks), "a successor")))
	}
	return r.f.Edges(r.succs...)
}

func (r *reader) inst() *mir.Inst {
	number, count := r.below(len(r.ops), "an operation"), r.count()
	read := mir.Inst{NumDefs: r.byte()}
	parts := r.byte()
	if parts&hasFlags != 0 {
		read.Enc, read.Flags = isa.Encoding(r.byte()), mir.Flags(r.uint())
	}
	if parts&hasAttrs != 0 {
		read.Attrs = isa.Attrs{
			Offset: r.int32(), Offset1: r.int32(), Ctrl: isa.Control(r.uint()),
			Flags: isa.AttrFlags(r.byte()), Cache: isa.CachePolicy(r.byte()), Omod: isa.OutputMod(r.byte()), Sel: r.byte(),
		}
	}
	if parts&hasMemory != 0 {
		read.Mem = mir.Memory{
			Spaces: mir.Spaces(r.byte()), Ordering: mir.Ordering(r.byte()), Scope: mir.Scope(r.byte()),
			Flags: mir.MemoryFlags(r.byte()), Align: r.byte(), Object: r.byte(),
		}
	}
	r.args = table.Sized(r.args, count)
	for i := range r.args {
		r.operand(&r.args[i])
	}
	if int(read.NumDefs) > count || read.Enc > isa.VOPD3 {
		r.fail("an instruction's results or encoding are out of range")
	}
	if r.err != nil {
		return nil
	}
	in := r.f.New(r.ops[number], r.args...)
	read.Op, read.Args = in.Op, in.Args
	*in = read
	return in
}

func (r *reader) operand(o *mir.Operand) {
	head := r.byte()
	o.Kind, o.Size = mir.Kind(head&kindMask), 1
	if head&hasMods != 0 {
		o.Mods, o.Reloc = isa.SrcMods(r.byte()), mir.Relocation(r.byte())
	}
	if head&hasSize != 0 {
		o.Size = r.byte()
	}
	if head&hasReg != 0 {
		o.Reg = mir.Reg(r.below(math.MaxInt32, "a register"))
	}
	if head&hasImm != 0 {
		o.Imm = r.uint()
	}
	switch {
	case o.Kind > mir.Symbol,
		o.IsReg() && (o.Size == 0 || int(o.End()) > r.f.NumRegs()),
		o.Kind == mir.Label && int(o.Reg) >= len(r.f.Blocks),
		o.Kind == mir.Symbol && (int(o.Reg) >= len(r.f.Symbols) || o.Reloc > mir.AbsHi):
		r.fail("an operand names what the function does not have")
	}
}
