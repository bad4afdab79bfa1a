"""Takes the place of LLVM in Triton's stages, and makes that a part of the keys of its caches."""

from __future__ import annotations

import dataclasses
import os
import re
import types
from collections.abc import Callable, Mapping

from triton import knobs
from triton.backends.amd import compiler as amd
from triton.backends.amd.compiler import HIPBackend, HIPOptions
from triton.backends.compiler import BaseBackend

from .. import _compile, _worker
from .._compile import CodeObject, each, fingerprint
from .._errors import CompileError
from .._patches import Patches

Metadata = dict[str, object]
Stage = Callable[..., object]

# Whoever sets one of these is speaking to LLVM's optimiser, which then stays.
_LLVM_OPTIMIZER_SETTINGS = ("DISABLE_LLVM_OPT", "LLVM_PASS_PLUGIN_PATH", "LLVM_IR_ENABLE_DUMP")


@dataclasses.dataclass(frozen=True)
class Settings:
    optimize: bool
    passes: str
    plugins: tuple[str, ...]
    flags: tuple[str, ...]

    def key(self) -> str:
        return f"wavepipe-{fingerprint(self.passes, self.plugins, self.flags)}-{self.optimize}"

    def of_kernel(self, options: HIPOptions) -> Settings:
        """Adds what a launch or an autotuner's Config asks for."""
        return Settings(
            self.optimize,
            ",".join(filter(None, (self.passes, options.wavepipe_passes))),
            self.plugins + options.wavepipe_plugins,
            self.flags + options.wavepipe_flags,
        )


def install(patches: Patches, settings: Settings) -> None:
    for program in ["llc", "opt"] if settings.optimize else ["llc"]:
        _worker.start(program)
    earlier_hook = knobs.runtime.add_stages_inspection_hook
    parse_options, backend_hash = HIPBackend.parse_options, HIPBackend.hash

    def hook(backend: BaseBackend, stages: dict[str, Stage], options: HIPOptions, *rest: object) -> None:
        if isinstance(backend, HIPBackend):
            _Kernel(settings.of_kernel(options), options).replace(stages)
        if earlier_hook:
            earlier_hook(backend, stages, options, *rest)

    def with_our_options(backend: HIPBackend, given: Mapping[str, str]) -> HIPOptions:
        options = parse_options(backend, given)
        vars(options).update(
            wavepipe_passes=given.get("wavepipe_passes") or "",
            wavepipe_plugins=tuple(each(given.get("wavepipe_plugins") or ())),
            wavepipe_flags=tuple(each(given.get("wavepipe_flags") or ())),
        )
        vars(options)["wavepipe"] = settings.of_kernel(options).key()
        return options

    patches.set(knobs.runtime, "add_stages_inspection_hook", hook)
    patches.set(HIPBackend, "parse_options", with_our_options)
    patches.set(HIPBackend, "hash", lambda backend: f"{backend_hash(backend)}-{settings.key()}")


class _IdleLLVM:
    """Triton's binding of LLVM, but for its linker and its optimiser."""

    def __init__(self) -> None:
        self.libraries: list[str] = []

    def __getattr__(self, name: str) -> object:
        return getattr(amd.llvm, name)

    def link_extern_libs(self, _module: object, paths: list[str]) -> None:
        self.libraries += paths

    def optimize_module(self, *_args: object) -> None:
        pass


class _Kernel:
    """The stages of one compile."""

    def __init__(self, settings: Settings, options: HIPOptions) -> None:
        self._settings, self._options = settings, options
        self._code: CodeObject | None = None

    def replace(self, stages: dict[str, Stage]) -> None:
        if knobs.compilation.enable_asan:
            raise CompileError("wavepipe has no address sanitizer; install(simulate=...) checks every access")
        self._assemble = stages["hsaco"]
        stages.update(amdgcn=self._amdgcn, hsaco=self._hsaco)
        if self._settings.optimize and not any(map(os.environ.get, _LLVM_OPTIMIZER_SETTINGS)):
            stages["llir"] = self._llir

    def _llir(self, module: object, metadata: Metadata) -> str:
        # Triton's own stage runs, with another meaning for its global "llvm" that no other thread sees.
        llvm, own = _IdleLLVM(), HIPBackend.make_llir
        lower = types.FunctionType(own.__code__, own.__globals__ | {"llvm": llvm}, closure=own.__closure__)
        source = lower(module, metadata, self._options)
        arch = self._options.arch
        passes = "disable<slp-vectorizer>" if knobs.amd.scalarize_packed_fops else ""
        text = _compile.optimize(source, arch, level=3, passes=passes, link=llvm.libraries)
        if amd.amd.has_architected_sgprs(arch):  # as Triton does: a grid may have axes that the kernel never reads
            text = re.sub(r' "amdgpu-no-workgroup-id-[xyz]"', "", text)
        return text

    def _amdgcn(self, source: str, metadata: Metadata) -> str:
        settings, options = self._settings, self._options
        self._code = _compile.compile(
            source,
            options.arch,
            level=3,
            passes=settings.passes,
            plugins=settings.plugins,
            flags=[f"-fp-contract={'fast' if options.enable_fp_fusion else 'off'}", *settings.flags],
            details=True,
        )
        kernels = [function for function in self._code.resources.values() if function.is_entry]
        if len(kernels) != 1:
            raise CompileError(f"Triton needs one kernel in a module, and this has {len(kernels)}")
        metadata.update(name=kernels[0].name, wavepipe_resources=vars(kernels[0]))
        if knobs.amd.dump_amdgcn:
            print("// -----// AMDGCN Dump //----- //", self._code.assembly, sep="\n")
        return self._code.assembly

    def _hsaco(self, assembly: str, metadata: Metadata) -> object:
        if self._code is None or assembly != self._code.assembly:  # the user has overridden the assembly
            return self._assemble(assembly, metadata)
        return bytes(self._code)
