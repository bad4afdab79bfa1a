import os
import subprocess
import tempfile
from pathlib import Path

import pytest

_cache = tempfile.TemporaryDirectory()
os.environ["TRITON_CACHE_DIR"] = _cache.name


def pytest_addoption(parser):
    parser.addoption("--all-kernels", action="store_true", help="run every Triton kernel on every chip, not a sample")


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """Returns the example plugin that makes every store nontemporal."""
    path = tmp_path_factory.mktemp("plugin") / "streamstores"
    subprocess.check_call(["go", "build", "-o", path, "./examples/plugins/streamstores"], cwd=Path(__file__).parents[2])
    return path
