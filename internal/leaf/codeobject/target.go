// Package codeobject reads and writes AMDGPU code objects: kernel descriptors, HSA and PAL metadata,
// register configurations, relocatable ELF files and finished, loadable ones.
//
// Everything that has bytes also has assembler directives that stand for the same bytes.
package codeobject

import (
	"cmp"
	"debug/elf"
	"fmt"
	"strconv"
	"strings"
)

// OS is the runtime that a code object is made for.
type OS uint8

// The runtimes, with the values of the ELF header's OS ABI byte.
const (
	NoOS   OS = 0
	HSA    OS = 64
	PAL    OS = 65
	Mesa3D OS = 66
)

// Setting is the state of a target feature that code and runtime must agree on.
type Setting uint8

// The settings, with their values in e_flags.
const (
	Unsupported Setting = iota
	Any
	Off
	On
)

// Target says what a code object runs on.
type Target struct {
	Processor      string // the canonical name, such as "gfx90a"; empty for the generic GCN chip
	OS             OS
	Version        int // the HSA code object version, 4 to 6; zero means 6
	XNACK, SRAMECC Setting
	// ArchitectedScratch says that the hardware sets scratch up, where the processor's number does not.
	ArchitectedScratch bool
}

const (
	xnackShift   = 8
	srameccShift = 10
	machineMask  = 0xff
	// genericVersion numbers what a family's generic code may assume. There has been one version.
	genericVersion = 1 << 24
)

// machines is indexed by the processor's number in e_flags.
var machines = [...]string{
	0x01: "r600", 0x02: "r630", 0x03: "rs880", 0x04: "rv670", 0x05: "rv710", 0x06: "rv730", 0x07: "rv770",
	0x08: "cedar", 0x09: "cypress", 0x0a: "juniper", 0x0b: "redwood", 0x0c: "sumo", 0x0d: "barts",
	0x0e: "caicos", 0x0f: "cayman", 0x10: "turks",
	0x20: "gfx600", 0x21: "gfx601", 0x3a: "gfx602",
	0x22: "gfx700", 0x23: "gfx701", 0x24: "gfx702", 0x25: "gfx703", 0x26: "gfx704", 0x3b: "gfx705",
	0x28: "gfx801", 0x29: "gfx802", 0x2a: "gfx803", 0x3c: "gfx805", 0x2b: "gfx810",
	0x2c: "gfx900", 0x2d: "gfx902", 0x2e: "gfx904", 0x2f: "gfx906", 0x30: "gfx908", 0x31: "gfx909",
	0x3f: "gfx90a", 0x32: "gfx90c", 0x4c: "gfx942", 0x4f: "gfx950",
	0x33: "gfx1010", 0x34: "gfx1011", 0x35: "gfx1012", 0x42: "gfx1013",
	0x36: "gfx1030", 0x37: "gfx1031", 0x38: "gfx1032", 0x39: "gfx1033", 0x3e: "gfx1034", 0x3d: "gfx1035",
	0x45: "gfx1036", 0x41: "gfx1100", 0x46: "gfx1101", 0x47: "gfx1102", 0x44: "gfx1103",
	0x43: "gfx1150", 0x4a: "gfx1151", 0x55: "gfx1152", 0x58: "gfx1153",
	0x48: "gfx1200", 0x4e: "gfx1201", 0x49: "gfx1250", 0x5a: "gfx1251",
	0x51: "gfx9-generic", 0x5f: "gfx9-4-generic", 0x52: "gfx10-1-generic", 0x53: "gfx10-3-generic",
	0x54: "gfx11-generic", 0x59: "gfx12-generic",
}

// Flags returns the ELF header's e_flags.
func (t Target) Flags() (uint32, error) {
	if t.Processor == "" || t.Processor == "generic" {
		return 0, nil
	}
	for number, name := range &machines {
		if name != t.Processor {
			continue
		}
		if strings.HasSuffix(name, "-generic") {
			if t.version() < 6 {
				return 0, fmt.Errorf("%s needs code object version 6", name)
			}
			if t.OS == HSA {
				number |= genericVersion
			}
		}
		if t.OS == HSA {
			return uint32(number) | uint32(t.XNACK)<<xnackShift | uint32(t.SRAMECC)<<srameccShift, nil
		}
		return uint32(number) | t.XNACK.bit()<<xnackShift | t.SRAMECC.bit()<<(xnackShift+1), nil
	}
	return 0, fmt.Errorf("processor %q has no ELF machine number", t.Processor)
}

// bit is the setting as the one bit that objects outside HSA have for it.
func (s Setting) bit() uint32 { return bit(s == Any || s == On) }

func targetOf(header *elf.FileHeader, flags uint32) (Target, error) {
	t := Target{OS: OS(header.OSABI)}
	number := int(flags & machineMask)
	if number < len(machines) {
		t.Processor = machines[number]
	}
	if number != 0 && t.Processor == "" {
		return t, fmt.Errorf("the code object is for an unknown processor (machine number %#x)", number)
	}
	if t.OS != HSA {
		t.XNACK, t.SRAMECC = Setting(flags>>xnackShift&1), Setting(flags>>(xnackShift+1)&1)
		return t, nil
	}
	t.Version = int(header.ABIVersion) + 2
	if t.Version < 4 || t.Version > 6 {
		return t, fmt.Errorf("code object version %d is not supported; use 4, 5 or 6", t.Version)
	}
	t.XNACK, t.SRAMECC = Setting(flags>>xnackShift&3), Setting(flags>>srameccShift&3)
	return t, nil
}

func (t Target) version() int {
	if t.Version == 0 {
		return 6
	}
	return t.Version
}

// Triple returns the target's usual LLVM triple.
func (t Target) Triple() string {
	switch t.OS {
	case HSA:
		return "amdgcn-amd-amdhsa"
	case PAL:
		return "amdgcn-amd-amdpal"
	case Mesa3D:
		return "amdgcn-mesa-mesa3d"
	}
	return "amdgcn"
}

// ID returns the target ID under the usual triple, such as "amdgcn-amd-amdhsa--gfx90a:xnack-".
func (t Target) ID() string { return t.IDFor(t.Triple()) }

// IDFor returns the target ID under a normalised triple. An assembler insists on its own triple there.
func (t Target) IDFor(triple string) string {
	processor := t.Processor
	if processor == "" || processor == "generic" {
		processor = "gfx600"
	}
	id := triple + "----"[min(strings.Count(triple, "-"), 3):] + processor
	if t.OS != HSA {
		return id
	}
	return id + t.SRAMECC.suffix(":sramecc") + t.XNACK.suffix(":xnack")
}

func (s Setting) suffix(feature string) string {
	switch s {
	case On:
		return feature + "+"
	case Off:
		return feature + "-"
	}
	return ""
}

// AppendDirectives appends the directives that open an HSA assembly file with a target ID. Other runtimes have none.
func (t Target) AppendDirectives(b []byte, id string) []byte {
	if t.OS != HSA {
		return b
	}
	return fmt.Appendf(b, "\t.amdgcn_target %q\n\t.amdhsa_code_object_version %d\n", id, t.version())
}

// isaVersion is a processor's number. The format's fields are defined in terms of it.
type isaVersion struct {
	major, minor, stepping int
	forcedScratch          bool
}

func (t Target) isa() isaVersion {
	digits, ok := strings.CutPrefix(t.Processor, "gfx")
	if family, generic := strings.CutSuffix(digits, "generic"); generic { // gfx9-4-generic counts as gfx940
		major, minor, _ := strings.Cut(family, "-")
		digits = major + cmp.Or(strings.TrimSuffix(minor, "-"), "0") + "0"
	}
	n := len(digits)
	if !ok || n < 3 {
		return isaVersion{major: 6}
	}
	major, _ := strconv.Atoi(digits[:n-2])
	rest, _ := strconv.ParseUint(digits[n-2:], 16, 8)
	return isaVersion{major, int(rest >> 4), int(rest & 15), t.ArchitectedScratch}
}

func (v isaVersion) unifiedAGPRs() bool { return v.major == 9 && (v.minor >= 4 || v.stepping == 10) }
func (v isaVersion) gfx125() bool       { return v.major == 12 && v.minor >= 5 }
func (v isaVersion) preloads() bool     { return v.unifiedAGPRs() || v.gfx125() }
func (v isaVersion) fixedSGPRs() bool {
	return v.major == 8 && v.minor == 0 && (v.stepping == 2 || v.stepping == 5)
}
func (v isaVersion) architectedScratch() bool {
	return v.major >= 11 || v.major == 9 && v.minor >= 4 || v.forcedScratch
}

// AppendSymbol appends a symbol's name as an assembler reads it, in quotes where it needs them.
func AppendSymbol(b []byte, name string) []byte {
	plain := name != "" && name != "." && !isDigit(name[0])
	for i := 0; plain && i < len(name); i++ {
		c := name[i]
		plain = isLetter(c) || isDigit(c) || c == '.' || c == '$' && i > 0
	}
	if plain {
		return append(b, name...)
	}
	b = append(b, '"')
	for i := range len(name) {
		if name[i] == '"' || name[i] == '\\' {
			b = append(b, '\\')
		}
		b = append(b, name[i])
	}
	return append(b, '"')
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }

func bit(on bool) uint32 {
	if on {
		return 1
	}
	return 0
}

func ceilDiv(n, unit uint32) uint32 { return (n + unit - 1) / unit }
func alignUp(n, to uint64) uint64   { to = max(to, 1); return (n + to - 1) / to * to }
