"""Lets numpy's arrays pass for the tensors that Triton expects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


class Tensor(np.ndarray):  # type: ignore[misc, unused-ignore]  # numpy may be absent
    """A view with those of torch's methods that a launch and the autotuner call."""

    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def zero_(self) -> None:
        self.fill(0)

    def clone(self) -> object:
        return self.copy()

    def copy_(self, other: Tensor) -> None:
        np.copyto(self, other)


@dataclass(frozen=True)
class _Named:
    name: str
    itemsize: int

    def __str__(self) -> str:
        return self.name


class _Float8Tensor(Tensor):
    """Triton tells types apart by their hashes alone, and numpy gives several of ml_dtypes' the same one."""

    @property
    def dtype(self) -> _Named:  # type: ignore[override, unused-ignore]
        real = super().dtype
        return _Named(real.name, real.itemsize)


def as_tensor(arg: object) -> object:
    if isinstance(arg, np.ndarray):
        return arg.view(_Float8Tensor if arg.dtype.name.startswith("float8") else Tensor)
    return arg.item() if isinstance(arg, np.generic) else arg
