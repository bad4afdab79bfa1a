import concurrent.futures
import functools
import inspect
import multiprocessing
import re

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_kernels import Out, arguments, axpy, cases, compile_case, printing

import wavepipe
import wavepipe.triton

CASES = {f"{case.name}-{chip}": (case, chip) for case in cases() for chip in case.chips}


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        every = [(name, optimize) for name in CASES for optimize in (False, True)]
        metafunc.parametrize("name, optimize", every[:: 1 if metafunc.config.getoption("--all-kernels") else 13])


@pytest.fixture(autouse=True)
def installed():
    wavepipe.triton.install(simulate="gfx942")
    yield
    wavepipe.triton.uninstall()


@functools.cache
def process_for(chip):
    """Triton keeps the fp8 conversions of the first chip that it compiles for, so each chip needs a process."""
    return concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def test_kernel(name, optimize):
    process_for(CASES[name][1]).submit(check_kernel, name, optimize).result()


def check_kernel(name, optimize):
    case, chip = CASES[name]
    wavepipe.triton.install(simulate=chip, optimize=optimize)
    assert compile_case(case, chip).metadata.wavepipe_resources["code_bytes"] > 0
    if not case.runs:
        return
    args = arguments(case)
    with triton.knobs.amd.scope():
        for knob, value in case.knobs.items():
            setattr(triton.knobs.amd, knob, value)
        triton.knobs.amd.use_buffer_ops = case.small_buffers
        case.kernel[case.programs](*args, **case.constants, **case.options)
    for got, out in zip(args, case.args, strict=True):
        if isinstance(out, Out) and out.rel + out.abs == 0:
            assert got.tobytes() == out.want.tobytes()
        elif isinstance(out, Out):
            np.testing.assert_allclose(got.astype(np.float64), out.want.astype(np.float64), out.rel, out.abs)


def run_axpy(**options):
    x, y, out = np.arange(300, dtype=np.float32), np.ones(300, np.float32), np.zeros(300, np.float32)
    kernel = axpy[(2,)](x, y, out, 3.0, 300, BLOCK=256, **options)
    assert (out == 3 * x + 1).all()
    return kernel


@pytest.mark.parametrize("optimize", [True, False])
def test_options_are_honoured(optimize):
    wavepipe.triton.install(simulate="gfx942", optimize=optimize)
    kernel = run_axpy()
    assert "fma" in kernel.asm["amdgcn"] and "float_denorm_mode_32 3" in kernel.asm["amdgcn"] and kernel.n_regs > 0
    assert "fma" not in run_axpy(enable_fp_fusion=False).asm["amdgcn"]
    assert "float_denorm_mode_32 0" in run_axpy(allow_flush_denorm=True).asm["amdgcn"]
    case, chip = CASES["matmul_f16_waves_128x64x32_s2-gfx942"]
    assert compile_case(case, chip).metadata.wavepipe_resources["occupancy"] >= case.options["waves_per_eu"]


@triton.jit
def widen(x, out):
    at = tl.arange(0, 4)
    tl.store(out + at, tl.load(x + at).to(tl.float32))


def test_kinds_of_float8_are_told_apart():
    for dtype in ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz:
        out = np.zeros(4, np.float32)
        widen[(1,)](np.array([1, -2, 0.5, 3], dtype), out)
        assert out.tolist() == [1, -2, 0.5, 3]


def test_llvm_optimises_only_when_asked(monkeypatch):
    case, chip = CASES["axpy_global-gfx942"]
    monkeypatch.setattr(triton.knobs.compilation, "always_compile", True)
    by_llvm = "; Function Attrs"
    wavepipe.triton.install()
    assert by_llvm not in compile_case(case, chip).asm["llir"]
    monkeypatch.setenv("DISABLE_LLVM_OPT", "disable-lsr")
    assert by_llvm in compile_case(case, chip).asm["llir"]


def test_no_cache_mixes_up_back_ends(plugin):
    case, chip = CASES["axpy_global-gfx942"]
    kernels = [compile_case(case, chip)]
    for options in {"passes": "set(insert-waits<everywhere>)"}, {"plugins": plugin}, {"flags": "-strip-debug"}:
        wavepipe.triton.install(**options)
        kernels.append(compile_case(case, chip))
    wavepipe.triton.uninstall()
    kernels.append(compile_case(case, chip))
    assert len({kernel.asm["hsaco"] for kernel in kernels}) == len(kernels)
    assert ".loc" in kernels[2].asm["amdgcn"] and "wavepipe" not in kernels[-1].metadata._fields


def test_autotuning_over_pipelines():
    slow, fast = (triton.Config({"BLOCK": 4096, "wavepipe_passes": p}) for p in ["set(insert-waits<everywhere>)", ""])
    tuned = triton.autotune([slow, fast], key=["n"], restore_value=["y"])(axpy)
    x, y = np.arange(4096, dtype=np.float32), np.ones(4096, np.float32)
    with wavepipe.triton.timed() as launches:
        tuned[(1,)](x, y, y, 2.0, 4096)
    assert tuned.best_config is fast and (y == 2 * x + 1).all() and len(launches) == 1


@triton.jit
def fetch(x, at):
    return tl.load(x + at + 1)


@triton.jit
def shift(x, out, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(out + at, fetch(x, at))


@pytest.mark.parametrize("buffer_ops", [True, False])
def test_an_access_out_of_bounds_names_its_line(buffer_ops):
    line = inspect.getsourcelines(fetch.fn)[1] + 2
    with triton.knobs.amd.scope(), pytest.raises(wavepipe.SimulationError, match=rf"test_triton\.py:{line}\b"):
        triton.knobs.amd.use_buffer_ops = buffer_ops
        shift[(1,)](np.zeros(256, np.float32), np.zeros(256, np.float32), 256)


@triton.jit
def odd_arguments(pair, tile, nothing, wide, flag, half: tl.float16):
    out, step = pair
    at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + at, tile.load([0, 16]) + step + (wide >> 32) + flag + half + tl.program_id(1))


@pytest.mark.parametrize("chip", ["gfx942", "gfx1200"])
def test_every_kind_of_argument(chip):
    wavepipe.triton.install(simulate=chip)
    x, out = np.arange(512, dtype=np.float32).reshape(16, 32), np.zeros((16, 16), np.float32)
    tile = TensorDescriptor(wavepipe.triton.as_tensor(x), [16, 32], [32, 1], [16, 16])
    odd_arguments[(1,)]((out, 2), tile, None, 5 << 32, True, 0.5)
    assert (out == x[:, 16:] + 8.5).all()


def test_tensors_of_torch():
    torch = pytest.importorskip("torch", reason="torch is too large for CI to install")
    x, out = torch.arange(600, dtype=torch.bfloat16), torch.zeros(2, 300)
    tuned = triton.autotune([triton.Config({"BLOCK": n}) for n in (512, 1024)], ["n"], reset_to_zero=["out"])(axpy)
    tuned[(1,)](x[300:], x, out[1], 2.0, 300)
    assert torch.equal(out[1], 2 * x[300:].float() + x[:300].float()) and not out[0].any()


def test_printing(capsys):
    printing[(1,)](np.full(64, 2.5, np.float32), 64, num_warps=1)
    assert len(re.findall(r"x: 2\.50*\n", capsys.readouterr().out)) == 64
