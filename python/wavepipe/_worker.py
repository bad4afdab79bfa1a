"""Keeps one process of each program, which all threads share.

A caller writes its request, and then whichever caller is waiting reads responses for all. There is no thread
of our own, so a lone call pays for no switch between threads and a fork finds none missing.
"""

import atexit
import contextlib
import fcntl
import itertools
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

from . import _programs, _wire
from ._errors import Error, WorkerError

_PIPE_SIZE = 1 << 20


class _Died(Exception):
    pass


class _Process:
    def __init__(self, program: str) -> None:
        path = _programs.find(program)
        try:  # in a session of its own, a Ctrl-C reaches it only through us
            self._child = subprocess.Popen(
                [path, "--persistent_worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise WorkerError(f"cannot start {path}: {error}") from error
        assert self._child.stdin and self._child.stdout
        self._requests, self._responses = self._child.stdin, self._child.stdout
        for pipe in self._requests, self._responses:
            with contextlib.suppress(OSError, AttributeError):  # only Linux can, and it only saves time
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
        self._numbers = itertools.count()
        self._writing = threading.Lock()
        self._state = threading.Condition()
        self._reading = False
        self._arrived: dict[int, _wire.Response] = {}
        self.ended = False
        _processes.add(self)

    def call(self, args: Sequence[str], files: Mapping[str, bytes], wanted: Sequence[str]) -> _wire.Response:
        number = next(self._numbers) % 0x7FFFFFFF + 1
        message = memoryview(_wire.request(number, args, _folder(), files, wanted))
        try:
            with self._writing:
                while message:
                    message = message[self._requests.write(message) :]
            return self._await(number)
        except BaseException as error:  # an interrupt too, which may leave half a message and should stop the work
            self.end()
            if isinstance(error, (BrokenPipeError, EOFError)):
                raise _Died(f"status {self._child.returncode}") from None
            raise

    def _await(self, number: int) -> _wire.Response:
        while True:
            with self._state:
                self._state.wait_for(lambda: number in self._arrived or not self._reading or self.ended)
                if number in self._arrived:
                    return self._arrived.pop(number)
                if self.ended:
                    raise EOFError
                self._reading = True
            response = self._read()
            with self._state:
                self._arrived[response.number], self._reading = response, False
                self._state.notify_all()

    def _read(self) -> _wire.Response:
        head = self._fill(memoryview(bytearray(5)))  # no length is longer, and no response is shorter
        size, start = _wire.read_varint(head, 0)
        message = memoryview(bytearray(size))
        message[: len(head) - start] = head[start:]
        self._fill(message[len(head) - start :])
        return _wire.response(message)

    def _fill(self, buffer: memoryview) -> memoryview:
        at = 0
        while at < len(buffer):
            count = os.readv(self._responses.fileno(), [buffer[at:]])
            if count == 0:
                raise EOFError
            at += count
        return buffer

    def end(self) -> None:
        """Kills the process, which takes its plugins with it. The pipes close when no thread has them."""
        self._child.kill()
        self._child.wait()
        with self._state:
            self.ended = True
            self._state.notify_all()
        _processes.discard(self)

    def disown(self) -> None:
        self._child.returncode = 0  # it is the parent's to wait for
        self.__del__()

    def __del__(self) -> None:
        if hasattr(self, "_responses"):
            self._requests.close()
            self._responses.close()


def _folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


_processes: set[_Process] = set()
_shared: dict[str, _Process] = {}
_starting = threading.Lock()


def start(program: str) -> _Process:
    """Returns the shared process of a program, without waiting for it to be ready."""
    with _starting:
        if program not in _shared or _shared[program].ended:
            _shared[program] = _Process(program)
        return _shared[program]


def run(
    program: str, args: Sequence[str], files: Mapping[str, bytes], wanted: Sequence[str], failure: type[Error]
) -> dict[str, bytes]:
    """Runs a command line and returns the wanted files. What it prints goes to sys.stderr, or into the error."""
    try:
        response = start(program).call(args, files, wanted)
    except _Died:  # perhaps of another thread's request, so this one gets a process to itself
        with _starting:
            alone = _Process(program)
        try:
            response = alone.call(args, files, wanted)
        except _Died as death:
            raise WorkerError(f"{program} died twice of this request, with {death}") from None
        finally:
            alone.end()
    if response.status != 0:
        raise failure(response.log.strip())
    if response.log:
        sys.stderr.write(response.log)
    return response.files


@atexit.register
def _end_all() -> None:
    for process in list(_processes):
        process.end()


def _forget_all() -> None:
    for process in _processes:
        process.disown()
    _processes.clear()
    _shared.clear()
    _starting.release()


os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_forget_all)
