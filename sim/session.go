package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// maxBuffers bounds the named buffers of a session with the arguments of a launch.
const maxBuffers = 6000

// Session is a device that keeps its memory from one launch to the next: the program's global variables, and the
// buffers that have a name. It is for one goroutine at a time.
type Session struct {
	code   family
	memory *machine.Memory
	named  map[string]*machine.Region
}

// NewSession returns a session whose global variables have their first values.
func (p *Program) NewSession() *Session {
	return &Session{code: p.code, memory: p.code.NewMemory(), named: map[string]*machine.Region{}}
}

// Result is what a launch leaves.
type Result struct {
	Buffers [][]byte // by argument; nil for those that are not buffers
	Globals [][]byte // as in Launch.Globals
	Stats   Stats
}

// BufferAddress returns where argument i of a first [Launch], or buffer i of a [Call], lies in global memory.
// Each buffer crosses a multiple of 2^32 after 256 bytes, so that a lost carry shows.
func BufferAddress(i int) uint64 { return 0x1000_0000_0000 + uint64(i+1)<<34 - 256 }

// bufferRegion returns a copy of the data, which itself stands for what the launch began with.
func bufferRegion(name string, i int, data []byte) machine.Region {
	return machine.Region{Name: name, Base: BufferAddress(i), Data: append([]byte{}, data...), Initial: data}
}

// Run runs a kernel. It does not change the launch, and does not compare results: see [Launch.Check].
func (s *Session) Run(ctx context.Context, l *Launch, options Options) (*Result, error) {
	d, err := l.dispatch()
	if err != nil {
		return nil, err
	}
	defer s.memory.Forget()
	d.Memory = s.memory.Clone()
	result := &Result{Buffers: make([][]byte, len(l.Args))}
	for i, a := range l.Args {
		arg := machine.Arg{Kind: machine.ByValue, Value: a.Data}
		switch a.Kind {
		case BufferArg:
			region, err := s.place(d.Memory, i, &a)
			if err != nil {
				return nil, fmt.Errorf("argument %d: %w", i, err)
			}
			result.Buffers[i], arg = region.Data, machine.Arg{Kind: machine.Pointer, Address: region.Base + uint64(a.Offset)}
		case NullArg:
			arg = machine.Arg{Kind: machine.Pointer}
		case LocalArg:
			arg = machine.Arg{Kind: machine.Local, Size: uint32(a.Size)}
		}
		d.Args = append(d.Args, arg)
	}
	for _, g := range l.Globals {
		data, err := s.prepareGlobal(&g)
		if err != nil {
			return nil, err
		}
		result.Globals = append(result.Globals, data)
	}
	if result.Stats, err = s.code.Dispatch(ctx, d, options); err != nil {
		return nil, err
	}
	for i := range result.Buffers { // a later launch must not change the result
		if l.Args[i].Name != "" {
			result.Buffers[i] = slices.Clone(result.Buffers[i])
		}
	}
	for i := range result.Globals {
		result.Globals[i] = slices.Clone(result.Globals[i])
	}
	return result, nil
}

func (s *Session) place(memory *machine.Memory, i int, a *Arg) (*machine.Region, error) {
	if kept := s.named[a.Name]; kept != nil {
		if a.Data != nil && len(a.Data) != len(kept.Data) {
			return nil, fmt.Errorf("the buffer %q has %d bytes, and is given %d", a.Name, len(kept.Data), len(a.Data))
		}
		copy(kept.Data, a.Data)
		kept.Atomic, kept.Initial = kept.Atomic || a.Atomic, nil
		return kept, nil
	}
	if a.reuses() {
		return nil, fmt.Errorf("no earlier argument has made a buffer %q", a.Name)
	}
	slot := i
	for slices.ContainsFunc(memory.Regions(), func(r *machine.Region) bool { return r.Base == BufferAddress(slot) }) {
		slot++
	}
	if slot >= maxBuffers {
		return nil, errors.New("the session has too many buffers")
	}
	region := bufferRegion(fmt.Sprint("argument ", i), slot, a.Data)
	if region.Atomic = a.Atomic; a.Name == "" {
		return memory.Map(region), nil
	}
	region.Name = fmt.Sprintf("the buffer %q", a.Name)
	s.named[a.Name] = memory.Map(region)
	s.memory.Add(s.named[a.Name])
	return s.named[a.Name], nil
}

// variable returns the region of a global variable, and its bytes there.
func (s *Session) variable(name string) (*machine.Region, []byte, error) {
	address, size, ok := s.code.Global(name)
	region := s.memory.Find(address)
	if !ok || region == nil || size > uint64(len(region.Data))-(address-region.Base) {
		return nil, nil, fmt.Errorf("the code object has no global variable %q", name)
	}
	return region, region.Data[address-region.Base:][:size], nil
}

func (s *Session) prepareGlobal(g *Arg) ([]byte, error) {
	region, data, err := s.variable(g.Name)
	if err != nil {
		return nil, err
	}
	for _, given := range [...][]byte{g.Data, g.Expect} {
		if given != nil && len(given) != len(data) {
			return nil, fmt.Errorf("the global variable %q has %d bytes, and the launch gives %d", g.Name, len(data), len(given))
		}
	}
	if g.Data == nil {
		return data, nil
	}
	if region.ReadOnly {
		return nil, fmt.Errorf("the global variable %q is a constant", g.Name)
	}
	region.Initial = nil
	copy(data, g.Data)
	return data, nil
}

// Global returns a copy of a global variable's bytes.
func (s *Session) Global(name string) ([]byte, error) {
	_, data, err := s.variable(name)
	return slices.Clone(data), err
}
