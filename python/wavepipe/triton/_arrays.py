"""Lets numpy's arrays pass for the tensors that Triton expects."""

from __future__ import annotations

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


def as_tensor(arg: object) -> object:
    if isinstance(arg, np.ndarray):
        return arg.view(Tensor)
    return arg.item() if isinstance(arg, np.generic) else arg
