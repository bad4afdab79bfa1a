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
	return !l.t.Has(isa.PackedD16) && x.channels.Elem().Bits() == 16 && (x.control&isa.D16 != 0 || x.instruction.Is(isa.Formatted))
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
		return l.refuse("the intrinsic %s is not supported on %s with these types, channels and status bits", row, l.t.Name)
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

func dimensionNamed(name string) isa.Dim {
	name = strings.TrimSuffix(name, ".nortn")
	names := []string{"1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"}
	return isa.Dim(slices.Index(names, name[strings.LastIndexByte(name, '.')+1:]))
}

func (l *source) imageAccess(v value, instruction isa.Op) []value {
	op := l.old.Op(v)
	if instruction.Is(isa.RayTracing) {
		return l.intersectRay(v, instruction)
	}
	if op.Effects()&ir.Convergent != 0 && l.f.CallConv == ir.CallPS {
		return l.refuse("in a pixel shader, %s needs whole-quad mode, which is not supported", op)
	}
	// One instruction has had two meanings, each with its intrinsic.
	if instruction == isa.ImageMsaaLoad && l.t.Gathers(instruction) == strings.Contains(op.String(), ".x.") {
		return l.refuse("the intrinsic %s is not supported on %s", op, l.t.Name)
	}
	x := l.describeTexture(v)
	x.instruction = instruction
	x.control *= isa.Control(l.constantOf(v, "status") & 3) // TFE and LWE, for a result that has room for them
	x.control |= isa.Control(l.constantOf(v, "dmask"))&isa.DMask | l.t.DimControl(dimensionNamed(op.String()))
	if l.constantOf(v, "unorm") != 0 || !instruction.Is(isa.Sampler) && (l.t.Family < isa.GFX12 || instruction.Samples()) {
		x.control |= isa.Unnormalized
	}
	switch width := x.channels.Elem().Bits(); {
	case instruction.Is(isa.Atomic):
		x.data = slices.Concat(l.wordsOf(v, "data"), l.wordsOf(v, "compare"))
		x.control |= 1<<min(len(x.data), 5) - 1
	case width == 16:
		x.control |= isa.D16
	case width%32 != 0:
		return l.unsupported()
	}
	if x.control&isa.DMask == 0 && !instruction.Is(isa.Store) {
		if x.channels != ir.Void && !x.control.HasStatus() {
			return l.filled(l.old.Type(v), l.f.Undef)
		}
		x.control |= 1 // the chip writes one channel even so
	}
	if instruction.Is(isa.Store) && !instruction.Is(isa.Atomic) {
		x.data = l.storedChannels(v, x)
	}
	address := l.imageAddress(v, &x)
	descriptor, sampler := l.wordsOf(v, "descriptor"), l.undef()
	if len(descriptor) == descriptorDwords {
		descriptor, x.control = l.padded(descriptor, 2*descriptorDwords), x.control|isa.R128
	}
	if instruction.Is(isa.Sampler) {
		sampler = l.wholeOf(v, "sampler")
	}
	if len(descriptor) != 2*descriptorDwords || instruction.Is(isa.Sampler) && dwords(l.f.Type(sampler)) != descriptorDwords {
		return l.refuse("an image's descriptor must have four or eight dwords, and a sampler four")
	}
	return l.transfer(v, x, l.withAddress(x, address, l.join(descriptor...), sampler, l.policy(l.constantOf(v, "policy")))...)
}

// withAddress appends the parts of an address to the other operands. Two dwords are cheaper as a tuple, if they can be one.
func (l *source) withAddress(x texture, words []value, operands ...value) []value {
	if len(words) <= 2 && l.t.Family < isa.GFX12 {
		return append(operands, l.join(words...))
	}
	for _, size := range l.t.ScatteredAddress(x.instruction, x.control, len(words)) {
		if size > 0 {
			operands, words = append(operands, l.join(words[:size]...)), words[size:]
		}
	}
	return operands
}

// paired appends dwords, or their low halves two to a dword.
func (l *source) paired(words, more []value, short bool) []value {
	if !short {
		return append(words, more...)
	}
	for pair := range slices.Chunk(more, 2) {
		if words = append(words, pair[0]); len(pair) == 2 {
			words[len(words)-1] = l.pack16(pair[0], pair[1])
		}
	}
	return words
}

// imageAddress returns the dwords of an address, and fits the instruction to the sizes of its numbers.
func (l *source) imageAddress(v value, x *texture) (words []value) {
	row := l.old.Op(v).Describe()
	var gradients, coordinates []value
	isShort := func(arg value) bool { return arg != 0 && l.old.Type(arg).Bits() == 16 }
	a16, g16 := isShort(l.operandOf(v, "coord")), isShort(l.operandOf(v, "gradient"))
	for i, arg := range l.old.Args(v) {
		list, t := &words, l.old.Type(arg)
		switch row.Role(i) {
		case "gradient":
			list = &gradients
		case "coord":
			list = &coordinates
		case "word":
		case "bias":
			if isShort(arg) != a16 {
				l.refuse("the bias of %s must have as many bits as its coordinates", row.Name)
			}
		default:
			continue
		}
		if t.IsVector() || t.Bits() != 16 && t.Bits() != 32 {
			l.unsupported()
		}
		*list = append(*list, l.toDwords(t, l.get(arg))...)
	}
	if a16 {
		x.control |= isa.A16
	}
	if g16 && l.t.Family >= isa.GFX10 {
		x.instruction = rowInstruction(row, true)
	}
	if len(gradients) > 0 && g16 != l.t.ShortGradients(x.instruction, x.control) {
		l.refuse("on %s the gradients of %s must have as many bits as its coordinates", l.t.Name, row.Name)
	}
	axes := len(gradients) / 2
	return l.paired(l.paired(l.paired(words, gradients[:axes], g16), gradients[axes:], g16), coordinates, a16)
}

func (l *source) intersectRay(v value, instruction isa.Op) []value {
	x, words := texture{instruction: instruction}, slices.Concat(l.wordsOf(v, "node"), l.wordsOf(v, "extent"))
	ray, node := l.old.Op(v).Describe().Arg("ray"), l.old.Type(l.operandOf(v, "node"))
	t := l.old.Type(l.old.Arg(v, ray))
	if node != ir.I32 && node != ir.I64 || t != ir.Vec(3, ir.Float) && t != ir.Vec(3, ir.Half) {
		return l.unsupported()
	}
	lanes := func(arg value) []value {
		return l.each(l.get(arg), l.get(arg), func(lane, _ value) value { return l.bitsOf(lane) })
	}
	direction, next := lanes(l.old.Arg(v, ray)), l.old.Arg(v, ray+1)
	if instruction.Is(isa.TiedDst) {
		words = slices.Concat(words, l.list(l.mask(l.wholeOf(v, "mask"), 0xff)), l.wordsOf(v, "origin"), direction, l.wordsOf(v, "children"))
	} else {
		both, short := slices.Concat(direction, lanes(next)), t.Elem() == ir.Half
		if short {
			x.control = isa.A16
		}
		if short && l.t.Family >= isa.GFX11 { // each direction lies beside its inverse
			both = l.list(both[0], both[3], both[1], both[4], both[2], both[5])
		}
		x.instruction = rowInstruction(l.old.Op(v).Describe(), node == ir.I64)
		words = l.paired(append(words, l.wordsOf(v, "origin")...), both, short)
	}
	size := l.countParts(l.old.Type(v))
	results := l.issue(v, x, size, l.withAddress(x, words, l.wholeOf(v, "descriptor"), l.undef(), l.i32(0))...)
	var parts []value
	l.leaves(l.old.Type(v), func(leaf ir.Type, _ uint64, first, end int) {
		parts = append(parts, l.fromDwords(leaf, results[first:end])...)
	})
	return parts
}
