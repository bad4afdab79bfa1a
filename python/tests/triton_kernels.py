"""Triton kernels of many kinds, each with its arguments and with results from numpy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


import ml_dtypes
import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, CompiledKernel
from triton.language.extra import libdevice

CHIPS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200")
CDNA = CHIPS[:3]
BF16, E4M3, E4M3_FNUZ, E5M2 = (
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
)
# numpy's name for a type: Triton's name, and the launch file's.
TYPES = {
    "float32": ("fp32", "f32"),
    "float16": ("fp16", "f16"),
    "bfloat16": ("bf16", "bf16"),
    "float64": ("fp64", "f64"),
    "int8": ("i8", "i8"),
    "uint8": ("u8", "u8"),
    "int16": ("i16", "i16"),
    "int32": ("i32", "i32"),
    "uint32": ("u32", "u32"),
    "int64": ("i64", "i64"),
    "float8_e4m3fn": ("fp8e4nv", "u8"),
    "float8_e4m3fnuz": ("fp8e4b8", "u8"),
    "float8_e5m2": ("fp8e5", "u8"),
}


@triton.jit
def axpy(x, y, out, scale, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < n
    tl.store(out + at, scale * tl.load(x + at, live) + tl.load(y + at, live), live)


@triton.jit
def streaming_copy(x, out, n, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        at = start + tl.arange(0, BLOCK)
        tl.store(out + at, tl.load(x + at, at < n, cache_modifier=".cg"), at < n, cache_modifier=".wt")


@triton.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + column
    row = tl.load(x + at, column < width, other=-float("inf")).to(tl.float32)
    weight = tl.exp(row - tl.max(row))
    tl.store(out + at, weight / tl.sum(weight), column < width)


@triton.jit
def cross_entropy(logits, labels, loss, width, BLOCK: tl.constexpr):
    row = logits + tl.program_id(0).to(tl.int64) * width
    peak, total = -float("inf"), 0.0
    for start in range(0, width, BLOCK):
        column = start + tl.arange(0, BLOCK)
        piece = tl.load(row + column, column < width, other=-float("inf")).to(tl.float32)
        higher = tl.maximum(peak, tl.max(piece))
        total = total * tl.exp(peak - higher) + tl.sum(tl.exp(piece - higher))
        peak = higher
    label = tl.load(labels + tl.program_id(0))
    if label < 0:
        tl.store(loss + tl.program_id(0), 0.0)
        return
    tl.store(loss + tl.program_id(0), peak + tl.log(total) - tl.load(row + label).to(tl.float32))


@triton.jit
def layer_norm(x, gain, bias, out, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    live = column < width
    at = tl.program_id(0) * width + column
    row = tl.load(x + at, live, other=0).to(tl.float32)
    centred = tl.where(live, row - tl.sum(row) / width, 0)
    spread = tl.rsqrt(tl.sum(centred * centred) / width + 1e-5)
    tl.store(out + at, centred * spread * tl.load(gain + column, live) + tl.load(bias + column, live), live)


@triton.jit
def rotary(x, cosine, sine, out, ROWS: tl.constexpr, HALF: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    at = row * 2 * HALF + tl.arange(0, 2 * HALF)[None, :]
    even, odd = tl.split(tl.reshape(tl.load(x + at).to(tl.float32), (ROWS, HALF, 2)))
    angle = row * HALF + tl.arange(0, HALF)[None, :]
    c, s = tl.load(cosine + angle), tl.load(sine + angle)
    tl.store(out + at, tl.interleave(even * c - odd * s, even * s + odd * c))


@triton.jit
def transpose(x, out, rows, columns, TILE: tl.constexpr):
    r = tl.program_id(0) * TILE + tl.arange(0, TILE)
    c = tl.program_id(1) * TILE + tl.arange(0, TILE)
    tile = tl.load(x + r[:, None] * columns + c[None, :], (r[:, None] < rows) & (c[None, :] < columns))
    tl.store(out + c[:, None] * rows + r[None, :], tl.trans(tile), (c[:, None] < columns) & (r[None, :] < rows))


@triton.jit
def matmul(
    a,
    b,
    c,
    m,
    n,
    k,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    B_BY_COLUMN: tl.constexpr,
    SUM: tl.constexpr,
    PRECISION: tl.constexpr,
):
    across = tl.cdiv(n, BN)
    row = tl.program_id(0) // across * BM + tl.arange(0, BM)[:, None]
    column = tl.program_id(0) % across * BN + tl.arange(0, BN)[None, :]
    step = tl.arange(0, BK)
    left = a + row * k + step[None, :]
    right = b + (column * k + step[:, None] if B_BY_COLUMN else step[:, None] * n + column)
    total = tl.zeros((BM, BN), SUM)
    for done in range(0, k, BK):
        p = tl.load(left, (row < m) & (step[None, :] < k - done), other=0.0)
        q = tl.load(right, (column < n) & (step[:, None] < k - done), other=0.0)
        total = tl.dot(p, q, total, input_precision=PRECISION, out_dtype=SUM)
        left += BK
        right += BK if B_BY_COLUMN else BK * n
    tl.store(c + row * n + column, total.to(c.dtype.element_ty), (row < m) & (column < n))


@triton.jit
def int4_matmul(a, packed, scales, c, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """Weights of four bits, eight to a word; each program takes one slice of k and adds its part atomically."""
    row = tl.arange(0, BM)[:, None]
    column = tl.program_id(0) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for group in range(tl.program_id(1), k // BK, tl.num_programs(1)):
        step = group * BK + tl.arange(0, BK)
        words = tl.load(packed + step[:, None] // 8 * n + column)
        weight = ((words >> step[:, None] % 8 * 4 & 15) - 8).to(tl.float16) * tl.load(scales + group * n + column)
        total = tl.dot(tl.load(a + row * k + step[None, :]), weight, total)
    tl.atomic_add(c + row * n + column, total, sem="relaxed")


@triton.jit
def scaled_matmul(
    a, a_scale, b, b_scale, c, k, B: tl.constexpr, BK: tl.constexpr, FORMAT: tl.constexpr, PACK: tl.constexpr
):
    side = tl.arange(0, B)
    total = tl.zeros((B, B), tl.float32)
    for done in range(0, k, BK):
        step = done // PACK + tl.arange(0, BK // PACK)
        group = side[:, None] * (k // 32) + done // 32 + tl.arange(0, BK // 32)[None, :]
        total = tl.dot_scaled(
            tl.load(a + side[:, None] * (k // PACK) + step[None, :]),
            tl.load(a_scale + group),
            FORMAT,
            tl.load(b + side[None, :] * (k // PACK) + step[:, None]),
            tl.load(b_scale + group),
            FORMAT,
            total,
        )
    tl.store(c + side[:, None] * B + side[None, :], total)


@triton.jit
def attention(q, k, v, out, length, scale, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr, CAUSAL: tl.constexpr):
    head = tl.program_id(1) * length * D
    row = tl.program_id(0) * BM + tl.arange(0, BM)
    depth = tl.arange(0, D)
    query = tl.load(q + head + row[:, None] * D + depth[None, :])
    peak = tl.full((BM,), -float("inf"), tl.float32)
    mass = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * BM if CAUSAL else length, BN):
        key = start + tl.arange(0, BN)
        score = tl.dot(query, tl.load(k + head + key[None, :] * D + depth[:, None])) * (scale * 1.4426950408889634)
        if CAUSAL:
            score = tl.where(key[None, :] <= row[:, None], score, -float("inf"))
        higher = tl.maximum(peak, tl.max(score, 1))
        weight = tl.exp2(score - higher[:, None])
        fade = tl.exp2(peak - higher)
        mass = mass * fade + tl.sum(weight, 1)
        total = tl.dot(
            weight.to(query.dtype), tl.load(v + head + key[:, None] * D + depth[None, :]), total * fade[:, None]
        )
        peak = higher
    tl.store(out + head + row[:, None] * D + depth[None, :], total / mass[:, None])


@triton.jit
def histogram(x, counts, n, BLOCK: tl.constexpr, BINS: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(counts + tl.arange(0, BINS), tl.histogram(tl.load(x + at, at < n), BINS, at < n))


@triton.jit
def scatter(index, x, sums, peaks, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    slot, value = tl.load(index + at, at < n), tl.load(x + at, at < n)
    tl.atomic_add(sums + slot, value, at < n, sem="relaxed")
    tl.atomic_max(peaks + slot, value.to(tl.float32), at < n)


@triton.jit
def locked_sum(x, lock, total, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    mine = tl.load(x + tl.program_id(0) * BLOCK + column)
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    tl.store(total + column, tl.load(total + column, volatile=True) + mine)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def compose(first_scale, first_shift, second_scale, second_shift):
    return first_scale * second_scale, first_shift * second_scale + second_shift


@triton.jit
def scan(decay, x, state, counts, running, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(state + at, tl.associative_scan((tl.load(decay + at), tl.load(x + at)), 0, compose)[1])
    tl.store(running + at, tl.cumsum(tl.load(counts + at), 0, reverse=True))


@triton.jit
def argmax(x, best, where, width, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    column = tl.arange(0, BLOCK)[None, :]
    value, index = tl.max(
        tl.load(x + row[:, None] * width + column, column < width, other=-float("inf")), 1, return_indices=True
    )
    tl.store(best + row, value)
    tl.store(where + row, index)


@triton.jit
def sort(x, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.sort(tl.load(x + at), descending=True))


@triton.jit
def library_math(x, out, N: tl.constexpr):
    at = tl.arange(0, N)
    value = tl.load(x + at)
    tl.store(out + at, libdevice.tanh(value))
    tl.store(out + N + at, libdevice.erf(value))
    tl.store(out + 2 * N + at, libdevice.pow(tl.abs(value), value))
    tl.store(out + 3 * N + at, libdevice.atan2(value, 1 - value))
    tl.store(out + 4 * N + at, libdevice.log1p(value * value))
    tl.store(out + 5 * N + at, tl.sin(value * 1024))
    tl.store(out + 6 * N + at, libdevice.lgamma(tl.abs(value) + 3))
    tl.store(out + 7 * N + at, libdevice.fmod(value * 8, value * 0 + 3))


@triton.jit
def quantise(x, out, back, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    narrow = tl.clamp(tl.load(x + at).to(tl.float32) * 64, -224.0, 224.0).to(out.dtype.element_ty)
    tl.store(out + at, narrow)
    tl.store(back + at, narrow.to(tl.float16))


@triton.jit
def noise(out, seed, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.randint(seed, at))


@triton.jit(noinline=True)
def store_steps(out, start):
    steps = 0
    while start != 1:
        start = tl.where(start % 2 == 0, start // 2, 3 * start + 1)
        steps += 1
    tl.store(out, steps)


@triton.jit
def calls(x, out):
    store_steps(out + tl.program_id(0), tl.load(x + tl.program_id(0)))


@triton.jit
def printing(x, BLOCK: tl.constexpr):
    tl.device_print("x", tl.load(x + tl.arange(0, BLOCK)))


@triton.jit
def checked_gather(table, index, out, size, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    slot = tl.load(index + at)
    tl.device_assert((slot >= 0) & (slot < size), "the index is outside the table")
    tl.store(out + at, tl.load(table + slot))


@triton.jit
def byte_swap(x, out, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(
        out + at,
        tl.inline_asm_elementwise(
            "v_perm_b32 $0, $1, $1, $2", "=v,v,s", [tl.load(x + at), 0x00010203], tl.int32, True, 1
        ),
    )


@triton.jit
def attention_gradient(
    q,
    k,
    v,
    slope,
    log_mass,
    offset,
    k_slope,
    v_slope,
    length,
    scale,
    BM: tl.constexpr,
    BN: tl.constexpr,
    D: tl.constexpr,
):
    """The gradients of the keys and values, with two accumulators and four products in the loop."""
    depth = tl.arange(0, D)[None, :]
    mine = (tl.program_id(0) * BN + tl.arange(0, BN))[:, None] * D + depth
    keys, values = tl.load(k + mine), tl.load(v + mine)
    for_keys, for_values = tl.zeros((BN, D), tl.float32), tl.zeros((BN, D), tl.float32)
    for start in range(0, length, BM):
        row = start + tl.arange(0, BM)
        query, incoming = tl.load(q + row[:, None] * D + depth), tl.load(slope + row[:, None] * D + depth)
        weight = tl.exp(tl.dot(keys, tl.trans(query)) * scale - tl.load(log_mass + row)[None, :])
        for_values = tl.dot(weight.to(keys.dtype), incoming, for_values)
        change = weight * (tl.dot(values, tl.trans(incoming)) - tl.load(offset + row)[None, :])
        for_keys = tl.dot(change.to(keys.dtype), query, for_keys)
    tl.store(k_slope + mine, for_keys * scale)
    tl.store(v_slope + mine, for_values)


@dataclass
class Out:
    """A buffer that starts as zeros and must end as `want`."""

    want: np.ndarray
    rel: float = 0
    abs: float = 0


@dataclass
class Case:
    name: str
    kernel: triton.JITFunction
    programs: tuple[int, ...]
    args: list[np.ndarray | Out | int | float]
    constants: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    chips: tuple[str, ...] = CHIPS
    knobs: dict[str, bool] = field(default_factory=dict)
    small_buffers: bool = True  # what Triton assumes for tensors under 2 GiB; it then uses buffer instructions
    runs: bool = True


def normal(dtype: Any, *shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def whole(dtype: Any, low: int, high: int, *shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).integers(low, high, shape).astype(dtype)


def wide(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float64)


def softmax_of(x: np.ndarray) -> np.ndarray:
    weight = np.exp(x - x.max(-1, keepdims=True))
    return weight / weight.sum(-1, keepdims=True)


def philox(seed: int, count: int) -> np.ndarray:
    word, shift = np.uint64(0xFFFFFFFF), np.uint64(32)
    c = [np.arange(count, dtype=np.uint64)] + [np.zeros(count, np.uint64)] * 3
    low, high = np.uint64(seed), np.uint64(0)
    for _ in range(10):
        p, q = c[0] * np.uint64(0xD2511F53), c[2] * np.uint64(0xCD9E8D57)
        c = [q >> shift ^ c[1] ^ low, q & word, p >> shift ^ c[3] ^ high, p & word]
        low, high = low + np.uint64(0x9E3779B9) & word, high + np.uint64(0xBB67AE85) & word
    return c[0].astype(np.uint32)


def collatz(start: int) -> int:
    return 0 if start == 1 else 1 + collatz(3 * start + 1 if start % 2 else start // 2)


def row_cases() -> Iterator[Case]:
    x, y = normal(np.float32, 2000), normal(np.float32, 2000, seed=1)
    for name, small in ("axpy", True), ("axpy_global", False):
        yield Case(name, axpy, (2,), [x, y, Out(2 * x + y), 2.0, 2000], {"BLOCK": 1024}, small_buffers=small)
    x = whole(np.int8, -128, 128, 3001)
    yield Case("streaming_copy", streaming_copy, (2,), [x, Out(x), 3001], {"BLOCK": 512})
    x = normal(np.float16, 4, 781)
    yield Case(
        "softmax", softmax, (4,), [x, Out(softmax_of(wide(x)).astype(np.float16), 2e-3, 1e-7), 781], {"BLOCK": 1024}
    )
    x, labels = normal(BF16, 3, 2512), np.array([7, -100, 2511])
    loss = np.where(labels < 0, 0, -np.log(softmax_of(wide(x))[range(3), labels])).astype(np.float32)
    yield Case(
        "cross_entropy", cross_entropy, (3,), [x, labels, Out(loss, 1e-5), 2512], {"BLOCK": 1024}, small_buffers=False
    )
    x, gain, bias = normal(BF16, 4, 1536), normal(BF16, 1536), normal(BF16, 1536, seed=1)
    want = (wide(x) - wide(x).mean(1, keepdims=True)) / np.sqrt(wide(x).var(1, keepdims=True) + 1e-5) * wide(
        gain
    ) + wide(bias)
    yield Case(
        "layer_norm", layer_norm, (4,), [x, gain, bias, Out(want.astype(BF16), 1e-2, 1e-4), 1536], {"BLOCK": 2048}
    )
    x, angle = normal(np.float16, 32, 64), normal(np.float32, 32, 32)
    turned = (wide(x).view(np.complex128) * np.exp(1j * angle)).view(np.float64).astype(np.float16)
    yield Case(
        "rotary", rotary, (2,), [x, np.cos(angle), np.sin(angle), Out(turned, 2e-3, 1e-5)], {"ROWS": 16, "HALF": 32}
    )
    x = whole(np.int16, -999, 999, 80, 112)
    yield Case("transpose", transpose, (2, 2), [x, Out(x.T), 80, 112], {"TILE": 64})
    x = whole(np.int32, 0, 64, 1500)
    yield Case(
        "histogram", histogram, (3,), [x, Out(np.bincount(x).astype(np.int32)), 1500], {"BLOCK": 512, "BINS": 64}
    )
    for name, dtype in ("f32", np.float32), ("f16", np.float16), ("bf16", BF16), ("f64", np.float64):
        index, x = whole(np.int32, 0, 40, 500), whole(dtype, -3, 8, 500)
        peaks = np.zeros(40, np.float32)
        np.maximum.at(peaks, index, x.astype(np.float32))
        yield Case(
            f"scatter_{name}",
            scatter,
            (1,),
            [index, x, Out(np.bincount(index, wide(x)).astype(dtype)), Out(peaks), 500],
            {"BLOCK": 512},
        )
    x = whole(np.float32, -9, 9, 3, 256)
    yield Case("locked_sum", locked_sum, (3,), [x, Out(np.zeros(1, np.int32)), Out(x.sum(0))], {"BLOCK": 256})
    decay, x, counts = (
        np.tanh(normal(np.float32, 2, 1024)),
        normal(np.float32, 2, 1024, seed=1),
        whole(np.int64, 0, 2**40, 2, 1024),
    )
    state = wide(x)
    for at in range(1, 1024):
        state[:, at] += state[:, at - 1] * decay[:, at]
    yield Case(
        "scan",
        scan,
        (2,),
        [decay, x, Out(state.astype(np.float32), 1e-5, 1e-5), counts, Out(counts[:, ::-1].cumsum(1)[:, ::-1])],
        {"BLOCK": 1024},
    )
    x = normal(np.float32, 8, 500)
    yield Case(
        "argmax", argmax, (2,), [x, Out(x.max(1)), Out(x.argmax(1).astype(np.int32)), 500], {"ROWS": 4, "BLOCK": 512}
    )
    x = normal(np.float32, 2, 512)
    yield Case("sort", sort, (2,), [x, Out(-np.sort(-x))], {"BLOCK": 512})
    for name, dtype, error in ("f32", np.float32, 2e-6), ("f64", np.float64, 1e-13):
        x = normal(dtype, 256)
        v = wide(x)
        want = np.stack(
            [
                np.tanh(v),
                np.vectorize(math.erf)(v),
                np.abs(v) ** v,
                np.arctan2(v, wide(1 - x)),
                np.log1p(v * v),
                np.sin(v * 1024),
                np.vectorize(math.lgamma)(np.abs(v) + 3),
                np.fmod(v * 8, 3),
            ]
        )
        yield Case(f"library_math_{name}", library_math, (1,), [x, Out(want.astype(dtype), error, error)], {"N": 256})
    for name, dtype in ("e4m3", E4M3), ("e4m3fnuz", E4M3_FNUZ), ("e5m2", E5M2):
        x = normal(BF16, 1024)
        narrow = np.clip(x.astype(np.float32) * 64, -224, 224).astype(dtype)
        yield Case(
            f"quantise_{name}",
            quantise,
            (1,),
            [x, Out(narrow), Out(narrow.astype(np.float16))],
            {"BLOCK": 1024},
            chips=("gfx942",) if dtype is E4M3_FNUZ else CHIPS,
        )
    yield Case("noise", noise, (1,), [Out(philox(12345, 1024)), 12345], {"BLOCK": 1024})
    x = np.array([1, 6, 27, 97], np.int32)
    yield Case(
        "calls", calls, (4,), [x, Out(np.array([collatz(int(start)) for start in x], np.int32))], small_buffers=False
    )
    x = whole(np.int32, -(2**31), 2**31, 256)
    yield Case("byte_swap", byte_swap, (1,), [x, Out(x.byteswap())], {"BLOCK": 256})
    yield Case("printing", printing, (1,), [normal(np.float32, 64)], {"BLOCK": 64}, {"num_warps": 1}, runs=False)
    table, index = normal(np.float32, 100), whole(np.int32, 0, 100, 256)
    yield Case(
        "checked_gather", checked_gather, (1,), [table, index, Out(table[index]), 100], {"BLOCK": 256}, {"debug": True}
    )


def matmul_case(
    name: str,
    dtype: Any,
    tile: tuple[int, int, int],
    warps: int,
    stages: int,
    by_column: bool = True,
    precision: str = "ieee",
    options: dict[str, Any] | None = None,
    **rest: Any,
) -> Case:
    m, n, k = 112, 96, 208
    a, b = (
        whole(dtype, -3, 4, m, k),
        whole(dtype, -3, 4, k, n),
    )  # small whole numbers, so that every order of the sum is exact
    result, total = {
        np.int8: (np.int32, tl.int32),
        np.float64: (np.float64, tl.float64),
        np.float32: (np.float32, tl.float32),
        BF16: (BF16, tl.float32),
    }.get(dtype, (np.float16, tl.float32))
    return Case(
        f"matmul_{name}_{'x'.join(map(str, tile))}_s{stages}",
        matmul,
        (triton.cdiv(m, tile[0]) * triton.cdiv(n, tile[1]),),
        [a, b.T if by_column else b, Out((wide(a) @ wide(b) + 0.0).astype(result)), m, n, k],
        {
            **dict(zip(("BM", "BN", "BK"), tile, strict=False)),
            "B_BY_COLUMN": by_column,
            "SUM": total,
            "PRECISION": precision,
        },
        {"num_warps": warps, "num_stages": stages, **(options or {})},
        **rest,
    )


def attention_case(
    name: str, dtype: Any, rows: int, keys: int, depth: int, causal: bool, options: dict[str, Any], **rest: Any
) -> Case:
    q, k, v = (normal(dtype, 128, depth, seed=seed) for seed in range(3))
    score = np.where(np.tri(128) + (not causal), wide(q) @ wide(k).T / 8, -np.inf)
    error = 2e-2 if dtype is BF16 else 3e-3
    return Case(
        f"attention_{name}",
        attention,
        (128 // rows, 1),
        [q, k, v, Out((softmax_of(score) @ wide(v)).astype(dtype), error, error), 128, 0.125],
        {"BM": rows, "BN": keys, "D": depth, "CAUSAL": causal},
        options,
        **rest,
    )


def matrix_cases() -> Iterator[Case]:
    yield matmul_case("f16", np.float16, (32, 32, 32), 2, 1)
    yield matmul_case("f16_nn", np.float16, (64, 64, 32), 4, 3, by_column=False)
    yield matmul_case("f16", np.float16, (128, 128, 64), 4, 2)
    yield matmul_case("f16_global", np.float16, (128, 128, 32), 4, 2, small_buffers=False)
    yield matmul_case("f16", np.float16, (256, 256, 64), 8, 2, options={"matrix_instr_nonkdim": 16}, chips=CDNA)
    yield matmul_case("f16_waves", np.float16, (128, 64, 32), 4, 2, options={"waves_per_eu": 3})
    yield matmul_case("f16_async", np.float16, (128, 128, 64), 4, 2, chips=("gfx950",), knobs={"use_async_copy": True})
    yield matmul_case(
        "f16_async",
        np.float16,
        (64, 64, 64),
        4,
        2,
        chips=("gfx1250",),
        knobs={"use_async_copy": True},
        small_buffers=False,
    )
    yield matmul_case(
        "f16_async_global",
        np.float16,
        (128, 128, 64),
        4,
        2,
        chips=("gfx950",),
        knobs={"use_async_copy": True},
        small_buffers=False,
    )
    yield matmul_case("bf16_nn", BF16, (128, 128, 32), 8, 2, by_column=False)
    yield matmul_case("i8", np.int8, (64, 64, 64), 4, 2)
    yield matmul_case("f32", np.float32, (64, 64, 16), 4, 2, by_column=False)
    yield matmul_case("tf32", np.float32, (64, 64, 32), 4, 2, precision="tf32", chips=("gfx942",))
    yield matmul_case("f64", np.float64, (32, 32, 16), 4, 2, chips=CDNA)
    yield matmul_case("e4m3", E4M3, (128, 128, 128), 8, 2, chips=("gfx950", "gfx1200"))
    yield matmul_case("e4m3fnuz", E4M3_FNUZ, (128, 128, 64), 4, 2, chips=("gfx942",))
    yield matmul_case("e5m2", E5M2, (64, 64, 64), 4, 2)
    a, words, scales = (
        whole(np.float16, -3, 4, 16, 256),
        whole(np.int32, -(2**31), 2**31, 32, 64),
        whole(np.float16, 1, 4, 4, 64) / 4,
    )
    weight = ((words.repeat(8, 0) >> np.arange(256)[:, None] % 8 * 4 & 15) - 8) * wide(scales).repeat(64, 0)
    yield Case(
        "int4_matmul",
        int4_matmul,
        (1, 2),
        [a, words, scales, Out((wide(a) @ weight + 0.0).astype(np.float32)), 64, 256],
        {"BM": 16, "BN": 64, "BK": 64},
    )
    e2m1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
    for name, pack in ("e2m1", 2), ("e4m3", 1):
        stored = [
            whole(np.uint8, 0, 256, 64, 128, seed=s) if pack == 2 else whole(E4M3, -4, 5, 64, 256, seed=s)
            for s in (0, 1)
        ]
        scale = [whole(np.uint8, 126, 129, 64, 8, seed=s) for s in (0, 1)]
        a, b = (
            (e2m1[np.stack([x & 15, x >> 4], -1).reshape(64, 256)] if pack == 2 else wide(x))
            * 2 ** (wide(s) - 127).repeat(32, 1)
            for x, s in zip(stored, scale, strict=False)
        )
        yield Case(
            f"scaled_matmul_{name}",
            scaled_matmul,
            (1,),
            [stored[0], scale[0], stored[1], scale[1], Out((a @ b.T).astype(np.float32), 1e-6, 1e-6), 256],
            {"B": 64, "BK": 128, "FORMAT": name, "PACK": pack},
            chips=("gfx950",),
        )
    yield attention_case("f16_d64", np.float16, 64, 32, 64, False, {"num_stages": 1})
    yield attention_case("bf16_d128_causal", BF16, 128, 64, 128, True, {"num_stages": 1, "waves_per_eu": 2})
    yield attention_case(
        "f16_d128_hinted", np.float16, 128, 64, 128, False, {"schedule_hint": "attention"}, chips=CDNA[1:]
    )
    yield attention_case(
        "f16_d64_ilp",
        np.float16,
        64,
        64,
        64,
        True,
        {"schedule_hint": "memory-bound-attention", "allow_flush_denorm": True},
        chips=("gfx942",),
    )
    q, k, v, slope = (normal(np.float16, 128, 64, seed=seed) for seed in range(4))
    score = wide(q) @ wide(k).T / 8
    weight = softmax_of(score)
    offset = (weight @ wide(v) * slope).sum(1)
    for_keys = (weight * (wide(slope) @ wide(v).T - offset[:, None])).T @ wide(q) / 8
    yield Case(
        "attention_gradient",
        attention_gradient,
        (1,),
        [
            q,
            k,
            v,
            slope,
            np.log(np.exp(score).sum(1)).astype(np.float32),
            offset.astype(np.float32),
            Out(for_keys.astype(np.float16), 3e-3, 3e-3),
            Out((weight.T @ wide(slope)).astype(np.float16), 3e-3, 3e-3),
            128,
            0.125,
        ],
        {"BM": 32, "BN": 128, "D": 64},
        {"num_stages": 1},
    )
    yield matmul_case(
        "f16_other", np.float16, (64, 64, 64), 4, 2, by_column=False, chips=("gfx908", "gfx1030", "gfx1151", "gfx1250")
    )


def cases() -> Iterator[Case]:
    yield from row_cases()
    yield from matrix_cases()


def compile_case(case: Case, chip: str) -> CompiledKernel:
    """Compile with the specialisations that a launch with these arguments would make."""
    signature, attributes = {}, {}
    for position, (name, arg) in enumerate(zip(case.kernel.arg_names, case.args, strict=False)):
        if isinstance(arg, (int, float)):
            signature[name] = "i32" if isinstance(arg, int) else "fp32"
            attributes[position,] = [["tt.divisibility", 16]] * (isinstance(arg, int) and arg % 16 == 0)
        else:
            signature[name] = "*" + TYPES[(arg.want if isinstance(arg, Out) else arg).dtype.name][0]
            attributes[position,] = [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * case.small_buffers
    source = ASTSource(case.kernel, signature | dict.fromkeys(case.constants, "constexpr"), case.constants, attributes)
    with triton.knobs.amd.scope():
        for name, value in case.knobs.items():
            setattr(triton.knobs.amd, name, value)
        return triton.compile(source, GPUTarget("hip", chip, 64 if chip.startswith("gfx9") else 32), case.options)


def arguments(case: Case) -> list[Any]:
    """Returns fresh arguments for a launch."""
    return [
        np.zeros_like(a.want, order="C") if isinstance(a, Out) else a.copy() if isinstance(a, np.ndarray) else a
        for a in case.args
    ]
