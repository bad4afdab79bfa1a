package combine

import (
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// The hidden arguments from code object version 5 on: in each dimension the number of
// whole work-groups, then their size, then that of the one after them.
const groupCounts, groupSizes, groupRemainders, afterGroups = 0, 12, 18, 24

func hasHiddenArguments(e *ssa.Editor) bool {
	version, _ := e.Module.Flag("amdhsa_code_object_version").Int()
	return version >= 500 && strings.Contains(e.Module.Triple, "amdhsa")
}

func groupsAreWhole(e *ssa.Editor) bool {
	text, _ := e.Attrs.Fn.Text("uniform-work-group-size")
	return text == "true"
}

// hiddenArgument returns the 16 bits at an offset of the hidden arguments, if the function fixes them.
func hiddenArgument(e *ssa.Editor, offset int64) ir.Value {
	if offset < groupSizes || offset >= afterGroups || offset%2 != 0 || !hasHiddenArguments(e) {
		return 0
	}
	if size, required := e.RequiredGroupSize(); offset < groupRemainders && required && e.CallConv.IsKernel() {
		return e.ConstInt(ir.I16, uint64(size[(offset-groupSizes)/2]))
	} else if offset >= groupRemainders && groupsAreWhole(e) {
		return e.Zero(ir.I16)
	}
	return 0
}

// isGroupCount reports whether v is the number of all work-groups in the dimension of an id.
func (c *combiner) isGroupCount(v, id ir.Value) bool {
	if !c.IsPlain(v) || !groupsAreWhole(c.Editor) || !hasHiddenArguments(c.Editor) {
		return false
	}
	base, offset, _ := stripOffsets(c.Editor, c.Arg(v, 0))
	return c.Op(base) == ir.AMDImplicitArgPtr && offset >= groupCounts && offset < groupSizes && offset%4 == 0 &&
		c.Op(id) == ir.WorkgroupID(int(offset/4))
}

func (c *combiner) simplifyWave(v ir.Value) ir.Value {
	target := c.Context.Target
	if c.Context.Func != c.Func { // a module pass does not know each function's wave size
		target = nil
	}
	switch op := c.Op(v); op {
	case ir.AMDWavefrontSize:
		if target != nil {
			return c.ConstInt(c.Type(v), uint64(target.WaveSize))
		}
	case ir.AMDMbcntHi:
		if target != nil && target.WaveSize == 32 {
			return c.Arg(v, 1)
		}
	case ir.AMDReadFirstLane:
		if c.Op(c.Arg(v, 0)) == ir.ConstInt {
			return c.Arg(v, 0)
		}
	default:
		if base, _, inside := stripOffsets(c.Editor, c.Arg(v, 0)); inside != 0 &&
			c.Operation(base) == ir.AddrSpaceCast {
			source := c.Arg(base, 0)
			space := c.Type(source).AddrSpace()
			if space == ir.GlobalSpace || c.Op(source) == ir.Alloca ||
				c.Op(source) == ir.GlobalAddr { // which are not null
				return c.Bool(op == ir.AMDIsShared && space == ir.LocalSpace ||
					op == ir.AMDIsPrivate && space == ir.PrivateSpace)
			}
		}
	}
	return 0
}
