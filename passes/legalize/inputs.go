package legalize

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// input returns a scalar input as the hardware or the caller passed it.
func (l *storage) input(which mir.Inputs) value {
	if l.role == mir.Shader {
		return l.refuse("%s is not available in a shader", l.old.Op(l.current))[0]
	}
	if which == mir.LDSKernelID && l.role == mir.Kernel {
		id, _ := callconv.KernelID(l.f)
		return l.int(id)
	}
	return l.arriving(ir.ScalarInput, tupleType(which.Size()), which)
}

// arriving reads an input's register in the entry block, so that all blocks share one copy of it.
func (l *storage) arriving(op ir.Op, t ir.Type, which mir.Inputs) value {
	here := l.block
	l.block = l.f.Entry()
	v := l.pure(op, t, l.i32(uint32(which)))
	l.block = here
	return v
}

// implicitArgs returns the address of the kernel's hidden arguments.
func (l *storage) implicitArgs() value {
	if l.role == mir.Kernel {
		return l.add(l.input(mir.KernargPtr), l.i64(callconv.LayOutKernel(l.f, l.os).Implicit))
	}
	return l.input(mir.ImplicitArgPtr)
}

// launchedID returns the id that the hardware puts in trap temporaries: the group's, or that of its cluster.
func (l *storage) launchedID(dim int) value {
	id := l.special(ir.I32, isa.TTMP(9))
	if dim > 0 {
		id = l.mask(l.lshrBy(l.special(ir.I32, isa.TTMP(7)), 16*(dim-1)), 0xffff)
	}
	// A kernel reads the ids of Y and Z only if its descriptor asks for them.
	if l.role == mir.Kernel && dim > 0 {
		l.effect(ir.RequireInput, ir.Void, l.i32(uint32(mir.GroupIDX<<dim)))
	}
	return id
}

// clusterField returns four bits of ttmp6, which has the group's place in its cluster and then the last place.
func (l *storage) clusterField(at int) value {
	return l.mask(l.lshrBy(l.special(ir.I32, isa.TTMP(6)), at), 15)
}

// placeInCluster returns what an intrinsic says of clusters or of the wave's place, or 0 if it is not such a one here.
func (l *storage) placeInCluster(op ir.Op) value {
	const waveIDAt, flatIDAt = 25, 21
	switch field := slices.Index([]ir.Op{
		ir.AMDClusterGroupIDX, ir.AMDClusterGroupIDY, ir.AMDClusterGroupIDZ,
		ir.AMDClusterMaxIDX, ir.AMDClusterMaxIDY, ir.AMDClusterMaxIDZ, ir.AMDClusterMaxFlatID,
	}, op); {
	case op == ir.AMDWaveID && l.t.Has(isa.GroupIDsInTTMP):
		return l.mask(l.lshrBy(l.special(ir.I32, isa.TTMP(8)), waveIDAt), 31)
	case !l.t.Has(isa.Clusters):
	case field >= 0:
		return l.clusterField(4 * field)
	case op == ir.AMDClusterFlatID:
		return l.pure(ir.AMDSGetreg, ir.I32, l.hwreg(isa.HwregIBStatus2, flatIDAt, 4))
	case op == ir.AMDClusterIDX || op == ir.AMDClusterIDY || op == ir.AMDClusterIDZ:
		return l.launchedID(dimensionOf(op.Base()))
	}
	return 0
}

func (l *storage) hwreg(id, offset, width uint8) value {
	return l.i32(uint32(isa.Hwreg{ID: id, Offset: offset, Width: width}.Pack()))
}

func (l *storage) groupID(dim int) value {
	if !l.t.Has(isa.GroupIDsInTTMP) {
		return l.input(mir.GroupIDX << dim)
	}
	id := l.launchedID(dim)
	if dims, _ := l.f.Attrs.Fn.Text("amdgpu-cluster-dims"); !l.t.Has(isa.Clusters) || dims == "0,0,0" {
		return id
	}
	field, clustered := l.clusterField, l.pure(ir.AMDSGetreg, ir.I32, l.hwreg(isa.HwregIBStatus2, 6, 4))
	return l.choose(l.nonZero(clustered), l.add(l.mul(id, l.add(field(12+4*dim), l.i32(1))), field(4*dim)), id)
}

// launchSize returns the size that one of R600's intrinsics asks for, or 0.
// Where there is no operating system, those sizes come before a kernel's arguments.
func (l *source) launchSize(v value, name string) value {
	rest, _ := strings.CutPrefix(name, "llvm.r600.read.")
	kind := slices.Index([]string{"ngroups.", "global.size.", "local.size."}, rest[:len(rest)-1])
	dim := strings.IndexByte("xyz", rest[len(rest)-1])
	if kind < 0 || dim < 0 || l.os != pipeline.NoOS || l.role != mir.Kernel || l.old.Type(v) != ir.I32 {
		return 0
	}
	return l.loadConstantWord(l.add(l.input(mir.KernargPtr), l.i64(uint64(12*kind+4*dim))))
}

// itemIDLimit returns the highest work-item id in a dimension.
func (l *storage) itemIDLimit(dim int) uint32 {
	if size, ok := l.f.RequiredGroupSize(); ok {
		return uint32(size[dim] - 1)
	}
	return uint32(callconv.MaxGroupSize(l.f, l.t) - 1)
}

func (l *storage) itemID(dim int) value {
	const fieldBits = 10
	maybe := lowMask(bits.Len32(l.itemIDLimit(dim)))
	if l.role == mir.Shader {
		return l.input(mir.ItemIDX)
	} else if maybe == 0 {
		return l.i32(0)
	}
	register := l.arriving(ir.VectorInput, ir.I32, mir.ItemIDX<<dim)
	alone := (callconv.DeclaredInputs(l.f.Attrs.Fn)|l.inputs)&(mir.ItemIDY|mir.ItemIDZ) == 0
	if l.role == mir.Kernel && (!l.t.Has(isa.PackedWorkItemIDs) || alone) {
		return l.assume(register, maybe)
	}
	return l.assume(l.mask(l.lshrBy(register, fieldBits*dim), lowMask(fieldBits)), maybe)
}

// passInputs appends the register and value of each implicit input that a callee needs.
// One that this function has disclaimed stays undefined.
func (l *storage) passInputs(operands []value, needs mir.Inputs) []value {
	if id, numbered := callconv.KernelID(l.f); l.role == mir.Shader && numbered {
		return append(operands, l.i32(uint32(callconv.InputRegister(mir.LDSKernelID))), l.int(id))
	} else if l.role == mir.Shader {
		return operands
	}
	if l.t.Has(isa.GroupIDsInTTMP) {
		needs &^= mir.GroupIDX | mir.GroupIDY | mir.GroupIDZ
	}
	needs &= callconv.DeclaredInputs(l.f.Attrs.Fn) | mir.GroupIDX | mir.ItemIDX
	if _, numbered := callconv.KernelID(l.f); l.role == mir.Kernel && !numbered {
		needs &^= mir.LDSKernelID
	}
	for _, which := range callconv.ScalarInputs() {
		if needs&which == 0 {
			continue
		}
		passed := l.implicitArgs()
		if which != mir.ImplicitArgPtr {
			passed = l.input(which)
		}
		operands = append(operands, l.i32(uint32(callconv.InputRegister(which))), passed)
	}
	if needs&callconv.ItemIDs == 0 {
		return operands
	}
	packed := l.arriving(ir.VectorInput, ir.I32, mir.ItemIDX)
	if l.role == mir.Kernel && !l.t.Has(isa.PackedWorkItemIDs) {
		packed = l.i32(0)
		for dim := range 3 {
			if needs&(mir.ItemIDX<<dim) != 0 {
				packed = l.or(l.shlBy(l.itemID(dim), 10*dim), packed)
			}
		}
	}
	return append(operands, l.i32(uint32(callconv.ItemIDRegister)), packed)
}
