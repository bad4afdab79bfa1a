package gcn

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/race"
)

// Named barriers, and the global data share with its barriers, semaphores and ordered counters.

const (
	groupBarrier     = -1
	maxNamedBarriers = 16
	syncResources    = 64
)

// meetings is a wave's part in them.
type meetings struct {
	joined int
	seen   uint32      // completions of the joined barrier
	until  func() bool // if set, the wave stands still until this holds
}

type namedBarrier struct {
	members, signals int
	completed        uint32
	order            race.Group
}

func (in *inst) meetsGroup() bool {
	return in.Op == isa.SBarrier || in.Args[0].Kind == isa.Immediate && int16(in.Args[0].Imm) == groupBarrier
}

// namedBarrierAction also has the barriers of clusters, which do nothing since no launch here has any.
func namedBarrierAction(w *wave, in *inst) {
	number, members := int(int16(w.scalar(&in.src[0].Operand))), 0
	if in.src[0].Kind == isa.Register {
		number, members = number&31, int(w.scalar(&in.src[0].Operand)>>16&127)
	}
	if in.Op == isa.SBarrierLeave || in.Op == isa.SBarrierWait && number > 0 {
		number = w.joined
	}
	if number > 4*int(w.NamedBarriers) && !w.called || number > maxNamedBarriers {
		w.fail("named-barrier", "barrier %d is used, and the kernel asks for %d", number, 4*w.NamedBarriers)
	}
	b := &w.named[max(number, 0)]
	switch w.drainTranslations(); {
	case in.Op == isa.SGetBarrierState:
		state := pick(number == groupBarrier, w.barrier.arrived<<16|len(w.waves)<<4, b.signals<<16|b.members<<4)
		w.setScalar(&in.dst.Operand, uint64(state|1)|uint64(w.NamedBarriers)<<24)
		w.countScalar(in)
	case in.Op == isa.SBarrierJoin:
		w.joined, w.seen = max(number, 0), b.completed
	case number <= 0:
	case in.Op == isa.SBarrierInit:
		b.members, b.signals = members, 0
	case in.Op == isa.SBarrierWait:
		w.state, w.until = blocked, func() bool { return w.passes(b) }
	case in.Op == isa.SBarrierLeave:
		b.members--
		w.joined, w.scc = 0, b.members == 0
		b.settle()
	default:
		w.signalNamed(b, members, in.Op == isa.SBarrierSignalIsfirst)
	}
}

func (w *wave) signalNamed(b *namedBarrier, members int, tellsFirst bool) {
	if b.members = pick(members != 0, members, b.members); b.members <= 0 {
		w.fail("named-barrier", "a barrier is signalled before it has members")
	}
	w.scc = pick(tellsFirst, b.signals == 0, w.scc)
	w.forgetAccesses()
	b.order.ArriveAmong(&w.knowledge, len(w.waves), w.marks())
	b.signals++
	b.settle()
}

func (b *namedBarrier) settle() {
	if b.signals > 0 && b.signals >= b.members {
		b.signals = 0
		b.completed++
		b.order.Open()
	}
}

func (w *wave) passes(b *namedBarrier) bool {
	if b.completed == w.seen {
		return false
	}
	w.seen = b.completed
	b.order.PassAmong(&w.knowledge)
	return true
}

// globalShare is what all groups of a launch have in common. It starts as zeros.
type globalShare struct {
	data      [1 << 16]byte
	resources [syncResources]struct {
		count, waiting int
		passes         uint32
	}
	order    race.Signal
	finished uint64 // waves that are done with the ordered counters
}

func (w *wave) globalShare() *globalShare {
	if w.share(); w.device == nil {
		w.device = new(globalShare)
	}
	w.device.order.Use(&w.knowledge, w.marks())
	return w.device
}

// awaitOthers stops a wave for something that other groups do.
func (w *wave) awaitOthers(done func() bool) {
	const rounds = 1 << 12 // until the wait counts as endless
	w.state, w.until = stuck, func() bool {
		w.listened, w.clock = true, w.clock+w.options.MaxInstructions/rounds+1
		if !done() {
			return false
		}
		w.device.order.Use(&w.knowledge, w.marks())
		return true
	}
}

func waveSync(w *wave, in *inst) {
	share, data := w.globalShare(), uint32(0)
	if o := in.field(isa.FieldAddr); o != nil {
		data = w.vgpr(o.Reg)[bits.TrailingZeros64(w.active)%64]
	}
	r := &share.resources[(w.s[isa.M0]>>16+uint32(in.Offset))%syncResources]
	switch in.Op {
	case isa.DsOrderedCount:
		w.countInOrder(in, share, data)
	case isa.DsGwsInit:
		r.count = int(data)
	case isa.DsGwsSemaV:
		r.count++
	case isa.DsGwsSemaBr:
		r.count += int(data)
	case isa.DsGwsSemaReleaseAll:
		r.count = r.waiting
	case isa.DsGwsSemaP:
		r.waiting++
		w.awaitOthers(func() bool {
			free := int(b2u(r.count > 0))
			r.count, r.waiting = r.count-free, r.waiting-free
			return free > 0
		})
	default: // a barrier, whose last wave gives the count for the next time
		if before := r.passes; r.count > 0 {
			r.count--
			w.awaitOthers(func() bool { return r.passes != before })
		} else {
			r.count = int(data)
			r.passes++
		}
	}
}

// countInOrder adds or swaps once all earlier waves have said that they are done.
func (w *wave) countInOrder(in *inst, share *globalShare, data uint32) {
	const done, swaps = 1 << 9, 1 << 12
	counter, lanes := share.data[uint16(w.s[isa.M0]>>16&^3*4+uint32(in.Offset&0xfc)):], w.active
	w.awaitOthers(func() bool {
		if share.finished != w.ordinal*uint64(len(w.waves))+uint64(w.index) {
			return false
		}
		old := le.Uint32(counter)
		le.PutUint32(counter, pick(in.Offset&swaps != 0, data, old+data))
		for lane := range lanesOf(lanes) {
			w.vgpr(in.Args[0].Reg)[lane] = old
		}
		share.finished += b2u(in.Offset&done != 0)
		return true
	})
}

// globalShareAction is an access of LDS's kind to the part of the global data share that m0 names.
func (r *run) globalShareAction(in *inst) action {
	address := in.field(isa.FieldAddr)
	if in.Op == isa.DsAppend || in.Op == isa.DsConsume {
		return func(w *wave, in *inst) {
			counter, lanes := w.globalShare().data[uint16(w.s[isa.M0]+uint32(in.Offset))&^3:],
				uint32(bits.OnesCount64(w.active))
			w.out[0].fill(le.Uint32(counter), w.WaveSize)
			le.PutUint32(counter, w.out[0][0]+pick(in.Op == isa.DsAppend, lanes, -lanes))
			w.write(w.vgpr(in.Args[0].Reg), &w.out[0])
		}
	} else if address == nil || !in.is(isa.Load|isa.Store) || in.is(isa.TwoAddr) {
		return nil
	}
	return r.accessOf(in, func(w *wave, in *inst, size int) {
		if w.Family == isa.GFX11 { // it is one lane wide
			w.active &= -w.active
		}
		data := w.globalShare().data[w.s[isa.M0]>>16:]
		data = data[:min(len(data), int(uint16(w.s[isa.M0])))]
		for lane := range lanesOf(w.active) {
			if w.at[lane] = w.vgpr(address.Reg)[lane] + uint32(in.Offset); int64(w.at[lane])+int64(size) > int64(len(data)) {
				w.fail("gds-bounds", "lane %d accesses offset %d of GDS, of which m0 gives it %d bytes", lane,
					w.at[lane], len(data))
			}
		}
		w.pieces = append(w.pieces, piece{space: inLDS, data: data, lanes: w.active, size: size})
	})
}
