"""AMD's own library, through which its runtime and its debugger read code objects, must read ours."""

import ctypes
import os
import sys
from pathlib import Path

import pytest

import wavepipe

ROOT = Path(__file__).parents[2]
EXECUTABLE = 8
Handle, by = ctypes.c_uint64, ctypes.byref


class Comgr:
    def __init__(self, code):
        path = Path(os.environ.get("WAVEPIPE_COMGR") or Path(sys.prefix, "lib/libamd_comgr.so"))
        if not path.exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is missing; WAVEPIPE_COMGR names it")
        self.library = ctypes.CDLL(path)
        self.data = self.get("create_data", EXECUTABLE)
        self.call("set_data", self.data, ctypes.c_size_t(len(code)), bytes(code))

    def call(self, name, *args):
        assert getattr(self.library, "amd_comgr_" + name)(*args) == 0, name

    def get(self, name, *args):
        result = Handle()
        self.call(name, *args, by(result))
        return result

    def text(self, name, handle):
        size = ctypes.c_size_t()
        self.call(name, handle, by(size), None)
        self.call(name, handle, by(size), buffer := ctypes.create_string_buffer(size.value))
        return buffer.value.decode()

    def metadata(self, *path):
        node = self.get("get_data_metadata", self.data)
        for key in path:
            if isinstance(key, str):
                node = self.get("metadata_lookup", node, key.encode())
            else:
                node = self.get("index_list_metadata", node, ctypes.c_size_t(key))
        return self.text("get_metadata_string", node)

    def symbol(self, name, attribute):
        return self.get("symbol_get_info", self.get("symbol_lookup", self.data, name.encode()), attribute).value


@pytest.mark.parametrize("chip", ["gfx900", "gfx90a", "gfx942", "gfx1100", "gfx1200"])
def test_comgr_reads_a_code_object(chip):
    code = wavepipe.compile(ROOT / "test/compiler/testdata/inlined.ll", chip, optimize=2)
    comgr, size, address = Comgr(code), 3, 5
    assert comgr.text("get_data_isa_name", comgr.data) == f"amdgcn-amd-amdhsa--{chip}"
    assert comgr.metadata("amdhsa.kernels", 0, ".symbol") == "first.kd"
    assert comgr.metadata("amdhsa.kernels", 0, ".args", 1, ".offset") == "8"
    assert comgr.metadata("amdhsa.kernels", 0, ".vgpr_count") == str(code.resources["first"].vgprs)
    assert comgr.symbol("first", size) == code.resources["first"].code_bytes and comgr.symbol("first.kd", size) == 64

    frames = []
    note = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)(lambda text, _: frames.append(text.decode()))
    symbolizer = comgr.get("create_symbolizer_info", comgr.data, note)
    for offset in range(0, code.resources["first"].code_bytes, 4):
        comgr.call("symbolize", symbolizer, Handle(comgr.symbol("first", address) + offset), True, by(symbolizer))
    assert any('"util".h:3:9' in text and "/src/main.hip:42:4" in text for text in frames)
