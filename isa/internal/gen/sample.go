package main

import (
	"fmt"
	"regexp"
	"strings"
)

// sampleOperands spells operands that the row takes on the chip, if it has the row at all.
func (p profile) sampleOperands(r *row, halves bool) []string {
	if r.is("Image") {
		return p.imageOperands(r)
	}
	var texts []string
	for i, o := range r.operands {
		if text := p.sampleOperand(r, i, o); text != "" {
			if halves && o.is16() && text[0] == 'v' {
				text += ".l"
			}
			texts = append(texts, text)
		}
	}
	return texts
}

var takesM0 = regexp.MustCompile(`^s_.*barrier`)

func (p profile) sampleOperand(r *row, i int, o operand) string {
	switch {
	case o.typ == "LaneMask" && p.family < 10:
		return "vcc"
	case o.typ == "LaneMask" && !o.optional:
		return "vcc_lo"
	case o.typ == "LaneMask", r.is("Atomic") && r.is("VMEM") && o.field == "Dst" && (r.is("Buffer") || !r.onlyReturns()),
		r.is("Flat") && o.field == "SAddr":
		return ""
	case o.class == "n" || o.class == "l", o.class == "si" && r.is("VALU"):
		return "1"
	case o.class == "k":
		return "0x1234"
	case r.is("SMEM") && r.is("Prefetch") && o.field == "SOffset":
		return "0, null"
	case r.is("SMEM") && o.field == "SOffset":
		return "0"
	case r.format == "FLAT" && o.field == "SAddr", r.is("Buffer") && o.field == "Addr":
		return "off"
	case strings.HasPrefix(r.name, "s_waitcnt_"):
		return "null"
	case takesM0.MatchString(r.name) && o.field == "Src0":
		return "m0"
	}
	size := o.size
	switch {
	case r.is("Formatted") && size == 0:
		size = len(r.name) - strings.LastIndex(r.name, "_") - 1
		if strings.Contains(r.name, "d16") && p.family > 8 {
			size = (size + 1) / 2
		}
	case size == 0 && r.is("MFMA"):
		size = 8
	case size == 0 && r.is("WMMA"):
		size = 16
	case size == 0:
		size = 2
	case r.is("WMMA") && p.family == 11 && (i == 1 || i == 2):
		size *= 2
	case r.is("WMMA") && p.family == 11:
		size = 8
	}
	file, first := "s", 16*i
	switch {
	case o.class == "a" || r.is("MFMA") && (i == 0 || o.class == "vai"):
		file, first = "a", 32*i
	case strings.Contains(o.class, "v"):
		file, first = "v", 32*i
	}
	return sampleRegister(file, first, size)
}

func sampleRegister(file string, first, size int) string {
	if size == 1 {
		return fmt.Sprint(file, first)
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, first+size-1)
}

// onlyReturns reports whether an atomic is best asked for in its returning form, which may be its only one.
func (r *row) onlyReturns() bool {
	return strings.Contains(r.name, "csub") || strings.Contains(r.name, "cond_sub") || strings.Contains(r.name, "ordered")
}

const reuseHint = " matrix_a_reuse"

func (p profile) sampleTail(r *row) string {
	switch {
	case r.is("Image"):
		return p.imageTail(r)
	case r.is("WaveSync"):
		return " gds"
	case r.is("WMMA") && p.chip == "gfx1250" && !strings.HasSuffix(r.name, "f4"):
		return reuseHint // llvm-mc also takes the older WMMAs, which the chip lacks, but not with this
	case !r.is("VMEM") || !r.onlyReturns():
		return ""
	}
	return p.returnBit()
}

func (p profile) returnBit() string {
	switch {
	case p.family == 12:
		return " th:TH_ATOMIC_RETURN"
	case p.chip == "gfx942" || p.chip == "gfx950" || p.chip == "gfx9-4-generic":
		return " sc0"
	}
	return " glc"
}
