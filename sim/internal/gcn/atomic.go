package gcn

import (
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
	"github.com/wavepipe/wavepipe/sim/internal/race"
)

// update returns what an atomic leaves in memory, from what was there and its two data operands.
type update func(old, a, b uint64) uint64

func atomicMover(in *inst) mover {
	stem, typ := in.stem()
	f := atomicUpdate(strings.TrimSuffix(strings.TrimPrefix(stem, "atomic_"), "_rtn"), typ)
	if f == nil {
		return nil
	}
	size, result := int(in.info.Bytes), in.field(isa.FieldDst)
	first, second := *in.field(isa.FieldData), in.field(isa.FieldData1)
	if dwords := size / 4; int(first.Size) > dwords {
		first.Size, second = uint8(dwords), new(isa.R(first.Reg+isa.Reg(dwords), dwords))
	}
	kind := atomicKind(in)
	return func(w *wave, in *inst) {
		var olds [64]uint64
		a, aHigh := w.vectorPair(&first)
		b, bHigh := w.vectorPair(second)
		for i := range w.pieces {
			p, changed := &w.pieces[i], false
			w.prepareWrite(in, p)
			for lane := range lanesOf(p.lanes) {
				data := p.data[w.at[lane]:][:size]
				olds[lane] = littleEndian(data)
				le.PutUint64(w.values[lane][:], olds[lane])
				putLittleEndian(data, f(olds[lane], join(a[lane], aHigh[lane]), join(b[lane], bHigh[lane])))
				changed = changed || littleEndian(data) != olds[lane]
			}
			if p.shared() {
				w.finishAtomic(in, p, kind, changed)
			}
		}
		for at := 0; result != nil && at < size; at += 4 {
			for lane := range lanesOf(w.active) {
				w.vgpr(result.Reg + isa.Reg(at/4))[lane] = uint32(olds[lane] >> (8 * at))
			}
		}
	}
}

func (w *wave) finishAtomic(in *inst, p *piece, kind race.Kind, changed bool) {
	if changed {
		w.forgetAccesses()
		w.listened = w.listened || p.region != nil && len(in.writes) > 0
	} else if len(in.writes) > 0 {
		w.noteRead(in, p)
	}
	if w.checkOrder(in, p, kind); p.region != nil && p.region.Region == w.host.calls {
		w.host.serve(w)
	}
}

func atomicUpdate(stem, typ string) update {
	if format, ok := formatOf(typ); ok {
		return floatUpdate(stem, format)
	}
	if f := logic(stem); f != nil {
		return func(old, a, _ uint64) uint64 { return f(old, a) }
	}
	t := intTypeOf(typ)
	switch stem {
	case "swap", "storexchg":
		return func(_, a, _ uint64) uint64 { return a }
	case "ordered_add":
		return func(old, a, _ uint64) uint64 {
			return pick(uint32(old) == uint32(a), join(uint32(old)+1, uint32(old>>32+a>>32)), old)
		}
	case "barrier_arrive":
		return func(old, a, _ uint64) uint64 { return arrive(old, uint32(a)) }
	case "add":
		return func(old, a, _ uint64) uint64 { return old + a }
	case "sub":
		return func(old, a, _ uint64) uint64 { return old - a }
	case "rsub":
		return func(old, a, _ uint64) uint64 { return a - old }
	case "min":
		return func(old, a, _ uint64) uint64 { return pick(t.ordered(a) < t.ordered(old), a, old) }
	case "max":
		return func(old, a, _ uint64) uint64 { return pick(t.ordered(a) > t.ordered(old), a, old) }
	case "inc":
		return func(old, a, _ uint64) uint64 { return pick(old >= a, 0, old+1) }
	case "dec":
		return func(old, a, _ uint64) uint64 { return pick(old == 0 || old > a, a, old-1) }
	case "csub", "sub_clamp":
		return func(old, a, _ uint64) uint64 { return old - min(a, old) }
	case "cond_sub":
		return func(old, a, _ uint64) uint64 { return pick(old >= a, old-a, old) }
	case "mskor":
		return func(old, mask, b uint64) uint64 { return old&^mask | b }
	case "cmpswap", "cmpstore":
		return func(old, value, expected uint64) uint64 { return pick(old == expected, value, old) }
	case "cmpst":
		return func(old, expected, value uint64) uint64 { return pick(old == expected, value, old) }
	}
	return nil
}

func floatUpdate(stem string, f fp.Format) update {
	add := func(old, a, _ uint64) uint64 {
		x, y := f.Decode(old&lowBits(f.Width())), f.Decode(a&lowBits(f.Width()))
		return f.Encode(pick(f == fp.F64, x+y, fp.Sum(x, y, fp.Nearest)), fp.Nearest, false)
	}
	switch stem {
	case "add":
		return add
	case "pk_add":
		return func(old, a, _ uint64) uint64 { return add(old, a, 0) | add(old>>16, a>>16, 0)<<16 }
	case "min", "max":
		return func(old, a, _ uint64) uint64 {
			x, y := f.Decode(old), f.Decode(a)
			if x != x || y != y {
				return pick(y != y, old, a)
			}
			return f.Encode(pick(stem == "min", min(x, y), max(x, y)), fp.Nearest, false)
		}
	case "cmpswap", "cmpstore":
		return func(old, value, expected uint64) uint64 { return pick(f.Decode(old) == f.Decode(expected), value, old) }
	case "cmpst":
		return func(old, expected, value uint64) uint64 { return pick(f.Decode(old) == f.Decode(expected), value, old) }
	}
	return nil
}
