package sroa

import (
	"fmt"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Explain says why each variable that is left stays in memory.
func Explain(e *ssa.Editor) {
	if !e.Context.Remarking() {
		return
	}
	e.Analyze()
	aliases := e.Aliases()
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if e.Op(v) != ir.Alloca {
				continue
			}
			count, fixed := e.IntValue(e.Arg(v, 0))
			bytes := count * e.Types.SizeOf(e.Inst(v).ElemType())
			what, why := fmt.Sprintf("a variable of %d bytes", bytes),
				"registers would cost more, or cannot serve its accesses"
			switch {
			case !fixed || b != e.Entry():
				what, why = "a variable", "it is made while the function runs"
			case aliases.Escapes(v):
				why = "its address is passed on or stored"
			case bytes > mostArrayBytes:
				why = fmt.Sprintf("it cannot be split, and is larger than the %d bytes that are indexed in registers",
					mostArrayBytes)
			}
			e.Context.RemarkOn(pipeline.Missed, "scratch", e.Func, v, "%s stays in scratch, because %s", what, why)
		}
	}
}
