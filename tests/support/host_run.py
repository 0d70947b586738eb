"""Run a module on one host thread with LLVM's own tools."""

import subprocess

from support.opt import run_opt
from support.tools import find_llvm_tool

HOST_FALLBACK = "acc-specialize-for-host{enable-host-fallback=true}"
_TO_LLVM = (
    "--lower-affine",
    "--convert-scf-to-cf",
    "--expand-strided-metadata",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
_PRINT = """
func.func private @putchar(i32) -> i32
func.func @print(%number: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %zero = arith.constant 48 : i32
  %newline = arith.constant 10 : i32
  scf.for %bit = %c0 to %c64 step %c1 : i64 {
    %shifted = arith.shrui %number, %bit : i64
    %low = arith.andi %shifted, %c1 : i64
    %digit = arith.trunci %low : i64 to i32
    %character = arith.addi %digit, %zero : i32
    %ignored = func.call @putchar(%character) : (i32) -> i32
  }
  %ignored = func.call @putchar(%newline) : (i32) -> i32
  return
}
"""


def run_and_read_numbers(source, *passes):
    """Return the values that `@main` passes to `@print(i64)`, after `passes` and the host fallback."""
    pipeline = ",".join((*passes, HOST_FALLBACK, "acc-recipe-materialization"))
    text = run_opt(source + _PRINT, f"--pass-pipeline=builtin.module({pipeline})")
    commands = ([find_llvm_tool("mlir-opt"), *_TO_LLVM], [find_llvm_tool("mlir-runner"), "--entry-point-result=void"])
    for command in commands:
        result = subprocess.run(command, input=text, capture_output=True, text=True, check=False, timeout=60)
        assert result.returncode == 0, result.stderr
        text = result.stdout
    return [int(line[::-1], 2) - (int(line[-1]) << 64) for line in text.split()]
