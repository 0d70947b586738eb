"""Device code is compiled at the link, but builds often give `--gpu-arch` only to the compiler. So objects note it."""

import re
from collections.abc import Iterable
from mmap import mmap

from accforge.cli.fc.errors import BuildError
from accforge.common.targets import DEFAULT_TARGET, OLDEST_TARGET

_SYMBOL_PREFIX = "accforge_gpu_arch_"
_TARGET_MARKER = re.compile(_SYMBOL_PREFIX.encode() + rb"(sm_\d+a?)\0")


def add_target_marker(host_ir: bytes, target: str) -> bytes:
    """The marker is the name of a symbol, appended to the module."""
    body, brace, locations = host_ir.rpartition(b"\n}")
    return (
        body + f"\n  llvm.mlir.global weak constant @{_SYMBOL_PREFIX}{target}(0 : i8) : i8".encode() + brace + locations
    )


def find_link_targets(inputs: Iterable[mmap]) -> list[str]:
    """The architecture that `inputs` note. Without one, the PTX of the oldest serves each GPU that has no cubin."""
    targets = sorted({target.decode() for content in inputs for target in _TARGET_MARKER.findall(content)})
    if len(targets) > 1:
        raise BuildError(f"the objects were compiled for {' and '.join(targets)}; link with --gpu-arch to choose one")
    return targets or [DEFAULT_TARGET, OLDEST_TARGET]
