package main

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/cmd/waverun/internal/hip"
	"github.com/wavepipe/wavepipe/sim"
)

// session runs the launches of one file, any number of times and each time from the same state.
type session struct {
	*hip.Device
	image  *image
	module hip.Module
	// buffers are by name, or else by the argument.
	named   map[string]hip.Memory
	unnamed map[*sim.Arg]hip.Memory
	initial map[hip.Memory][]byte // the variables
}

func newSession(device *hip.Device, file []byte) (s *session, err error) {
	s = &session{
		Device: device,
		named:  map[string]hip.Memory{}, unnamed: map[*sim.Arg]hip.Memory{}, initial: map[hip.Memory][]byte{},
	}
	if s.image, err = newImage(file); err != nil {
		return nil, err
	}
	if s.module, err = device.Load(s.image.file); err != nil {
		return nil, fmt.Errorf("the device, a %s, does not take the code object: %w", device.Target, err)
	}
	for _, name := range s.image.variables {
		if memory, err := s.Global(s.module, name); err == nil {
			if s.initial[memory], err = s.Read(memory); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *session) buffer(a *sim.Arg) (memory hip.Memory, err error) {
	memory, known := s.unnamed[a]
	if a.Name != "" {
		memory, known = s.named[a.Name]
	}
	if !known {
		if memory, err = s.Allocate(len(a.Data)); err != nil {
			return memory, err
		}
		s.unnamed[a], s.named[a.Name] = memory, memory
	}
	if a.Data == nil {
		return memory, nil
	}
	return memory, s.Write(memory, a.Data)
}

// run returns the time of a launch in microseconds, and if asked its result.
func (s *session) run(l *sim.Launch, wantResult bool) (time float64, result *sim.Result, err error) {
	memories, addresses := make([]hip.Memory, len(l.Args)+len(l.Globals)), make([]uint64, len(l.Args))
	for i := range l.Args {
		if a := &l.Args[i]; a.Kind == sim.BufferArg {
			if memories[i], err = s.buffer(a); err != nil {
				return 0, nil, fmt.Errorf("argument %d: %w", i, err)
			}
			addresses[i] = uint64(memories[i].Address) + uint64(a.Offset)
		}
	}
	for i, g := range l.Globals {
		memory, err := s.Global(s.module, g.Name)
		if memories[len(l.Args)+i] = memory; err == nil && g.Data != nil {
			err = s.Write(memory, g.Data)
		}
		if err != nil {
			return 0, nil, fmt.Errorf("the global variable %q: %w", g.Name, err)
		}
	}
	arguments, lds, err := s.image.arguments(l, addresses)
	if err != nil {
		return 0, nil, err
	}
	kernel, err := s.Kernel(s.module, l.Kernel)
	if err != nil {
		return 0, nil, err
	}
	groups, items := shapeOf(l)
	if time, err = s.Launch(kernel, groups, items, lds, arguments); err != nil || !wantResult {
		return time, nil, err
	}
	contents := make([][]byte, len(memories))
	for i := 0; i < len(memories) && err == nil; i++ {
		if memories[i].Address != 0 {
			contents[i], err = s.Read(memories[i])
		}
	}
	return time, &sim.Result{Buffers: contents[:len(l.Args)], Globals: contents[len(l.Args):]}, err
}

// measurement is what a launch gives on its first run, and the times of the runs after that.
type measurement struct {
	result *sim.Result
	times  []float64
}

func (m measurement) median() float64 {
	sorted := slices.Sorted(slices.Values(m.times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// measure runs all the launches once for their results, which also warms the device up, and then for their times.
// If the results are right, those of the last round must be too: a missing wait may show only when the caches are warm.
func (s *session) measure(launches []*sim.Launch, runs int) ([]measurement, error) {
	all := make([]measurement, len(launches))
	for round := range runs + 1 {
		for memory, data := range s.initial {
			if err := s.Write(memory, data); err != nil {
				return nil, err
			}
		}
		for i, l := range launches {
			time, result, err := s.run(l, round == 0 || round == runs)
			if err != nil && len(launches) > 1 {
				return nil, fmt.Errorf("launch %d: %w", i, err)
			} else if err != nil {
				return nil, err
			}
			m := &all[i]
			if round > 0 {
				m.times = append(m.times, time)
			}
			if round == 0 || result != nil && l.Check(result) != nil && l.Check(m.result) == nil {
				m.result = result
			}
		}
	}
	return all, nil
}
