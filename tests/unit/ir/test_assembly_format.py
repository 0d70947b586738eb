"""The assembly format engine, and the formats that the dialects define with it."""

import pytest
from xdsl.dialects import arith, builtin, func

from accforge.ir.asm.format.op_format import OpFormat, find_variables
from accforge.ir.asm.standard.definition import StandardFormat
from accforge.ir.context import get_dialect_names, load_dialect
from accforge.ir.dialects import cuf, fir, hlfir
from accforge.ir.overrides import PARSERS
from accforge.ir.printer import IRPrinter, PrintOptions
from accforge.ir.reader import read_module
from support.opt import get_opt_error, run_opt


def print_call(assembly_format, argument_count):
    constants = [arith.ConstantOp.from_int_and_width(value, 8) for value in range(argument_count)]
    call = func.CallOp("f", constants, [])
    printer = IRPrinter(builtin.ModuleOp([*constants, call]), PrintOptions())
    return printer.capture_output(StandardFormat(func.CallOp, assembly_format, {}, {}, {}).print, call, printer)


def test_every_format_compiles_and_has_directives():
    """Formats are compiled on first use, so nothing else finds a typo in the format of a rare op."""
    for name in get_dialect_names():
        load_dialect(name)
    owners = [getattr(parse, "__self__", None) for parse in PARSERS.values()]
    formats = [owner for owner in owners if isinstance(owner, OpFormat)]
    for dialect in (fir, hlfir, cuf):
        formats += [op.get_format(variant) for op in dialect.DIALECT.operations for variant in ("attr-dict", "keyword")]
    assert len(formats) > 400
    assert [op_format.text for op_format in formats if not op_format.body.directives] == []


@pytest.mark.parametrize(
    ("assembly_format", "argument_count", "expected"),
    [
        ("$arguments `:` type($arguments)", 2, " %c0_i8, %c1_i8 : i8, i8"),
        ("`at` `(` $arguments `)` `,` `[` `]`", 1, " at(%c0_i8), []"),
        ("`at` ` ` `(` $arguments `)` `` `[` `]`", 1, " at (%c0_i8)[]"),
        ("(`with` $arguments^)? `end`", 1, " with %c0_i8 end"),
        ("(`with` $arguments^)? `end`", 0, " end"),
        ("oilist(`in` `(` $arguments `)` | `out` `(` $res `)`)", 1, " in(%c0_i8)"),
        ("`:` functional-type(operands, results)", 1, " : (i8) -> ()"),
    ],
)
def test_printing_follows_the_spacing_rules_of_mlir(assembly_format, argument_count, expected):
    assert print_call(assembly_format, argument_count) == expected


@pytest.mark.parametrize(
    ("assembly_format", "message"),
    [
        ("(`with` $arguments)?", "optional group has no anchor"),
        ("(`with` $arguments^", "missing closing parenthesis"),
        ("with $arguments", "unexpected token 'with'"),
    ],
)
def test_a_malformed_format_is_rejected(assembly_format, message):
    with pytest.raises(ValueError, match=message):
        print_call(assembly_format, 0)


def test_find_variables_marks_those_in_optional_groups():
    assert find_variables("$a (`(` $b^ `:` type($b) `)`)? $c") == {"a": False, "b": True, "c": False}


def test_an_oilist_clause_may_not_repeat():
    source = "func.func @f(%c: i1) {\n  acc.wait if(%c) if(%c)\n  return\n}"
    assert ":2:19: error: `if` clause can appear at most once" in get_opt_error(source)


def test_an_op_with_one_optional_operand_has_no_segment_sizes():
    text = "!fir.boxchar<1>"
    source = f"func.func @f(%s: {text}) {{\n  %0 = hlfir.index %s in %s : ({text}, {text}) -> i32\n  return\n}}"
    assert '"hlfir.index"(%arg0, %arg0) : ' in run_opt(source, "--mlir-print-op-generic")


def test_the_printer_of_xdsl_prints_a_fir_op_in_custom_syntax():
    _, convert = read_module("%a = fir.undefined i32\n%b = fir.convert %a : (i32) -> i64").ops
    assert "= fir.convert %" in str(convert)
    assert str(convert).endswith(" : (i32) -> i64")
