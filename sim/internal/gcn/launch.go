package gcn

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

var le = binary.LittleEndian

const (
	maxGroupSize   = 1024
	maxGroups      = 1 << 40
	maxKernargSize = 1 << 20
	// gridHeaderSize is the group counts, grid size and group size that precede the arguments with no OS.
	gridHeaderSize = 36
	// flatScratchOffset is where gfx7 and gfx8 are told that their scratch starts, within the queue's.
	flatScratchOffset = 0x4300
)

// launch is what the runtime sets up for a dispatch.
type launch struct {
	*setup
	*machine.Dispatch
	groups  [3]uint32
	items   uint32 // of one work-group
	kernarg []byte
	prints  bool // it has a hostcall buffer
	user    []uint32
}

// Dispatch runs a kernel over a grid, in memory that NewMemory has begun.
func (p *Program) Dispatch(ctx context.Context, d *machine.Dispatch, options machine.Options) (machine.Stats, error) {
	e, err := p.kernel(d.Kernel, options.WaveSize)
	if err != nil {
		return machine.Stats{}, err
	}
	s, err := newSetup(p, e, options)
	if err != nil {
		return machine.Stats{}, err
	}
	l, err := s.prepareLaunch(d)
	if err != nil {
		return machine.Stats{}, fmt.Errorf("kernel %q: %w", d.Kernel, err)
	}
	a, err := s.execute(ctx, l, d.Memory)
	if err = cmp.Or(err, a.host.flush(options.Output)); err != nil {
		return machine.Stats{}, err
	}
	return a.sum(), nil
}

func (s *setup) prepareLaunch(d *machine.Dispatch) (*launch, error) {
	l := &launch{setup: s, Dispatch: d, items: d.Block[0] * d.Block[1] * d.Block[2]}
	for i := range l.groups {
		l.groups[i] = d.Grid[i] / d.Block[i]
	}
	l.ldsSize = max(uint64(s.GroupSegmentSize), s.image.LDSSize) + uint64(d.DynamicLDS)
	for _, step := range [...]func() error{l.checkBlock, l.placeArgs, l.fillUserSGPRs} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if l.ldsSize > uint64(s.LDSBytes) {
		return nil, fmt.Errorf("it needs %d bytes of LDS, and %s has %d", l.ldsSize, s.Name, s.LDSBytes)
	}
	high, groups := bits.Mul64(uint64(l.groups[0])*uint64(l.groups[1]), uint64(l.groups[2]))
	if high != 0 || groups > maxGroups {
		return nil, fmt.Errorf("the grid has more than the limit of %d work-groups", maxGroups)
	}
	s.groupCount, s.groupWaves = groups, (int(l.items)+s.WaveSize-1)/s.WaveSize
	return l, nil
}

func (l *launch) checkBlock() error {
	limit, m := uint32(maxGroupSize), l.entry.metadata
	if m != nil {
		limit = min(limit, m.MaxFlatWorkgroupSize)
		if len(m.RequiredWorkgroupSize) == 3 && [3]uint32(m.RequiredWorkgroupSize) != l.Block {
			return fmt.Errorf("it was compiled for a block of %v, not %v", m.RequiredWorkgroupSize, l.Block)
		}
	}
	if l.items > limit {
		return fmt.Errorf("a block of %d work-items is more than its limit of %d", l.items, limit)
	}
	return nil
}

// naturalLayout describes the arguments of a kernel that has no metadata, from the launch's own.
func (l *launch) naturalLayout() (args []codeobject.Arg, size uint32) {
	var start uint32
	if l.image.Target.OS == codeobject.NoOS {
		start = gridHeaderSize
	}
	for _, a := range l.Args {
		arg := codeobject.Arg{Kind: codeobject.GlobalBuffer, Size: 8}
		switch a.Kind {
		case machine.ByValue:
			arg.Kind, arg.Size = codeobject.ByValue, 1<<bits.Len(uint(len(a.Value)-1))
		case machine.Local:
			arg.Kind, arg.Size, arg.PointeeAlign = codeobject.DynamicSharedPointer, 4, 16
		}
		size = uint32(alignUp(uint64(size), uint64(arg.Size)))
		arg.Offset = start + size
		args, size = append(args, arg), size+arg.Size
	}
	hidden := start + uint32(alignUp(uint64(size), codeobject.HiddenAlign))
	if l.image.Target.OS == codeobject.HSA {
		args = codeobject.AppendHiddenArgs(args, hidden)
	}
	return args, hidden + codeobject.HiddenSize
}

func (l *launch) placeArgs() error {
	var args []codeobject.Arg
	var size uint32
	if m := l.entry.metadata; m != nil {
		args, size = m.Args, m.KernargSize
	} else {
		args, size = l.naturalLayout()
	}
	if size > maxKernargSize {
		return fmt.Errorf("its arguments take %d bytes, more than the limit of %d", size, maxKernargSize)
	}
	l.kernarg = make([]byte, alignUp(uint64(size), 16))
	(&machine.Garbage{Seed: l.options.Seed}).Bytes(l.kernarg)
	explicit := 0
	for _, a := range args {
		if uint64(a.Offset)+uint64(a.Size) > uint64(size) {
			return errors.New("the metadata has an argument beyond the end of the arguments")
		}
		if !a.Kind.Hidden() {
			explicit++
		}
	}
	if explicit != len(l.Args) {
		return fmt.Errorf("it takes %d arguments, and the launch gives %d", explicit, len(l.Args))
	}
	given := l.Args
	for _, a := range args {
		if a.Kind.Hidden() {
			continue
		}
		if err := l.placeArg(&a, &given[0]); err != nil {
			return fmt.Errorf("argument %d %w", len(l.Args)-len(given), err)
		}
		given = given[1:]
	}
	for _, a := range args {
		if a.Kind.Hidden() {
			l.put(&a, l.hiddenValue(a.Kind))
		}
	}
	if l.image.Target.OS == codeobject.NoOS {
		for i, n := range [...][3]uint32{l.groups, l.Grid, l.Block} {
			for axis := range n {
				le.PutUint32(l.kernarg[12*i+4*axis:], n[axis])
			}
		}
	}
	return nil
}

func (l *launch) put(a *codeobject.Arg, value uint64) {
	var raw [8]byte
	le.PutUint64(raw[:], value)
	copy(l.kernarg[a.Offset:][:a.Size], raw[:])
}

func (l *launch) placeArg(a *codeobject.Arg, given *machine.Arg) error {
	want := machine.Pointer
	switch a.Kind {
	case codeobject.ByValue:
		want = machine.ByValue
	case codeobject.DynamicSharedPointer:
		want = machine.Local
	}
	switch n := uint32(len(given.Value)); {
	case given.Kind != want:
		return fmt.Errorf("is %s, and the launch gives %s", want, given.Kind)
	case want == machine.Pointer:
		l.put(a, given.Address)
	case want == machine.Local:
		l.ldsSize = alignUp(l.ldsSize, uint64(max(a.PointeeAlign, 1)))
		l.put(a, l.ldsSize)
		l.ldsSize += uint64(given.Size)
	case n > a.Size || 2*n <= a.Size: // a vector of three is padded to four
		return fmt.Errorf("has %d bytes, and the launch gives %d", a.Size, n)
	default:
		copy(l.kernarg[a.Offset:], given.Value)
	}
	return nil
}

func (l *launch) hiddenValue(kind codeobject.ArgKind) uint64 {
	switch kind {
	case "hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z":
		return uint64(l.groups[kind[len(kind)-1]-'x'])
	case "hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z":
		return uint64(l.Block[kind[len(kind)-1]-'x'])
	case "hidden_grid_dims":
		return uint64(l.Dimensions)
	case codeobject.HiddenDynamicLDSSize:
		return l.ldsSize - uint64(l.GroupSegmentSize)
	case codeobject.HiddenPrivateBase:
		return privateAperture >> 32
	case codeobject.HiddenSharedBase:
		return sharedAperture >> 32
	case codeobject.HiddenQueuePtr:
		return queueBase
	case codeobject.HiddenHostcallBuffer:
		l.prints = l.entry.metadata != nil
		return hostcallBase
	case codeobject.HiddenPrintfBuffer:
		return printfBase
	}
	return 0
}

// mapRuntime maps the arguments, the HSA dispatch packet, the queue with its apertures, and the buffers for printing.
func (l *launch) mapRuntime(memory *machine.Memory) *host {
	const kernelDispatch = 2
	packet := le.AppendUint16(le.AppendUint16(make([]byte, 0, 64), kernelDispatch), uint16(l.Dimensions))
	for _, n := range [...]uint32{l.Block[0], l.Block[1], l.Block[2], 0} {
		packet = le.AppendUint16(packet, uint16(n))
	}
	for _, n := range [...]uint32{l.Grid[0], l.Grid[1], l.Grid[2], l.laneBytes, uint32(l.ldsSize)} {
		packet = le.AppendUint32(packet, n)
	}
	packet = le.AppendUint64(le.AppendUint64(packet, l.address-uint64(l.EntryOffset)), kernargBase)
	queue := make([]byte, 256)
	le.PutUint32(queue[0x40:], sharedAperture>>32)
	le.PutUint32(queue[0x44:], privateAperture>>32)
	memory.Map(machine.Region{Name: "the kernel arguments", Base: kernargBase, Data: l.kernarg, ReadOnly: true})
	memory.Map(machine.Region{Name: "the dispatch packet", Base: packetBase, Data: packet[:64], ReadOnly: true})
	memory.Map(machine.Region{Name: "the queue", Base: queueBase, Data: queue, ReadOnly: true})
	h := new(host)
	if l.prints {
		h.mapCalls(memory)
	}
	if m := l.Program.metadata; m != nil && len(m.Printf) > 0 {
		h.mapPrintf(memory, m.Printf)
	}
	return h
}

// scratchDescriptor returns a buffer descriptor that interleaves the lanes by dword.
func (s *setup) scratchDescriptor(base uint64) []uint32 {
	const swizzle, addLane, fourBytes = 1 << 31, 1 << 23, 1 << 19
	last := addLane | uint32(bits.TrailingZeros(uint(s.WaveSize/8)))<<21
	if s.Family <= isa.GFX8 {
		last |= fourBytes
	}
	return []uint32{uint32(base), uint32(base>>32) | swizzle, ^uint32(0), last}
}

func (l *launch) fillUserSGPRs() error {
	pair := func(on bool, value uint64) {
		if on {
			l.user = append(l.user, uint32(value), uint32(value>>32))
		}
	}
	// With no OS the arguments are the only pointer that means anything, but others may come before it.
	for i := uint32(0); l.bare && i+2 <= l.UserSGPRs; i += 2 {
		pair(true, kernargBase)
	}
	if l.PrivateSegmentBuffer {
		l.user = l.scratchDescriptor(scratchBase)
	}
	pair(l.DispatchPtr, packetBase)
	pair(l.QueuePtr, queueBase)
	pair(l.KernargPtr, kernargBase)
	pair(l.DispatchID, 1)
	pair(l.FlatScratchInit && l.Has(isa.FlatScratchIsPointer), scratchBase)
	pair(l.FlatScratchInit && !l.Has(isa.FlatScratchIsPointer), uint64(l.laneBytes)<<32|flatScratchOffset)
	if l.PrivateSegmentSizeSGPR {
		l.user = append(l.user, l.laneBytes)
	}
	for i := range l.PreloadLength {
		at := 4 * int(l.PreloadOffset+i)
		if at+4 > len(l.kernarg) {
			return errors.New("it preloads more than its arguments")
		}
		l.user = append(l.user, le.Uint32(l.kernarg[at:]))
	}
	if len(l.user) > int(l.UserSGPRs) {
		return fmt.Errorf("its descriptor enables %d user SGPRs and counts %d", len(l.user), l.UserSGPRs)
	}
	return nil
}

func (l *launch) groupID(number uint64) [3]uint32 {
	x, y := uint64(l.groups[0]), uint64(l.groups[1])
	return [3]uint32{uint32(number % x), uint32(number / x % y), uint32(number / x / y)}
}

func (l *launch) startGroup(g *group) {
	g.id = l.groupID(g.ordinal)
	for _, w := range g.waves {
		l.start(w)
	}
}

// start gives a wave the state in which the hardware launches it.
func (l *launch) start(w *wave) {
	if l.PreloadLength > 0 && l.Family == isa.GFX9 {
		w.pc += 256 // past the code that loads the arguments where firmware does not
	}
	copy(w.s[:], l.user)
	next := l.UserSGPRs
	system := func(on bool, value uint32) {
		if on {
			w.s[next] = value
			next++
		}
	}
	for axis, on := range l.WorkgroupID {
		system(on && !l.Has(isa.GroupIDsInTTMP), w.id[axis])
	}
	system(l.WorkgroupInfo, uint32(b2u(w.index == 0))<<31|uint32(w.index)<<20|uint32(w.index)<<6|uint32(len(w.waves)))
	system(l.PrivateSegment && !l.Has(isa.ArchitectedFlatScratch), w.scratchOffset())
	if l.Has(isa.GroupIDsInTTMP) {
		w.s[isa.TTMP(9)], w.s[isa.TTMP(8)] = w.id[0], uint32(w.index)<<25
		if l.WorkgroupID[1] || l.WorkgroupID[2] {
			w.s[isa.TTMP(7)] = w.id[1] | w.id[2]<<16*uint32(b2u(l.WorkgroupID[2]))
		}
	}
	first := uint32(w.index * l.WaveSize)
	lanes := min(uint32(l.WaveSize), l.items-first)
	w.setExec(^uint64(0) >> (64 - lanes))
	w.path.Entry = uint32(w.pc-l.codeBase) / 4
	ids, packs := [3]uint32{first % l.Block[0], first / l.Block[0] % l.Block[1], first / l.Block[0] / l.Block[1]}, l.generation&(gfx90a|gfx94x|gfx11And) != 0
	for lane := range lanes {
		w.v[0][lane] = ids[0]
		for axis := uint32(1); axis <= min(l.WorkitemID, 2); axis++ {
			if packs {
				w.v[0][lane] |= ids[axis] << (10 * axis)
			} else {
				w.v[axis][lane] = ids[axis]
			}
		}
		for axis := range ids { // the next work-item
			if ids[axis]++; ids[axis] < l.Block[axis] {
				break
			}
			ids[axis] = 0
		}
	}
}
