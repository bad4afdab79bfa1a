"""Builds the wheel: the Python package, and the programs for this machine or for GOOS and GOARCH."""

import base64
import hashlib
import io
import os
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
NAME = "wavepipe-0.1.0"
METADATA = f"""Metadata-Version: 2.1
Name: wavepipe
Version: {NAME.partition("-")[2]}
Summary: A fast AMDGPU compiler and simulator, for Triton, tinygrad and LLVM IR
Requires-Python: >=3.10
"""
PROGRAMS = {"llc": "wavepipe-llc", "opt": "wavepipe-opt", "wavesim": "wavesim"}  # two would hide LLVM's
PLATFORMS = {
    "linux amd64": "manylinux2014_x86_64",
    "linux arm64": "manylinux2014_aarch64",
    "darwin amd64": "macosx_12_0_x86_64",
    "darwin arm64": "macosx_12_0_arm64",
}


def _go(*args: str) -> str:
    if not shutil.which("go"):
        raise RuntimeError("building wavepipe needs Go on PATH; a finished wheel does not")
    environment = {"CGO_ENABLED": "0"} | dict(os.environ)
    return subprocess.check_output(["go", *args], cwd=HERE.parent, env=environment, text=True)


def _record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    system = " ".join(_go("env", "GOOS", "GOARCH").split())
    if system not in PLATFORMS:
        raise RuntimeError(f"there is no wheel for {system}")
    tag, info = f"py3-none-{PLATFORMS[system]}", f"{NAME}.dist-info"
    sources = [*HERE.glob("wavepipe/**/*.py"), HERE / "wavepipe/py.typed"]
    files = {path.relative_to(HERE).as_posix(): path.read_bytes() for path in sorted(sources)}
    with tempfile.TemporaryDirectory() as built:
        _go("build", "-ldflags=-s -w", "-o", built, *(f"./cmd/{program}" for program in PROGRAMS))
        files |= {f"wavepipe/bin/{program}": Path(built, program).read_bytes() for program in PROGRAMS}
    scripts = "".join(f"{script} = wavepipe._programs:{program}\n" for program, script in PROGRAMS.items())
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{scripts}".encode()
    files[f"{info}/METADATA"] = METADATA.encode()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: wavepipe\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/RECORD"] = ("".join(map(_record, files, files.values())) + f"{info}/RECORD,,\n").encode()
    with zipfile.ZipFile(Path(wheel_directory, f"{NAME}-{tag}.whl"), "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if "/bin/" in name else 0o100644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return f"{NAME}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the whole checkout, whose own pyproject.toml names this back end too."""
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=HERE.parent, text=True).split("\0")[:-1]
    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for name in names:
            archive.add(HERE.parent / name, f"{NAME}/{name}")
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(METADATA)
        archive.addfile(entry, io.BytesIO(METADATA.encode()))
    return f"{NAME}.tar.gz"
