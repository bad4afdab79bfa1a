package mir

import "slices"

// Loc says where an instruction comes from; 0 is unknown. With debug information it names a [Place] of its
// function, and without it is a line of the compiler's input.
type Loc uint32

const placeBit Loc = 1 << 31

// InputLine returns the location of a line of the compiler's input.
func InputLine(line uint32) Loc { return Loc(line) &^ placeBit }

// InputLine returns the line of the compiler's input that l is, or 0.
func (l Loc) InputLine() int {
	if l&placeBit != 0 {
		return 0
	}
	return int(l)
}

// Place is a line and column of the front end's source. Line 0 is code that belongs to no one line.
type Place struct {
	Scope     uint32 // counted from 1 in Source.Scopes; 0 is no place
	Line, Col uint32
}

// SourceScope is the function itself, one inlined copy of another, or a part of either that lies in another file.
type SourceScope struct {
	Directory, File string
	// Function is empty in a scope that only changes the file. Line is where the function is declared.
	Function, LinkageName string
	Line                  uint32
	// Parent is the call of an inlined copy, or has the scope whose file changes. That scope is an earlier one.
	Parent Place
}

// Source is a function's debug information: empty, or what its instructions' locations name.
type Source struct {
	Scopes []SourceScope
	Places []Place
}

// NewLoc returns a location for a place.
func (s *Source) NewLoc(p Place) Loc {
	s.Places = append(s.Places, p)
	return placeBit | Loc(len(s.Places)-1)
}

// Place returns the place that l names, or the zero Place.
func (s *Source) Place(l Loc) Place {
	if i := int(l &^ placeBit); l&placeBit != 0 && i < len(s.Places) {
		return s.Places[i]
	}
	return Place{}
}

// Scope returns a scope by the number that a place has.
func (s *Source) Scope(number uint32) *SourceScope { return &s.Scopes[number-1] }

// InheritLocations gives each instruction that has no location that of the next one in its block, which it is
// taken to serve, or else that of the one before. A prologue gets the line that declares the function.
// It costs nothing if no instruction is new.
func (f *Func) InheritLocations() {
	if f.located == f.made || len(f.Layout) == 0 {
		return
	}
	f.located = f.made
	if entry := f.Layout[0].Insts; len(f.Source.Scopes) > 0 && len(entry) > 0 && entry[0].Loc == 0 {
		declared := f.Source.NewLoc(Place{Scope: 1, Line: f.Source.Scopes[0].Line})
		for ; len(entry) > 0 && entry[0].Loc == 0; entry = entry[1:] {
			entry[0].Loc = declared
		}
	}
	for _, b := range f.Layout {
		var next Loc
		end := 0 // of those that have a location
		for i, in := range slices.Backward(b.Insts) {
			if in.Loc == 0 {
				in.Loc = next
			} else {
				next, end = in.Loc, max(end, i+1)
			}
		}
		for i := end; end > 0 && i < len(b.Insts); i++ {
			b.Insts[i].Loc = b.Insts[end-1].Loc
		}
	}
}
