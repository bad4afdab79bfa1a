package gcn

import "github.com/wavepipe/wavepipe/isa"

// transposition is a load in which each lane reads a run of items, and the lanes then exchange them.
// A lane takes, from each of several runs, the item whose place is the lane's number modulo the run's length.
type transposition struct {
	width  uint
	source func(lane, item int) int // the lane that read an item of the result
}

func transpositionOf(in *inst) transposition {
	switch in.Op {
	case isa.DsReadB64TrB16:
		return transposition{16, func(lane, item int) int { return lane&^15 | item<<2 | lane>>2&3 }}
	case isa.DsReadB64TrB8:
		return transposition{8, func(lane, item int) int { return lane&^15 | item<<1 | lane>>3&1 }}
	case isa.DsReadB64TrB4:
		return transposition{4, func(lane, item int) int { return lane&^15 | item }}
	case isa.DsLoadTr16B128, isa.GlobalLoadTr16B128:
		return transposition{16, func(lane, item int) int { return lane&^7 | item }}
	case isa.GlobalLoadTr8B64:
		return transposition{8, func(lane, item int) int { return lane&^7 | item }}
	case isa.DsLoadTr8B64:
		return transposition{8, func(lane, item int) int { return lane&16 | item>>2<<3 | lane>>3&1<<2 | item&3 }}
	case isa.DsLoadTr4B64, isa.GlobalLoadTr4B64:
		return transposition{4, func(lane, item int) int { return item>>3<<4 | lane>>4<<3 | item&7 }}
	}
	return transposition{6, func(lane, item int) int { return lane&32 | item>>2<<3 | lane>>4&1<<2 | item&3 }}
}

// transposingLoad returns the load without its counting.
func (r *run) transposingLoad(in *inst, locate locator) action {
	t, size, lanes := transpositionOf(in), int(in.info.Bytes), r.WaveSize
	length := 8 * size / int(t.width)
	// In a wave64 of gfx12 the lower lanes give the addresses, and the upper ones get the second half of each result.
	if r.generation != gfx950 {
		lanes = 32
	}
	items := length * lanes / r.WaveSize
	ignoresExec := r.generation == gfx1250 && in.is(isa.LDS)
	return func(w *wave, in *inst) {
		if w.active != w.allLanes && !ignoresExec {
			if w.active != 0 {
				w.failOn(isa.Exec, "transpose-exec", "must have all lanes on for a transposing load")
			}
			return
		}
		var runs [64][5]uint32
		w.active = lowBits(uint(lanes))
		locate(w, in, size)
		w.gatherValues(in)
		for lane := range lanes {
			for dword := range size / 4 {
				runs[lane][dword] = le.Uint32(w.values[lane][4*dword:])
			}
		}
		w.active = w.allLanes
		for lane := range w.WaveSize {
			var result [5]uint32
			for item := range items {
				from := runs[t.source(lane%lanes, lane/lanes*items+item)][:]
				putItem(result[:], item, t.width, itemAt(from, lane%length, t.width))
			}
			for dword := range items * int(t.width) / 32 {
				w.vgpr(in.Args[0].Reg + isa.Reg(dword))[lane] = result[dword]
			}
		}
	}
}
