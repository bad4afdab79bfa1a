import functools
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import _programs, _worker
from ._errors import CompileError

Module = str | bytes | os.PathLike[str]
"""The text of LLVM IR, its text or bitcode as bytes, or a file."""
File = str | os.PathLike[str]
Level = Literal[0, 1, 2, 3, "s", "z"]


@dataclass(frozen=True)
class Resources:
    """What a function needs of the chip, with all that it can call."""

    name: str
    file: str
    line: int
    is_entry: bool
    lds_bytes: int
    occupancy: int
    sgprs: int
    vgprs: int
    agprs: int
    scratch_bytes: int
    dynamic_stack: bool
    sgpr_spills: int
    vgpr_spills: int
    code_bytes: int


class CodeObject(bytes):
    """The bytes of a code object, which can also tell its assembly and its functions' resources."""

    _files: dict[str, bytes]
    _compile: Callable[[list[str]], dict[str, bytes]]

    def _extra(self, flag: str) -> bytes:
        if flag not in self._files:
            self._files |= self._compile([flag])
        return self._files[flag]

    @functools.cached_property
    def assembly(self) -> str:
        return self._extra("asm-output").decode(errors="replace")

    @functools.cached_property
    def resources(self) -> dict[str, Resources]:
        return {entry["name"]: Resources(**entry) for entry in json.loads(self._extra("resource-output"))}

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


def each(items: File | Sequence[File]) -> list[str]:
    """Takes a lone item for a list of one."""
    return [os.fspath(items)] if isinstance(items, (str, os.PathLike)) else [os.fspath(item) for item in items]


def _command(
    ir: Module | Sequence[Module],
    settings: dict[str, object],
    plugins: File | Sequence[File],
    link: File | Sequence[File],
    flags: str | Sequence[str],
) -> tuple[list[str], dict[str, bytes]]:
    args = [f"-{flag}={value}" for flag, value in settings.items() if value is not None and value != ""]
    args += [f"-load-pass-plugin={path}" for path in each(plugins)]
    args += [f"-link-bitcode={path}" for path in each(link)]
    args += [*each(flags), "-o=-", "--"]
    files = {}
    modules = [ir] if isinstance(ir, (str, bytes, os.PathLike)) else ir
    for i, module in enumerate(modules):
        if isinstance(module, os.PathLike):
            args.append(os.fspath(module))
        elif isinstance(module, (str, bytes)):
            args.append(f"<module {i + 1}>" if len(modules) > 1 else "<module>")
            files[args[-1]] = module.encode(errors="surrogateescape") if isinstance(module, str) else module
        else:
            raise TypeError(f"a module is str, bytes or a Path, not {type(module).__name__}")
    return args, files


def compile(
    ir: Module | Sequence[Module],
    cpu: str | None = None,
    *,
    level: Level = 2,
    optimize: Level | None = None,
    features: str = "",
    triple: str = "",
    passes: str = "",
    plugins: File | Sequence[File] = (),
    link: File | Sequence[File] = (),
    flags: str | Sequence[str] = (),
    relocatable: bool = False,
    details: bool = False,
) -> CodeObject:
    """Does what llc does, and returns a code object that is ready to load. Several modules are joined.

    With optimize, opt's passes of that level run first. With details, the result's assembly and resources come
    from this compile; otherwise the first look at each compiles again.
    """
    settings: dict[str, object] = {"mcpu": cpu, "O": level, "opt": optimize, "mattr": features, "mtriple": triple}
    settings |= {"passes": passes, "filetype": "obj" if relocatable else "hsaco"}
    args, files = _command(ir, settings, plugins, link, flags)

    def run(extras: list[str]) -> dict[str, bytes]:
        return _worker.run("llc", [f"-{flag}={flag}" for flag in extras] + args, files, ["-", *extras], CompileError)

    outputs = run(["asm-output", "resource-output"] if details else [])
    code = CodeObject(outputs.pop("-", b""))
    code._files, code._compile = outputs, run
    return code


def optimize(
    ir: Module | Sequence[Module],
    cpu: str | None = None,
    *,
    level: Level = 2,
    features: str = "",
    triple: str = "",
    passes: str = "",
    plugins: File | Sequence[File] = (),
    link: File | Sequence[File] = (),
    flags: str | Sequence[str] = (),
) -> str:
    """Does what opt does, and returns the text of the module."""
    settings: dict[str, object] = {"mcpu": cpu, "O": level, "mattr": features, "mtriple": triple, "passes": passes}
    args, files = _command(ir, settings, plugins, link, flags)
    return _worker.run("opt", ["-S", *args], files, ["-"], CompileError).get("-", b"").decode(errors="surrogateescape")


@functools.cache
def _digest(path: Path, *_version: int) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@functools.cache
def _own_digest() -> bytes:
    return b"".join(_digest(source) for source in sorted(Path(__file__).parent.rglob("*.py")))


def _files_named(plugins: File | Sequence[File], flags: str | Sequence[str]) -> Iterator[Path]:
    yield _programs.find("llc")  # opt is built from the same source
    yield from map(Path, each(plugins))
    yield from (Path(flag.rpartition("=")[2].removeprefix("@")) for flag in each(flags))
    for entry in filter(None, os.environ.get("WAVEPIPE_PLUGIN_PATH", "").split(os.pathsep)):
        yield from sorted(Path(entry).glob("*")) or [Path(entry)]


def fingerprint(passes: str = "", plugins: File | Sequence[File] = (), flags: str | Sequence[str] = ()) -> str:
    """Returns a key for caches, which changes with the compiler, these options, and the files that they name."""
    key = hashlib.sha256(repr((passes, each(flags))).encode())
    for path in filter(os.path.isfile, _files_named(plugins, flags)):
        status = path.stat()
        key.update(_digest(path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns))
    key.update(_own_digest())
    return key.hexdigest()[:32]
