"""Makes wavepipe Triton's back end for AMD GPUs. docs/triton.md is the manual."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Sequence

import triton
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction

from .._compile import File, each
from .._patches import Patches
from . import _simulator, _stages
from ._simulator import as_tensor, timed

__all__ = ["as_tensor", "install", "timed", "uninstall"]

_patches = Patches()


def install(
    *,
    simulate: str | None = None,
    optimize: bool = True,
    passes: str = "",
    plugins: File | Sequence[File] = (),
    flags: str | Sequence[str] = (),
) -> None:
    """Compiles all later kernels for AMD GPUs with wavepipe. A second call replaces the first.

    simulate names a chip, on whose simulator kernels then run, with CPU tensors or numpy arrays.
    optimize=False keeps LLVM's optimiser, in the llir stage. passes, plugins and flags are llc's.
    """
    if not triton.__version__.startswith("3.6."):
        warnings.warn(f"wavepipe is tested with Triton 3.6, and this is {triton.__version__}", stacklevel=2)
    _patches.undo()
    _stages.install(_patches, _stages.Settings(optimize, passes, tuple(each(plugins)), tuple(each(flags))))
    if simulate:
        _simulator.install(_patches, simulate)
    _forget_kernels()


def uninstall() -> None:
    """Gives Triton its own back end and driver again."""
    _patches.undo()
    _forget_kernels()


def _forget_kernels() -> None:
    """Empties the caches in memory, whose keys know nothing of the back end."""
    triton.compiler.compiler.max_shared_mem.cache_clear()
    for thing in gc.get_objects():
        if issubclass(type(thing), JITFunction):
            thing.device_caches.clear()
        elif issubclass(type(thing), Autotuner):
            thing.cache.clear()
