"""Pause or throttle Python's cyclic garbage collector during work that allocates many long-lived objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_gc() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


# Python's default is 700. Erased ops form reference cycles, so a long pipeline still needs periodic collections.
_GC_THRESHOLD = 200_000


def raise_gc_threshold() -> None:
    gc.set_threshold(_GC_THRESHOLD)


@contextmanager
def throttle_gc() -> Iterator[None]:
    thresholds = gc.get_threshold()
    raise_gc_threshold()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
