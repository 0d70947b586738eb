"""`canonicalize` and `cse`, against running the program and against mlir-opt."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from support import random_programs as programs
from support.host_run import run_and_read_numbers
from support.opt import get_opt_error, run_opt, try_opt
from support.tools import find_llvm_tool


def run_mlir_opt(source, flag):
    return subprocess.run(
        [find_llvm_tool("mlir-opt"), flag], input=source, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("seed", range(4))
def test_a_random_program_prints_the_same_afterwards(seed):
    source = programs.RandomProgram(seed, steps=200).text
    passes = ("canonicalize{test-convergence region-simplify=aggressive}", "cse", "canonicalize{top-down=false}")
    expected = run_and_read_numbers(source)
    assert len(expected) > 100
    assert run_and_read_numbers(source, *passes) == expected


@pytest.mark.parametrize("flag", ["--canonicalize", "--cse"])
def test_typical_code_matches_mlir_opt(flag):
    source = Path(__file__).with_name("like_mlir_opt.mlir").read_text()
    assert run_opt(source, flag) == run_mlir_opt(source, flag)


def generate_constant_expressions(rng):
    """The type of the operands %a and %b, an op, and the type of its result."""
    for type_ in ("i8", "i64"):
        for name in dict.fromkeys(programs.TOTAL_OPS + programs.DIVISIONS + programs.SHIFTS):
            yield type_, f"arith.{name} %a, %b : {type_}", type_
        for name in ("absi", "ctlz", "cttz", "ctpop"):
            yield type_, f"math.{name} %a : {type_}", type_
        for target in ("f16", "bf16", "f32", "f64"):
            yield type_, f"arith.{rng.choice('su')}itofp %a : {type_} to {target}", target
    for type_ in programs.FLOATS:
        for name in (*programs.FLOAT_OPS, "remf", "maxnumf", "minnumf"):
            yield type_, f"arith.{name} %a, %b : {type_}", type_
        yield type_, f"arith.cmpf {rng.choice(programs.FLOAT_PREDICATES)}, %a, %b : {type_}", "i1"
        yield type_, f"arith.fpto{rng.choice('su')}i %a : {type_} to i8", "i8"
        for name in ("absf", "ceil", "floor", "round", "roundeven", "trunc"):
            yield type_, f"math.{name} %a : {type_}", type_


def extract_folded_values(output):
    """For each function, the constant that it returns, or None."""
    matches = (re.search(r"\{\n +\S+ = arith.constant (.*)\n +return", text) for text in output.split("func.func")[1:])
    return [match and match[1] for match in matches]


def test_constants_fold_to_the_bits_that_mlir_gives():
    rng = random.Random(1)
    cases = [case for _ in range(8) for case in generate_constant_expressions(rng)]
    functions = [
        f"""func.func @f{index}() -> {result} {{
          %a = arith.constant {programs.generate_literal(rng, type_)} : {type_}
          %b = arith.constant {programs.generate_literal(rng, type_)} : {type_}
          %r = {op}
          return %r : {result}
        }}"""
        for index, (type_, op, result) in enumerate(cases)
    ]
    actual, reference = (
        extract_folded_values(tool("\n".join(functions), "--canonicalize")) for tool in (run_opt, run_mlir_opt)
    )
    different = [(text, a, b) for text, a, b in zip(functions, actual, reference, strict=True) if a != b]
    # MLIR leaves a `ceildivsi` of the least integer, though its result is defined.
    assert [(text, a, b) for text, a, b in different if b is not None or "ceildivsi" not in text] == []


CONDITIONAL = """
func.func @f(%x: i32) -> i32 {
  %true = arith.constant true
  %r = scf.if %true -> i32 {
    %square = arith.muli %x, %x : i32
    scf.yield %square : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}"""


@pytest.mark.parametrize(
    ("options", "is_folded"),
    [
        ("", True),
        ("disable-patterns=constant_condition", False),
        ("enable-patterns=constant_condition", True),
        ("enable-patterns=empty_else", False),
        ("max-num-rewrites=0", False),
        ("max-iterations=-1", True),
    ],
)
def test_options_choose_the_patterns(options, is_folded):
    assert (
        "scf.if" not in run_opt(CONDITIONAL, f"--pass-pipeline=builtin.module(canonicalize{{{options}}})")
    ) == is_folded


def test_an_unknown_label_is_reported():
    assert "no pattern has the label 'typo'" in try_opt(CONDITIONAL, "--canonicalize=disable-patterns=typo").stderr


def test_convergence_can_be_required():
    assert "did not converge" in get_opt_error(CONDITIONAL, "--canonicalize=max-iterations=1 test-convergence")


def test_only_aggressive_simplification_merges_equal_blocks():
    source = """func.func @f(%c: i1, %x: i32) -> i32 {
      cf.cond_br %c, ^one, ^two
    ^one:
      return %x : i32
    ^two:
      return %x : i32
    }"""
    assert "cf.cond_br" in run_opt(source, "--canonicalize")
    assert "cf." not in run_opt(source, "--canonicalize=region-simplify=aggressive")


def test_infinite_and_unreachable_block_cycles():
    source = """func.func @f(%c: i1, %x: i32) {
      %false = arith.constant false
      %one = arith.constant 1 : i32
      cf.cond_br %false, ^count(%x : i32), ^ping
    ^count(%n: i32):
      %next = arith.addi %n, %one : i32
      cf.br ^again
    ^again:
      cf.br ^count(%next : i32)
    ^ping:
      cf.br ^pong
    ^pong:
      cf.br ^ping
    }"""
    output = run_opt(source, "--canonicalize=test-convergence")
    assert "arith" not in output
    assert output.count("cf.br ^bb1") == 2


def test_symbol_dce_needs_a_symbol_table():
    assert "does not define a symbol table" in get_opt_error(
        CONDITIONAL, "--pass-pipeline=builtin.module(func.func(symbol-dce))"
    )
