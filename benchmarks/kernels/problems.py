"""For each kernel: its data, the answer by NumPy, and how the hand-written version is launched."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from accforge.executor.run.json_arrays import Array

_THREADS = 256
_RESIDENT_BLOCKS = 2048
_NBODY_CHECKED = 64

Random = np.random.Generator
Values = dict[str, Array | int | float]


@dataclass(frozen=True)
class Problem:
    """`values` has the arguments of both versions by name, subscripted as in Fortran.

    `expected` is the value `result` after a number of rounds, or its first rows.
    """

    values: Values
    result: str
    expected: Callable[[int], Array]
    grid: tuple[int, int, int]
    block: tuple[int, int, int] = (_THREADS, 1, 1)
    # What one round must read and write, for a kernel that is compared with the bandwidth of a copy.
    streamed_bytes: int = 0


def _count_blocks(count: int, size: int = _THREADS) -> int:
    return -(-count // size)


def build_copy_problem(random: Random, n: int) -> Problem:
    source = random.random(n)
    values: Values = {"pairs": n // 2, "to": np.zeros(n), "from": source}
    return Problem(values, "to", lambda _: source, (_count_blocks(n // 2), 1, 1), streamed_bytes=16 * n)


def build_triad_problem(random: Random, n: int) -> Problem:
    b, c = random.random(n), random.random(n)
    values: Values = {"n": n, "s": 3.0, "a": np.zeros(n), "b": b, "c": c}
    return Problem(values, "a", lambda _: b + 3 * c, (_count_blocks(n), 1, 1), streamed_bytes=24 * n)


def build_dot_problem(random: Random, n: int) -> Problem:
    x, y = random.random(n), random.random(n)
    values: Values = {"n": n, "x": x, "y": y, "total": np.zeros(())}
    grid = (min(_count_blocks(n), _RESIDENT_BLOCKS), 1, 1)
    return Problem(values, "total", lambda rounds: np.asarray(rounds * (x @ y)), grid, streamed_bytes=16 * n)


def build_stencil2d_problem(random: Random, side: int) -> Problem:
    nx, ny = side, side + 3
    u = random.random((nx, ny))
    v = np.pad(0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]), 1)
    grid = (_count_blocks(nx - 2, 64), _count_blocks(ny - 2, 4), 1)
    return Problem({"nx": nx, "ny": ny, "u": u, "v": np.zeros_like(u)}, "v", lambda _: v, grid, (64, 4, 1))


def build_stencil3d_problem(random: Random, side: int) -> Problem:
    nx, ny, nz = side, side + 1, side + 3
    u = random.random((nx, ny, nz))
    neighbor_sum = sum(np.roll(u, shift, axis) for axis in range(3) for shift in (1, -1))
    v = np.pad((neighbor_sum - 6 * u)[1:-1, 1:-1, 1:-1], 1)
    grid = (_count_blocks(nx - 2, 64), _count_blocks(ny - 2, 4), nz - 2)
    return Problem({"nx": nx, "ny": ny, "u": u, "v": np.zeros_like(u)}, "v", lambda _: v, grid, (64, 4, 1))


def build_transpose_problem(random: Random, side: int) -> Problem:
    m, n = side, side + 32
    a, grid = random.random((m, n)), (_count_blocks(m, 32), _count_blocks(n, 32), 1)
    return Problem({"m": m, "n": n, "a": a, "b": np.zeros((n, m))}, "b", lambda _: a.T, grid, (32, 8, 1))


def build_matvec_problem(random: Random, m: int) -> Problem:
    n = min(m + 7, 256)
    a, x = random.random((m, n)), random.random(n)
    return Problem({"m": m, "n": n, "a": a, "x": x, "y": np.zeros(m)}, "y", lambda _: a @ x, (_count_blocks(m), 1, 1))


def build_csr_problem(random: Random, rows: int) -> Problem:
    """Rows have up to 96 entries, near the diagonal."""
    lengths = random.integers(0, 97, rows)
    row = np.repeat(np.arange(rows), lengths)
    column = (row + random.integers(-500, 500, row.size)) % rows
    entry, x = random.random(row.size), random.random(rows)
    start = np.concatenate([[0], lengths.cumsum()])
    subscripts = {"start": (start + 1).astype(np.int32), "column": (column + 1).astype(np.int32)}
    y = np.bincount(row, entry * x[column], rows)
    values: Values = {"rows": rows, **subscripts, "entry": entry, "x": x, "y": np.zeros(rows)}
    return Problem(values, "y", lambda _: y, (_count_blocks(rows, 8), 1, 1), (32, 8, 1))


def build_histogram_problem(random: Random, n: int) -> Problem:
    bins = n // 64
    keys = random.integers(1, bins + 1, n, np.int32)
    values: Values = {"n": n, "keys": keys, "counts": np.zeros(bins, np.int32)}
    return Problem(
        values, "counts", lambda rounds: rounds * np.bincount(keys - 1, minlength=bins), (_count_blocks(n), 1, 1)
    )


def build_nbody_problem(random: Random, n: int) -> Problem:
    body = random.random((n, 4), np.float32)
    displacement = body[None, :, :3].astype(float) - body[:_NBODY_CHECKED, None, :3]
    weight = body[:, 3] * ((displacement**2).sum(axis=2) + 0.01) ** -1.5
    acceleration = (weight[:, :, None] * displacement).sum(axis=1)
    return Problem(
        {"n": n, "body": body, "pull": np.zeros((n, 3), np.float32)},
        "pull",
        lambda _: acceleration,
        (_count_blocks(n), 1, 1),
    )


# Each kernel's factory, a size for the emulator, and one that is far larger than a GPU's cache.
PROBLEMS: dict[str, tuple[Callable[[Random, int], Problem], int, int]] = {
    "copy": (build_copy_problem, 1000, 1 << 26),
    "triad": (build_triad_problem, 1000, 1 << 26),
    "dot": (build_dot_problem, 1000, 1 << 26),
    "stencil2d": (build_stencil2d_problem, 70, 8192),
    "stencil3d": (build_stencil3d_problem, 12, 384),
    "transpose": (build_transpose_problem, 37, 8192),
    "matvec": (build_matvec_problem, 40, 1 << 18),
    "csr": (build_csr_problem, 21, 1 << 20),
    "histogram": (build_histogram_problem, 1000, 1 << 26),
    "nbody": (build_nbody_problem, 50, 1 << 17),
}


def make_problem(name: str, *, is_large: bool) -> Problem:
    factory, small, large = PROBLEMS[name]
    return factory(np.random.default_rng(0), large if is_large else small)
