"""Tune a worker's allocators for one short job after another."""

import ctypes
import gc

from accforge.ir.garbage_collection import raise_gc_threshold

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_TRIM_THRESHOLD_BYTES = 24 << 20


def tune_heap() -> None:
    """By default glibc hands NVRTC's memory back after each call, and the next call faults every page in again."""
    raise_gc_threshold()
    if (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)) is not None:
        mallopt(_M_TRIM_THRESHOLD, _TRIM_THRESHOLD_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _TRIM_THRESHOLD_BYTES // 2)


def release_garbage() -> None:
    """IR is cyclic, and a few objects can hold megabytes. With the heap frozen, this visits only the job's objects."""
    while gc.collect():  # A weak dictionary releases its values only after its keys were collected.
        pass
