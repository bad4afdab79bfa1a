"""Finds the programs, and is the commands that the wheel installs."""

import os
import sys
from pathlib import Path

from ._errors import WorkerError


def find(name: str) -> Path:
    path = Path(os.environ.get("WAVEPIPE_BIN") or Path(__file__).parent / "bin").absolute() / name
    if not path.is_file():
        raise WorkerError(f"{path} is missing: install the wheel, or set WAVEPIPE_BIN to the folder of the programs")
    return path


def _become(name: str) -> None:
    os.execv(find(name), sys.argv)


def llc() -> None:
    _become("llc")


def opt() -> None:
    _become("opt")


def wavesim() -> None:
    _become("wavesim")
