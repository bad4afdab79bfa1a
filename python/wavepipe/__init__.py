"""Compile LLVM IR for AMD GPUs, and run the result in a simulator. docs/python.md is the manual."""

from ._compile import CodeObject, Resources, compile, fingerprint, optimize
from ._errors import CompileError, Error, SimulationError, WorkerError
from ._simulate import Local, Statistics, simulate

__all__ = [
    "CodeObject",
    "CompileError",
    "Error",
    "Local",
    "Resources",
    "SimulationError",
    "Statistics",
    "WorkerError",
    "compile",
    "fingerprint",
    "optimize",
    "simulate",
]
