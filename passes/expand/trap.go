package expand

import "github.com/wavepipe/wavepipe/ir"

// haltingTrap does the trap handler's work, for the chips whose waves never reach it: it tells the queue to abort, and halts for good.
func (e *expander) haltingTrap(v value) value {
	const getDoorbell, interrupt, doorbellBits, waveAbort, fatalHalt = 128, 1, 0x3ff, 0x400, 5
	f := e.f
	number := func(n uint64) value { return f.ConstInt(ir.I32, n) }
	e.keep(v)
	doorbell := e.Op(ir.And, e.Op(ir.AMDSSendmsgRtn, number(getDoorbell)), number(doorbellBits))
	e.Emit(ir.AMDSSendmsg, ir.Void, number(interrupt), e.Op(ir.Or, doorbell, number(waveAbort)))
	e.loop(nil, func([]value) ([]value, value) {
		e.Emit(ir.AMDSSethalt, ir.Void, number(fatalHalt))
		return nil, f.Bool(true)
	})
	return 0
}
