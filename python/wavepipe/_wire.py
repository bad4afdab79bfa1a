"""The few protocol buffers of docs/worker.md, so that the package needs no other."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field


def _varint(n: int) -> bytes:
    out = bytearray()
    while n > 0x7F:
        out.append(n & 0x7F | 0x80)
        n >>= 7
    out.append(n)
    return bytes(out)


_ARGUMENT, _ID, _FOLDER, _NAME, _DATA = b"\x0a", b"\x18", b"\x32", b"\x0a", b"\x12"
_FILE, _RETURNED = _varint(1000 << 3 | 2), _varint(1001 << 3 | 2)


def _text(tag: bytes, text: str) -> bytes:
    data = text.encode(errors="surrogateescape")
    return tag + _varint(len(data)) + data


def request(number: int, args: Iterable[str], folder: str, files: Mapping[str, bytes], wanted: Iterable[str]) -> bytes:
    parts = [b"", _ID + _varint(number), _text(_FOLDER, folder)]
    parts += [_text(_ARGUMENT, arg) for arg in args]
    parts += [_text(_RETURNED, name) for name in wanted]
    for name, data in files.items():
        head = _text(_NAME, name) + _DATA + _varint(len(data))
        parts += [_FILE + _varint(len(head) + len(data)) + head, data]
    parts[0] = _varint(sum(map(len, parts)))
    return b"".join(parts)


def read_varint(data: bytes | memoryview, at: int) -> tuple[int, int]:
    """Returns a number, and where it ends."""
    n = shift = 0
    while data[at] > 0x7F:
        n |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return n | data[at] << shift, at + 1


def _fields(message: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    at = 0
    while at < len(message):
        tag, at = read_varint(message, at)
        n, start = read_varint(message, at)
        at = start + n if tag & 7 == 2 else start
        yield tag >> 3, n, message[start:at]


@dataclass
class Response:
    number: int = 0
    status: int = 0
    log: str = ""
    files: dict[str, bytes] = field(default_factory=dict)


def response(message: memoryview) -> Response:
    r = Response()
    for key, n, data in _fields(message):
        if key == 1:
            r.status = n
        elif key == 2:
            r.log = str(data, "utf-8")
        elif key == 3:
            r.number = n
        elif key == 1000:
            (_, _, name), (_, _, contents) = _fields(data)
            r.files[str(name, "utf-8")] = bytes(contents)
    return r
