// Standin is a HIP runtime whose GPU is the simulator, for the chip in STAND_IN_CHIP. It is built with
// -buildmode=c-shared. Its runtime shares a process with that of waverun, which needs GODEBUG=asyncpreemptoff=1.
package main

import "C"

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/sim"
)

// standIn is the device. An address is a number of an allocation, and an offset in it.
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

var (
	device = standIn{memory: [][]byte{nil}, variables: map[string]int{}, events: map[uintptr]float64{}}
	target = cmp.Or(os.Getenv("STAND_IN_CHIP"), "gfx90a:sramecc+:xnack-")
)

func main() {}

//export hipInit
func hipInit(flags uint32) int32 { return int32(flags) }

//export hipGetErrorString
func hipGetErrorString(int32) *C.char { return C.CString("refused by the stand-in") }

//export hipRuntimeGetVersion
func hipRuntimeGetVersion(version *int32) int32 { *version = 60342134; return 0 }

//export hipGetDeviceCount
func hipGetDeviceCount(count *int32) int32 { *count = 1; return 0 }

//export hipSetDevice
func hipSetDevice(number int32) int32 { return number }

//export hipGetDeviceProperties
func hipGetDeviceProperties(properties *byte, number int32) int32 {
	copy(unsafe.Slice(properties, 256), "Stand-in for gfx1")
	copy(unsafe.Slice(properties, 1472)[1160:], target)
	return number
}

//export hipModuleLoadData
func hipModuleLoadData(module *uintptr, image *byte) int32 {
	header := unsafe.Slice(image, 64)
	size := binary.LittleEndian.Uint64(header[40:]) + 64*uint64(binary.LittleEndian.Uint16(header[60:]))
	*module = 1
	return status(device.load(bytes.Clone(unsafe.Slice(image, size))))
}

//export hipModuleGetFunction
func hipModuleGetFunction(function *uintptr, module uintptr, name *C.char) int32 {
	*function = uintptr(slices.IndexFunc(device.kernels, func(k codeobject.Kernel) bool {
		return k.Name == C.GoString(name)
	}))
	return int32(module - 1)
}

//export hipModuleGetGlobal
func hipModuleGetGlobal(address, size *uint64, module uintptr, symbol *C.char) int32 {
	name := C.GoString(symbol)
	data, err := device.session.Global(name)
	if device.variables[name] == 0 && err == nil {
		device.variables[name], device.memory = len(device.memory), append(device.memory, data)
	}
	*address, *size = uint64(device.variables[name])<<offsetBits, uint64(len(data))
	return status(err) + int32(module-1)
}

//export hipMalloc
func hipMalloc(address *uint64, size uint64) int32 {
	*address = uint64(len(device.memory)) << offsetBits
	device.memory = append(device.memory, bytes.Repeat([]byte{0xcd}, int(size)))
	return 0
}

//export hipMemcpyHtoD
func hipMemcpyHtoD(to uint64, from *byte, size uint64) int32 {
	copy(device.at(to)[:size], unsafe.Slice(from, size))
	return 0
}

//export hipMemcpyDtoH
func hipMemcpyDtoH(to *byte, from, size uint64) int32 {
	copy(unsafe.Slice(to, size), device.at(from)[:size])
	return 0
}

//export hipModuleLaunchKernel
func hipModuleLaunchKernel(
	f uintptr, gx, gy, gz, bx, by, bz, lds uint32, stream uintptr, parameters **byte, extra uintptr,
) int32 {
	if stream != 0 || extra != 0 {
		return refused
	}
	return status(device.launch(&device.kernels[f], parameters, &sim.Launch{
		Grid: []int{int(gx * bx), int(gy * by), int(gz * bz)}, Block: []int{int(bx), int(by), int(bz)},
		DynamicLDS: int(lds),
	}))
}

//export hipEventCreate
func hipEventCreate(event *uintptr) int32 {
	*event = uintptr(len(device.events) + 1)
	device.events[*event] = 0
	return 0
}

//export hipEventRecord
func hipEventRecord(event, stream uintptr) int32 {
	device.events[event] = device.clock
	return int32(stream)
}

//export hipEventSynchronize
func hipEventSynchronize(uintptr) int32 { return 0 }

//export hipEventElapsedTime
func hipEventElapsedTime(milliseconds *float32, start, stop uintptr) int32 {
	*milliseconds = float32(device.events[stop]-device.events[start]) / 1000
	return 0
}

func status(err error) int32 {
	if err != nil {
		fmt.Fprintln(os.Stderr, "stand-in:", err)
		return refused
	}
	return 0
}

func (s *standIn) at(address uint64) []byte { return s.memory[address>>offsetBits][uint32(address):] }

func (s *standIn) load(file []byte) (err error) {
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
			arg = sim.Arg{Kind: sim.BufferArg, Name: fmt.Sprint(address >> offsetBits),
				Data: s.memory[address>>offsetBits], Offset: int(uint32(address))}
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
