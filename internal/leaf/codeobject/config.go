package codeobject

import (
	"fmt"
	"strconv"
)

// ConfigSection holds, outside HSA and PAL, the register settings of each function in turn.
const ConfigSection = ".AMDGPU.config"

// Stage is the way in which a program is started.
type Stage uint8

// The stages, by calling convention.
const (
	StageKernel      Stage = iota // amdgpu_kernel
	StageCompute                  // amdgpu_cs
	StagePixel                    // amdgpu_ps
	StageVertex                   // amdgpu_vs
	StageGeometry                 // amdgpu_gs
	StageHull                     // amdgpu_hs
	StageExport                   // amdgpu_es
	StageLocal                    // amdgpu_ls
	StageFunction                 // an ordinary callable function
	StageGfxFunction              // amdgpu_gfx
)

// The registers of a configuration, by byte address.
const (
	regSpilledSGPRs    = 4
	regSpilledVGPRs    = 8
	regComputeRsrc1    = 0xb848
	regComputeRsrc2    = 0xb84c
	regComputeScratch  = 0xb860
	regPixelRsrc2      = 0xb02c
	regPixelInputEna   = 0x286cc
	regPixelInputAddr  = 0x286d0
	regGraphicsScratch = 0x286e8
)

var stages = [...]struct {
	name  string
	rsrc1 uint32
}{
	StageKernel: {"cs", regComputeRsrc1}, StageCompute: {"cs", regComputeRsrc1},
	StagePixel: {"ps", 0xb028}, StageVertex: {"vs", 0xb128}, StageGeometry: {"gs", 0xb228},
	StageHull: {"hs", 0xb428}, StageExport: {"es", 0xb328}, StageLocal: {"ls", 0xb528},
	StageFunction: {"", regComputeRsrc1}, StageGfxFunction: {"", regComputeRsrc1},
}

func (s Stage) compute() bool { return s == StageKernel || s == StageCompute || s == StageFunction }

// Program is a function as the runtimes other than HSA see it.
type Program struct {
	Name  string
	Stage Stage
	Descriptor
	PixelInputEna, PixelInputAddr uint32
	SGPRSpills, VGPRSpills        uint32
}

// Register is one register setting.
type Register struct{ Address, Value uint32 }

// Config is a list of register settings.
type Config []Register

func (v isaVersion) ldsUnit() uint32 {
	switch {
	case v.major == 6:
		return 256
	case v.gfx125(), v.major == 9 && v.minor == 5:
		return 2048
	}
	return 512
}

func (v isaVersion) scratchUnit() uint32 {
	if v.major >= 11 {
		return 256
	}
	return 1024
}

func (d *Descriptor) waveSize(v isaVersion) uint32 {
	if d.Wave32 && v.major >= 10 {
		return 32
	}
	return 64
}

func (d *Descriptor) ldsBlocks(v isaVersion) uint32 { return ceilDiv(d.GroupSegmentSize, v.ldsUnit()) }

func (d *Descriptor) computeRsrc2(v isaVersion) uint32 { return d.rsrc2() | d.ldsBlocks(v)<<15 }

func (d *Descriptor) pixelRsrc2(v isaVersion) uint32 {
	if v.major >= 11 {
		return ceilDiv(d.ldsBlocks(v), 2) << 8
	}
	return d.ldsBlocks(v) << 8
}

// Config returns what the program adds to ConfigSection.
func (p *Program) Config(t Target) Config {
	v := t.isa()
	scratch := ceilDiv(p.PrivateSegmentSize*p.waveSize(v), v.scratchUnit()) << 12
	c := make(Config, 0, 7)
	if p.Stage.compute() {
		c = append(c, Register{regComputeRsrc1, p.rsrc1(v, p.TotalSGPRs(t))},
			Register{regComputeRsrc2, p.computeRsrc2(v)}, Register{regComputeScratch, scratch})
	} else {
		c = append(c, Register{stages[p.Stage].rsrc1, p.registerBlocks(v, p.TotalSGPRs(t))},
			Register{regGraphicsScratch, scratch})
	}
	if p.Stage == StagePixel {
		c = append(c, Register{regPixelRsrc2, p.pixelRsrc2(v)},
			Register{regPixelInputEna, p.PixelInputEna}, Register{regPixelInputAddr, p.PixelInputAddr})
	}
	return append(c, Register{regSpilledSGPRs, p.SGPRSpills}, Register{regSpilledVGPRs, p.VGPRSpills})
}

// Append appends the settings as bytes.
func (c Config) Append(b []byte) []byte {
	for _, r := range c {
		b = le.AppendUint32(le.AppendUint32(b, r.Address), r.Value)
	}
	return b
}

// AppendDirectives appends the settings as directives, and leaves ConfigSection as the current section.
func (c Config) AppendDirectives(b []byte) []byte {
	b = append(b, "\t.section\t"+ConfigSection+",\"\",@progbits\n"...)
	for _, r := range c {
		for _, word := range [...]uint32{r.Address, r.Value} {
			b = append(strconv.AppendUint(append(b, "\t.long\t"...), uint64(word), 10), '\n')
		}
	}
	return b
}

// DecodeConfig decodes ConfigSection into one nameless program for each function, in the order of their code.
// The section does not record the wave size, nor what the user SGPRs hold. Sizes are those allocated.
func DecodeConfig(data []byte, t Target, wave32 bool) []Program {
	v := t.isa()
	var programs []Program
	var rsrc1, rsrc2 uint32
	p := Program{}
	for ; len(data) >= 8; data = data[8:] {
		address, value := le.Uint32(data), le.Uint32(data[4:])
		p.Wave32 = wave32
		switch address {
		case regComputeRsrc2:
			rsrc2, p.GroupSegmentSize = value, value>>15&511*v.ldsUnit()
		case regComputeScratch, regGraphicsScratch:
			p.PrivateSegmentSize = value >> 12 * v.scratchUnit() / p.waveSize(v)
			if address == regGraphicsScratch && p.Stage == StageKernel {
				p.Stage = StageGfxFunction
			}
		case regPixelInputEna:
			p.PixelInputEna = value
		case regPixelInputAddr:
			p.PixelInputAddr = value
		case regSpilledSGPRs:
			p.SGPRSpills = value
		case regSpilledVGPRs:
			p.VGPRSpills = value
			p.setResources(v, rsrc1, rsrc2)
			programs, p, rsrc2 = append(programs, p), Program{}, 0
		default:
			for stage := range stages {
				if stages[stage].rsrc1 == address {
					p.Stage, rsrc1 = Stage(stage), value
					break
				}
			}
		}
	}
	return programs
}

// ISANote returns the note that names the target outside HSA. The id comes from Target.IDFor.
func ISANote(id string) Note { return Note{Name: "AMD", Type: NoteISAName, Data: []byte(id)} }

// AppendISADirective appends the directive for ISANote.
func AppendISADirective(b []byte, id string) []byte {
	return fmt.Appendf(b, "\t.amd_amdgpu_isa %q\n", id)
}
