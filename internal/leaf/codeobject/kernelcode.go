package codeobject

import (
	"fmt"
	"math/bits"
)

// KernelCodeSize is the size of the amd_kernel_code_t header that precedes a kernel's code under Mesa3D.
// The kernel's symbol names the header, and has the type SymbolKernel.
const KernelCodeSize = 256

type kernelCodeField struct {
	name       string
	bit, width int // counted from the start of the header
	value      uint32
}

func (d *Descriptor) kernelCodeFields(t Target, kernargAlign uint32) []kernelCodeField {
	const rsrc1, rsrc2, properties = 48 * 8, 52 * 8, 56 * 8
	v := t.isa()
	r1, r2 := d.rsrc1(v, d.TotalSGPRs(t)), d.computeRsrc2(v)
	in1 := func(name string, at, width int) kernelCodeField {
		return kernelCodeField{name, rsrc1 + at, width, r1 >> at & (1<<width - 1)}
	}
	in2 := func(name string, at, width int) kernelCodeField {
		return kernelCodeField{name, rsrc2 + at, width, r2 >> at & (1<<width - 1)}
	}
	flag := func(name string, at int, on bool) kernelCodeField {
		return kernelCodeField{name, properties + at, 1, bit(on)}
	}
	return []kernelCodeField{
		{"amd_code_version_major", 0, 32, 1}, {"amd_code_version_minor", 32, 32, 2}, {"amd_machine_kind", 64, 16, 1},
		{"amd_machine_version_major", 80, 16, uint32(v.major)}, {"amd_machine_version_minor", 96, 16, uint32(v.minor)},
		{"amd_machine_version_stepping", 112, 16, uint32(v.stepping)},
		{"kernel_code_entry_byte_offset", 128, 32, KernelCodeSize},
		in1("granulated_workitem_vgpr_count", 0, 6), in1("granulated_wavefront_sgpr_count", 6, 4),
		in1("float_mode", 12, 8), in1("enable_dx10_clamp", 21, 1), in1("enable_ieee_mode", 23, 1),
		in1("enable_wgp_mode", 29, 1), in1("enable_mem_ordered", 30, 1), in1("enable_fwd_progress", 31, 1),
		in2("enable_sgpr_private_segment_wave_byte_offset", 0, 1), in2("user_sgpr_count", 1, 5),
		in2("enable_trap_handler", 6, 1), in2("enable_exception_msb", 13, 2),
		in2("enable_sgpr_workgroup_id_x", 7, 1), in2("enable_sgpr_workgroup_id_y", 8, 1),
		in2("enable_sgpr_workgroup_id_z", 9, 1), in2("enable_sgpr_workgroup_info", 10, 1),
		in2("enable_vgpr_workitem_id", 11, 2), in2("granulated_lds_size", 15, 9), in2("enable_exception", 24, 7),
		flag("enable_sgpr_private_segment_buffer", 0, d.PrivateSegmentBuffer),
		flag("enable_sgpr_dispatch_ptr", 1, d.DispatchPtr), flag("enable_sgpr_queue_ptr", 2, d.QueuePtr),
		flag("enable_sgpr_kernarg_segment_ptr", 3, d.KernargPtr), flag("enable_sgpr_dispatch_id", 4, d.DispatchID),
		flag("enable_sgpr_flat_scratch_init", 5, d.FlatScratchInit),
		flag("enable_sgpr_private_segment_size", 6, d.PrivateSegmentSizeSGPR),
		flag("enable_wavefront_size32", 10, d.waveSize(v) == 32), {"private_element_size", properties + 17, 2, 1},
		flag("is_ptr64", 19, true), flag("is_dynamic_callstack", 20, d.DynamicStack),
		flag("is_xnack_enabled", 22, t.XNACK.bit() != 0),
		{"workitem_private_segment_byte_size", 60 * 8, 32, d.PrivateSegmentSize},
		{"workgroup_group_segment_byte_size", 64 * 8, 32, d.GroupSegmentSize},
		{"kernarg_segment_byte_size", 72 * 8, 32, d.KernargSize},
		{"wavefront_sgpr_count", 84 * 8, 16, d.TotalSGPRs(t)}, {"workitem_vgpr_count", 86 * 8, 16, d.VGPRs},
		{"kernarg_segment_alignment", 100 * 8, 8, uint32(bits.TrailingZeros32(max(kernargAlign, 16)))},
		{"group_segment_alignment", 101 * 8, 8, 4}, {"private_segment_alignment", 102 * 8, 8, 4},
		{"wavefront_size", 103 * 8, 8, uint32(bits.TrailingZeros32(d.waveSize(v)))},
		{"call_convention", 104 * 8, 32, ^uint32(0)},
	}
}

// AppendKernelCode appends the descriptor as an amd_kernel_code_t header.
func (d *Descriptor) AppendKernelCode(b []byte, t Target, kernargAlign uint32) []byte {
	var raw [KernelCodeSize]byte
	for _, f := range d.kernelCodeFields(t, kernargAlign) {
		at := raw[f.bit/8:]
		le.PutUint64(at, le.Uint64(at)|uint64(f.value)&(1<<f.width-1)<<(f.bit%8))
	}
	return append(b, raw[:]...)
}

// AppendKernelCodeDirectives appends the .amd_kernel_code_t block, which follows the kernel's label.
func (d *Descriptor) AppendKernelCodeDirectives(b []byte, t Target, kernargAlign uint32) []byte {
	b = append(b, "\t.amd_kernel_code_t\n"...)
	for _, f := range d.kernelCodeFields(t, kernargAlign) {
		b = fmt.Appendf(b, "\t\t%s = %d\n", f.name, int32(f.value))
	}
	return append(b, "\t.end_amd_kernel_code_t\n"...)
}

// DecodeKernelCode decodes an amd_kernel_code_t header, with register counts as DecodeDescriptor gives them.
func DecodeKernelCode(raw []byte, t Target) (Descriptor, error) {
	if len(raw) < KernelCodeSize {
		return Descriptor{}, fmt.Errorf("a kernel header has %d bytes, not %d", KernelCodeSize, len(raw))
	}
	properties := le.Uint32(raw[56:])
	d := Descriptor{
		EntryOffset: int64(le.Uint64(raw[16:])), Wave32: properties>>10&1 != 0, DynamicStack: properties>>20&1 != 0,
		PrivateSegmentSize: le.Uint32(raw[60:]), GroupSegmentSize: le.Uint32(raw[64:]), KernargSize: le.Uint32(raw[72:]),
	}
	d.setUserSGPRBits(properties)
	d.setResources(t.isa(), le.Uint32(raw[48:]), le.Uint32(raw[52:]))
	return d, nil
}
