"""Raise the recursion limit for deeply nested IR."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from accforge.common.messages import CompileError

MAX_NESTING = 256
_FRAMES_PER_LEVEL = 32
_CALLER_FRAMES = 1000


@contextmanager
def deep_recursion(max_nesting: int = MAX_NESTING) -> Iterator[None]:
    """Allow recursion over IR nested `max_nesting` deep, and convert a `RecursionError` to a `limit` failure.

    The interpreter's limit is shared by all threads, so it is raised and never lowered again.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _CALLER_FRAMES + _FRAMES_PER_LEVEL * max_nesting))
    try:
        yield
    except RecursionError as error:
        from accforge.ir.stack_overflow import (
            create_overflow_diagnostic,  # A client imports this module, and must not load xDSL.
        )

        raise CompileError("limit", create_overflow_diagnostic(error)) from None
