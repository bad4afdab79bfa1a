package assignment

import (
	"maps"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A place is a physical register, or from isa.NumRegs on a dword of spill slots.
type place int32

func slot(in *mir.Inst, dword int) place {
	return place(isa.NumRegs) + place(in.Offset/4) + place(dword)
}

// places says where each value is. A name that it lacks is undefined, and so right in any place; a constant that
// it lacks is nowhere. The lists are shared, and never changed.
type places map[name][]place

// meet keeps what also holds in another state, and reports whether that has changed anything.
func (p places) meet(other places) (changed bool) {
	for n, here := range p {
		there, known := other[n]
		if !known && n < constantBit {
			continue
		}
		both := slices.DeleteFunc(slices.Clone(here), func(at place) bool { return !slices.Contains(there, at) })
		if len(both) < len(here) {
			p[n], changed = both, true
		}
	}
	for n, there := range other {
		if _, known := p[n]; !known && n < constantBit {
			p[n], changed = there, true
		}
	}
	return changed
}

// state is places with its inverse.
type state struct {
	places
	names map[place][]name
}

func newState(entry places) *state {
	s := &state{maps.Clone(entry), map[place][]name{}}
	for n, list := range entry {
		for _, at := range list {
			s.names[at] = append(s.names[at], n)
		}
	}
	return s
}

func without[T comparable](list []T, x T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(y T) bool { return y == x })
}

// fill makes a place hold the value of some names, and no other.
func (s *state) fill(at place, names []name) {
	for _, n := range s.names[at] {
		s.places[n] = without(s.places[n], at)
	}
	s.names[at] = slices.Clip(names)
	for _, n := range names {
		s.places[n] = append(slices.Clip(s.places[n]), at)
	}
}

// rename makes a name stand for the value in some places, or if it is not defined for any.
func (s *state) rename(n name, list []place, defined bool) {
	for _, at := range s.places[n] {
		s.names[at] = without(s.names[at], n)
	}
	if delete(s.places, n); !defined {
		return
	}
	s.places[n] = list
	for _, at := range list {
		s.names[at] = append(slices.Clip(s.names[at]), n)
	}
}

// onEntry returns what a block needs of the state.
func (s *state) onEntry(live []mir.Reg) places {
	kept := places{}
	for _, r := range live {
		if list, defined := s.places[name(r)]; defined {
			kept[name(r)] = list
		}
	}
	for n, list := range s.places {
		if !n.isVirtual() && (n < constantBit || len(list) > 0) {
			kept[n] = list
		}
	}
	return kept
}
