"""The resource limits of a run, and the size limits of its job."""

from dataclasses import dataclass, field

from accforge.common.size_limits import SizeLimits


@dataclass(frozen=True)
class Limits:
    """`memory_bytes` applies to the host and to the device separately.

    `confined=False` disables the system-call filter.
    """

    seconds: float = 60
    memory_bytes: int = 2 << 30
    stdout_bytes: int = 1 << 20
    output_bytes: int = 256 << 20
    confined: bool = True
    sizes: SizeLimits = field(default_factory=SizeLimits)
