"""Compare the machine code of generated and hand-written kernels. It needs no GPU."""

import argparse
import re
from dataclasses import astuple, dataclass
from pathlib import Path

from accforge.codegen.cuda import emit_program
from accforge.common.targets import TARGETS
from accforge.device.compilers.selection import create_compiler

from . import sass
from .command import add_kernel_names, print_table
from .sources import lower_generated_kernel, read_hand_written_source

TARGET_RATIO = 1.25
# For each kernel, the opcodes of which one element needs exactly one.
MARKERS = {
    "triad": "STG",
    "dot": "DFMA|DMUL",
    "stencil2d": "STG",
    "stencil3d": "STG",
    "transpose": "STG",
    "matvec": "DFMA|DMUL",
    "csr": "DFMA|DMUL",
    "histogram": "REDG?|ATOMG?",
    "nbody": r"MUFU\.RSQ",
}
_COLUMNS = ("Kernel", "Loop, per element", "To first element", "Registers", "Spills", "Local", "Barriers", "Over 1.25")


@dataclass(frozen=True)
class CodeMetrics:
    loop: float
    first: int
    registers: int
    spills: int
    local: int
    barriers: int


def measure_kernel(source: str, marker: str, target: str, output_path: Path | None = None) -> CodeMetrics:
    binary = create_compiler("nvrtc").compile(source, target)
    listing = sass.disassemble(binary.cubin)
    if output_path:
        for suffix, text in ((".cu", source), (".ptx", binary.ptx), (".sass", re.sub(r" {4,}", "  ", listing))):
            output_path.with_suffix(suffix).write_text(text)
    [(symbol, resources)] = binary.resources.items()
    code = sass.read_kernel(listing, symbol)
    return CodeMetrics(
        sass.count_instructions_per_element(code, marker),
        sass.count_instructions_to_first_element(code, marker),
        resources.registers,
        resources.spill_bytes,
        sass.count_opcodes(code, "LDL|STL"),
        sass.count_opcodes(code, "BAR"),
    )


def compare_kernels(
    name: str, target: str = "sm_90", output_path: Path | None = None
) -> tuple[CodeMetrics, CodeMetrics]:
    """The metrics of the generated kernel, then those of the hand-written kernel."""
    generated_metrics = measure_kernel(
        emit_program(lower_generated_kernel(name)).source,
        MARKERS[name],
        target,
        output_path and output_path / f"{name}-generated",
    )
    return generated_metrics, measure_kernel(
        read_hand_written_source(name), MARKERS[name], target, output_path and output_path / f"{name}-hand-written"
    )


def format_row(name: str, generated_metrics: CodeMetrics, reference_metrics: CodeMetrics) -> list[str]:
    pairs = dict(
        zip(
            vars(generated_metrics),
            zip(astuple(generated_metrics), astuple(reference_metrics), strict=True),
            strict=True,
        )
    )
    cells = [f"{round(a, 1):g} / {round(b, 1):g}" for a, b in pairs.values()]
    cells[0] += f" = {generated_metrics.loop / reference_metrics.loop:.2f}"
    exceeded = [metric for metric, (a, b) in pairs.items() if metric != "first" and a > TARGET_RATIO * b]
    return [name, *cells, ", ".join(exceeded) or "none"]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_kernel_names(parser)
    parser.add_argument("--target", default="sm_90", choices=TARGETS)
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="write the CUDA, PTX and SASS of both there")
    options = parser.parse_args(arguments)
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    print(f"Generated / hand-written, for {options.target}\n")
    print_table(
        _COLUMNS, (format_row(name, *compare_kernels(name, options.target, options.keep)) for name in options.names)
    )


if __name__ == "__main__":
    main()
