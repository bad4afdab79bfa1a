"""Measures Triton for tools/bench: each kernel is compiled by Triton alone, and with wavepipe in two ways."""

import argparse
import functools
import json
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

import triton
from triton_kernels import arguments, cases, compile_case

import wavepipe
import wavepipe.triton

MODES = {"triton": None, "LLVM's opt": {"optimize": False}, "our opt": {"optimize": True}}


@functools.cache
def clocks():
    """Returns Linux's clocks for this process and its workers, which other work on the machine does not stretch."""
    wavepipe.triton.install(optimize=True)
    children = " ".join(path.read_text() for path in Path("/proc/self/task").glob("*/children")).split()
    return [time.CLOCK_PROCESS_CPUTIME_ID, *(~int(pid) << 3 | 2 for pid in children)]


def cpu_time():
    return sum(map(time.clock_gettime, clocks()))


def timed_compile(case, chip):
    """Returns the seconds of the whole and of its stages, and the kernel."""
    times = {}

    def timing(name, stage):
        def run(*args):
            start = cpu_time()
            result = stage(*args)
            times[name] = cpu_time() - start
            return result

        return run

    def hook(backend, stages, *rest):
        if installed:
            installed(backend, stages, *rest)
        stages.update({name: timing(name, stage) for name, stage in stages.items()})

    installed, triton.knobs.runtime.add_stages_inspection_hook = triton.knobs.runtime.add_stages_inspection_hook, hook
    start = cpu_time()
    try:
        kernel = compile_case(case, chip)
    finally:
        triton.knobs.runtime.add_stages_inspection_hook = installed
    whole = cpu_time() - start
    return {"whole": whole, "llir": times["llir"], "amdgcn+hsaco": times["amdgcn"] + times["hsaco"]}, kernel


def cycles(case, kernel):
    threads = kernel.metadata.num_warps * kernel.metadata.warp_size
    grid, args = (case.programs[0] * threads, *case.programs[1:]), [*arguments(case), None, None]
    options = {"kernel": kernel.name, "dynamic_lds": kernel.metadata.shared, "flags": "-races=false"}
    return wavepipe.simulate(kernel.asm["hsaco"], grid, threads, args, **options)["timing"]["estimated_cycles"]


def measure(case, chip, flags):
    results = {}
    for mode, options in MODES.items():
        wavepipe.triton.uninstall() if options is None else wavepipe.triton.install(**options)
        rounds = [timed_compile(case, chip) for _ in range(flags.rounds)]
        results[mode] = {key: min(times[key] for times, _ in rounds) for key in rounds[0][0]}
        if flags.cycles and case.runs:
            results[mode]["cycles"] = cycles(case, rounds[0][1])
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for KERNEL-CHIP")
    parser.add_argument("--rounds", type=int, default=3, help="the best of so many compiles counts")
    parser.add_argument("--cycles", action="store_true", help="also compare the simulator's estimates")
    parser.add_argument("--every", type=int, default=1, help="take one kernel of so many")
    parser.add_argument("--json", type=Path, help="also write all the ratios to a file")
    flags = parser.parse_args()
    triton.knobs.compilation.always_compile = True
    ratios = {}
    clocks()
    kernels = [(f"{case.name}-{chip}", case, chip) for case in cases() for chip in case.chips]
    for name, case, chip in [kernel for kernel in kernels if re.search(flags.only, kernel[0])][:: flags.every]:
        try:
            results = measure(case, chip, flags)
        except (wavepipe.Error, RuntimeError) as error:
            print(f"{name}: {str(error)[:300]}")
            continue
        theirs = results.pop("triton")
        row = {f"{mode}: {key}": theirs[key] / ours[key] for mode, ours in results.items() for key in ours}
        for key, ratio in row.items():
            ratios.setdefault(key, []).append(ratio)
        print(f"{name:42} {theirs['whole'] * 1000:5.0f} ms", *(f"{r:6.2f}" for r in row.values()), flush=True)
    print("Triton's figure over ours, for the columns above:")
    for key, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"{key:25} geometric mean {mean:6.2f}, worst {min(values):6.2f}, of {len(values)}")
    if flags.json:
        flags.json.write_text(json.dumps(ratios))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        main()
