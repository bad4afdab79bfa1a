package codeobject

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

type palDocument struct {
	Pipelines [1]palPipeline `msgpack:"amdpal.pipelines"`
}

type palPipeline struct {
	Stages    sortedMap[string, palStage]    `msgpack:".hardware_stages,omitempty"`
	Registers sortedMap[uint32, uint32]      `msgpack:".registers"`
	Functions sortedMap[string, palFunction] `msgpack:".shader_functions,omitempty"`
}

type palStage struct {
	EntryPoint string `msgpack:".entry_point"`
	Symbol     string `msgpack:".entry_point_symbol"`
	Scratch    uint64 `msgpack:".scratch_memory_size"`
	SGPRs      uint32 `msgpack:".sgpr_count"`
	VGPRs      uint32 `msgpack:".vgpr_count"`
}

type palFunction struct {
	BackendStack uint32 `msgpack:".backend_stack_size"`
	LDS          uint32 `msgpack:".lds_size"`
	SGPRs        uint32 `msgpack:".sgpr_count"`
	Stack        uint32 `msgpack:".stack_frame_size_in_bytes"`
	VGPRs        uint32 `msgpack:".vgpr_count"`
}

// sortedMap is encoded in the order of its keys, so that output is reproducible.
type sortedMap[K cmp.Ordered, V uint32 | palStage | palFunction] map[K]V

func (m sortedMap[K, V]) EncodeMsgpack(e *msgpack.Encoder) error {
	err := e.EncodeMapLen(len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		value := m[key]
		err = cmp.Or(err, e.EncodeMulti(&key, &value))
	}
	return err
}

// PALNote returns the PAL metadata of a module with these functions.
func PALNote(t Target, programs []Program) Note { return metadataNote(packPAL(t, programs)) }

// AppendPALDirectives appends the .amdgpu_pal_metadata block for PALNote.
func AppendPALDirectives(b []byte, t Target, programs []Program) []byte {
	b = appendYAML(append(b, "\t.amdgpu_pal_metadata\n"...), packPAL(t, programs))
	return append(b, "\t.end_amdgpu_pal_metadata\n"...)
}

func packPAL(t Target, programs []Program) []byte {
	pipeline := palPipeline{
		sortedMap[string, palStage]{}, sortedMap[uint32, uint32]{}, sortedMap[string, palFunction]{},
	}
	for i := range programs {
		p := &programs[i]
		switch name := stages[p.Stage].name; p.Stage {
		case StageFunction:
			continue
		case StageGfxFunction:
			pipeline.Functions[p.Name] = palFunction{
				p.PrivateSegmentSize, p.GroupSegmentSize, p.TotalSGPRs(t), p.PrivateSegmentSize, max(p.VGPRs, 1),
			}
		default:
			pipeline.Stages["."+name] = palStage{
				"_amdgpu_" + name + "_main", p.Name, alignUp(uint64(p.PrivateSegmentSize), 16),
				max(p.TotalSGPRs(t), 1), max(p.VGPRs, 1),
			}
		}
		// Functions that share a register share its bits, too.
		for _, r := range p.palRegisters(t) {
			pipeline.Registers[r.Address/4] |= r.Value
		}
	}
	return pack(&palDocument{[1]palPipeline{pipeline}}, 1)
}

func (p *Program) palRegisters(t Target) Config {
	const regDispatchInitiator, regPixelControl, regStagesEnable = 0xb800, 0x286d8, 0x28b54
	v := t.isa()
	rsrc1, rsrc2 := p.registerBlocks(v, p.TotalSGPRs(t))|p.floatMode(v), bit(p.PrivateSegmentSize > 0)
	ordered, wgp := bit(v.major >= 10 && p.MemoryOrdered), bit(v.major >= 10 && !v.gfx125() && p.WGPMode)
	var c Config
	var wave32 Register
	switch p.Stage {
	case StageKernel, StageCompute, StageGfxFunction:
		rsrc1, rsrc2 = p.rsrc1(v, p.TotalSGPRs(t)), p.computeRsrc2(v)
		if p.Stage == StageCompute {
			wave32 = Register{regDispatchInitiator, 1 << 15}
		}
	case StagePixel:
		rsrc1, rsrc2, wave32 = rsrc1|ordered<<25, rsrc2|p.pixelRsrc2(v), Register{regPixelControl, 1 << 15}
		c = Config{{regPixelInputEna, p.PixelInputEna}, {regPixelInputAddr, p.PixelInputAddr}}
	case StageVertex:
		rsrc1, wave32 = rsrc1|ordered<<27, Register{regStagesEnable, 1 << 23}
	case StageGeometry:
		rsrc1, wave32 = rsrc1|ordered<<25|wgp<<27, Register{regStagesEnable, 1 << 22}
	case StageHull:
		rsrc1, wave32 = rsrc1|ordered<<24|wgp<<26, Register{regStagesEnable, 1 << 21}
	}
	if wave32.Address != 0 && p.waveSize(v) == 32 {
		c = append(c, wave32)
	}
	first := stages[p.Stage].rsrc1
	return append(c, Register{first, rsrc1}, Register{first + 4, rsrc2})
}
