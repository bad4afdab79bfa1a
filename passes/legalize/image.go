package legalize

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

func dimensionNamed(name string) isa.Dim {
	name = strings.TrimSuffix(name, ".nortn")
	names := []string{"1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"}
	return isa.Dim(slices.Index(names, name[strings.LastIndexByte(name, '.')+1:]))
}

// describeImage finds the controls that an old intrinsic asks for, and the data of an atomic.
func (l *source) describeImage(v value, instruction isa.Op) texture {
	x := l.describeTexture(v)
	x.instruction = instruction
	x.control *= isa.Control(l.constantOf(v, "status") & 3) // TFE and LWE, for a result that has room for them
	x.control |= isa.Control(l.constantOf(v, "dmask")) & isa.DMask
	x.control |= l.t.DimControl(dimensionNamed(l.old.Op(v).String()))
	if l.t.Family >= isa.GFX12 && !instruction.Samples() {
		x.control &^= isa.LWE // this encoding has neither that bit nor the next
	} else if l.constantOf(v, "unorm") != 0 || !instruction.Is(isa.Sampler) {
		x.control |= isa.Unnormalized
	}
	switch width := x.channels.Elem().Bits(); {
	case instruction.Is(isa.Atomic):
		x.data = slices.Concat(l.wordsOf(v, "data"), l.wordsOf(v, "compare"))
		x.control |= 1<<min(len(x.data), 5) - 1
	case width == 16:
		x.control |= isa.D16
	case width%32 != 0:
		l.unsupported()
	}
	return x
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
	x := l.describeImage(v, instruction)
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
	if len(descriptor) != 2*descriptorDwords ||
		instruction.Is(isa.Sampler) && dwords(l.f.Type(sampler)) != descriptorDwords {
		return l.refuse("an image's descriptor must have four or eight dwords, and a sampler four")
	}
	where := l.withAddress(x, address, l.join(descriptor...), sampler, l.policy(l.constantOf(v, "policy")))
	t := l.old.Type(v)
	if t.IsVector() && t.Elem().Bits() <= 32 && !instruction.Is(isa.Store) && !l.t.Gathers(instruction) {
		return l.loadReadChannels(v, x, where)
	}
	return l.transfer(v, x, where...)
}

// loadReadChannels leaves out of a load the channels that nothing reads.
func (l *source) loadReadChannels(v value, x texture, where []value) []value {
	var lanes []int
	mask, read, lane := x.control&isa.DMask, l.lanesRead(v), 0
	for channel := isa.Control(1); channel <= mask; channel *= 2 {
		if mask&channel == 0 {
			continue
		}
		if lane < x.channels.Lanes() && read>>lane&1 != 0 {
			lanes = append(lanes, lane)
		} else if x.control&isa.DMask != channel {
			x.control &^= channel
		}
		lane++
	}
	x.channels = ir.Vec(max(len(lanes), 1), x.channels.Elem())
	loaded, parts := l.transfer(v, x, where...), l.filled(l.old.Type(v), l.f.Undef)
	for i, lane := range lanes {
		parts[lane] = loaded[i]
	}
	return parts
}

// lanesRead returns a bit for each of the first lanes of a buffer or image intrinsic's result that may be read.
func (l *source) lanesRead(load value) uint8 {
	const all = 0xff
	if len(l.readLanes) > 0 {
		return l.readLanes[load]
	}
	old := &l.old
	l.readLanes = table.Sized(l.readLanes, old.NumValues())
	for _, b := range old.Layout {
		for _, v := range old.Insts(b) {
			for i, arg := range old.Args(v) {
				switch op := old.Op(v); {
				case !old.Op(arg).Is(ir.OpBuffer):
				case op == ir.ExtractElement && old.Op(old.Arg(v, 1)) == ir.ConstInt:
					l.readLanes[arg] |= 1 << l.immediate(v, 1)
				case op == ir.ShuffleVector:
					for lane := range old.Type(v).Lanes() {
						l.readLanes[arg] |= 1 << uint(old.ShuffleLane(v, lane)-i*old.Type(arg).Lanes())
					}
				default:
					l.readLanes[arg] = all
				}
			}
		}
	}
	return l.readLanes[load]
}

// withAddress appends the parts of an address to the other operands.
// Two dwords are cheaper as a tuple, if they can be one.
func (l *source) withAddress(x texture, words []value, operands ...value) []value {
	if l.t.Has(isa.AlignedVGPRs) { // even a single dword must be in an even register
		words = l.padded(words, max(len(words), 2))
	}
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
		words = append(words, l.mask(l.wholeOf(v, "mask"), 0xff))
		words = slices.Concat(words, l.wordsOf(v, "origin"), direction, l.wordsOf(v, "children"))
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
