package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/sim"
)

// image is a code object as the runtime is given it.
type image struct {
	file []byte
	// kernels are as the original file describes them.
	kernels   []codeobject.Kernel
	variables []string // those that a kernel can change
}

func newImage(file []byte) (*image, error) {
	header, err := elf.NewFile(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	loaded, err := codeobject.Load(file, 0, nil)
	if err != nil {
		return nil, err
	}
	if header.Type != elf.ET_DYN || loaded.Target.OS != codeobject.HSA {
		return nil, errors.New("a GPU needs a finished code object for amdhsa, as llc -filetype=hsaco writes")
	}
	metadata, err := loaded.Metadata()
	if err != nil || metadata == nil {
		return nil, errors.Join(errors.New("the code object has no metadata that can be read"), err)
	}
	m := &image{file: bytes.Clone(file), kernels: metadata.Kernels}
	symbols, _ := header.DynamicSymbols() // with none, there is no variable that the runtime could find
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && int(s.Section) < len(header.Sections) &&
			header.Sections[s.Section].Flags&elf.SHF_WRITE != 0 {
			m.variables = append(m.variables, s.Name)
		}
	}
	return m, m.passLDSByValue(loaded, *metadata)
}

// passLDSByValue lets us place the LDS that OpenCL's local arguments point to. HIP has no way to say their sizes,
// and would give each four bytes. The new note is shorter than the old, and its reader stops at its end.
func (m *image) passLDSByValue(loaded *codeobject.Image, metadata codeobject.Metadata) error {
	changed := false
	metadata.Kernels = slices.Clone(metadata.Kernels)
	for i := range metadata.Kernels {
		args := slices.Clone(metadata.Kernels[i].Args)
		for j, a := range args {
			if a.Kind == codeobject.DynamicSharedPointer {
				args[j], changed = codeobject.Arg{Name: a.Name, Offset: a.Offset, Size: a.Size,
					Kind: codeobject.ByValue}, true
			}
		}
		metadata.Kernels[i].Args = args
	}
	if !changed {
		return nil
	}
	note := metadata.Note()
	for _, old := range loaded.Notes {
		if at := bytes.Index(m.file, old.Data); old.Type == note.Type && at >= 0 && len(note.Data) <= len(old.Data) {
			clear(m.file[at+copy(m.file[at:], note.Data) : at+len(old.Data)])
			return nil
		}
	}
	return errors.New("the metadata cannot be rewritten for the kernels' local arguments")
}

// arguments returns the bytes of each explicit argument, and the LDS to add to the kernel's own. It checks them all,
// since the runtime reads as many as the kernel has.
func (m *image) arguments(l *sim.Launch, addresses []uint64) (values [][]byte, lds uint32, err error) {
	i := slices.IndexFunc(m.kernels, func(k codeobject.Kernel) bool { return k.Name == l.Kernel })
	if i < 0 {
		return nil, 0, fmt.Errorf("no kernel %q; -kernels lists them", l.Kernel)
	}
	kernel := &m.kernels[i]
	explicit := slices.DeleteFunc(slices.Clone(kernel.Args), func(a codeobject.Arg) bool { return a.Kind.Hidden() })
	if len(explicit) != len(l.Args) {
		return nil, 0, fmt.Errorf("%s takes %d arguments, and the launch gives %d", l.Kernel, len(explicit),
			len(l.Args))
	}
	_, items := shapeOf(l)
	if size := kernel.RequiredWorkgroupSize; len(size) == 3 && [3]uint32(size) != items ||
		items[0]*items[1]*items[2] > kernel.MaxFlatWorkgroupSize {
		return nil, 0, fmt.Errorf("%s was not compiled for a block of %v", l.Kernel, l.Block)
	}
	end := uint64(kernel.GroupSegmentSize) + uint64(l.DynamicLDS)
	for n, a := range explicit {
		given, value := &l.Args[n], []byte(nil)
		switch size := uint32(len(given.Data)); {
		case a.Kind == codeobject.ByValue && given.Kind == sim.ValueArg && size <= a.Size && 2*size > a.Size:
			value = append(bytes.Clone(given.Data), make([]byte, a.Size-size)...) // a vector of three is padded to four
		case a.Kind == codeobject.DynamicSharedPointer && given.Kind == sim.LocalArg && a.Size <= 8:
			align := uint64(max(a.PointeeAlign, 1))
			start := (end + align - 1) / align * align
			value, end = binary.LittleEndian.AppendUint64(nil, start), start+uint64(given.Size)
		case a.Kind != codeobject.ByValue && a.Kind != codeobject.DynamicSharedPointer && a.Size <= 8 &&
			(given.Kind == sim.BufferArg || given.Kind == sim.NullArg):
			value = binary.LittleEndian.AppendUint64(nil, addresses[n])
		default:
			return nil, 0, fmt.Errorf("argument %d is a %s of %d bytes, and the launch gives something else", n, a.Kind,
				a.Size)
		}
		values = append(values, value)
	}
	return values, uint32(min(end-uint64(kernel.GroupSegmentSize), 1<<30)), nil
}

func shapeOf(l *sim.Launch) (groups, items [3]uint32) {
	groups, items = [3]uint32{1, 1, 1}, [3]uint32{1, 1, 1}
	for axis, n := range l.Block {
		items[axis] = uint32(n)
	}
	for axis, n := range l.Grid {
		groups[axis] = uint32(n) / items[axis]
	}
	return groups, items
}
