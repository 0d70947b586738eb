"""Locations, encodings and limits of the reader."""

import pytest
from xdsl.dialects import scf

from accforge.ir.diagnostics import CompileError
from accforge.ir.locations import get_source_position
from accforge.ir.printer import PrintOptions, print_module
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify

LOOP = """func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    %sum = arith.addi %i, %n : index
  }
  return loc("user.f90":7:8)
}"""


def capture_compile_error(source, **options):
    with pytest.raises(CompileError) as exc_info:
        verify(read_module(source, **options))
    return exc_info.value


@pytest.mark.parametrize("source", [LOOP, "\ufeff" + LOOP, LOOP.replace("\n", "\r\n")], ids=["plain", "bom", "crlf"])
def test_every_op_and_argument_has_location(source):
    module = read_module(source, "in.mlir", first_line=11)
    assert [(op.name, str(get_source_position(op.location))) for op in module.walk()] == [
        ("builtin.module", "in.mlir:0:0"),
        ("func.func", "in.mlir:11:1"),
        ("scf.for", "in.mlir:12:3"),
        ("arith.addi", "in.mlir:13:12"),
        ("scf.yield", "in.mlir:12:3"),
        ("func.return", "user.f90:7:8"),
    ]
    loop = next(op for op in module.walk() if isinstance(op, scf.ForOp))
    assert str(get_source_position(loop.body.block.args[0].location)) == "in.mlir:12:11"


def test_an_empty_file_is_an_empty_module():
    assert print_module(read_module("// nothing\n")) == "module {\n}\n"


def test_inherent_attributes_become_properties():
    (allocation,) = read_module("memref.alloca() {alignment = 8 : i64, note} : memref<f32>").ops
    assert ("alignment" in allocation.properties, list(allocation.attributes)) == (True, ["note"])
    (allocation,) = read_module("memref.alloca() <{alignment = 8 : i64}> : memref<f32>").ops
    assert allocation.alignment.value.data == 8


def test_hexadecimal_elements_are_bit_patterns():
    (constant,) = read_module("arith.constant dense<0xFF800000> : vector<2xf32>").ops
    assert constant.value.get_values() == (float("-inf"), float("-inf"))


def test_text_that_is_not_unicode_is_printed_as_bytes():
    module = read_module('module attributes {a.raw = "\udcff", a.half = "\ud800"} {}')
    assert r'{a.half = "\ED\A0\80", a.raw = "\FF"}' in print_module(module)


@pytest.mark.parametrize(
    "value", [f"0x{'7' * 4000} : i20000", "dense<0> : tensor<100000x100000xi64>"], ids=["wide", "long"]
)
def test_huge_constants_are_refused(value):
    assert capture_compile_error(f"arith.constant {value}").kind == "limit"


def test_bytecode_is_detected():
    error = capture_compile_error(b"ML\xefR\x0dMLIR22".decode(errors="replace"))
    assert (error.kind, "bytecode" in str(error)) == ("unsupported", True)


NESTINGS = {
    "regions": lambda depth: "scf.execute_region {" * depth + "scf.yield }" * depth,
    "generic regions": lambda depth: '"a.b"() ({' * depth + "}) : () -> ()" * depth,
    "types": lambda depth: f"ub.poison : {'tuple<' * depth}i1{'>' * depth}",
    "attributes": lambda depth: f'"a.b"() {{a = {"[" * depth}1{"]" * depth}}} : () -> ()',
    "locations": lambda depth: "ub.poison : i1 loc(" + '"n"(' * depth + '"f":1:1' + ")" * depth + ")",
    "aliases": lambda depth: "!t0 = i1\n" + "".join(f"!t{n + 1} = tuple<!t{n}>\n" for n in range(depth)),
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_nesting_up_to_the_limit_works(nested):
    module = read_module(nested(256), allow_unregistered=True)
    verify(module)
    assert print_module(module, PrintOptions(debuginfo=True)).count("module {") == 1


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
@pytest.mark.parametrize(("depth", "limit"), [(257, 256), (20_000, 256), (5, 4)])
def test_nesting_past_the_limit_is_refused(nested, depth, limit):
    error = capture_compile_error(nested(depth), allow_unregistered=True, max_nesting=limit)
    assert (error.kind, error.diagnostics[0].position is not None) == ("limit", True)


def test_deep_parentheses_in_an_affine_map_are_refused():
    assert capture_compile_error(f"#m = affine_map<(i) -> ({'(' * 50_000}i{')' * 50_000})>").kind == "limit"


def test_every_truncated_file_gets_a_located_error():
    for length in range(1, len(LOOP)):
        assert capture_compile_error(LOOP[:length]).diagnostics[0].position.line <= LOOP[:length].count("\n") + 1
