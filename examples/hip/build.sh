#!/usr/bin/env bash
# Compiles HIP sources to one host object that has a fat binary, with wavepipe as the device's back end.
#   [CHIPS="gfx942 gfx1100"] [RDC=1] [HIPFLAGS=...] build.sh OUTPUT.o SOURCE...
# With RDC=1, as with -fgpu-rdc, the sources may call each other's device functions.
set -euo pipefail
output=$1 sources=("${@:2}")
read -ra chips <<<"${CHIPS:-gfx942 gfx1100}"
read -ra flags <<<"${HIPFLAGS:--O3}"
clang=${CLANG:-clang++} llc=${LLC:-wavepipe-llc}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tool() { "$("$clang" -print-prog-name="$1")" "${@:2}"; }

# front N FLAG...: clang on source N. The host's and the device's halves must agree on its -cuid.
front() {
	"$clang" -x hip -c "${flags[@]}" ${RDC:+-fgpu-rdc} -cuid="$(realpath "${sources[$1]}")" "${@:2}" "${sources[$1]}"
}

# fat_binary FILE N...: a code object of these sources for each chip, in one bundle.
fat_binary() {
	local targets=host-x86_64-unknown-linux-gnu inputs=(-input=/dev/null) chip n
	for chip in "${chips[@]}"; do
		local modules=()
		for n in "${@:2}"; do
			front "$n" --offload-device-only --offload-arch="$chip" -emit-llvm -o "$work/$n.bc"
			modules+=("$work/$n.bc")
		done
		"$llc" -O3 ${RDC:+-amdgpu-internalize-symbols -opt=3} -filetype=hsaco "${modules[@]}" -o "$work/$chip.hsaco"
		targets+=,hipv4-amdgcn-amd-amdhsa--$chip inputs+=(-input="$work/$chip.hsaco")
	done
	tool clang-offload-bundler -type=o -bundle-align=4096 -targets="$targets" "${inputs[@]}" -output="$1"
}

for n in "${!sources[@]}"; do
	embed=()
	if [ -z "${RDC:-}" ]; then
		fat_binary "$work/$n.hipfb" "$n"
		embed=(-Xclang -fcuda-include-gpubinary -Xclang "$work/$n.hipfb")
	fi
	front "$n" --offload-host-only "${embed[@]}" -o "$work/$n.o"
done

if [ -n "${RDC:-}" ]; then # each host object has its own names for the one fat binary, and for its handle
	fat_binary "$work/all.hipfb" "${!sources[@]}"
	labels() { tool llvm-nm -uj "$work"/*.o | sed -n "s/^$1.*/.globl &; .hidden &; &:/p" | sort -u; }
	cat >"$work/fat.s" <<-END
		.section .hip_fatbin,"a"; .p2align 12; $(labels __hip_fatbin)
		.incbin "$work/all.hipfb"
		.bss; .p2align 3; $(labels __hip_gpubin_handle)
		.zero 8
		.section .note.GNU-stack,""
	END
	"$clang" -c "$work/fat.s" -o "$work/fat.o"
fi
"$clang" -r "$work"/*.o -o "$output"
