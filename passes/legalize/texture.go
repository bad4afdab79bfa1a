package legalize

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir/mirnames"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
)

// The functions here lower the accesses that convert channels or report a status: those of images, and some of buffers.

// rowInstruction returns the first or second instruction of a row, or 0.
func rowInstruction(row *ir.Description, second bool) isa.Op {
	name, other, _ := strings.Cut(row.Instructions, " ")
	if second {
		name = other
	}
	if name == "" {
		return 0
	}
	instruction, _ := mirnames.Op(name)
	return instruction
}

// texture is one instruction for the texture unit.
type texture struct {
	instruction isa.Op
	control     isa.Control
	channels    ir.Type // of the data or the result, without a status
	data        []value
}

// describeTexture finds the channels of an old intrinsic.
func (l *source) describeTexture(v value) texture {
	x := texture{channels: l.old.Type(v)}
	if data := l.operandOf(v, "data"); data != 0 {
		x.channels = l.old.Type(data)
	} else if x.channels.Kind() == ir.StructKind {
		fields := l.types.Fields(x.channels)
		if len(fields) != 2 || fields[1] != ir.I32 {
			l.unsupported()
		}
		x.channels, x.control = fields[0], isa.TFE
	}
	if x.channels != ir.Void && !fitsTuple(x.channels) {
		l.unsupported()
	}
	return x
}

// unpacked reports whether each 16-bit channel has a register of its own.
func (l *source) unpacked(x texture) bool {
	return !l.t.Has(isa.PackedD16) && x.channels.Elem().Bits() == 16 &&
		(x.control&isa.D16 != 0 || x.instruction.Is(isa.Formatted))
}

// padded returns n dwords, of which those that the list lacks are undefined.
func (l *source) padded(words []value, n int) []value {
	out := l.room(n)
	for out = append(out, words[:min(n, len(words))]...); len(out) < n; {
		out = append(out, l.undef())
	}
	return out
}

func (l *source) storedChannels(v value, x texture) []value {
	if !l.unpacked(x) {
		return l.wordsOf(v, "data")
	}
	parts := l.get(l.operandOf(v, "data"))
	return l.each(parts, parts, func(part, _ value) value { return l.toDwords(x.channels.Elem(), l.list(part))[0] })
}

// issue appends the instruction, with the operands that say where it goes, and returns the dwords of its result.
func (l *source) issue(v value, x texture, resultSize int, where ...value) []value {
	row := l.old.Op(v)
	if !l.t.HasOp(x.instruction) {
		return l.refuse("the intrinsic %s is not supported on %s", row, l.t.Name)
	} else if !l.t.TakesControl(x.instruction, x.control) {
		return l.refuse("the intrinsic %s is not supported on %s with these types and constants", row, l.t.Name)
	}
	op, data := ir.TextureLoad, l.undef()
	if !row.Effects().Removable() || atomics.Policy(l.constantOf(v, "policy"))&atomics.Volatile != 0 {
		op = ir.TextureEffect
	}
	if x.data != nil {
		data = l.join(l.padded(x.data, l.t.DataSize(x.instruction, x.control))...)
	}
	operands := append([]value{l.int(int(x.instruction)), l.int(int(x.control)), data}, where...)
	if !x.instruction.Is(isa.Load) {
		l.effect(op, ir.Void, operands...)
		return nil
	}
	return l.split(l.effect(op, tupleType(resultSize), operands...))
}

// transfer issues an access and returns the parts of the old result.
func (l *source) transfer(v value, x texture, where ...value) (parts []value) {
	words, status := l.issue(v, x, l.t.DataSize(x.instruction, x.control), where...), l.i32(0)
	if l.old.Type(v) == ir.Void {
		return nil
	}
	if x.control.HasStatus() {
		words, status = words[:len(words)-1], words[len(words)-1]
	}
	if l.unpacked(x) {
		for _, word := range l.padded(words, x.channels.Lanes()) {
			parts = append(parts, l.fromDwords(x.channels.Elem(), l.list(word))...)
		}
	} else {
		parts = l.fromDwords(x.channels, l.padded(words, dwords(x.channels)))
	}
	if l.old.Type(v).IsAggregate() {
		return append(slices.Clip(parts), status)
	}
	return parts
}

// convertingAccess lowers a formatted or typed buffer access, or a plain load with a status.
func (l *source) convertingAccess(v value, at bufferOperands) []value {
	x, row := l.describeTexture(v), l.old.Op(v).Describe()
	width, count := x.channels.Elem().Bits(), dwords(x.channels)
	if width == 16 {
		count = x.channels.Lanes()
	}
	plain := [...]isa.Op{
		1: isa.BufferLoadU8, 2: isa.BufferLoadU16, 4: isa.BufferLoadB32, 8: isa.BufferLoadB64, 12: isa.BufferLoadB96,
		16: isa.BufferLoadB128,
	}
	switch bytes := l.types.StoreSize(x.channels); {
	case row.Instructions == "" && bytes < uint64(len(plain)) && plain[bytes] != 0:
		x.instruction = plain[bytes]
	case row.Instructions == "" || count > 4 || width != 16 && width%32 != 0:
		return l.unsupported()
	default:
		x.instruction, _ = mirnames.Op(rowInstruction(row, width == 16).String() + "yzw"[:count-1])
	}
	if row.Arg("format") >= 0 {
		x.control |= isa.FormatControl(uint8(l.constantOf(v, "format") & 0x7f))
	}
	if x.instruction.Is(isa.Store) {
		x.data = l.storedChannels(v, x)
	}
	return l.transfer(v, x, at.with()...)
}
