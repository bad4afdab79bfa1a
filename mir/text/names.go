package text

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Each list gives the words for a type's values, or for its bits from the lowest.
var (
	bankLetters   = [...]byte{mir.SGPR: 's', mir.VGPR: 'v', mir.AGPR: 'a'}
	modNames      = []string{"neg", "abs", "sext", "hi", "op_sel_hi", "neg_hi", "lit"}
	relocNames    = []string{"rel_lo", "rel_hi", "got_lo", "got_hi", "abs_lo", "abs_hi"}
	encodingNames = []string{"native", "e64", "sdwa", "dpp16", "dpp8", "e64_dpp16", "e64_dpp8", "vopd", "vopd3"}
	attrNames     = []string{"clamp", "offen", "idxen", "addr64", "lds", "gds", "scale_offset"}
	omodNames     = []string{"none", "mul2", "mul4", "div2"}
	flagNames     = []string{"terminator", "pinned", "removable", "dual_issue", "glued", "early_clobber", "all_lanes"}
	spaceNames    = []string{"global", "local", "private"}
	orderingNames = []string{"not_atomic", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}
	scopeNames    = []string{"single_thread", "wavefront", "workgroup", "cluster", "agent", "system"}
	accessNames   = []string{"volatile", "nontemporal", "invariant", "one_space", "padded", "beside_copies"}
	roleNames     = []string{"callable", "kernel", "shader"}
	inputNames    = []string{
		"scratch_descriptor", "dispatch_ptr", "queue_ptr", "kernarg_ptr", "dispatch_id", "flat_scratch_init",
		"group_id_x", "group_id_y", "group_id_z", "scratch_offset", "item_id_x", "item_id_y", "item_id_z",
		"implicit_arg_ptr", "lds_kernel_id",
	}
)

type specialRegister struct {
	name string
	reg  isa.Reg
	size uint8
}

var specialRegisters = []specialRegister{
	{"vcc_lo", isa.VCC, 1}, {"vcc_hi", isa.VCCHi, 1}, {"vcc", isa.VCC, 2},
	{"exec_lo", isa.Exec, 1}, {"exec_hi", isa.ExecHi, 1}, {"exec", isa.Exec, 2},
	{"flat_scratch_lo", isa.FlatScratch, 1}, {"flat_scratch_hi", isa.FlatScratchHi, 1}, {"flat_scratch", isa.FlatScratch, 2},
	{"xnack_mask_lo", isa.XnackMask, 1}, {"xnack_mask_hi", isa.XnackMaskHi, 1},
	{"m0", isa.M0, 1}, {"null", isa.Null, 1}, {"scc", isa.SCC, 1}, {"vccz", isa.VCCZ, 1}, {"execz", isa.ExecZ, 1},
	{"src_shared_base", isa.SrcSharedBase, 1}, {"src_shared_limit", isa.SrcSharedLimit, 1},
	{"src_private_base", isa.SrcPrivateBase, 1}, {"src_private_limit", isa.SrcPrivateLimit, 1},
	{"src_flat_scratch_base_lo", isa.SrcFlatScratchBaseLo, 1}, {"src_flat_scratch_base_hi", isa.SrcFlatScratchBaseHi, 1},
}

type registerFile struct {
	prefix     string
	first, end isa.Reg
}

// The last file takes any register that has no better name.
var registerFiles = []registerFile{
	{"s", isa.S0, isa.VCC}, {"v", isa.V0, isa.A0}, {"a", isa.A0, isa.NumRegs}, {"ttmp", isa.TTMP0, isa.M0}, {"r", 0, isa.NumRegs},
}

// field is an attribute of an instruction, as a number.
type field struct {
	key   string
	words []string // for its values, or its bits; nil for a plain number
	bits  bool
	get   func(*mir.Inst) int64
	set   func(*mir.Inst, int64)
}

// defaultFlags are not written: the text has the flags that differ from them.
func defaultFlags(in *mir.Inst) mir.Flags {
	if known(in.Op) && in.Has(isa.Branch) {
		return mir.Terminator
	}
	return 0
}

func known(op isa.Op) bool { return op > 0 && op < isa.NumOps || op >= isa.FirstPseudo }

var fields = []field{
	{"enc", encodingNames, false, func(in *mir.Inst) int64 { return int64(in.Enc) }, func(in *mir.Inst, n int64) { in.Enc = isa.Encoding(n) }},
	{"offset", nil, false, func(in *mir.Inst) int64 { return int64(in.Offset) }, func(in *mir.Inst, n int64) { in.Offset = int32(n) }},
	{"offset1", nil, false, func(in *mir.Inst) int64 { return int64(in.Offset1) }, func(in *mir.Inst, n int64) { in.Offset1 = int32(n) }},
	{"ctrl", nil, false, func(in *mir.Inst) int64 { return int64(in.Ctrl) }, func(in *mir.Inst, n int64) { in.Ctrl = isa.Control(n) }},
	{"attrs", attrNames, true, func(in *mir.Inst) int64 { return int64(in.Attrs.Flags) }, func(in *mir.Inst, n int64) { in.Attrs.Flags = isa.AttrFlags(n) }},
	{"cache", nil, false, func(in *mir.Inst) int64 { return int64(in.Cache) }, func(in *mir.Inst, n int64) { in.Cache = isa.CachePolicy(n) }},
	{"omod", omodNames, false, func(in *mir.Inst) int64 { return int64(in.Omod) }, func(in *mir.Inst, n int64) { in.Omod = isa.OutputMod(n) }},
	{"sel", nil, false, func(in *mir.Inst) int64 { return int64(in.Sel) }, func(in *mir.Inst, n int64) { in.Sel = uint8(n) }},
	{"flags", flagNames, true, func(in *mir.Inst) int64 { return int64(in.Flags ^ defaultFlags(in)) }, func(in *mir.Inst, n int64) { in.Flags = mir.Flags(n) ^ defaultFlags(in) }},
	{"space", spaceNames, true, func(in *mir.Inst) int64 { return int64(in.Mem.Spaces) }, func(in *mir.Inst, n int64) { in.Mem.Spaces = mir.Spaces(n) }},
	{"ordering", orderingNames, false, func(in *mir.Inst) int64 { return int64(in.Mem.Ordering) }, func(in *mir.Inst, n int64) { in.Mem.Ordering = mir.Ordering(n) }},
	{"scope", scopeNames, false, func(in *mir.Inst) int64 { return int64(in.Mem.Scope) }, func(in *mir.Inst, n int64) { in.Mem.Scope = mir.Scope(n) }},
	{"access", accessNames, true, func(in *mir.Inst) int64 { return int64(in.Mem.Flags) }, func(in *mir.Inst, n int64) { in.Mem.Flags = mir.MemoryFlags(n) }},
	{"log_align", nil, false, func(in *mir.Inst) int64 { return int64(in.Mem.Align) }, func(in *mir.Inst, n int64) { in.Mem.Align = uint8(n) }},
	{"object", nil, false, func(in *mir.Inst) int64 { return int64(in.Mem.Object) }, func(in *mir.Inst, n int64) { in.Mem.Object = uint8(n) }},
}
