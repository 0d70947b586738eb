"""Limits on the data that one job may produce from its input. Every layer may import this module."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class SizeLimits:
    """The sizes are in bytes. docs/operators/service.md says what each one counts."""

    max_parts: int = 10_000
    max_steps: int = 50_000
    max_diagnostics: int = 50_000
    max_expansion: int = 256 << 20
    max_output: int = 128 << 20
    max_stored: int = 1 << 30


# For the library and `accforge-opt`, which store nothing and run on their user's own machine.
LOCAL_SIZE_LIMITS = SizeLimits(sys.maxsize, sys.maxsize, sys.maxsize, 1 << 30, sys.maxsize, sys.maxsize)


def format_size(size: int) -> str:
    """Format `size` exactly, in the largest unit that divides it."""
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size % (1 << shift) == 0:
            return f"{size >> shift} {unit}"
    return f"{size} bytes"
