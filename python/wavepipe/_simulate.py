import ctypes
import json
import operator
import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypedDict, runtime_checkable

from . import _worker
from ._compile import each
from ._errors import SimulationError


class Timing(TypedDict):
    estimated_cycles: int
    estimated_microseconds: float
    bound: str


class Statistics(TypedDict, total=False):
    """What wavesim -stats=json prints: docs/simulator.md has all the keys."""

    instructions: dict[str, int]
    traffic: dict[str, int]
    occupancy: dict[str, int | str]
    timing: Timing


@dataclass(frozen=True)
class Local:
    """An argument that points at so many bytes of LDS."""

    size: int


@runtime_checkable
class _Tensor(Protocol):
    shape: Sequence[int]
    is_cpu: bool

    def data_ptr(self) -> int: ...
    def stride(self) -> Sequence[int]: ...
    def element_size(self) -> int: ...


@dataclass
class _Memory:
    """The bytes that an array spans, and the address that the kernel gets."""

    start: int
    end: int
    address: int
    writable: bool


def _span(address: int, shape: Sequence[int], strides: Sequence[int], item: int, writable: bool) -> _Memory:
    if 0 in shape:
        return _Memory(address, address, address, writable)
    reach = [(n - 1) * stride for n, stride in zip(shape, strides, strict=True)]
    low, high = sum(r for r in reach if r < 0), sum(r for r in reach if r > 0)
    return _Memory(address + low, address + high + item, address, writable)


def _is_numpy(arg: object, kind: str) -> bool:
    return "numpy" in sys.modules and isinstance(arg, getattr(sys.modules["numpy"], kind))


def _memory(arg: object) -> _Memory | None:
    if _is_numpy(arg, "ndarray"):
        array = sys.modules["numpy"].asarray(arg)
        if array.dtype.hasobject or not array.dtype.isnative:
            raise TypeError(f"a kernel cannot read an array of {array.dtype}")
        return _span(array.ctypes.data, array.shape, array.strides, array.itemsize, array.flags.writeable)
    if isinstance(arg, bytearray):
        return _span(ctypes.addressof((ctypes.c_char * len(arg)).from_buffer(arg)), [len(arg)], [1], 1, True)
    if hasattr(arg, "data_ptr") and isinstance(arg, _Tensor):
        if not arg.is_cpu:
            raise TypeError("the simulator needs tensors that are on the CPU")
        item = arg.element_size()
        return _span(arg.data_ptr(), arg.shape, [stride * item for stride in arg.stride()], item, True)
    return None


def _value(arg: object) -> dict[str, object]:
    if arg is None:
        return {"null": True}
    if isinstance(arg, Local):
        return {"local": arg.size}
    if _is_numpy(arg, "generic"):
        data = sys.modules["numpy"].asarray(arg).tobytes()
    elif isinstance(arg, (bytes, ctypes._SimpleCData, ctypes.Structure)):
        data = bytes(arg)
    elif isinstance(arg, bool):
        data = bytes([arg])
    elif isinstance(arg, int):
        data = arg.to_bytes(4 if -(2**31) <= arg < 2**32 else 8, "little", signed=arg < 0)
    elif isinstance(arg, float):
        data = struct.pack("<f", arg)
    else:
        raise TypeError(f"a kernel cannot take a {type(arg).__name__}")
    return {"type": "u8", "value": list(data)}


class _Launch:
    """The arguments as a launch file has them. Arrays that overlap share one buffer, as they do on a GPU."""

    def __init__(self, args: Sequence[object]) -> None:
        memories = {i: memory for i, arg in enumerate(args) if (memory := _memory(arg))}
        self.args = [{} if i in memories else _value(arg) for i, arg in enumerate(args)]
        self.files: dict[str, bytes] = {}
        self.buffers: dict[str, _Memory] = {}
        groups: list[tuple[_Memory, list[int]]] = []
        for i, memory in sorted(memories.items(), key=lambda item: item[1].start):
            if not groups or memory.start >= groups[-1][0].end:
                groups.append((memory, []))
            whole, members = groups[-1]
            whole.end, whole.writable = max(whole.end, memory.end), whole.writable or memory.writable
            members.append(i)
        for whole, members in groups:
            name = f"argument {min(members)}"
            self.buffers[name] = whole
            self.files[name] = _as_npy(ctypes.string_at(whole.start, whole.end - whole.start))
            self.args[min(members)] |= {"file": name, "output": name}
            for i in members:
                self.args[i]["offset"] = memories[i].address - whole.start
                if len(members) > 1:
                    self.args[i]["name"] = name

    def write_back(self, results: dict[str, bytes]) -> None:
        changed = [name for name in self.buffers if not self.files[name].endswith(results[name])]
        for name in changed:
            if not self.buffers[name].writable:
                raise SimulationError(f"the kernel has written to {name}, which is a read-only array")
        for name in changed:
            ctypes.memmove(self.buffers[name].start, results[name], len(results[name]))


def _as_npy(data: bytes) -> bytes:
    """Gives bytes a header, since the simulator would take their own start for one if it looked so."""
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({len(data)},)}}".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def _extent(size: int | Sequence[int]) -> list[int]:
    return [operator.index(n) for n in (size if isinstance(size, Sequence) else [size])]


def _only_kernel(code: bytes) -> str:
    listed = _worker.run("wavesim", ["-kernels", "<code object>"], {"<code object>": code}, ["-"], SimulationError)
    names = listed["-"].decode().split()
    if len(names) != 1:
        raise SimulationError(f"kernel= must name one of the code object's kernels, which are {names}")
    return names[0]


def simulate(
    code: bytes,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[object],
    *,
    kernel: str = "",
    dynamic_lds: int = 0,
    timing: bool = True,
    flags: str | Sequence[str] = (),
) -> Statistics:
    """Runs a kernel, changes the arrays among its arguments in place, and returns the statistics.

    The grid counts work-items, not work-groups, as in HSA and OpenCL. kernel may be left out if there is only one.
    A Python int is passed in 32 bits if it fits and a float as float32; numpy's and ctypes' scalars have their size.
    """
    launch = _Launch(args)
    shape = {
        "kernel": kernel or _only_kernel(code),
        "grid": _extent(grid),
        "block": _extent(block),
        "dynamic_lds": dynamic_lds,
    }
    files = launch.files | {"<code object>": code, "<launch>": json.dumps(shape | {"args": launch.args}).encode()}
    command = ["-stats-output=stats", f"-timing={timing}", *each(flags), "<code object>", "<launch>"]
    results = _worker.run("wavesim", command, files, ["-", "stats", *launch.buffers], SimulationError)
    launch.write_back(results)
    sys.stdout.write(results.get("-", b"").decode(errors="replace"))
    statistics: Statistics = json.loads(results["stats"])
    return statistics
