"""What a run of `accforge-opt` gives, here or on a server, and its IR dumps and timing in `mlir-opt`'s form."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from accforge.common.messages import Diagnostic

_ACRONYMS = ("acc", "cg", "cse", "dce", "fir", "gpu", "hlfir")
_IRREGULAR_TITLES = {
    "canonicalize": "Canonicalizer",
    "convert-openacc-to-scf": "ConvertOpenACCToSCFPass",
    "gpu-kernel-outlining": "GpuKernelOutliningPass",
    "gpu-launch-sink-index-computations": "GpuLaunchSinkIndexComputationsPass",
    "offload-livein-value-canonicalization": "OffloadLiveInValueCanonicalization",
    "openacc-legalize-data-values": "LegalizeDataValuesInRegion",
}


@dataclass(frozen=True)
class OptResult:
    # One for each part of the input, empty where the part failed.
    outputs: list[str]
    diagnostics: list[Diagnostic]
    failed: bool
    # A title and its seconds, in the order of the work.
    times: list[tuple[str, float]]


def format_pass_title(name: str) -> str:
    """`ACCLoopTiling (acc-loop-tiling)`: the name of MLIR's class for the pass, and its flag."""
    regular = "".join(word.upper() if word in _ACRONYMS else word.title() for word in name.split("-"))
    return f"{_IRREGULAR_TITLES.get(name, regular)} ({name})"


def format_ir_dump(when: Literal["Before", "After"], pass_name: str, text: str) -> str:
    return f"// -----// IR Dump {when} {format_pass_title(pass_name)} //----- //\n{text}\n"


def format_timing_report(times: Sequence[tuple[str, float]], total: float, *, slowest_first: bool) -> str:
    totals: defaultdict[str, float] = defaultdict(float)
    for title, seconds in times:
        totals[title] += seconds
    rows = sorted(totals.items(), key=lambda row: -row[1]) if slowest_first else list(totals.items())
    rows += [("Rest", max(0.0, total - sum(totals.values()))), ("Total", total)]
    rule = f"==={'-' * 73}===\n"
    head = f"{rule}{'... Execution time report ...':>54}\n{rule}  Total Execution Time: {total:.4f} seconds\n\n"
    body = "".join(f"{seconds:10.4f} ({seconds / total:6.1%})  {title}\n" for title, seconds in rows)
    return f"{head}  ----Wall Time----  ----Name----\n{body}"
