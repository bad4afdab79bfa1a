// Package mirwire is the compact form in which machine functions cross between processes.
// docs/plugin-protocol.md has the layout.
package mirwire

import (
	"encoding/binary"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/mirnames"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

const version = 1

// The parts that an instruction and an operand may leave out.
const (
	hasFlags = 1 << iota
	hasAttrs
	hasMemory
)

const (
	kindMask = 7
	hasMods  = 8
	hasSize  = 16
	hasReg   = 32
	hasImm   = 64
)

// Table numbers the operations of one batch, so that the two sides need not number them alike.
type Table struct {
	Operations []*protocol.Operation
	ops        []isa.Op
	numbers    [numberSlots]uint16 // from 1
	scratch    scratch
}

const (
	maxPseudos  = 256
	numberSlots = isa.NumOps + maxPseudos
)

func slot(op isa.Op) isa.Op {
	if op >= isa.FirstPseudo {
		return op - isa.FirstPseudo + isa.NumOps
	}
	return op
}

// NewTable takes up the other side's numbering, or starts one.
func NewTable(operations []*protocol.Operation) (*Table, error) {
	t := &Table{}
	for _, operation := range operations {
		op, ok := mirnames.Op(operation.Name)
		if !ok {
			return nil, fmt.Errorf("unknown operation %.60q; host and plugin may be of different releases", operation.Name)
		}
		if t.Number(op) != len(t.ops)-1 {
			return nil, fmt.Errorf("operation %s is listed twice", operation.Name)
		}
	}
	return t, nil
}

// Number returns an operation's number, giving it one if need be.
func (t *Table) Number(op isa.Op) int {
	n := &t.numbers[slot(op)]
	if *n == 0 {
		info := mir.Info(op)
		t.ops, t.Operations = append(t.ops, op), append(t.Operations, &protocol.Operation{Name: info.Name, Traits: uint64(info.Traits)})
		*n = uint16(len(t.ops))
	}
	return int(*n - 1)
}

func appendInt(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }

func appendText(out []byte, s string) []byte { return append(appendInt(out, len(s)), s...) }

// Append adds a function's compact form to out. Its name and target travel beside it.
func (t *Table) Append(out []byte, f *mir.Func) ([]byte, error) {
	abi, encoder := &t.scratch.abi, msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	abi.Reset()
	encoder.Reset(abi)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(&f.ABI); err != nil {
		return nil, err
	}
	out = append(appendInt(appendInt(append(out, version), int(f.Props)), abi.Len()), abi.Bytes()...)
	out = appendInt(out, f.NumRegs()-int(mir.FirstVirtual))
	for r := mir.FirstVirtual; int(r) < f.NumRegs(); {
		whole := f.Whole(r)
		out, r = append(out, byte(whole.Kind), whole.Size), whole.End()
	}
	out = appendInt(out, len(f.Symbols))
	for _, name := range f.Symbols {
		out = appendText(out, name)
	}
	out = appendInt(appendInt(out, len(f.Blocks)), len(f.Layout))
	for _, b := range f.Layout {
		out = appendInt(appendInt(out, int(b.ID)), b.Depth)
		for _, succs := range [...][]mir.BlockID{b.Succs, b.WaveSuccs} {
			out = appendInt(out, len(succs))
			for _, s := range succs {
				out = appendInt(out, int(s))
			}
		}
		out = appendInt(out, len(b.Insts))
		for _, in := range b.Insts {
			if in == nil || !mirnames.IsOp(in.Op) {
				return nil, fmt.Errorf("bb%d holds a deleted or unknown instruction; call Sweep after deleting", b.ID)
			}
			out = t.appendInst(out, in)
		}
	}
	return out, nil
}

func (t *Table) appendInst(out []byte, in *mir.Inst) []byte {
	out = append(appendInt(appendInt(out, t.Number(in.Op)), len(in.Args)), in.NumDefs, 0)
	parts := len(out) - 1
	if in.Enc != 0 || in.Flags != 0 {
		out[parts] |= hasFlags
		out = appendInt(append(out, byte(in.Enc)), int(in.Flags))
	}
	if in.Attrs != (isa.Attrs{}) {
		out[parts] |= hasAttrs
		out = binary.AppendVarint(binary.AppendVarint(out, int64(in.Offset)), int64(in.Offset1))
		out = append(binary.AppendUvarint(out, uint64(in.Ctrl)), byte(in.Attrs.Flags), byte(in.Cache), byte(in.Omod), in.Sel)
	}
	if m := in.Mem; m != (mir.Memory{}) {
		out[parts] |= hasMemory
		out = append(out, byte(m.Spaces), byte(m.Ordering), byte(m.Scope), byte(m.Flags), m.Align, m.Object)
	}
	for i := range in.Args {
		o, head := &in.Args[i], len(out)
		out = append(out, byte(o.Kind))
		if o.Mods != 0 || o.Reloc != 0 {
			out[head] |= hasMods
			out = append(out, byte(o.Mods), byte(o.Reloc))
		}
		if o.Size != 1 {
			out[head] |= hasSize
			out = append(out, o.Size)
		}
		if o.Reg != 0 {
			out[head] |= hasReg
			out = appendInt(out, int(o.Reg))
		}
		if o.Imm != 0 {
			out[head] |= hasImm
			out = binary.AppendUvarint(out, o.Imm)
		}
	}
	return out
}
