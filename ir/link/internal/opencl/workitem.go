package opencl

import "github.com/wavepipe/wavepipe/ir"

// Where the hidden kernel arguments and the dispatch packet keep the launch's shape.
const (
	groupCountAt, groupSizeAt, remainderAt, globalOffsetAt, dimensionsAt = 0, 12, 18, 40, 64
	gridSizeAt                                                           = 12
)

// field loads element dim of an array behind one of the kernel's pointers.
func (b *body) field(base ir.Op, t ir.Type, offset, dim int) ir.Value {
	ptr := b.PtrAdd(b.Emit(base, ir.Ptr(ir.ConstantSpace)), b.Func.ConstInt(ir.I64, uint64(offset+dim*t.Bits()/8)))
	v := b.Load(t, ptr, 0)
	b.Func.Attach(v, ir.MDInvariantLoad, b.Func.Module.AddNode(ir.MDNode{}))
	return b.resize(v, either(t == ir.I64, ir.I64, ir.I32), false)
}

func (b *body) hidden(t ir.Type, offset, dim int) ir.Value {
	return b.field(ir.AMDImplicitArgPtr, t, offset, dim)
}

func (b *body) localID(dim int) ir.Value { return b.Emit(ir.WorkitemID(dim), ir.I32) }

func (b *body) groupID(dim int) ir.Value { return b.Emit(ir.WorkgroupID(dim), ir.I32) }

func (b *body) fullSize(dim int) ir.Value { return b.hidden(ir.I16, groupSizeAt, dim) }

func (b *body) gridSize(dim int) ir.Value { return b.field(ir.AMDDispatchPtr, ir.I32, gridSizeAt, dim) }

func (b *body) globalOffset(dim int) ir.Value { return b.hidden(ir.I64, globalOffsetAt, dim) }

func (b *body) localSize(dim int) ir.Value {
	if b.uniformGroups {
		return b.fullSize(dim)
	}
	isFull := b.Cmp(ir.IntULT, b.groupID(dim), b.hidden(ir.I32, groupCountAt, dim))
	return b.Select(isFull, b.fullSize(dim), b.hidden(ir.I16, remainderAt, dim))
}

func (b *body) groupCount(dim int) ir.Value {
	full := b.hidden(ir.I32, groupCountAt, dim)
	if b.uniformGroups {
		return full
	}
	return b.Op(ir.Add, full, b.Op(ir.UMin, b.hidden(ir.I16, remainderAt, dim), b.i32(1)))
}

// gridID is the global id without the offset.
func (b *body) gridID(dim int) ir.Value {
	return b.Op(ir.Add, b.Op(ir.Mul, b.groupID(dim), b.fullSize(dim)), b.localID(dim))
}

func (b *body) wide(x ir.Value) ir.Value { return b.resize(x, ir.I64, false) }

// byDimension chooses by the argument, which inlining nearly always makes a constant.
func (b *body) byDimension(beyond uint64, of func(dim int) ir.Value) ir.Value {
	result := b.Func.ConstInt(ir.I64, beyond)
	for dim := range 3 {
		result = b.Select(b.Cmp(ir.IntEQ, b.args[0], b.i32(uint64(dim))), b.wide(of(dim)), result)
	}
	return result
}

func (b *body) linear(id, size func(dim int) ir.Value) ir.Value {
	result := b.wide(id(2))
	for dim := 1; dim >= 0; dim-- {
		result = b.Op(ir.Add, b.Op(ir.Mul, result, b.wide(size(dim))), b.wide(id(dim)))
	}
	return result
}

func (b *body) workItem() ir.Value {
	switch {
	case b.is("get_local_id", 1):
		return b.byDimension(0, b.localID)
	case b.is("get_group_id", 1):
		return b.byDimension(0, b.groupID)
	case !b.hiddenArgs:
	case b.is("get_local_size", 1):
		return b.byDimension(1, b.localSize)
	case b.is("get_enqueued_local_size", 1):
		return b.byDimension(1, b.fullSize)
	case b.is("get_num_groups", 1):
		return b.byDimension(1, b.groupCount)
	case b.is("get_global_size", 1):
		return b.byDimension(1, b.gridSize)
	case b.is("get_global_offset", 1):
		return b.byDimension(0, b.globalOffset)
	case b.is("get_global_id", 1):
		return b.byDimension(0, func(dim int) ir.Value { return b.Op(ir.Add, b.wide(b.gridID(dim)), b.globalOffset(dim)) })
	case b.is("get_work_dim", 0):
		return b.hidden(ir.I16, dimensionsAt, 0)
	case b.is("get_local_linear_id", 0):
		return b.linear(b.localID, b.localSize)
	case b.is("get_global_linear_id", 0):
		return b.linear(b.gridID, b.gridSize)
	}
	return 0
}
