package mirwire

import (
	"errors"
	"math"
	"math/bits"

	"github.com/wavepipe/wavepipe/mir"
)

func appendPlace(out []byte, p mir.Place) []byte {
	return appendInt(appendInt(appendInt(out, int(p.Scope)), int(p.Line)), int(p.Col))
}

// AppendLocations adds the source locations of a function, which travel beside its compact form.
func AppendLocations(out []byte, f *mir.Func) []byte {
	f.InheritLocations()
	out = appendInt(out, len(f.Source.Scopes))
	for _, s := range f.Source.Scopes {
		out = appendText(appendText(appendText(appendText(out, s.Directory), s.File), s.Function), s.LinkageName)
		out = appendPlace(appendInt(out, int(s.Line)), s.Parent)
	}
	out = appendInt(out, len(f.Source.Places))
	for _, p := range f.Source.Places {
		out = appendPlace(out, p)
	}
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			out = appendInt(out, int(bits.RotateLeft32(uint32(in.Loc), 1)))
		}
	}
	return out
}

func (r *reader) uint32() uint32 { return uint32(min(r.uint(), math.MaxUint32)) }

func (r *reader) place(scopes int) mir.Place {
	return mir.Place{Scope: uint32(r.below(scopes+1, "a scope")), Line: r.uint32(), Col: r.uint32()}
}

// DecodeLocations gives a function that has just been decoded its locations.
func DecodeLocations(data []byte, f *mir.Func) error {
	r, source := &reader{data: data}, &f.Source
	for i := range r.below(len(data), "a length") {
		s := mir.SourceScope{
			Directory: string(r.text()), File: string(r.text()), Function: string(r.text()), LinkageName: string(r.text()),
			Line: r.uint32(), Parent: r.place(i),
		}
		if source.Scopes = append(source.Scopes, s); i > 0 && s.Parent.Scope == 0 {
			r.fail("a scope has no parent")
		}
	}
	for range r.below(len(data), "a length") {
		source.Places = append(source.Places, r.place(len(source.Scopes)))
	}
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			in.Loc = mir.Loc(bits.RotateLeft32(r.uint32(), -1))
		}
	}
	if r.err != nil || r.short || r.at < len(data) {
		*source = mir.Source{}
		return errors.New("the source locations are damaged")
	}
	return nil
}
