package passhost

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// keptLocations lets the host find locations again in a function that a plugin has returned without them.
// An instruction gets that of the first like it that is not yet taken, and the others their neighbours'.
type keptLocations struct {
	source mir.Source
	byLook map[look][]mir.Loc
}

type look struct {
	op       isa.Op
	offset   int32
	operands [3]mir.Operand
}

func lookOf(in *mir.Inst) look {
	l := look{op: in.Op, offset: in.Offset}
	copy(l.operands[:], in.Args)
	return l
}

// takeLocations leaves f with no debug information.
func takeLocations(f *mir.Func) keptLocations {
	k := keptLocations{f.Source, map[look][]mir.Loc{}}
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			k.byLook[lookOf(in)] = append(k.byLook[lookOf(in)], in.Loc)
		}
	}
	f.Source = mir.Source{}
	return k
}

func (k keptLocations) restore(f *mir.Func) {
	f.Source = k.source
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			in.Loc = 0
			if locs := k.byLook[lookOf(in)]; len(locs) > 0 {
				in.Loc, k.byLook[lookOf(in)] = locs[0], locs[1:]
			}
		}
	}
}
