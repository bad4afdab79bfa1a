"""A driver for Triton whose device is the simulator."""

from __future__ import annotations

import contextlib
import contextvars
import ctypes
import functools
import struct
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence

import triton
from triton.backends.amd import driver as hip
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import JITFunction, KernelInterface, TensorWrapper

from .. import _simulate, _worker
from .._patches import Patches
from .._simulate import Statistics

_launches: contextvars.ContextVar[list[Statistics] | None] = contextvars.ContextVar("launches", default=None)


@contextlib.contextmanager
def timed() -> Iterator[list[Statistics]]:
    """Collects the statistics, with estimated cycles, of the launches that are simulated within it."""
    launches: list[Statistics] = []
    token = _launches.set(launches)
    try:
        yield launches
    finally:
        _launches.reset(token)


def install(patches: Patches, chip: str) -> None:
    _worker.start("wavesim")
    patches.set(triton.runtime.driver, "_active", _Driver(chip))
    patches.set(HIPBackend, "is_within_2gb", staticmethod(_is_small))
    for owner, name in (JITFunction, "warmup"), (KernelInterface, "__getitem__"):
        patches.set(owner, name, _taking_arrays(getattr(owner, name)))


def _is_small(arg: object) -> bool:
    """Stands for a test of Triton's that needs torch. All that the simulator can hold passes it."""
    return not hasattr(arg, "ptr_range") or bool(arg.ptr_range() < 2**31)


def as_tensor(arg: object) -> object:
    """Returns a view of a numpy array that Triton takes for a tensor, as a launch does by itself."""
    if type(arg) is tuple:
        return tuple(map(as_tensor, arg))
    if "numpy" not in sys.modules:
        return arg
    from . import _arrays

    return _arrays.as_tensor(arg)


def _taking_arrays(call: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(call)
    def adapted(*args: object, **kwargs: object) -> object:
        result = call(*map(as_tensor, args), **{name: as_tensor(arg) for name, arg in kwargs.items()})
        return _taking_arrays(result) if isinstance(result, type(adapted)) else result

    return adapted


def _scalar(kind: str, value: float) -> bytes:
    if kind[0] in "iu":
        return struct.pack("<Q", int(value) % 2**64)[: max(int(kind[1:]) // 8, 1)]
    if kind == "fp64":
        return struct.pack("<d", value)
    if kind == "fp16":
        return struct.pack("<e", value)
    return bytes(ctypes.c_float(value))[2 if kind == "bf16" else 0 :]  # cut, as Triton's own launcher does


Kind = str | tuple["Kind", ...]


def _flatten(kind: Kind, arg: object) -> Iterator[object]:
    """Yields the machine's arguments for one of the kernel's."""
    if isinstance(kind, tuple) and isinstance(arg, Sequence):
        for member_kind, member in zip(kind, arg, strict=True):
            yield from _flatten(member_kind, member)
    elif not isinstance(kind, str):
        raise TypeError(f"the kernel takes a tuple, not {type(arg).__name__}")
    elif kind.startswith("tensordesc"):
        base, *numbers = hip.make_tensordesc_arg(arg, None, None)
        rank = len(numbers) // 4
        kinds = ("i64",) * 2 * rank + ("i1",) + ("i32",) * rank + ("i64",) * rank
        yield from _flatten(("*", *kinds), (base, *numbers))
    elif kind.startswith("*"):
        yield arg.base if isinstance(arg, TensorWrapper) else arg
    elif kind != "constexpr":
        if not isinstance(arg, (int, float)):
            raise TypeError(f"the kernel takes {kind}, not {type(arg).__name__}")
        yield _scalar(kind, arg)


class _Launcher:
    def __init__(self, source: ASTSource, metadata: Mapping[str, int], name: str) -> None:
        self._kinds, self._name, self._metadata = tuple(source.signature.values()), name, metadata

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        _stream: int,
        code: bytes,
        _packed: object,
        launch: object,
        enter: Callable[[object], None] | None,
        leave: Callable[[object], None] | None,
        *args: object,
    ) -> None:
        metadata, launches = self._metadata, _launches.get()
        threads = metadata["num_warps"] * metadata["warp_size"]
        scratch = [None, bytearray(x * y * z * metadata["profile_scratch_size"]) or None]
        if enter:
            enter(launch)
        if x * y * z > 0:
            statistics = _simulate.simulate(
                code,
                (x * threads, y, z),
                (threads, 1, 1),
                [*_flatten(self._kinds, args), *scratch],
                kernel=self._name,
                dynamic_lds=metadata["shared"],
                timing=launches is not None,
            )
            if launches is not None:
                launches.append(statistics)
        if leave:
            leave(launch)


class _Driver:
    def __init__(self, chip: str) -> None:
        self._target = GPUTarget("hip", chip, 64 if chip.startswith("gfx9") else 32)
        self._loading = threading.local()
        self.utils = self

    def get_current_target(self) -> GPUTarget:
        return self._target

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _device: int = 0) -> int:
        return 0

    def get_active_torch_device(self) -> object:
        import torch

        return torch.device("cpu")

    def get_device_properties(self, _device: int) -> dict[str, object]:
        chip = self._target.arch
        kilobytes = {"gfx950": 160, "gfx1250": 320}.get(chip, 64)
        return {
            "arch": chip,
            "warpSize": self._target.warp_size,
            "max_shared_mem": kilobytes << 10,
            "multiprocessor_count": 4,
        }

    def launcher_cls(self, source: ASTSource, metadata: triton.KernelMetadata) -> _Launcher:
        if any(getattr(metadata, "tensordesc_meta", None) or ()):
            raise NotImplementedError("the simulator cannot make the descriptors of the tensor data mover")
        self._loading.resources = getattr(metadata, "wavepipe_resources", {})  # Triton loads the kernel next
        return _Launcher(source, metadata._asdict(), metadata.name)

    def load_binary(self, name: str, code: bytes, _shared: int, _device: int) -> tuple[str, bytes, int, int, int]:
        """Returns the module, the function, its registers, its dwords of scratch, and the most threads."""
        used = self._loading.resources
        return name, code, used.get("vgprs", 0) + used.get("agprs", 0), used.get("scratch_bytes", 0) // 4, 1024

    def get_benchmarker(self) -> Callable[..., float | list[float]]:
        return _estimate


def _estimate(call: Callable[[], object], quantiles: Sequence[float] | None = None, **_: object) -> float | list[float]:
    """Gives the autotuner the timing model's milliseconds, which one run tells."""
    with timed() as launches:
        call()
    milliseconds = sum(launch["timing"]["estimated_microseconds"] for launch in launches) / 1000
    return [milliseconds] * len(quantiles) if quantiles else milliseconds
