package codeobject

import (
	"encoding/binary"
	"fmt"
	"strconv"
)

const (
	// DescriptorSize is the size, and the alignment, of an encoded kernel descriptor.
	DescriptorSize = 64
	// DescriptorEntryField is the place of EntryOffset in an encoded descriptor. It takes a Rel64
	// relocation to the kernel, with this same number as the addend.
	DescriptorEntryField = 16
	// DescriptorSuffix follows a kernel's name in the name of its descriptor.
	DescriptorSuffix = ".kd"
)

// Descriptor tells the hardware how to start a program. Fields that a chip lacks are ignored on it.
type Descriptor struct {
	GroupSegmentSize, PrivateSegmentSize, KernargSize uint32
	EntryOffset                                       int64 // from the descriptor to the code

	VGPRs                          uint32 // one past the highest; where AGPRs share the file, AccumOffset plus their number
	SGPRs                          uint32 // one past the highest numbered one
	AccumOffset                    uint32 // where the AGPRs begin; rounded up to a multiple of 4
	ReserveVCC, ReserveFlatScratch bool

	// The user SGPRs, in the order in which they are loaded.
	PrivateSegmentBuffer, DispatchPtr, QueuePtr, KernargPtr bool
	DispatchID, FlatScratchInit                             bool
	PreloadLength, PreloadOffset                            uint32 // kernel arguments, in dwords
	PrivateSegmentSizeSGPR                                  bool
	UserSGPRs                                               uint32 // raised to what the fields above imply

	// The system SGPRs and VGPRs.
	WorkgroupID    [3]bool
	WorkgroupInfo  bool
	PrivateSegment bool   // scratch is on; without architected scratch this also gives the wave offset SGPR
	WorkitemID     uint32 // the highest dimension that is given: 0 to 2

	Round32, Round16And64   uint32 // 0 is to nearest even
	Denorm32, Denorm16And64 uint32 // 0 flushes, 3 keeps
	DX10Clamp, IEEEMode     bool
	FP16Overflow            bool
	Exceptions              uint32 // seven enable bits, from invalid operation to integer division by zero

	Wave32, DynamicStack                     bool
	WGPMode, MemoryOrdered, ForwardProgress  bool
	TGSplit, RoundRobin                      bool
	SharedVGPRs, InstPrefetch, NamedBarriers uint32 // as encoded: blocks of 8 VGPRs, 128 bytes, 4 barriers
}

// DefaultDescriptor returns the modes that a compute kernel has unless it asks for others.
func DefaultDescriptor() Descriptor {
	return Descriptor{
		Denorm32: 3, Denorm16And64: 3, DX10Clamp: true, IEEEMode: true,
		WGPMode: true, MemoryOrdered: true, ForwardProgress: true,
	}
}

// UserSGPRCount returns the number of user SGPRs, which is also the first system SGPR.
func (d *Descriptor) UserSGPRCount() uint32 {
	pairs := bit(d.DispatchPtr) + bit(d.QueuePtr) + bit(d.KernargPtr) + bit(d.DispatchID) + bit(d.FlatScratchInit)
	return max(d.UserSGPRs, 4*bit(d.PrivateSegmentBuffer)+2*pairs+d.PreloadLength+bit(d.PrivateSegmentSizeSGPR))
}

// TotalSGPRs returns the numbered SGPRs plus those reserved for VCC, flat scratch and the xnack mask.
func (d *Descriptor) TotalSGPRs(t Target) uint32 {
	v, n := t.isa(), max(d.SGPRs, d.UserSGPRCount())
	switch {
	case v.fixedSGPRs():
		return 96
	case v.major >= 10 || v.major == 6:
	case v.major == 7 && d.ReserveFlatScratch:
		return n + 4
	case d.ReserveFlatScratch || v.architectedScratch():
		return n + 6
	case t.XNACK.bit() != 0:
		return n + 4
	}
	return n + 2*bit(d.ReserveVCC)
}

func (d *Descriptor) vgprUnit(v isaVersion) uint32 {
	switch {
	case v.gfx125():
		return 16
	case v.unifiedAGPRs(), v.major >= 10 && d.Wave32:
		return 8
	}
	return 4
}

// registerBlocks returns the low ten bits of the first resource register.
func (d *Descriptor) registerBlocks(v isaVersion, sgprs uint32) uint32 {
	blocks := ceilDiv(max(d.VGPRs, 1), d.vgprUnit(v)) - 1
	if v.major < 10 {
		blocks |= (ceilDiv(max(sgprs, 1), 8) - 1) << 6
	}
	return blocks
}

func (d *Descriptor) floatMode(v isaVersion) uint32 {
	mode := d.Round32<<12 | d.Round16And64<<14 | d.Denorm32<<16 | d.Denorm16And64<<18
	if v.major < 12 {
		mode |= bit(d.DX10Clamp)<<21 | bit(d.IEEEMode)<<23
	}
	return mode
}

func (d *Descriptor) rsrc1(v isaVersion, sgprs uint32) uint32 {
	r := d.registerBlocks(v, sgprs) | d.floatMode(v) | bit(v.major >= 12 && d.RoundRobin)<<21 |
		bit(v.major >= 9 && d.FP16Overflow)<<26
	if v.major >= 10 {
		r |= bit(d.WGPMode && !v.gfx125())<<29 | bit(d.MemoryOrdered)<<30 | bit(d.ForwardProgress)<<31
	}
	return r
}

func (d *Descriptor) rsrc2() uint32 {
	return bit(d.PrivateSegment) | d.UserSGPRCount()<<1 | bit(d.WorkgroupID[0])<<7 | bit(d.WorkgroupID[1])<<8 |
		bit(d.WorkgroupID[2])<<9 | bit(d.WorkgroupInfo)<<10 | d.WorkitemID<<11 | d.Exceptions<<24
}

func (d *Descriptor) accumOffset() uint32 { return ceilDiv(max(d.AccumOffset, 1), 4) * 4 }

func (d *Descriptor) instPrefetch(v isaVersion) uint32 {
	if v.major == 11 {
		return min(d.InstPrefetch, 63)
	}
	return min(d.InstPrefetch, 255)
}

func (d *Descriptor) rsrc3(v isaVersion) uint32 {
	switch {
	case v.unifiedAGPRs():
		return d.accumOffset()/4 - 1 | bit(d.TGSplit)<<16
	case v.major == 10:
		return d.SharedVGPRs
	case v.major == 11:
		return d.SharedVGPRs | d.instPrefetch(v)<<4
	case v.gfx125():
		return d.instPrefetch(v)<<4 | d.NamedBarriers<<14
	case v.major == 12:
		return d.instPrefetch(v) << 4
	}
	return 0
}

func (d *Descriptor) userSGPRBits() uint32 {
	return bit(d.PrivateSegmentBuffer) | bit(d.DispatchPtr)<<1 | bit(d.QueuePtr)<<2 | bit(d.KernargPtr)<<3 |
		bit(d.DispatchID)<<4 | bit(d.FlatScratchInit)<<5 | bit(d.PrivateSegmentSizeSGPR)<<6
}

// Append appends the descriptor's 64 bytes.
func (d *Descriptor) Append(b []byte, t Target) []byte {
	v := t.isa()
	sgprs := d.TotalSGPRs(t)
	if v.major == 6 {
		// No directive can release flat scratch on these chips, so assemblers always count it.
		sgprs = d.nextFreeSGPR(v) + 4
	}
	var raw [DescriptorSize]byte
	le.PutUint32(raw[0:], d.GroupSegmentSize)
	le.PutUint32(raw[4:], d.PrivateSegmentSize)
	le.PutUint32(raw[8:], d.KernargSize)
	le.PutUint64(raw[DescriptorEntryField:], uint64(d.EntryOffset))
	le.PutUint32(raw[44:], d.rsrc3(v))
	le.PutUint32(raw[48:], d.rsrc1(v, sgprs))
	le.PutUint32(raw[52:], d.rsrc2())
	le.PutUint16(raw[56:], uint16(d.userSGPRBits()|bit(d.Wave32 && v.major >= 10)<<10|
		bit(d.DynamicStack && t.version() >= 5)<<11))
	if v.preloads() {
		le.PutUint16(raw[58:], uint16(d.PreloadLength|d.PreloadOffset<<7))
	}
	return append(b, raw[:]...)
}

func (d *Descriptor) nextFreeSGPR(v isaVersion) uint32 {
	n := max(d.SGPRs, d.UserSGPRCount())
	if v.major == 6 {
		return min(n, 100) // with the four that are added, all 104
	}
	return n
}

var le = binary.LittleEndian

// DecodeDescriptor decodes a descriptor. The register counts are those allocated: VGPRs is rounded up to its
// unit, and SGPRs includes the reserved registers. SGPRs is zero from gfx10, where every wave has them all.
func DecodeDescriptor(raw []byte, t Target) (Descriptor, error) {
	if len(raw) < DescriptorSize {
		return Descriptor{}, fmt.Errorf("a kernel descriptor has %d bytes, not %d", DescriptorSize, len(raw))
	}
	v := t.isa()
	properties, rsrc3 := le.Uint32(raw[56:]), le.Uint32(raw[44:])
	d := Descriptor{
		GroupSegmentSize: le.Uint32(raw), PrivateSegmentSize: le.Uint32(raw[4:]), KernargSize: le.Uint32(raw[8:]),
		EntryOffset: int64(le.Uint64(raw[DescriptorEntryField:])),
		Wave32:      properties>>10&1 != 0, DynamicStack: properties>>11&1 != 0,
		PreloadLength: properties >> 16 & 127, PreloadOffset: properties >> 23,
	}
	d.setUserSGPRBits(properties)
	d.setResources(v, le.Uint32(raw[48:]), le.Uint32(raw[52:]))
	switch {
	case v.unifiedAGPRs():
		d.AccumOffset, d.TGSplit = (rsrc3&63+1)*4, rsrc3>>16&1 != 0
	case v.major == 10, v.major == 11:
		d.SharedVGPRs, d.InstPrefetch = rsrc3&15, rsrc3>>4&63
	case v.major == 12:
		d.InstPrefetch, d.NamedBarriers = rsrc3>>4&255, rsrc3>>14&7
	}
	return d, nil
}

func (d *Descriptor) setUserSGPRBits(bits uint32) {
	for i, field := range [...]*bool{&d.PrivateSegmentBuffer, &d.DispatchPtr, &d.QueuePtr, &d.KernargPtr,
		&d.DispatchID, &d.FlatScratchInit, &d.PrivateSegmentSizeSGPR} {
		*field = bits>>i&1 != 0
	}
}

// setResources decodes the two compute resource registers. Wave32 must be set already.
func (d *Descriptor) setResources(v isaVersion, r1, r2 uint32) {
	on := func(r uint32, n int) bool { return r>>n&1 != 0 }
	d.VGPRs = (r1&63 + 1) * d.vgprUnit(v)
	if v.major < 10 {
		d.SGPRs = (r1>>6&15 + 1) * 8
	}
	d.Round32, d.Round16And64, d.Denorm32, d.Denorm16And64 = r1>>12&3, r1>>14&3, r1>>16&3, r1>>18&3
	if v.major < 12 {
		d.DX10Clamp, d.IEEEMode = on(r1, 21), on(r1, 23)
	} else {
		d.RoundRobin = on(r1, 21)
	}
	d.FP16Overflow, d.WGPMode, d.MemoryOrdered, d.ForwardProgress = on(r1, 26), on(r1, 29), on(r1, 30), on(r1, 31)
	d.PrivateSegment, d.UserSGPRs = on(r2, 0), r2>>1&31
	if v.gfx125() {
		d.UserSGPRs = r2 >> 1 & 63
	}
	d.WorkgroupID, d.WorkgroupInfo = [3]bool{on(r2, 7), on(r2, 8), on(r2, 9)}, on(r2, 10)
	d.WorkitemID, d.Exceptions = r2>>11&3, r2>>24&127
}

// AppendDirectives appends the .amdhsa_kernel block of the named kernel. The assembler defines the
// descriptor's symbol and its EntryOffset, in the current section, which must be aligned.
func (d *Descriptor) AppendDirectives(b []byte, t Target, kernel string) []byte {
	v := t.isa()
	architected := v.architectedScratch()
	b = append(AppendSymbol(append(b, "\t.amdhsa_kernel "...), kernel), '\n')
	put := func(present bool, name string, value uint32) {
		if present {
			b = append(append(append(b, "\t\t.amdhsa_"...), name...), ' ')
			b = append(strconv.AppendUint(b, uint64(value), 10), '\n')
		}
	}
	put(true, "group_segment_fixed_size", d.GroupSegmentSize)
	put(true, "private_segment_fixed_size", d.PrivateSegmentSize)
	put(true, "kernarg_size", d.KernargSize)
	put(true, "user_sgpr_count", d.UserSGPRCount())
	put(!architected, "user_sgpr_private_segment_buffer", bit(d.PrivateSegmentBuffer))
	put(true, "user_sgpr_dispatch_ptr", bit(d.DispatchPtr))
	put(true, "user_sgpr_queue_ptr", bit(d.QueuePtr))
	put(true, "user_sgpr_kernarg_segment_ptr", bit(d.KernargPtr))
	put(true, "user_sgpr_dispatch_id", bit(d.DispatchID))
	put(!architected, "user_sgpr_flat_scratch_init", bit(d.FlatScratchInit))
	put(v.preloads(), "user_sgpr_kernarg_preload_length", d.PreloadLength)
	put(v.preloads(), "user_sgpr_kernarg_preload_offset", d.PreloadOffset)
	put(true, "user_sgpr_private_segment_size", bit(d.PrivateSegmentSizeSGPR))
	put(v.major >= 10, "wavefront_size32", bit(d.Wave32))
	put(t.version() >= 5, "uses_dynamic_stack", bit(d.DynamicStack))
	put(architected, "enable_private_segment", bit(d.PrivateSegment))
	put(!architected, "system_sgpr_private_segment_wavefront_offset", bit(d.PrivateSegment))
	put(true, "system_sgpr_workgroup_id_x", bit(d.WorkgroupID[0]))
	put(true, "system_sgpr_workgroup_id_y", bit(d.WorkgroupID[1]))
	put(true, "system_sgpr_workgroup_id_z", bit(d.WorkgroupID[2]))
	put(true, "system_sgpr_workgroup_info", bit(d.WorkgroupInfo))
	put(true, "system_vgpr_workitem_id", d.WorkitemID)
	put(true, "next_free_vgpr", d.VGPRs)
	put(true, "next_free_sgpr", d.nextFreeSGPR(v))
	put(v.unifiedAGPRs(), "accum_offset", d.accumOffset())
	put(v.gfx125(), "named_barrier_count", d.NamedBarriers)
	put(true, "reserve_vcc", bit(d.ReserveVCC))
	put(v.major >= 7 && !architected, "reserve_flat_scratch", bit(d.ReserveFlatScratch))
	put(v.major >= 8 && t.XNACK != Unsupported, "reserve_xnack_mask", t.XNACK.bit())
	put(true, "float_round_mode_32", d.Round32)
	put(true, "float_round_mode_16_64", d.Round16And64)
	put(true, "float_denorm_mode_32", d.Denorm32)
	put(true, "float_denorm_mode_16_64", d.Denorm16And64)
	put(v.major < 12, "dx10_clamp", bit(d.DX10Clamp))
	put(v.major < 12, "ieee_mode", bit(d.IEEEMode))
	put(v.major >= 9, "fp16_overflow", bit(d.FP16Overflow))
	put(v.unifiedAGPRs(), "tg_split", bit(d.TGSplit))
	put(v.major >= 10 && !v.gfx125(), "workgroup_processor_mode", bit(d.WGPMode))
	put(v.major >= 10, "memory_ordered", bit(d.MemoryOrdered))
	put(v.major >= 10, "forward_progress", bit(d.ForwardProgress))
	put(v.major == 10 || v.major == 11, "shared_vgpr_count", d.SharedVGPRs)
	put(v.major >= 11, "inst_pref_size", d.instPrefetch(v))
	put(v.major >= 12, "round_robin_scheduling", bit(d.RoundRobin))
	for i, name := range [...]string{
		"exception_fp_ieee_invalid_op", "exception_fp_denorm_src", "exception_fp_ieee_div_zero",
		"exception_fp_ieee_overflow", "exception_fp_ieee_underflow", "exception_fp_ieee_inexact",
		"exception_int_div_zero",
	} {
		put(true, name, d.Exceptions>>i&1)
	}
	return append(b, "\t.end_amdhsa_kernel\n"...)
}
