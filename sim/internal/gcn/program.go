// Package gcn executes GCN code objects, gfx600 to gfx1250.
//
// An instruction is decoded the first time a run reaches it, and then carries everything that is known of it:
// the registers it reads and writes, the hazard rules it takes part in, and the function that executes it.
// Memory operations take effect at once. What makes them asynchronous is the checking: their registers
// may not be touched until a wait has covered them. The waves of a work-group run in turns.
//
// A broken rule unwinds to the caller as a panic with a *machine.Fault, which never leaves the package.
package gcn

import (
	"debug/elf"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// Where things lie in the address space. No two share their upper half, and low halves start just
// below a carry where alignment allows, so that arithmetic on half an address goes wrong visibly.
const (
	imageBase    = 0x0000_7a00_0000_0000
	kernargBase  = 0x0000_7b01_ffff_ff00
	packetBase   = 0x0000_7b10_0000_1000
	queueBase    = 0x0000_7b20_0000_2000
	scratchBase  = 0x0000_7c00_ffff_0000
	scratchSpan  = 1 << 32
	returnTarget = 0x0000_7d00_dead_c0dc

	sharedAperture  = 0x1000_0000_0000_0000
	privateAperture = 0x2000_0000_0000_0000
)

// Program is a loaded code object. Runs do not change it.
type Program struct {
	image    *codeobject.Image
	metadata *codeobject.Metadata
	chip     *isa.Chip
	codeBase uint64
	codeEnd  uint64
	byLLVM   bool

	functions func() []codeobject.Symbol // the symbols of code, by address
	debug     func() *debugInfo
}

// Load loads a finished or relocatable code object.
func Load(file []byte) (*Program, error) {
	external := map[string]uint64{"SCRATCH_RSRC_DWORD0": scratchBase & 0xffffffff, "SCRATCH_RSRC_DWORD1": scratchBase>>32 | 1<<31}
	image, err := codeobject.Load(file, imageBase, external)
	if err != nil {
		return nil, err
	}
	chip, ok := isa.LookupChip(image.Target.Processor)
	if !ok {
		return nil, fmt.Errorf("the code object is for %s, which cannot be simulated", image.Target.Processor)
	}
	p := &Program{image: image, chip: chip}
	file = slices.Clone(file)
	p.functions, p.debug = sync.OnceValue(p.listFunctions), sync.OnceValue(func() *debugInfo { return p.readDebugInfo(file) })
	for _, s := range image.Sections {
		p.byLLVM = p.byLLVM || s.Name == llvmSection
		if s.Kind != codeobject.Code {
			continue
		}
		if p.codeBase == 0 || s.Address < p.codeBase {
			p.codeBase = s.Address
		}
		p.codeEnd = max(p.codeEnd, s.Address+uint64(len(s.Data)))
	}
	p.metadata, err = image.Metadata()
	return p, err
}

// Chip returns the name of the processor.
func (p *Program) Chip() string { return p.chip.Name }

func (p *Program) listFunctions() []codeobject.Symbol {
	var all []codeobject.Symbol
	for _, s := range p.image.Symbols {
		if s.Type == elf.STT_FUNC || s.Type == codeobject.SymbolKernel {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b codeobject.Symbol) int { return int(int64(a.Value - b.Value)) })
	return slices.CompactFunc(all, func(a, b codeobject.Symbol) bool { return a.Value == b.Value })
}

// Kernels returns the names of the kernels, or of all functions where the file does not tell them apart.
func (p *Program) Kernels() []string {
	var names []string
	if p.image.Target.OS != codeobject.HSA {
		for _, s := range p.functions() {
			names = append(names, s.Name)
		}
		return names
	}
	for _, s := range p.image.Symbols {
		if name, ok := strings.CutSuffix(s.Name, codeobject.DescriptorSuffix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// place names an address by the function that holds it.
func (p *Program) place(address uint64) string {
	all := p.functions()
	i := sort.Search(len(all), func(i int) bool { return all[i].Value > address })
	if i == 0 || address > p.codeEnd {
		return "no function"
	}
	return fmt.Sprintf("%s+%#x", all[i-1].Name, address-all[i-1].Value)
}

// NewMemory returns an address space with the program's code, and its data as it is before any launch.
func (p *Program) NewMemory() *machine.Memory {
	memory := new(machine.Memory)
	for _, s := range p.image.Sections {
		if s.Kind == codeobject.Unloaded || len(s.Data) == 0 {
			continue
		}
		region := machine.Region{Name: "section " + s.Name, Base: s.Address, Data: s.Data, ReadOnly: s.Kind <= codeobject.ReadOnly}
		if !region.ReadOnly {
			region.Data, region.Initial = slices.Clone(s.Data), s.Data
		}
		memory.Map(region)
	}
	return memory
}

// Global returns where a global variable lies.
func (p *Program) Global(name string) (address, size uint64, ok bool) {
	s := p.image.Symbol(name)
	if s == nil || s.Type != elf.STT_OBJECT || s.Section == codeobject.InLDS {
		return 0, 0, false
	}
	return s.Value, s.Size, true
}

// entry is what is needed to start waves.
type entry struct {
	codeobject.Descriptor
	address  uint64
	metadata *codeobject.Kernel // nil outside HSA
	bare     bool               // the file does not say what the user SGPRs hold
	called   bool               // it is a function or shader, not a kernel
}

func (p *Program) defaultWave32(waveSize int) bool {
	return p.chip.Features.Has(isa.Wave32) && waveSize != 64
}

func (p *Program) kernel(name string, waveSize int) (*entry, error) {
	target := p.image.Target
	symbol, decode := p.image.Symbol(name+codeobject.DescriptorSuffix), codeobject.DecodeDescriptor
	if symbol == nil && target.OS != codeobject.HSA {
		symbol, decode = p.image.Symbol(name), codeobject.DecodeKernelCode
		if symbol != nil && symbol.Type != codeobject.SymbolKernel {
			return p.bareKernel(symbol, waveSize)
		}
	}
	if symbol == nil {
		names := p.Kernels()
		if len(names) == 0 {
			return nil, fmt.Errorf("no kernel %q: the code object has no kernels", name)
		}
		if len(names) > 10 {
			names = append(names[:10], "...")
		}
		return nil, fmt.Errorf("no kernel %q: the code object has %s", name, strings.Join(names, ", "))
	}
	d, err := decode(p.image.At(symbol.Value), target)
	if err != nil {
		return nil, err
	}
	e := &entry{Descriptor: d, address: symbol.Value + uint64(d.EntryOffset)}
	if target.OS == codeobject.HSA && (symbol.Value%codeobject.DescriptorSize != 0 || e.address%256 != 0) {
		return nil, fmt.Errorf("kernel %q: its descriptor must be aligned to 64 bytes and its code to 256", name)
	}
	for i := 0; p.metadata != nil && i < len(p.metadata.Kernels); i++ {
		if p.metadata.Kernels[i].Symbol == symbol.Name {
			e.metadata = &p.metadata.Kernels[i]
		}
	}
	if p.metadata != nil && e.metadata == nil {
		return nil, fmt.Errorf("kernel %q is missing from the metadata", name)
	}
	return e, e.checkMetadata()
}

// checkMetadata makes sure of what runtimes may take from either the descriptor or the metadata.
func (e *entry) checkMetadata() error {
	m := e.metadata
	if m == nil {
		return nil
	}
	waveSize := uint32(64)
	if e.Wave32 {
		waveSize = 32
	}
	for _, field := range [...]struct {
		name       string
		here, note uint32
	}{
		{"wave size", waveSize, m.WavefrontSize}, {"LDS size", e.GroupSegmentSize, m.GroupSegmentSize},
		{"scratch size", e.PrivateSegmentSize, m.PrivateSegmentSize},
	} {
		if field.here != field.note {
			return fmt.Errorf("kernel %q: the %s is %d in the descriptor and %d in the metadata", m.Name, field.name, field.here, field.note)
		}
	}
	return nil
}

// config returns the register settings of a function outside HSA, if the file has them.
func (p *Program) config(symbol *codeobject.Symbol, waveSize int) (codeobject.Program, bool) {
	functions := p.functions()
	index := slices.IndexFunc(functions, func(s codeobject.Symbol) bool { return s.Value == symbol.Value })
	for _, s := range p.image.Sections {
		if s.Name == codeobject.ConfigSection && index >= 0 {
			if all := codeobject.DecodeConfig(s.Data, p.image.Target, p.defaultWave32(waveSize)); len(all) == len(functions) {
				return all[index], true
			}
		}
	}
	return codeobject.Program{}, false
}

func (p *Program) bareKernel(symbol *codeobject.Symbol, waveSize int) (*entry, error) {
	config, ok := p.config(symbol, waveSize)
	if !ok {
		return nil, fmt.Errorf("kernel %q has neither a descriptor nor an entry in %s", symbol.Name, codeobject.ConfigSection)
	}
	return &entry{Descriptor: config.Descriptor, address: symbol.Value, bare: true}, nil
}

func (p *Program) target(wave32 bool) (*isa.Target, error) {
	attrs := ""
	if p.chip.Features.Has(isa.True16) {
		attrs = "+real-true16," // the hardware has the 16-bit forms whether or not a compiler uses them
	}
	switch {
	case wave32 && !p.chip.Features.Has(isa.Wave32):
		return nil, fmt.Errorf("%s has no wave32", p.chip.Name)
	case !wave32 && p.chip.Features.Has(isa.Wave32):
		attrs += "+wavefrontsize64"
	}
	return isa.NewTarget(p.chip, attrs)
}
