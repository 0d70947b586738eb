"""Process-wide memoization that must not outlive a job.

A worker does the jobs of all API keys. A function whose arguments come from the input uses a decorator from here, not
`functools.cache`, so that the input neither stays in memory nor counts against a later job's memory limit.
"""

from collections.abc import Callable
from functools import _lru_cache_wrapper, lru_cache

lazy from xdsl.dialects.builtin import UnregisteredOp

_MAX_ENTRIES = 4096
_job_caches: list[_lru_cache_wrapper[object]] = []
_op_class_caches: list[_lru_cache_wrapper[object]] = []


def cache_per_job[T](function: Callable[..., T]) -> _lru_cache_wrapper[T]:
    cached = lru_cache(_MAX_ENTRIES)(function)
    _job_caches.append(cached)
    return cached


def cache_per_op_class[T](function: Callable[..., T]) -> _lru_cache_wrapper[T]:
    """Cache across jobs.

    Cleared after a job with an unregistered op, because xDSL creates a class for each such name.
    """
    cached = lru_cache(_MAX_ENTRIES)(function)
    _op_class_caches.append(cached)
    return cached


def clear_job_caches() -> None:
    for cached in _job_caches + (_op_class_caches if UnregisteredOp.__subclasses__() else []):
        cached.cache_clear()
