"""The CUDA compiler interface: from CUDA C++ to PTX, a cubin and each kernel's resource usage."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from accforge.common.targets import TARGETS, CompilerName, format_unknown_target_error
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.locations import Position

# `-v` makes ptxas report registers, shared memory and spills.
COMMON_OPTIONS = ("-std=c++17", "-lineinfo", "--ptxas-options=-v")

_RELATIVE_LINE_DIRECTIVE = re.compile(r'^([ \t]*#line \d+ ")(?!/)', re.MULTILINE)
_ERROR_LINE = re.compile(r"^(?:/?(?P<file>.+)\((?P<line>\d+)\):| *ptxas.*?) (?:error|fatal) *: (?P<text>.+)$", re.M)
_HARDWARE_LIMIT = re.compile(r"too much|too many|parameter space overflowed|exceeds", re.IGNORECASE)


@dataclass(frozen=True)
class KernelResources:
    registers: int
    shared_bytes: int
    spill_bytes: int


@dataclass(frozen=True)
class DeviceBinary:
    ptx: str
    cubin: bytes
    resources: dict[str, KernelResources]


class Compiler(ABC):
    name: ClassVar[CompilerName]

    def compile(self, source: str, target: str) -> DeviceBinary:
        """The same source and target give the same bytes. Raises CompileError."""
        if target not in TARGETS:
            raise CompileError("input", Diagnostic("error", format_unknown_target_error(target)))
        ptx, cubin, log = self._run_compiler(_make_line_paths_absolute(source), target)
        return DeviceBinary(ptx, cubin, _parse_resources(log))

    def compile_for_targets(self, source: str, targets: Sequence[str]) -> Iterator[DeviceBinary]:
        """Yield a binary for each of `targets` in order, and raise at the first failure."""
        return (self.compile(source, target) for target in targets)

    @abstractmethod
    def _run_compiler(self, source: str, target: str) -> tuple[str, bytes, str]:
        """Return the PTX, the cubin and the compiler's log."""


def create_compile_error(log: str) -> CompileError:
    """Return the error for a failed compilation. It is internal, unless the kernel exceeds a hardware limit."""
    diagnostics = [
        Diagnostic(
            "error",
            f"the CUDA compiler rejected the kernel: {match['text']}",
            Position(match["file"], int(match["line"]), 1) if match["file"] else None,
        )
        for match in _ERROR_LINE.finditer(log)
    ] or [Diagnostic("error", f"the CUDA compiler failed: {log.strip()}")]
    exceeds_limit = any(_HARDWARE_LIMIT.search(diagnostic.message) for diagnostic in diagnostics)
    return CompileError("limit" if exceeds_limit else "internal", *diagnostics)


def _make_line_paths_absolute(source: str) -> str:
    """Both compilers put the working directory in front of a relative file name, which would reach the cubin."""
    return '#line 1 "/kernels.cu"\n' + _RELATIVE_LINE_DIRECTIVE.sub(r"\1/", source)


def _parse_resources(log: str) -> dict[str, KernelResources]:
    resources = {}
    for section in log.split("Compiling entry function '")[1:]:
        symbol, _, report = section.partition("'")
        resources[symbol] = KernelResources(
            registers=_sum_matches(r"Used (\d+) registers", report),
            shared_bytes=_sum_matches(r"(\d+) bytes smem", report),
            spill_bytes=_sum_matches(r"(\d+) bytes spill stores", report),
        )
    return resources


def _sum_matches(pattern: str, report: str) -> int:
    return sum(map(int, re.findall(pattern, report)))
