package isa

import (
	"strings"
)

// passiveNames are LLVM's features that describe a chip, or tune LLVM, and so cannot change what code means.
const passiveNames = `
1024-addressable-vgprs 45-bit-num-records-buffer-resource 64-bit-literals DumpCode a16 addressablelocalmemorysize163840
addressablelocalmemorysize32768 addressablelocalmemorysize327680 addressablelocalmemorysize65536
agent-scope-fine-grained-remote-memory-atomics allocate1_5xvgprs aperture-regs architected-flat-scratch architected-sgprs
assembler-permissive-wavesize auto-waitcnt-before-barrier back-off-barrier block-vgpr-csr clusters d16-write-vgpr32
default-component-broadcast default-component-zero dpp dpp-64bit dpp-src1-sgpr dpp8 dumpcode emulated-system-scope-atomics enable-ds128
enable-prt-strict-null fast-denormal-f32 flat-address-space flat-gvs-mode flat-inst-offsets fmaf force-store-sc0-sc1
fp32-denormals fp64 fp64-denormals
fp64-fp16-denormals full-rate-64-ops g16 gcn3-encoding gds gfx10 gfx10_a-encoding gfx10_b-encoding gfx11 gfx12 gfx9
globally-addressable-scratch gws half-rate-64-ops inv-2pi-inline-imm kernarg-preload lds-barrier-arrive-atomic ldsbankcount16
ldsbankcount32 load-store-opt max-hard-clause-length-32 max-hard-clause-length-63 memory-atomic-fadd-f32-denormal-support mimg-r128
min3-max3-pkf16 minimum3-maximum3-f16 minimum3-maximum3-f32 minimum3-maximum3-pkf16 movrel no-sdst-cmpx nsa-encoding packed-fp32-ops
packed-tid partial-nsa-encoding permlane16-swap permlane32-swap point-sample-accel promote-alloca pseudo-scalar-trans r128-a16
relaxed-buffer-oob-mode required-export-priority requires-cov6 restricted-soffset s-memrealtime safe-cu-prefetch safe-smem-prefetch
salu-float scalar-atomics scalar-dwordx3-loads scalar-stores sdwa sdwa-mav sdwa-omod sdwa-out-mods-vopc sdwa-scalar sdwa-sdst sea-islands
setreg-vgpr-msb-fixup shader-cycles-hi-lo-registers shader-cycles-register si-scheduler southern-islands sramecc-support trig-reduced-range
true16 unpacked-d16-vmem unsafe-ds-offset-folding vgpr-align2 vgpr-index-mode vmem-write-vgpr-in-order volcanic-islands vop3-literal vop3p
vopd vscnt wait-xcnt waits-before-system-scope-stores xnack-support`

func isPassiveAttr(name string) bool {
	if strings.HasSuffix(name, "-insts") || strings.HasSuffix(name, "-inst") ||
		strings.HasSuffix(name, "-bug") || strings.HasSuffix(name, "-hazard") ||
		strings.HasPrefix(name, "atomic-") || strings.HasPrefix(name, "max-private-element-size-") {
		return true
	}
	for f := range NumFeatures {
		if f.String() == name {
			return true
		}
	}
	for passive := range strings.FieldsSeq(passiveNames) {
		if passive == name {
			return true
		}
	}
	return false
}

// AskedWaveSize returns the wave size that a list of switches leaves on, or 0. Switching one size off does not ask for the other.
func AskedWaveSize(attrs string) (size int) {
	for attr := range strings.SplitSeq(attrs, ",") {
		attr = strings.TrimSpace(attr)
		switch n := map[string]int{"wavefrontsize16": 16, "wavefrontsize32": 32, "wavefrontsize64": 64}[strings.TrimLeft(attr, "+-")]; {
		case n != 0 && attr[0] != '-':
			size = n
		case n == size:
			size = 0
		}
	}
	return size
}
