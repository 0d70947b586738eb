"""The names of architectures and compilers. The API process imports this, so it loads no compiler and no IR."""

from typing import Literal

CompilerName = Literal["nvrtc", "pycuda"]

# What CUDA 13.0 compiles for. An `a` target adds the features that only that one architecture has.
TARGETS = (
    *("sm_75", "sm_80", "sm_86", "sm_87", "sm_88", "sm_89", "sm_90", "sm_90a"),
    *("sm_100", "sm_100a", "sm_103", "sm_103a", "sm_110", "sm_110a", "sm_120", "sm_120a", "sm_121", "sm_121a"),
)
DEFAULT_TARGET = "sm_90"
OLDEST_TARGET = TARGETS[0]


def format_unknown_target_error(target: str) -> str:
    return f"unknown target {target!r}; choose from {', '.join(TARGETS)}"
