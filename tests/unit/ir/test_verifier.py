"""Invalid IR is rejected with MLIR's message, on the same line as in MLIR."""

import re
import subprocess
from pathlib import Path

import pytest

from accforge.ir.diagnostics import CompileError
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify
from support.tools import find_llvm_tool

HEADER = "func.func @f(%a: i32, %x: f32, %i: index, %c: i1, %m: memref<4x?xf32>) {\n"
TEXT = (Path(__file__).parent / "standard" / "invalid.txt").read_text()
CASES = [
    (message, f"{HEADER}{body}\nreturn\n}}\n")
    for message, body in (it.split("\n", 1) for it in TEXT.split("\n== ")[1:])
]
each_case = pytest.mark.parametrize(("message", "source"), CASES, ids=[message for message, _ in CASES])


def find_marked_line(source):
    return source[: source.index("// here")].count("\n") + 1


def collect_errors(source):
    with pytest.raises(CompileError) as exc_info:
        verify(read_module(source))
    assert exc_info.value.kind == "input"
    return exc_info.value.diagnostics


@each_case
def test_refused_at_the_marked_line(message, source):
    (error,) = collect_errors(source)
    assert message in error.message
    assert error.position.line == find_marked_line(source)


@each_case
def test_mlir_opt_rejects_at_same_line(message, source):
    stderr = subprocess.run([find_llvm_tool("mlir-opt")], input=source, capture_output=True, text=True).stderr
    location, error_message = re.search(r"(<stdin>:\d+):\d+: error: (.*)", stderr).groups()
    assert message in error_message
    assert location == f"<stdin>:{find_marked_line(source)}"


def test_each_faulty_function_is_reported():
    source = "func.func @a() -> i32 { return }\nfunc.func @b() { return }\nfunc.func @c() -> i32 { return }"
    assert [error.position.line for error in collect_errors(source)] == [1, 3]


def test_a_use_of_a_removed_op_is_found():
    module = read_module("%0 = arith.constant 1 : i32\n%1 = arith.addi %0, %0 : i32")
    module.body.block.first_op.detach()
    with pytest.raises(CompileError, match=r":2:6: .* has been removed"):
        verify(module)


def test_a_changed_op_is_checked_again():
    module = read_module("%0 = arith.constant 1 : i32\n%1 = arith.constant 1 : i64\n%2 = arith.addi %0, %0 : i32")
    verify(module)
    _, wide, add = module.ops
    add.operands[1] = wide.result
    with pytest.raises(CompileError, match="requires the same type"):
        verify(module)
