import concurrent.futures
import ctypes
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import wavepipe

ROOT = Path(__file__).parents[2]
SAXPY = (ROOT / "examples/saxpy.ll").read_text()
COPY = """
define amdgpu_kernel void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from, ptr addrspace(1) %null, i64 %n) {
  %x = load i32, ptr addrspace(1) %from
  %address = ptrtoint ptr addrspace(1) %null to i64
  %wide = add i64 %address, %n
  %more = trunc i64 %wide to i32
  %sum = add i32 %x, %more
  store i32 %sum, ptr addrspace(1) %to
  %again = load volatile i32, ptr addrspace(1) %from
  %next = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %again, ptr addrspace(1) %next
  ret void
}"""
ENDLESS = "define amdgpu_kernel void @k() {\n br label %a\na:\n call void @llvm.amdgcn.s.sleep(i32 1)\n br label %a\n}"


def children(pid="self"):
    return [int(n) for path in Path(f"/proc/{pid}/task").glob("*/children") for n in path.read_text().split()]


def worker(name):
    (pid,) = (pid for pid in children() if Path(f"/proc/{pid}/comm").read_text().strip() == name)
    return pid


def saxpy_works(cpu="gfx942", **options):
    x, y = np.arange(128, dtype=np.float32), np.ones(128, np.float32)
    statistics = wavepipe.simulate(wavepipe.compile(SAXPY, cpu, **options), 128, 64, [100, 2.0, x, y])
    return statistics["timing"]["estimated_cycles"] > 0 and (y == np.where(x < 100, 2 * x + 1, 1)).all()


def test_the_bytes_are_those_of_the_command():
    command = [wavepipe._programs.find("llc"), "-mcpu=gfx942", "-o=-", ROOT / "examples/saxpy.ll"]
    for details in False, True:
        code = wavepipe.compile(SAXPY, cpu="gfx942", details=details)
        assert code == subprocess.check_output([*command, "-filetype=hsaco"]) == pickle.loads(pickle.dumps(code))
        assert code.assembly == subprocess.check_output(command, text=True)
        assert f"; NumVgprs: {code.resources['saxpy'].vgprs}\n" in code.assembly


def test_paths_follow_the_current_folder(monkeypatch):
    want = wavepipe.compile(SAXPY, "gfx1100")
    monkeypatch.chdir(ROOT / "examples")
    assert wavepipe.compile(Path("saxpy.ll"), "gfx1100") == want
    assert "define amdgpu_kernel void @copy" in wavepipe.optimize([Path("saxpy.ll"), COPY.encode()])


def test_errors_have_our_message_and_leave_the_worker():
    assert saxpy_works()
    pid = worker("llc")
    with pytest.raises(wavepipe.CompileError, match=r"<module>:1:\d+: error: "):
        wavepipe.compile("define what", "gfx942")
    with pytest.raises(wavepipe.CompileError, match="unknown chip 'gfx943'"):
        wavepipe.compile(SAXPY, "gfx943")
    with pytest.raises(wavepipe.SimulationError, match="argument 2"):
        wavepipe.simulate(wavepipe.compile(SAXPY, "gfx942"), 64, 64, [64, 2.0, np.ones(63, "f"), np.ones(64, "f")])
    assert saxpy_works() and worker("llc") == pid


def test_arrays_that_overlap_share_memory():
    code, a = wavepipe.compile(COPY, "gfx1100"), np.array([1, 2, 3, 4], np.int32)
    wavepipe.simulate(code, 1, 1, [a[1:], a[1:2], None, ctypes.c_int64(10)])
    assert a.tolist() == [1, 12, 12, 4]
    wavepipe.simulate(code, 1, 1, [a[2:], a[::-1], None, np.int64(1)])
    assert a.tolist() == [1, 12, 5, 4]
    a.flags.writeable = False
    with pytest.raises(wavepipe.SimulationError, match="argument 0, which is a read-only array"):
        wavepipe.simulate(code, 1, 1, [a, bytearray(b"\x93NUMPY\x01\x00"), None, np.int64(1)])


def test_threads_share_a_worker_that_is_replaced_when_it_dies():
    chips = ["gfx900", "gfx942", "gfx1100", "gfx1200"]
    want = {chip: wavepipe.compile(SAXPY, chip) for chip in chips}
    pid = worker("llc")

    def compile_one(i):
        if i == 100:
            os.kill(pid, signal.SIGKILL)
        return wavepipe.compile(SAXPY, chips[i % 4]) == want[chips[i % 4]]

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(compile_one, range(400)))
    assert worker("llc") != pid


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_its_own_worker():
    assert saxpy_works()
    pid, child = worker("llc"), os.fork()
    if child == 0:
        try:
            os._exit(0 if saxpy_works() and worker("llc") != pid else 1)
        finally:
            os._exit(2)
    assert saxpy_works() and os.waitpid(child, 0)[1] == 0 and worker("llc") == pid


def test_an_interrupt_stops_the_work():
    def interrupt(*_):
        raise KeyboardInterrupt

    code, before = wavepipe.compile(ENDLESS, "gfx942"), signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        wavepipe.simulate(code, 64, 64, [], timing=False, flags="-max-instructions=1000000000000")
    signal.signal(signal.SIGALRM, before)
    assert saxpy_works()


def test_the_worker_ends_with_its_client():
    script = f"import wavepipe; wavepipe.compile({SAXPY!r}, 'gfx942'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        (pid,) = children(client.pid)
        client.kill()
    deadline, status = time.time() + 30, Path(f"/proc/{pid}/cmdline")
    while status.exists() and status.read_text():
        assert time.time() < deadline
        time.sleep(0.01)


def test_a_plugin_stays_warm_until_its_file_changes(plugin, tmp_path):
    own = Path(shutil.copy(plugin, tmp_path))
    key = wavepipe.fingerprint(plugins=own)
    assert saxpy_works(plugins=own)
    first = children(worker("llc"))
    assert saxpy_works(plugins=[own]) and children(worker("llc")) == first
    own.unlink()
    own.write_bytes(plugin.read_bytes() + b"more")
    own.chmod(0o755)
    assert saxpy_works(plugins=own) and children(worker("llc")) != first
    assert wavepipe.fingerprint(plugins=own) != key
