// Package hip is the part of AMD's HIP runtime that runs a code object. It is loaded at run time, with no cgo.
package hip

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"unsafe"
)

// The handles of the runtime, and an address on the device.
type (
	Module   uintptr
	Function uintptr
	Address  uintptr
	event    uintptr
	status   int32
)

// api has a field for each symbol, named as that is but for "hip".
type api struct {
	Init                func(flags uint32) status
	GetErrorString      func(status) string
	RuntimeGetVersion   func(*int32) status
	GetDeviceCount      func(*int32) status
	SetDevice           func(int32) status
	GetDeviceProperties func(properties *byte, device int32) status
	ModuleLoadData      func(*Module, *byte) status
	ModuleGetFunction   func(*Function, Module, string) status
	ModuleGetGlobal     func(*Address, *uint64, Module, string) status
	Malloc              func(*Address, uint64) status
	MemcpyHtoD          func(Address, *byte, uint64) status
	MemcpyDtoH          func(*byte, Address, uint64) status
	EventCreate         func(*event) status
	EventRecord         func(e event, stream uintptr) status
	EventSynchronize    func(event) status
	EventElapsedTime    func(milliseconds *float32, start, stop event) status
	ModuleLaunchKernel  func(
		f Function, groupsX, groupsY, groupsZ, itemsX, itemsY, itemsZ, lds uint32,
		stream uintptr, parameters *unsafe.Pointer, extra uintptr,
	) status
}

// Device is one GPU. It is for the goroutine that has opened it, since the runtime keeps its choice by thread.
type Device struct {
	Name string `json:"name"`
	// Target is the chip with its switches, such as gfx90a:sramecc+:xnack-.
	Target  string `json:"target"`
	Runtime string `json:"runtime"`

	api         api
	start, stop event
}

// ErrNoDevice says that the runtime has been loaded, and sees no GPU.
var ErrNoDevice = errors.New("the HIP runtime finds no AMD GPU")

func libraries(given string) (paths []string) {
	if given != "" {
		return []string{given}
	}
	names := []string{"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"}
	for _, root := range []string{os.Getenv("ROCM_PATH"), "", os.Getenv("CONDA_PREFIX"), "/opt/rocm"} {
		for _, name := range names {
			if root != "" {
				name = filepath.Join(root, "lib", name)
			}
			paths = append(paths, name)
		}
	}
	return paths
}

// Open loads the runtime from a file, or if that is empty from the usual places, and chooses a device.
func Open(library string, number int) (*Device, error) {
	runtime.LockOSThread()
	d := &Device{}
	if err := d.api.load(libraries(library)); err != nil {
		return nil, err
	}
	var count, version int32
	outcome := d.api.Init(0)
	if outcome == 0 {
		outcome = d.api.GetDeviceCount(&count)
	}
	if outcome != 0 || count == 0 {
		return nil, fmt.Errorf("%w (%s); it needs the amdgpu driver, and access to /dev/kfd and /dev/dri. wavesim needs no GPU",
			ErrNoDevice, d.api.GetErrorString(outcome))
	}
	if number < 0 || number >= int(count) {
		return nil, fmt.Errorf("there is no device %d: the runtime finds %d, numbered from 0", number, count)
	}
	// The properties begin with the name. The rest differs between versions, and has just one text like a chip's.
	const nameBytes, room = 256, 16 << 10
	properties := make([]byte, room)
	if err := cmp.Or(
		d.check("hipSetDevice", d.api.SetDevice(int32(number))),
		d.check("hipGetDeviceProperties", d.api.GetDeviceProperties(&properties[0], int32(number))),
		d.check("hipRuntimeGetVersion", d.api.RuntimeGetVersion(&version)),
		d.check("hipEventCreate", d.api.EventCreate(&d.start)),
		d.check("hipEventCreate", d.api.EventCreate(&d.stop)),
	); err != nil {
		return nil, err
	}
	name, _, _ := bytes.Cut(properties[:nameBytes], []byte{0})
	d.Name, d.Target = string(name), string(regexp.MustCompile(`gfx[0-9a-f]{3,4}(:\w+[-+])*`).Find(properties[nameBytes:]))
	d.Runtime = fmt.Sprintf("HIP %d.%d.%d", version/10_000_000, version/100_000%100, version%100_000)
	return d, nil
}

func (d *Device) check(call string, s status) error {
	if s == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s (error %d)", call, d.api.GetErrorString(s), s)
}

// Load loads a code object, which must be kept for as long as the module is used.
func (d *Device) Load(image []byte) (m Module, err error) {
	err = d.check("hipModuleLoadData", d.api.ModuleLoadData(&m, unsafe.SliceData(image)))
	return m, err
}

// Kernel finds a kernel.
func (d *Device) Kernel(m Module, name string) (f Function, err error) {
	err = d.check("hipModuleGetFunction", d.api.ModuleGetFunction(&f, m, name))
	return f, err
}

// Memory is some of the device's.
type Memory struct {
	Address
	Size uint64
}

// Global finds a variable.
func (d *Device) Global(m Module, name string) (memory Memory, err error) {
	err = d.check("hipModuleGetGlobal", d.api.ModuleGetGlobal(&memory.Address, &memory.Size, m, name))
	return memory, err
}

// Allocate gives even no bytes an address of their own.
func (d *Device) Allocate(size int) (memory Memory, err error) {
	memory.Size = uint64(size)
	err = d.check("hipMalloc", d.api.Malloc(&memory.Address, max(memory.Size, 1)))
	return memory, err
}

// Write fills memory with as many bytes as it has.
func (d *Device) Write(m Memory, data []byte) error {
	if uint64(len(data)) != m.Size {
		return fmt.Errorf("it has %d bytes, and the launch gives %d", m.Size, len(data))
	} else if m.Size == 0 {
		return nil
	}
	return d.check("hipMemcpyHtoD", d.api.MemcpyHtoD(m.Address, &data[0], m.Size))
}

// Read returns what memory holds.
func (d *Device) Read(m Memory) ([]byte, error) {
	data := make([]byte, m.Size)
	if m.Size == 0 {
		return data, nil
	}
	return data, d.check("hipMemcpyDtoH", d.api.MemcpyDtoH(&data[0], m.Address, m.Size))
}

// Launch runs a kernel to its end, and returns the microseconds between events just before and after it.
// It is given the bytes of each explicit argument, of which none is empty.
func (d *Device) Launch(f Function, groups, items [3]uint32, lds uint32, arguments [][]byte) (float64, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pointers := make([]unsafe.Pointer, len(arguments)+1)
	for i, a := range arguments {
		pointers[i] = unsafe.Pointer(&a[0])
		pinner.Pin(&a[0])
	}
	if err := d.check("hipEventRecord", d.api.EventRecord(d.start, 0)); err != nil {
		return 0, err
	}
	outcome := d.api.ModuleLaunchKernel(f, groups[0], groups[1], groups[2], items[0], items[1], items[2], lds, 0,
		&pointers[0], 0)
	if err := d.check("hipModuleLaunchKernel", outcome); err != nil {
		return 0, err
	}
	var milliseconds float32
	err := cmp.Or(
		d.check("hipEventRecord", d.api.EventRecord(d.stop, 0)),
		d.check("hipEventSynchronize", d.api.EventSynchronize(d.stop)),
		d.check("hipEventElapsedTime", d.api.EventElapsedTime(&milliseconds, d.start, d.stop)),
	)
	return float64(milliseconds) * 1000, err
}
