package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/sim"
)

// standIn is a HIP runtime whose GPU is the simulator. An address is a number of an allocation, and an offset in it.
type standIn struct {
	program   *sim.Program
	session   *sim.Session
	kernels   []codeobject.Kernel
	memory    [][]byte
	variables map[string]int
	clock     float64
	events    map[uintptr]float64
}

const offsetBits, refused = 32, 1

func cString(p *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

func installStandIn(path, target string) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		panic(err)
	}
	address, _ := purego.Dlsym(library, "standin")
	table := *(**[32]uintptr)(unsafe.Pointer(&address))
	s := &standIn{memory: [][]byte{nil}, variables: map[string]int{}, events: map[uintptr]float64{}}
	for i, function := range []any{
		func(properties *[1472]byte, _ int32) int32 {
			copy(properties[:], "Stand-in for gfx1")
			copy(properties[1160:], target)
			return 0
		},
		func(module *uintptr, image *[64]byte) int32 {
			size := binary.LittleEndian.Uint64(image[40:]) + 64*uint64(binary.LittleEndian.Uint16(image[60:]))
			*module = 1
			return status(s.load(bytes.Clone(unsafe.Slice(&image[0], size)), target))
		},
		func(function *uintptr, _ uintptr, name *byte) int32 {
			*function = uintptr(slices.IndexFunc(s.kernels, func(k codeobject.Kernel) bool { return k.Name == cString(name) }))
			return 0
		},
		func(address, size *uint64, _ uintptr, name *byte) int32 {
			data, err := s.session.Global(cString(name))
			if s.variables[cString(name)] == 0 && err == nil {
				s.variables[cString(name)], s.memory = len(s.memory), append(s.memory, data)
			}
			*address, *size = uint64(s.variables[cString(name)])<<offsetBits, uint64(len(data))
			return status(err)
		},
		func(address *uint64, size uint64) int32 {
			*address, s.memory = uint64(len(s.memory))<<offsetBits, append(s.memory, bytes.Repeat([]byte{0xcd}, int(size)))
			return 0
		},
		func(to uint64, from *byte, size uint64) int32 {
			copy(s.at(to)[:size], unsafe.Slice(from, size))
			return 0
		},
		func(to *byte, from, size uint64) int32 { copy(unsafe.Slice(to, size), s.at(from)[:size]); return 0 },
		func(f uintptr, gx, gy, gz, bx, by, bz, lds uint32, _ uintptr, parameters **byte, _ uintptr) int32 {
			return status(s.launch(&s.kernels[f], parameters, &sim.Launch{
				Grid: []int{int(gx * bx), int(gy * by), int(gz * bz)}, Block: []int{int(bx), int(by), int(bz)}, DynamicLDS: int(lds),
			}))
		},
		func(event, _ uintptr) int32 { s.events[event] = s.clock; return 0 },
		func(milliseconds *float32, start, stop uintptr) int32 {
			*milliseconds = float32(s.events[stop]-s.events[start]) / 1000
			return 0
		},
	} {
		table[i] = purego.NewCallback(function)
	}
}

func status(err error) int32 {
	if err != nil {
		fmt.Fprintln(os.Stderr, "stand-in:", err)
		return refused
	}
	return 0
}

func (s *standIn) at(address uint64) []byte { return s.memory[address>>offsetBits][uint32(address):] }

func (s *standIn) load(file []byte, target string) (err error) {
	if s.program, err = sim.Load(file); err != nil {
		return err
	}
	if chip, _, _ := strings.Cut(target, ":"); chip != s.program.Chip() {
		return fmt.Errorf("no binary for %s", chip)
	}
	image, _ := codeobject.Load(file, 0, nil)
	metadata, err := image.Metadata()
	s.kernels, s.session = metadata.Kernels, s.program.NewSession()
	return err
}

func (s *standIn) launch(kernel *codeobject.Kernel, parameters **byte, l *sim.Launch) error {
	l.Kernel = kernel.Name
	var used []uint64
	for i, a := range kernel.Args {
		if a.Kind.Hidden() {
			break
		}
		arg, address := sim.Arg{Data: bytes.Clone(unsafe.Slice(unsafe.Slice(parameters, i+1)[i], a.Size))}, uint64(0)
		if a.Kind == codeobject.DynamicSharedPointer { // as HIP does
			arg = sim.Arg{Kind: sim.LocalArg, Size: int(a.Size)}
		} else if a.Kind == codeobject.GlobalBuffer {
			address = binary.LittleEndian.Uint64(arg.Data)
			arg = sim.Arg{Kind: sim.BufferArg, Name: fmt.Sprint(address >> offsetBits), Data: s.memory[address>>offsetBits], Offset: int(uint32(address))}
			if address == 0 {
				arg = sim.Arg{Kind: sim.NullArg}
			}
		}
		l.Args, used = append(l.Args, arg), append(used, address>>offsetBits)
	}
	for name, number := range s.variables {
		l.Globals = append(l.Globals, sim.Arg{Kind: sim.BufferArg, Name: name, Data: s.memory[number]})
		used = append(used, uint64(number))
	}
	result, err := s.session.Run(context.Background(), l, sim.Options{Timing: true, IgnoreRaces: true})
	if err != nil {
		return err
	}
	for i, data := range slices.Concat(result.Buffers, result.Globals) {
		copy(s.memory[used[i]], data)
	}
	s.clock += result.Stats.Timing.Microseconds
	return nil
}
