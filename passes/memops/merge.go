// Package memops merges memory instructions that touch neighbouring addresses.
//
// A block's accesses are gathered into groups that share their instruction kind and base registers.
// A group is closed when something comes that one of its members could not be moved past; then its
// loads are merged where the first of them stood, and its stores where the last did.
package memops

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers merge-memory.
var Module = pipeline.Bundle(newPass)

func newPass(quirks machine.Quirks) *pipeline.Pass {
	return &pipeline.Pass{
		Name:      "merge-memory",
		Doc:       "make one wide load or store of neighbouring ones, and one LDS instruction of two",
		Needs:     mir.SSA,
		Precedes:  mir.OperandsLegal,
		Optional:  true,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			m := pipeline.Scratch[merger](c)
			m.f, m.renamed, m.merged = f, m.renamed[:0], 0
			m.wideFlat = f.Target.Has(isa.GlobalInsts) && (!quirks.MisalignedLDSBug || f.Target.Has(isa.CUMode))
			for _, b := range f.Layout {
				m.mergeBlock(b)
			}
			m.rename()
			for i := 0; c.Remarking() && i < len(f.Layout); i++ {
				m.explain(c, f.Layout[i])
			}
			c.Count("accesses merged", m.merged)
			return nil
		},
	}
}

type merger struct {
	f       *mir.Func
	block   *mir.Block
	open    []group
	before  []insertion
	out     []*mir.Inst
	renamed []mir.Reg // by virtual dword: its place in a merged load's result
	merged  int
	// wideFlat says that a wide flat access works in every address space, at the alignment of a dword.
	wideFlat bool
}

// group is accesses that differ only in offset and size.
type group struct {
	kind    isa.Traits
	base    [3]mir.Operand
	mem     mir.Memory
	members []member
}

type member struct {
	in *mir.Inst
	at int // its index in the block
}

type insertion struct {
	at int
	in *mir.Inst
}

const (
	kinds = isa.SMEM | isa.LDS | isa.Flat | isa.Global | isa.Scratch | isa.Buffer | isa.Load | isa.Store
	// These bound the work for each access, and how far it moves.
	mostGroups, mostMembers = 12, 64
)

func (m member) end() int32 { return m.in.Offset + int32(m.in.Info().Bytes) }

func (m *merger) mergeBlock(b *mir.Block) {
	m.block, m.before = b, m.before[:0]
	already := m.merged
	for i, in := range b.Insts {
		if in.Has(isa.Load|isa.Store|isa.SideEffects) || in.Flags&mir.Pinned != 0 {
			m.visit(member{in, i})
		}
	}
	m.closeWhere(func(*group) bool { return true })
	if m.merged == already && len(m.before) == 0 {
		return
	}
	slices.SortStableFunc(m.before, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	m.out = m.f.Draft(len(b.Insts))
	for i, pending := 0, m.before; i < len(b.Insts); i++ {
		for len(pending) > 0 && pending[0].at == i {
			if pending[0].in.Op != 0 {
				m.out = append(m.out, pending[0].in)
			}
			pending = pending[1:]
		}
		if b.Insts[i].Op != 0 {
			m.out = append(m.out, b.Insts[i])
		}
	}
	m.f.SetInsts(b, m.out)
}

func (m *merger) visit(access member) {
	in := access.in
	info := in.Info()
	key := group{kind: info.Traits & kinds, mem: in.Mem}
	key.mem.Align = 0
	if info.Is(isa.SMEM) { // no store precedes any of these, so they move up freely
		key.mem = mir.Memory{Spaces: mir.Global, Flags: mir.Invariant}
	}
	for i, o := range info.Operands {
		if slot := slices.Index([]isa.Field{isa.FieldAddr, isa.FieldSAddr, isa.FieldSOffset}, o.Field); slot >= 0 {
			key.base[slot] = in.Args[i]
		}
	}
	scaled := in.Attrs.Flags&isa.AttrScaleOffset != 0
	if scaled { // its address depends on its size
		key.base[2] = mir.Imm(uint32(info.Bytes))
	}
	barrier := in.Mem.Ordered() || info.Is(isa.SideEffects) || in.Flags&mir.Pinned != 0
	m.closeWhere(func(g *group) bool {
		switch {
		case barrier:
			return g.kind&isa.SMEM == 0 || in.Op == mir.Call
		case (g.kind|key.kind)&isa.Store == 0 || !g.mem.MayOverlap(in.Mem):
			return false
		case g.base != key.base || (g.kind^key.kind)&^(isa.Load|isa.Store) != 0 || g.kind&isa.Load != 0:
			return true // later loads of the group would move up past this store
		}
		return slices.ContainsFunc(g.members, func(o member) bool { return o.in.Offset < access.end() && in.Offset < o.end() })
	})
	if barrier || scaled || info.Is(isa.Atomic|isa.TwoAddr) || (info.Bytes < 4 || !m.aligned(in)) && !m.storesHalf(in) && narrowLoad(in.Op) == 0 || !m.mergeable(in) {
		return
	}
	i := slices.IndexFunc(m.open, func(g group) bool { return g.kind == key.kind && g.base == key.base && g.mem == key.mem })
	if i < 0 {
		oldest := len(m.open) == mostGroups
		m.closeWhere(func(*group) (first bool) { first, oldest = oldest, false; return first })
		i = len(m.open)
		m.open = slices.Grow(m.open, 1)[:i+1]
		key.members = m.open[i].members[:0]
		m.open[i] = key
	}
	m.open[i].members = append(m.open[i].members, access)
	if len(m.open[i].members) == mostMembers {
		m.merge(&m.open[i])
	}
}

// aligned reports whether an access could be made as whole dwords.
func (m *merger) aligned(in *mir.Inst) bool {
	t := m.f.Target
	return in.Mem.Align >= 2 || t.Has(isa.UnalignedAccessMode) &&
		(in.Has(isa.Global) && t.Has(isa.UnalignedBufferAccess) ||
			in.Has(isa.LDS) && in.Info().Bytes == 4 && t.Has(isa.UnalignedDSAccess) && m.wideFlat)
}

// mergeable leaves out private memory behind a descriptor, where a lane's dwords lie apart, and flat memory that could be such.
func (m *merger) mergeable(in *mir.Inst) bool {
	return in.Mem.Spaces == mir.Global || in.Mem.Spaces == mir.Local && in.Has(isa.LDS) &&
		in.Mem.Flags&mir.Invariant == 0 || in.Has(isa.Scratch) ||
		in.Has(isa.Flat) && m.wideFlat
}

func (m *merger) closeWhere(done func(*group) bool) {
	kept := 0
	for i := range m.open {
		if done(&m.open[i]) {
			m.merge(&m.open[i])
		} else {
			if kept != i {
				m.open[kept], m.open[i] = m.open[i], m.open[kept] // the storage of closed groups is reused
			}
			kept++
		}
	}
	m.open = m.open[:kept]
}

func (m *merger) merge(g *group) {
	members := g.members
	g.members = members[:0]
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.in.Offset, b.in.Offset) })
	if g.kind&isa.Store != 0 {
		members = m.joinHalves(members)
	} else {
		members = m.joinNarrowLoads(members)
	}
	if len(members) > 3 && g.kind&isa.LDS != 0 && g.base[0].IsReg() {
		m.rebase(members)
	}
	for len(members) > 1 {
		n := m.mergePadded(members)
		if n == 1 {
			n = m.mergeRun(members)
		}
		if n == 1 && g.kind&isa.LDS != 0 {
			n = m.mergePair(members[:2])
		}
		members = members[n:]
	}
}

// rebase gives LDS accesses that lie close together, but far from their base, a nearer one, since paired offsets are short.
func (m *merger) rebase(members []member) {
	const reach, worthwhile = 255, 4
	t := m.f.Target
	for len(members) >= worthwhile && t.HasOp(isa.VAddU32) {
		first, n, earliest := members[0].in, 0, members[0].at
		size, start := int32(first.Info().Bytes), first.Offset
		for n < len(members) && members[n].in.Op == first.Op && members[n].in.Offset-start <= reach*size {
			n, earliest = n+1, min(earliest, members[n].at)
		}
		if n >= worthwhile && size <= 8 && members[n-1].in.Offset > reach*size && (members[1].in.Offset-start)%(64*size) != 0 {
			at, base := first.Info().Index(isa.FieldAddr), m.f.NewReg(mir.VGPR, 1)
			add := m.f.New(isa.VAddU32, base, first.Args[at], mir.Imm(uint32(start)))
			m.before = slices.Insert(m.before, 0, insertion{earliest, add}) // ahead of a joined load that waits for the same place
			for _, o := range members[:n] {
				o.in.Args[at], o.in.Offset = base, o.in.Offset-start
			}
		}
		members = members[n:]
	}
}

// mergeRun merges as many members from the start as lie end to end and make one instruction, and returns how many.
func (m *merger) mergeRun(members []member) int {
	n, op := m.longestRun(members)
	if n > 1 {
		m.replace(members[:n], op)
	}
	return n
}

func (m *merger) longestRun(members []member) (best int, bestOp isa.Op) {
	first := members[0].in
	best = 1
	for n := 2; n <= len(members) && members[n-1].in.Offset == members[n-2].end() && sameAddress(first, members[n-1].in); n++ {
		bytes := members[n-1].end() - first.Offset
		op := sized(first, int(bytes/4))
		if t := m.f.Target; op != 0 && t.HasOp(op) && (bytes != 12 || t.Has(isa.ThreeDwordAccess)) &&
			(!first.Has(isa.LDS) || int32(1)<<first.Mem.Align >= bytes && bytes != 12) {
			best, bestOp = n, op
		}
	}
	return best, bestOp
}

// sameAddress reports whether two members of a group still share their base.
func sameAddress(a, b *mir.Inst) bool {
	at := a.Info().Index(isa.FieldAddr)
	return at < 0 || a.Args[at] == b.Args[at]
}

// mergePair gives two LDS accesses of one size one instruction with two offsets.
func (m *merger) mergePair(pair []member) int {
	a, b := pair[0].in, pair[1].in
	choices := map[isa.Op][2]isa.Op{
		isa.DsLoadB32: {isa.DsLoad2addrB32, isa.DsLoad2addrStride64B32}, isa.DsStoreB32: {isa.DsStore2addrB32, isa.DsStore2addrStride64B32},
		isa.DsLoadB64: {isa.DsLoad2addrB64, isa.DsLoad2addrStride64B64}, isa.DsStoreB64: {isa.DsStore2addrB64, isa.DsStore2addrStride64B64},
	}[a.Op]
	for _, op := range choices {
		if t := m.f.Target; op != 0 && a.Op == b.Op && sameAddress(a, b) && t.OffsetFits(op, int64(a.Offset)) && t.OffsetFits(op, int64(b.Offset)) {
			m.replace(pair, op)
			return 2
		}
	}
	return 1
}

// cover keeps, of what is known about an access, what also holds for one merged into it.
func cover(mem *mir.Memory, other mir.Memory) {
	mem.Flags &= other.Flags
	if other.Object != mem.Object {
		mem.Object = 0
	}
}

func (m *merger) replace(members []member, op isa.Op) {
	f, first := m.f, *members[0].in
	info, stores := first.Info(), first.Has(isa.Store)
	slot, size := 0, 0
	if stores {
		slot = info.Index(isa.FieldData)
	}
	place, parts := members[0], []mir.Operand{{}}
	for _, o := range members {
		if o.at > place.at == stores {
			place = o
		}
		parts, size = append(parts, o.in.Args[slot]), size+int(o.in.Args[slot].Size)
		cover(&first.Mem, o.in.Mem)
		o.in.Op = 0
	}
	args := slices.Clone(first.Args)
	switch {
	case stores && op.Is(isa.TwoAddr):
		args = slices.Insert(args, slot+1, parts[2])
	case stores:
		parts[0] = f.NewReg(mir.VGPR, size)
		args[slot] = parts[0]
		m.before = append(m.before, insertion{place.at, f.New(mir.Tuple, parts...)})
	default:
		if op.Is(isa.SMEM) {
			size = int(op.Info().Bytes / 4)
		}
		args[0] = f.NewReg(args[0].Kind, size)
		m.renamed = table.Grown(m.renamed, f.NumRegs())
		next := args[0].Reg
		for i, part := range parts[1:] {
			if op.Is(isa.SMEM) {
				next = args[0].Reg + mir.Reg(members[i].in.Offset-first.Offset)/4
			}
			for r := part.Reg; r < part.End(); r, next = r+1, next+1 {
				m.renamed[r] = next
			}
		}
	}
	if op.Is(isa.TwoAddr) {
		first.Offset1 = members[1].in.Offset
	}
	*place.in = first
	f.Rewrite(place.in, op, args...)
	m.merged += len(members) - 1
}

func (m *merger) rename() {
	if len(m.renamed) == 0 {
		return
	}
	for _, b := range m.f.Layout {
		for _, in := range b.Insts {
			for i := range in.Args {
				if o := &in.Args[i]; o.IsVirtual() && int(o.Reg) < len(m.renamed) && m.renamed[o.Reg] != 0 {
					o.Reg = m.renamed[o.Reg]
				}
			}
		}
	}
}

// sized returns the instruction like in that moves a number of dwords, or 0.
func sized(in *mir.Inst, dwords int) isa.Op {
	for _, row := range widths {
		if slices.Contains(row[:], in.Op) {
			if i := slices.Index([]int{1, 2, 3, 4, 8, 16}, dwords); i >= 0 {
				return row[i]
			}
		}
	}
	return 0
}

var widths = [...][6]isa.Op{
	{isa.SLoadB32, isa.SLoadB64, isa.SLoadB96, isa.SLoadB128, isa.SLoadB256, isa.SLoadB512},
	{isa.GlobalLoadB32, isa.GlobalLoadB64, isa.GlobalLoadB96, isa.GlobalLoadB128},
	{isa.GlobalStoreB32, isa.GlobalStoreB64, isa.GlobalStoreB96, isa.GlobalStoreB128},
	{isa.DsLoadB32, isa.DsLoadB64, isa.DsLoadB96, isa.DsLoadB128},
	{isa.DsStoreB32, isa.DsStoreB64, isa.DsStoreB96, isa.DsStoreB128},
	{isa.ScratchLoadB32, isa.ScratchLoadB64, isa.ScratchLoadB96, isa.ScratchLoadB128},
	{isa.ScratchStoreB32, isa.ScratchStoreB64, isa.ScratchStoreB96, isa.ScratchStoreB128},
	{isa.FlatLoadB32, isa.FlatLoadB64, isa.FlatLoadB96, isa.FlatLoadB128},
	{isa.FlatStoreB32, isa.FlatStoreB64, isa.FlatStoreB96, isa.FlatStoreB128},
	{isa.BufferLoadB32, isa.BufferLoadB64, isa.BufferLoadB96, isa.BufferLoadB128},
	{isa.BufferStoreB32, isa.BufferStoreB64, isa.BufferStoreB96, isa.BufferStoreB128},
}
