"""tinygrad is in no package index that the tests use, so WAVEPIPE_TINYGRAD names a checkout of it."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import numpy as np
import wavepipe.tinygrad
from tinygrad import Device, Tensor

wavepipe.tinygrad.install(passes="PASSES")
a, b = (np.random.default_rng(0).standard_normal(shape).astype("f") for shape in [(32, 48), (48, 16)])
weight = np.exp(a @ b)
np.testing.assert_allclose((Tensor(a) @ Tensor(b)).softmax().numpy(), weight / weight.sum(1)[:, None], 1e-3, 1e-5)
assert isinstance(Device[Device.DEFAULT].compiler, wavepipe.tinygrad.Compiler)
"""


def run(passes, cache):
    checkout = os.environ.get("WAVEPIPE_TINYGRAD") or pytest.skip("WAVEPIPE_TINYGRAD names no checkout")
    environment = (
        {"CC": "clang-22"} | os.environ | {"DEV": "MOCKKFD+AMD:LLVM", "PARALLEL": "2", "XDG_CACHE_HOME": str(cache)}
    )
    command = [sys.executable, "-c", PROGRAM.replace("PASSES", passes)]
    return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)


def test_on_the_emulator_of_tinygrad(tmp_path):
    result = run("", tmp_path)
    assert result.returncode == 0, result.stderr[-2000:]


def test_its_spawned_workers_use_our_options(tmp_path):
    assert "unknown pass 'frobnicate'" in run("frobnicate", tmp_path).stderr
