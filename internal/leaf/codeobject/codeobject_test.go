package codeobject_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	co "github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/test/testenv"
)

const base = 0x7000_0000_0000

// llvm runs a tool on one input file. A warning fails the test.
func llvm(t *testing.T, tool string, input []byte, args ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in")
	if err := os.WriteFile(path, input, 0o600); err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.LLVM(t, tool), append(args, path)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s: %v\n%s", tool, err, &stderr)
	}
	return out
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func assemble(t *testing.T, target co.Target, text []byte) *co.Image {
	t.Helper()
	object := llvm(t, "llvm-mc", text, "-triple="+target.Triple(), "-mcpu="+target.Processor, "-filetype=obj")
	return must(co.Load(object, base, nil))
}

func section(m *co.Image, name string) []byte {
	return m.Sections[slices.IndexFunc(m.Sections, func(s co.LoadedSection) bool { return s.Name == name })].Data
}

func TestDescriptorsAreTheAssemblers(t *testing.T) {
	for _, chip := range strings.Fields("600 602 700 705 801 802 803 805 810 900 906 908 90a 90c 942 950 1030 1036 1100 1103 1151 1153 1200 1201 1250") {
		t.Run(chip, func(t *testing.T) {
			target := assemble(t, co.Target{Processor: "gfx" + chip, OS: co.HSA}, nil).Target
			if target.Processor != "gfx"+chip {
				t.Fatalf("read as %s", target.Processor)
			}
			modern := len(chip) == 4
			architected := modern && chip >= "11" || chip == "942" || chip == "950"
			r := rand.New(rand.NewPCG(1, 2))
			coin := func() bool { return r.IntN(2) == 0 }
			text, want := target.AppendDirectives(nil, target.ID()), []byte(nil)
			for i := range 60 {
				d := co.Descriptor{
					GroupSegmentSize: r.Uint32N(32768), PrivateSegmentSize: r.Uint32N(999), KernargSize: 64 + r.Uint32N(999),
					VGPRs: 8 + r.Uint32N(240), SGPRs: r.Uint32N(91), AccumOffset: r.Uint32N(8),
					ReserveVCC: coin(), ReserveFlatScratch: coin(), PrivateSegmentBuffer: !architected && coin(),
					DispatchPtr: coin(), QueuePtr: coin(), KernargPtr: coin(), DispatchID: coin(),
					FlatScratchInit: !architected && coin(), PrivateSegmentSizeSGPR: coin(), UserSGPRs: r.Uint32N(16),
					WorkgroupID: [3]bool{coin(), coin(), coin()}, WorkgroupInfo: coin(), PrivateSegment: coin(),
					WorkitemID: r.Uint32N(3), Round32: r.Uint32N(4), Round16And64: r.Uint32N(4), Denorm32: r.Uint32N(4),
					Denorm16And64: r.Uint32N(4), DX10Clamp: coin(), IEEEMode: coin(), FP16Overflow: coin(),
					Exceptions: r.Uint32N(128), Wave32: modern, DynamicStack: coin(), WGPMode: coin(), MemoryOrdered: coin(),
					ForwardProgress: coin(), TGSplit: coin(), RoundRobin: coin(), InstPrefetch: r.Uint32N(300), NamedBarriers: r.Uint32N(5),
				}
				if chip == "942" || chip == "1250" {
					d.PreloadLength, d.PreloadOffset = r.Uint32N(5), r.Uint32N(5)
				}
				d.EntryOffset = int64(-64 * i)
				text, want = d.AppendDirectives(text, target, fmt.Sprint("k ", i)), d.Append(want, target)
				text = fmt.Appendf(text, ".set \"k %d\", \"k 0.kd\"\n", i)
				back := must(co.DecodeDescriptor(want[64*i:], target))
				again := back.Append(nil, target)
				again[48], again[49] = again[48]&63|want[64*i+48]&^63, again[49]&^3|want[64*i+49]&3 // SGPRs now has the reserved ones
				if !bytes.Equal(again, want[64*i:]) || !modern && back.SGPRs < d.TotalSGPRs(target) {
					t.Fatalf("%+v\ndecodes as\n%+v", d, back)
				}
			}
			if diff := cmp.Diff(section(assemble(t, target, text), ".text"), want); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEveryNameStaysAName(t *testing.T) {
	target := co.Target{Processor: "gfx90a", OS: co.HSA, Version: 5, XNACK: co.Any, SRAMECC: co.Any}
	names := []string{"plain", "true", "N", "12", "0x10", "1e3", "nan", ".inf", "a b", "a  b", "a: b", "- x", "#c", "a;b", "a//b", "/*",
		`q"q`, `b\s`, "it's", "line\nbreak", "tab\t", "ядро", "😀", "~", "null", "[x]", "$x", "a@b", ".end_amdgpu_metadata", "float*"}
	var kernels []co.Kernel
	text := target.AppendDirectives(nil, target.ID())
	for _, name := range names {
		args := co.AppendHiddenArgs([]co.Arg{{Name: name, TypeName: name, Size: 8, Kind: co.GlobalBuffer, AddressSpace: "global", IsConst: true}}, 8, co.HiddenQueuePtr)
		kernels = append(kernels, co.Kernel{Name: name, Symbol: name + co.DescriptorSuffix, Args: args, AGPRs: new(uint32(0)),
			KernargSize: 264, KernargAlign: 8, WavefrontSize: 64, MaxFlatWorkgroupSize: 1024, Language: "OpenCL C", LanguageVersion: []uint32{1, 2}})
		text = append(co.AppendSymbol(text, name), ":\n"...)
	}
	for _, m := range []*co.Metadata{co.NewMetadata(target, kernels), co.NewMetadata(target, nil)} {
		image := assemble(t, target, m.AppendDirectives(slices.Clone(text)))
		if diff := cmp.Diff(m, must(image.Metadata())); diff != "" {
			t.Error(diff)
		}
		if !bytes.Equal(image.Notes[0].Data, m.Note().Data) {
			t.Error("the note's bytes differ from the assembler's")
		}
		for _, name := range names {
			if image.Symbol(name) == nil {
				t.Errorf("symbol %q is lost", name)
			}
		}
	}
}

func TestConfigurationsAreLLVMs(t *testing.T) {
	conventions := []string{"kernel", "cs", "ps", "vs", "gs", "hs", "es", "ls"}
	for _, chip := range []string{"gfx600", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1250"} {
		var source []byte
		source = append(source, "@l = addrspace(3) global [9000 x i8] poison\n"...)
		for _, cc := range conventions {
			lds := ""
			if cc == "kernel" {
				lds = "store volatile i8 1, ptr addrspace(3) @l"
			}
			source = fmt.Appendf(source, `define amdgpu_%s void @f%[1]s() { %%a = alloca [40 x i32], addrspace(5)
				store volatile i32 1, ptr addrspace(5) %%a
				%s
				call void asm sideeffect "", "~{v40},~{s90}"()
				ret void }`+"\n", cc, lds)
		}
		compile := func(os co.OS) *co.Image {
			object := llvm(t, "llc", source, "-mtriple="+co.Target{OS: os}.Triple(), "-mcpu="+chip, "-filetype=obj", "-o=-")
			return must(co.Load(object, base, map[string]uint64{"SCRATCH_RSRC_DWORD0": 0, "SCRATCH_RSRC_DWORD1": 0}))
		}
		image := compile(co.NoOS)
		target, wave32 := image.Target, len(chip) == 7
		programs := co.DecodeConfig(section(image, co.ConfigSection), target, wave32)
		var config, text []byte
		for i := range programs {
			p := &programs[i]
			d, ids := co.DefaultDescriptor(), p.WorkgroupID
			if i == 0 {
				d = p.Descriptor
				d.GroupSegmentSize = 9000
			}
			p.Name, p.Stage, p.Descriptor = "f"+conventions[i], co.Stage(i), d
			p.VGPRs, p.SGPRs, p.Wave32, p.PrivateSegment, p.IEEEMode = 41, 91, wave32, true, i == 0
			p.PrivateSegmentSize, p.WorkgroupID = 164, ids
			config, text = p.Config(target).Append(config), p.Config(target).AppendDirectives(text)
		}
		if diff := cmp.Diff(co.DecodeConfig(section(image, co.ConfigSection), target, wave32), co.DecodeConfig(config, target, wave32)); !bytes.Equal(section(image, co.ConfigSection), config) {
			t.Errorf("%s: %s", chip, diff)
		}
		ours := assemble(t, target, co.AppendISADirective(text, target.ID()))
		if !bytes.Equal(section(ours, co.ConfigSection), config) || !cmp.Equal(ours.Notes, []co.Note{co.ISANote(target.ID())}) {
			t.Errorf("%s: the directives give other bytes", chip)
		}

		target.OS = co.PAL
		note := co.PALNote(target, programs)
		if got := assemble(t, target, co.AppendPALDirectives(nil, target, programs)).Notes[0]; !cmp.Equal(got, note) {
			t.Errorf("%s: the PAL directives give other bytes: %s", chip, cmp.Diff(got, note))
		}
		if chip >= "gfx1100" && wave32 { // elsewhere PAL sets scratch up with other registers
			if diff := cmp.Diff(compile(co.PAL).Notes[1], note); diff != "" {
				t.Errorf("%s: %s", chip, diff)
			}
		}

		target.OS = co.Mesa3D
		d := &programs[0].Descriptor
		header := d.AppendKernelCode(nil, target, 8)
		assembled := section(assemble(t, target, d.AppendKernelCodeDirectives(nil, target, 8)), ".text")
		assembled[55] &^= 0x80 // from gfx10 llvm-mc 22 sets this reserved bit, also for llc's own text
		if diff := cmp.Diff(assembled, header); diff != "" {
			t.Errorf("%s: %s", chip, diff)
		}
		if back := must(co.DecodeKernelCode(header, target)); back.GroupSegmentSize != 9000 || back.VGPRs < 41 {
			t.Errorf("%s: the header decodes as %+v", chip, back)
		}
	}
}

func reloc(at uint64, kind co.RelocKind, symbol co.SymbolID, addend int64) co.Reloc {
	return co.Reloc{Offset: at, Kind: kind, Symbol: symbol, Addend: addend}
}

// sample has a kernel whose code is a table of relocated fields, and every kind of data.
func sample() *co.Object {
	o := &co.Object{Target: co.Target{Processor: "gfx900", OS: co.HSA, XNACK: co.Off}}
	text := o.AddSection(co.Section{Name: ".text", Kind: co.Code, Align: 256, Data: make([]byte, 32)})
	rodata := o.AddSection(co.Section{Name: ".rodata", Kind: co.ReadOnly, Align: 4, Data: []byte("....constant")})
	data := o.AddSection(co.Section{Name: ".data", Kind: co.Writable, Align: 8, Data: make([]byte, 24)})
	bss := o.AddSection(co.Section{Name: ".bss", Kind: co.Zeroed, Align: 8192, Size: 100000})
	kernel := o.AddSymbol(co.Symbol{Name: "k", Section: text, Binding: elf.STB_GLOBAL, Type: elf.STT_FUNC, Size: 32})
	constant := o.AddSymbol(co.Symbol{Name: ".Lc", Section: rodata, Value: 4})
	table := o.AddSymbol(co.Symbol{Name: "table", Section: data, Binding: elf.STB_GLOBAL, Type: elf.STT_OBJECT, Size: 24})
	zeros := o.AddSymbol(co.Symbol{Name: "zeros", Section: bss, Binding: elf.STB_GLOBAL, Visibility: elf.STV_HIDDEN, Value: 16})
	weak := o.AddSymbol(co.Symbol{Name: "weak", Binding: elf.STB_WEAK})
	number := o.AddSymbol(co.Symbol{Name: "number", Section: co.Absolute, Value: 0x5_0000_0007})
	for i := range 40 {
		o.AddSymbol(co.Symbol{Name: fmt.Sprint("exported_symbol_", i), Section: bss, Binding: elf.STB_GLOBAL})
	}
	o.Section(text).Relocs = []co.Reloc{reloc(0, co.Rel32Lo, constant, 0), reloc(4, co.Rel32Hi, constant, 4),
		reloc(8, co.GOTPCRel32Lo, table, 0), reloc(12, co.GOTPCRel32Hi, table, 4), reloc(16, co.GOTPCRel, table, 0),
		reloc(24, co.Abs32, number, -0x5_0000_0000)}
	o.Section(data).Relocs = []co.Reloc{reloc(0, co.Abs64, zeros, 3), reloc(8, co.Abs64, table, 8), reloc(16, co.Abs64, weak, 0)}
	o.AddDescriptor(rodata, kernel, new(co.DefaultDescriptor()))
	o.Notes = []co.Note{co.NewMetadata(o.Target, nil).Note()}
	return o
}

func TestWritersAgreeWithTheLinker(t *testing.T) {
	files := map[string]func(*testing.T) []byte{
		"relocatable": func(*testing.T) []byte { return must(sample().Relocatable()) },
		"loadable":    func(*testing.T) []byte { return must(sample().Loadable()) },
		"linked": func(t *testing.T) []byte {
			return llvm(t, "ld.lld", must(sample().Relocatable()), "-shared", "-o", "-")
		},
	}
	for name, write := range files {
		t.Run(name, func(t *testing.T) {
			file := write(t)
			m := must(co.Load(file, base, nil))
			word := func(at uint64) uint64 { return binary.LittleEndian.Uint64(m.At(at)) }
			k, table := m.Symbol("k").Value, m.Symbol("table").Value
			kd := m.Symbol("k.kd").Value
			for what, ok := range map[string]bool{
				"target":     m.Target == co.Target{Processor: "gfx900", OS: co.HSA, Version: 6, XNACK: co.Off},
				"rel32":      bytes.HasPrefix(m.At(k+word(k)), []byte("constant")),
				"got":        word(k+8+word(k+8)) == table && word(k+16+uint64(int32(word(k+16)))) == table,
				"abs32":      word(k+24) == 7,
				"abs64":      word(table) == m.Symbol("zeros").Value+3 && word(table+8) == table+8 && word(table+16) == 0,
				"descriptor": kd%64 == 0 && kd+uint64(must(co.DecodeDescriptor(m.At(kd), m.Target)).EntryOffset) == k,
				"alignment":  k%256 == 0 && m.Symbol("zeros").Value%8192 == 16,
			} {
				if !ok {
					t.Errorf("wrong %s", what)
				}
			}
			llvm(t, "llvm-readelf", file, "--all", "--hash-symbols")
		})
	}
}

func TestAddendsOutsideHSAAreTheAssemblers(t *testing.T) {
	o := &co.Object{Target: co.Target{Processor: "gfx900", OS: co.Mesa3D}}
	x := o.AddSymbol(co.Symbol{Name: "x"})
	o.AddSection(co.Section{Name: ".data", Kind: co.Writable, Data: make([]byte, 12),
		Relocs: []co.Reloc{reloc(0, co.Abs64, x, -3), reloc(8, co.Abs32, x, 7)}})
	theirs := llvm(t, "llvm-mc", []byte(".data\n.quad x-3\n.long x+7"), "-triple="+o.Target.Triple(), "-mcpu=gfx900", "-filetype=obj")
	for _, name := range []string{".data", ".rel.data"} {
		read := func(file []byte) []byte { return must(must(elf.NewFile(bytes.NewReader(file))).Section(name).Data()) }
		if diff := cmp.Diff(read(theirs), read(must(o.Relocatable()))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestHashTablesFindEverySymbol(t *testing.T) {
	ours := must(sample().Loadable())
	theirs := llvm(t, "ld.lld", must(sample().Relocatable()), "-shared", "-o", "-")
	for _, name := range []string{".gnu.hash", ".hash"} {
		read := func(file []byte) []byte { return must(must(elf.NewFile(bytes.NewReader(file))).Section(name).Data()) }
		if !bytes.Equal(read(ours), read(theirs)) {
			t.Errorf("%s differs from the linker's", name)
		}
	}
}

func TestUndefinedSymbolIsNamed(t *testing.T) {
	o := sample()
	o.Section(1).Relocs[0].Symbol = o.AddSymbol(co.Symbol{Name: "missing", Binding: elf.STB_GLOBAL})
	_, linkErr := o.Loadable()
	_, loadErr := co.Load(must(o.Relocatable()), base, nil)
	for _, err := range []error{linkErr, loadErr} {
		if undefined, ok := errors.AsType[*co.UndefinedSymbolError](err); !ok || undefined.Name != "missing" {
			t.Errorf("got %v", err)
		}
	}
}
