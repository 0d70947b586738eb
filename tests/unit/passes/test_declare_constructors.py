import subprocess

import pytest

from support.opt import get_opt_error, run_opt
from support.tools import find_llvm_tool

PASS = "--acc-declare-ctor-dtor-conversion"


def format_printing_function(header, number, end):
    body = f"%n = llvm.mlir.constant({number} : i32) : i32  llvm.call @putchar(%n) : (i32) -> i32"
    return f"{header} {{\n  {body}\n  {end}\n}}\n"


# Each function prints a letter, so that a run shows which ones the loader called, and in what order.
PROGRAM = "".join(
    [
        "llvm.func @putchar(i32) -> i32\n",
        format_printing_function("acc.global_dtor @down", ord("d"), "acc.terminator"),
        format_printing_function("acc.global_ctor @up", ord("c"), "acc.terminator"),
        format_printing_function("llvm.func @early()", ord("e"), "llvm.return"),
        format_printing_function("llvm.func @extra()", ord("x"), "llvm.return"),
        "llvm.mlir.global_ctors ctors = [@early], priorities = [200 : i32], data = [#llvm.zero]\n",
        format_printing_function(
            "llvm.func @main() -> i32", ord("m"), "%ok = llvm.mlir.constant(0 : i32) : i32 llvm.return %ok : i32"
        ),
    ]
)


@pytest.mark.parametrize(
    ("options", "letters"),
    [
        ("", "cemd"),
        ("priority=300 generate-dtors=false", "ecm"),
        ("extra-constructors=extra", "cxemd"),
        ("entry-only-constructors=extra entry-point-name=main", "cxemd"),
        ("entry-only-constructors=extra entry-point-name=start", "cemd"),
        ("extra-constructors=extra:true program-entry-name=main", "cxemd"),
        ("extra-constructors=extra:false,early:true program-entry-name=start", "cxemd"),
    ],
)
def test_the_loader_runs_the_actions(tmp_path, options, letters):
    converted = run_opt(PROGRAM, f"{PASS}={options}")
    translate = [find_llvm_tool("mlir-translate"), "--mlir-to-llvmir", "-o", tmp_path / "program.ll"]
    subprocess.run(translate, input=converted, text=True, check=True)
    subprocess.run([find_llvm_tool("flang"), "-w", "program.ll", "-o", "program"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "program"], text=True) == letters


def test_a_missing_extra_constructor_is_declared_once():
    output = run_opt("", f"{PASS}=extra-constructors=setup,setup extra-ctor-name=all")
    assert output.count("llvm.func @setup()") == 1
    assert output.count("llvm.call @setup()") == 2
    assert "ctors = [@all], priorities = [102 : i32]" in output


@pytest.mark.parametrize(
    ("listed", "caller"), [("setup", "acc.extra_ctor"), ("setup:false", "__openaccExtraConstructor")]
)
def test_caller_name_depends_on_list_syntax(listed, caller):
    assert f"ctors = [@{caller}]" in run_opt("", f"{PASS}=extra-constructors={listed}")


def test_an_empty_constructor_and_a_nested_module_are_converted():
    output = run_opt("module @inner { acc.global_ctor @nothing {} }\nfunc.func private @outer()", PASS)
    assert output.index("llvm.func internal @nothing()") < output.index("ctors = [@nothing]") < output.index("@outer")


def test_the_constructor_of_cuda_fortran_stays_first():
    cuda = "llvm.func @cuda() {\n  %m = cuf.register_module @device -> !llvm.ptr\n  llvm.return\n}\n"
    output = run_opt(cuda + PROGRAM.replace("[@early]", "[@cuda]"), PASS)
    assert "cuf.register_module @device -> !llvm.ptr" in output
    assert "ctors = [@cuda, @up]" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("extra-constructors=putchar", "<stdin>:1:1: error: the extra constructor"),
        ("priority=4294967296", "32 bits"),
        ("extra-constructors=extra:maybe", "got 'extra:maybe'"),
    ],
)
def test_bad_options_are_errors(options, message):
    assert message in get_opt_error(PROGRAM, f"{PASS}={options}")
