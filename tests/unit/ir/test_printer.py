"""The printer's output, compared with `mlir-opt` byte for byte."""

import random
import subprocess
from pathlib import Path

import pytest

from accforge.ir.printer import PrintOptions, print_module
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify
from support.tools import find_llvm_tool

INPUTS = sorted((Path(__file__).parent / "standard").glob("*.mlir"))
MODES = {
    "": PrintOptions(),
    "-mlir-print-op-generic": PrintOptions(generic=True),
    "-mlir-print-debuginfo": PrintOptions(debuginfo=True),
    "-mlir-print-debuginfo -mlir-print-op-generic": PrintOptions(debuginfo=True, generic=True),
    "-mlir-print-debuginfo -mlir-print-local-scope": PrintOptions(debuginfo=True, local_scope=True),
    "-mlir-print-debuginfo -mlir-pretty-debuginfo": PrintOptions(debuginfo=True, pretty_debuginfo=True),
}


def print_with_accforge(source, options=None):
    module = read_module(source, allow_unregistered=True)
    verify(module)
    return print_module(module, options)


def print_with_mlir_opt(source, flags=""):
    command = [find_llvm_tool("mlir-opt"), "-allow-unregistered-dialect", *flags.split()]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.rstrip("\n") + "\n"


@pytest.mark.parametrize("flags", MODES)
@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.stem)
def test_same_text_as_mlir_opt(path, flags):
    assert print_with_accforge(path.read_text(), MODES[flags]) == print_with_mlir_opt(path.read_text(), flags)


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.stem)
def test_printed_text_reads_back_with_its_locations(path, generic):
    located = PrintOptions(debuginfo=True)
    printed = print_with_accforge(path.read_text(), PrintOptions(debuginfo=True, generic=generic))
    assert print_with_accforge(printed) == print_with_accforge(path.read_text())
    assert print_with_accforge(print_with_accforge(printed, located), located) == print_with_accforge(
        print_with_accforge(path.read_text(), located), located
    )


@pytest.mark.parametrize(("name", "width"), [("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64), ("f128", 128)])
def test_floats_have_the_digits_that_mlir_gives_them(name, width):
    rng = random.Random(width)
    # Far from 1, a 128-bit value has thousands of digits, so most are kept near it.
    patterns = [rng.getrandbits(width) if width < 128 else 0x3FF << 116 | rng.getrandbits(117) for _ in range(200)]
    literals = [f"0x{bits:X}" for bits in (*patterns, 0, 1, (1 << width - 1) - 1)]
    literals += [f"{rng.randrange(10**digits)}.0e{power}" for digits in range(1, 10) for power in range(-9, 9)]
    source = "".join(f"arith.constant {literal} : {name}\n" for literal in literals)
    assert print_with_accforge(source) == print_with_mlir_opt(source)


def test_names_come_from_the_ops_and_not_from_the_input():
    source = "func.func @f(%n: index) { %one = arith.constant 1 : index  %same = arith.constant 1 : index  return }"
    assert print_with_accforge(source).splitlines()[1:4] == [
        "  func.func @f(%arg0: index) {",
        "    %c1 = arith.constant 1 : index",
        "    %c1_0 = arith.constant 1 : index",
    ]
