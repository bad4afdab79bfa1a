package expand

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// extensions has the features by which a library marks a function as one for other chips, each with an instruction
// that shows whether this chip has it, and the start of its intrinsics' names.
var extensions = [...]struct {
	feature string
	witness isa.Op
	prefix  string
}{
	{"+gws", isa.DsGwsInit, "ds.gws."}, {"+s-memtime-inst", isa.SMemtime, "s.memtime"}, {"+s-memrealtime", isa.SMemrealtime, "s.memrealtime"},
	{"+extended-image-insts", isa.ImageSampleLz, "image.sample."}, {"+extended-image-insts", isa.ImageSampleLz, "image.gather4"},
	{"+gfx10-insts", isa.VPermlanex16B32, "permlane16"}, {"+gfx10-insts", isa.VPermlanex16B32, "permlanex16"}, {"+gfx10-insts", isa.VPermlanex16B32, "mov.dpp8"},
	{"+gfx11-insts", isa.VPermlane64B32, "permlane64"}, {"+gfx11-insts", isa.SSendmsgRtnB32, "s.sendmsg.rtn"},
}

// findForeign lists the intrinsics that a callable function has asked for and the chip lacks. Whoever calls it has tested for the chip.
func (e *expander) findForeign() {
	features, _ := e.f.Attrs.Fn.Text("target-features")
	for _, x := range extensions {
		if !e.t.HasOp(x.witness) && strings.Contains(features, x.feature) && callconv.RoleOf(e.f) == mir.Callable {
			e.foreign = append(e.foreign, "llvm.amdgcn."+x.prefix)
		}
	}
}

func (e *expander) isForeign(op ir.Op) bool {
	return op.IsTargetIntrinsic() && slices.ContainsFunc(e.foreign, func(prefix string) bool { return strings.HasPrefix(op.String(), prefix) })
}

func (e *expander) trapInstead(v value) value {
	trap := e.f.New(ir.Trap, ir.Void)
	if expand := e.expansion(trap); expand != nil {
		expand(e, trap)
	} else {
		e.keep(trap)
	}
	if e.f.Type(v) == ir.Void {
		return 0
	}
	return e.f.Poison(e.f.Type(v))
}
