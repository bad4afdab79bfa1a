"""Makes wavepipe tinygrad's LLVM compiler for AMD GPUs. docs/tinygrad.md is the manual."""

from __future__ import annotations

from collections.abc import Sequence

from tinygrad import device, helpers
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.support import compiler_llvm

from . import _compile
from ._compile import File, each, fingerprint
from ._errors import CompileError
from ._patches import Patches

__all__ = ["Compiler", "install", "uninstall"]

_patches = Patches()


class Compiler(device.Compiler):  # type: ignore[misc]  # mypy is not shown tinygrad
    """What tinygrad's AMDLLVMCompiler is, with no LLVM."""

    def __init__(self, arch: str, passes: str = "", plugins: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        self.arch, self._passes, self._plugins, self._flags = arch, passes, plugins, flags
        self._optimizes = bool(helpers.getenv("LLVMOPT", 1))
        super().__init__(f"compile_wavepipe_{arch}_{fingerprint(passes, plugins, flags)}_{int(self._optimizes)}")

    def compile(self, src: str) -> bytes:
        try:
            code = _compile.compile(
                src,
                self.arch,
                optimize=2 if self._optimizes else 1,  # at 0 a kernel asks for inputs that tinygrad does not give
                features="+cumode",
                triple="amdgcn-amd-amdhsa",
                passes=self._passes,
                plugins=self._plugins,
                flags=self._flags,
                relocatable=True,  # as from LLVM: tinygrad has its own loader
            )
        except CompileError as error:
            raise device.CompileError(str(error)) from error
        return bytes(code)

    def disassemble(self, lib: bytes) -> None:
        helpers.amdgpu_disassemble(lib)


def install(*, passes: str = "", plugins: File | Sequence[File] = (), flags: str | Sequence[str] = ()) -> None:
    """Call it before the device is first used, and choose the LLVM renderer: DEV=AMD:LLVM."""
    settings = passes, each(plugins), each(flags)
    _patches.undo()
    _patches.set(compiler_llvm, "AMDLLVMCompiler", lambda arch: Compiler(arch, *settings))
    _patches.set(AMDLLVMRenderer, "__reduce__", lambda renderer: (_renderer, (renderer.target, *settings)))


def _renderer(target: object, passes: str, plugins: list[str], flags: list[str]) -> object:
    """Makes a renderer again in one of tinygrad's spawned workers, which would otherwise take LLVM."""
    install(passes=passes, plugins=plugins, flags=flags)
    return AMDLLVMRenderer(target)


def uninstall() -> None:
    """Gives LLVM to the devices that are opened from now on."""
    _patches.undo()
