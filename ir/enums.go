package ir

import (
	"slices"
	"strconv"
	"strings"
)

func enumName(names []string, i int) string {
	if i < len(names) && names[i] != "" {
		return names[i]
	}
	return strconv.Itoa(i)
}

// Pred is a comparison predicate, numbered as in LLVM. A float predicate is a
// set of outcomes: 1 equal, 2 greater, 4 less, 8 unordered.
type Pred uint8

// The float predicates.
const (
	FloatFalse Pred = iota
	FloatOEQ
	FloatOGT
	FloatOGE
	FloatOLT
	FloatOLE
	FloatONE
	FloatORD
	FloatUNO
	FloatUEQ
	FloatUGT
	FloatUGE
	FloatULT
	FloatULE
	FloatUNE
	FloatTrue
)

// The integer predicates.
const (
	IntEQ Pred = 32 + iota
	IntNE
	IntUGT
	IntUGE
	IntULT
	IntULE
	IntSGT
	IntSGE
	IntSLT
	IntSLE
)

var predNames = [...]string{
	"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
	IntEQ: "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
}

func (p Pred) String() string { return enumName(predNames[:], int(p)) }

// intPreds has each integer predicate's relatives.
var intPreds = [len(predNames)]struct{ inverse, swapped, unsigned Pred }{
	IntEQ: {IntNE, IntEQ, IntEQ}, IntNE: {IntEQ, IntNE, IntNE},
	IntUGT: {IntULE, IntULT, IntUGT}, IntUGE: {IntULT, IntULE, IntUGE},
	IntULT: {IntUGE, IntUGT, IntULT}, IntULE: {IntUGT, IntUGE, IntULE},
	IntSGT: {IntSLE, IntSLT, IntUGT}, IntSGE: {IntSLT, IntSLE, IntUGE},
	IntSLT: {IntSGE, IntSGT, IntULT}, IntSLE: {IntSGT, IntSGE, IntULE},
}

// IsFloat reports whether p belongs to FCmp. Such a predicate has a bit for each outcome.
func (p Pred) IsFloat() bool { return p&^FloatTrue == 0 }

// IsInt reports whether p belongs to ICmp.
func (p Pred) IsInt() bool { return int(p) < len(intPreds) && intPreds[p].inverse != 0 }

// IsEquality reports whether p is IntEQ or IntNE.
func (p Pred) IsEquality() bool { return p == IntEQ || p == IntNE }

// IsSigned reports whether p orders signed integers.
func (p Pred) IsSigned() bool { return p.IsInt() && p.Unsigned() != p }

// Unsigned returns the form of an integer predicate that takes its operands as unsigned.
func (p Pred) Unsigned() Pred { return intPreds[p].unsigned }

// Inverse returns the predicate that holds exactly when p does not.
func (p Pred) Inverse() Pred {
	if p.IsFloat() {
		return p ^ FloatTrue
	}
	return intPreds[p].inverse
}

// Swapped returns the predicate that gives p's answer with the operands exchanged.
func (p Pred) Swapped() Pred {
	if p.IsFloat() {
		return p&FloatUEQ | p&FloatOGT<<1 | p&FloatOLT>>1
	}
	return intPreds[p].swapped
}

// Ordering is the memory ordering of an access.
type Ordering uint8

// The orderings.
const (
	NotAtomic Ordering = iota
	Unordered
	Monotonic
	Acquire
	Release
	AcqRel
	SeqCst
)

var orderingNames = [...]string{"notatomic", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

func (o Ordering) String() string { return enumName(orderingNames[:], int(o)) }

// Synchronizes reports whether o is monotonic or stronger.
func (o Ordering) Synchronizes() bool { return o != NotAtomic && o != Unordered }

// Acquires reports whether later accesses must stay behind one with this ordering.
func (o Ordering) Acquires() bool { return o == Acquire || o == AcqRel || o == SeqCst }

// Releases reports whether earlier accesses must stay before one with this ordering.
func (o Ordering) Releases() bool { return o == Release || o == AcqRel || o == SeqCst }

// Scope is the set of threads that an atomic instruction synchronizes with.
type Scope uint8

// The scopes, widest first. OneAddrSpace may be added to any of them.
const (
	SystemScope Scope = iota
	AgentScope
	ClusterScope
	WorkgroupScope
	WavefrontScope
	SingleThreadScope

	// OneAddrSpace orders only the address space of the access itself.
	OneAddrSpace Scope = 8
)

var scopeNames = [...]string{
	"", "agent", "cluster", "workgroup", "wavefront", "singlethread",
	OneAddrSpace: "one-as", "agent-one-as", "cluster-one-as", "workgroup-one-as", "wavefront-one-as", "singlethread-one-as",
}

// Level returns s without OneAddrSpace.
func (s Scope) Level() Scope { return s &^ OneAddrSpace }

// String returns the name in syncscope("..."), which is empty for SystemScope.
func (s Scope) String() string {
	if s == SystemScope {
		return ""
	}
	return enumName(scopeNames[:], int(s))
}

// LookupScope is the inverse of [Scope.String].
func LookupScope(name string) (Scope, bool) {
	for s, known := range &scopeNames {
		if known == name {
			return Scope(s), true
		}
	}
	return 0, false
}

// RMWOp is the operation of an AtomicRMW, numbered as in bitcode.
type RMWOp uint8

// The read-modify-write operations.
const (
	RMWXchg RMWOp = iota
	RMWAdd
	RMWSub
	RMWAnd
	RMWNand
	RMWOr
	RMWXor
	RMWMax
	RMWMin
	RMWUMax
	RMWUMin
	RMWFAdd
	RMWFSub
	RMWFMax
	RMWFMin
	RMWUIncWrap
	RMWUDecWrap
	RMWUSubCond
	RMWUSubSat
	RMWFMaximum
	RMWFMinimum
)

var rmwNames = [...]string{
	"xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin",
	"uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
}

func (op RMWOp) String() string { return enumName(rmwNames[:], int(op)) }

// IsFloat reports whether op does floating-point arithmetic.
func (op RMWOp) IsFloat() bool { return strings.HasPrefix(op.String(), "f") }

// CallConv is a calling convention, numbered as in LLVM.
type CallConv uint16

// The calling conventions that AMDGPU code uses.
const (
	CallC             CallConv = 0
	CallFast          CallConv = 8
	CallCold          CallConv = 9
	CallSPIRFunc      CallConv = 75
	CallSPIRKernel    CallConv = 76
	CallVS            CallConv = 87
	CallGS            CallConv = 88
	CallPS            CallConv = 89
	CallCS            CallConv = 90
	CallKernel        CallConv = 91
	CallHS            CallConv = 93
	CallLS            CallConv = 95
	CallES            CallConv = 96
	CallGfx           CallConv = 100
	CallChain         CallConv = 104
	CallChainPreserve CallConv = 105
	CallGfxWholeWave  CallConv = 124
)

var callConvNames = [...]string{
	CallC: "ccc", CallFast: "fastcc", CallCold: "coldcc", CallSPIRFunc: "spir_func", CallSPIRKernel: "spir_kernel",
	CallVS: "amdgpu_vs", CallGS: "amdgpu_gs", CallPS: "amdgpu_ps", CallCS: "amdgpu_cs", CallKernel: "amdgpu_kernel",
	CallHS: "amdgpu_hs", CallLS: "amdgpu_ls", CallES: "amdgpu_es", CallGfx: "amdgpu_gfx",
	CallChain: "amdgpu_cs_chain", CallChainPreserve: "amdgpu_cs_chain_preserve", CallGfxWholeWave: "amdgpu_gfx_whole_wave",
}

func (cc CallConv) String() string {
	if int(cc) < len(callConvNames) && callConvNames[cc] != "" {
		return callConvNames[cc]
	}
	return "cc " + strconv.Itoa(int(cc))
}

// LookupCallConv returns the calling convention with a keyword.
func LookupCallConv(name string) (CallConv, bool) {
	for cc, known := range &callConvNames {
		if known == name && name != "" {
			return CallConv(cc), true
		}
	}
	return 0, false
}

// IsKernel reports whether cc is that of a compute kernel.
func (cc CallConv) IsKernel() bool { return cc == CallKernel || cc == CallSPIRKernel }

// IsShader reports whether cc is that of a graphics pipeline's entry point.
func (cc CallConv) IsShader() bool {
	return slices.Contains([]CallConv{CallVS, CallGS, CallPS, CallCS, CallHS, CallLS, CallES}, cc)
}

// Linkage says how a global joins those of other modules.
type Linkage uint8

// The linkages.
const (
	External Linkage = iota
	Private
	Internal
	AvailableExternally
	LinkOnce
	LinkOnceODR
	WeakAny
	WeakODR
	Common
	Appending
	ExternWeak
)

var linkageNames = [...]string{
	"external", "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr",
	"common", "appending", "extern_weak",
}

func (l Linkage) String() string { return enumName(linkageNames[:], int(l)) }

// IsLocal reports whether other modules cannot see the global.
func (l Linkage) IsLocal() bool { return l == Private || l == Internal }

// Visibility is a symbol's ELF visibility.
type Visibility uint8

// The visibilities.
const (
	DefaultVisibility Visibility = iota
	Hidden
	Protected
)

func (v Visibility) String() string {
	return enumName([]string{"default", "hidden", "protected"}, int(v))
}

// UnnamedAddr says where a global's address carries no meaning.
type UnnamedAddr uint8

// The values of UnnamedAddr.
const (
	AddrSignificant UnnamedAddr = iota
	LocalUnnamedAddr
	GlobalUnnamedAddr
)

// LookupRMWOp returns the operation that atomicrmw spells so, which must exist.
func LookupRMWOp(name string) RMWOp { return RMWOp(slices.Index(rmwNames[:], name)) }

// With returns the ordering of a compare-and-swap, which must also give what it gives on failure.
func (o Ordering) With(failure Ordering) Ordering {
	switch {
	case o == SeqCst || !failure.Acquires():
		return o
	case failure != SeqCst && o.Releases():
		return AcqRel
	}
	return failure
}

// SpansGroups reports whether a scope is wider than a work-group.
func (s Scope) SpansGroups() bool {
	return s.Level() == SystemScope || s.Level() == AgentScope || s.Level() == ClusterScope
}
