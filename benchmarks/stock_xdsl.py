"""Read, verify and print flang's output, beside xDSL as it comes and beside LLVM's own tool.

xDSL cannot read FIR's custom syntax, so the shared input is the same ops in generic form. xDSL reads that with all of
its dialects registered, and both sides print generic form. `mlir-opt` has no FIR and refuses `acc` ops on its types,
so it takes the ops of both as unregistered, which spares it their checks. `fir-opt` knows them all.
"""

import gc
import io
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import fortran_generator
from comparison import Comparison, create_command_action, measure_interleaved
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.parser import Parser
from xdsl.printer import Printer

from accforge.ir.printer import PrintOptions, print_module
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify

_GENERIC = "--mlir-print-op-generic"


def _round_trip_with_xdsl(source: str) -> None:
    context = Context(allow_unregistered=True)
    for name, load in get_all_dialects().items():
        context.register_dialect(name, load)
    module = Parser(context, source).parse_module()
    module.verify()
    Printer(io.StringIO(), print_generic_format=True).print_op(module)


def _round_trip_with_accforge(source: str, options: PrintOptions) -> None:
    module = read_module(source)
    verify(module)
    print_module(module, options)


def _add_garbage_collection(action: Callable[[], None]) -> Callable[[], None]:
    """Each side pays for freeing its own module."""

    def run_and_collect() -> None:
        action()
        gc.collect()

    return run_and_collect


def iter_comparisons(rounds: int, functions: int = fortran_generator.FUNCTION_COUNT) -> Iterator[Comparison]:
    fir_opt, mlir_opt = map(fortran_generator.find_llvm_tool, ("fir-opt", "mlir-opt"))
    custom = fortran_generator.lower_source(fortran_generator.generate_fortran(functions), locations=True)
    generic = subprocess.run([fir_opt, _GENERIC], input=custom, stdout=subprocess.PIPE, text=True, check=True).stdout
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "generic.mlir").write_text(generic.replace('"acc.', '"unregistered_acc.'))
        Path(directory, "custom.mlir").write_text(custom)
        measured, stock, mlir, measured_custom, fir = measure_interleaved(
            rounds,
            _add_garbage_collection(lambda: _round_trip_with_accforge(generic, PrintOptions(generic=True))),
            _add_garbage_collection(lambda: _round_trip_with_xdsl(generic)),
            create_command_action(
                [mlir_opt, "--allow-unregistered-dialect", _GENERIC, "generic.mlir"], Path(directory)
            ),
            _add_garbage_collection(lambda: _round_trip_with_accforge(custom, PrintOptions(debuginfo=True))),
            create_command_action([fir_opt, "--mlir-print-debuginfo", "custom.mlir"], Path(directory)),
        )
    workload = f"Read, verify and print {len(generic.splitlines()):,} lines in generic form"
    yield Comparison(workload, "Stock xDSL", measured, stock, 1 / 3)
    yield Comparison("The same", "`mlir-opt`", measured, mlir, None)
    yield Comparison("The same ops as flang prints them, with locations", "`fir-opt`", measured_custom, fir, None)
