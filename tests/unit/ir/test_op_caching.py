"""State that the reader, verifier and printer cache between ops must never change a result."""

import gc
import random
import re

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr, i32
from xdsl.ir import Block

from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.template_parser import TemplateParser
from accforge.ir.context import create_context
from accforge.ir.diagnostics import CompileError
from accforge.ir.op_factory import append_op, create_op
from accforge.ir.printer import PrintOptions, print_module
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify

# In the printer's own syntax. Each kind of line occurs at least twice, and the first occurrence is the irregular one.
RECURRING = """module {
  func.func @f(%arg0: i32, %arg1: i32, %arg2: !fir.ref<i32>, %arg3: f32) {
    %0 = arith.subi %arg0, %arg0 : i32
    %1 = arith.subi %arg1, %0 : i32
    %2 = arith.subi %0, %1 : i32
    %3 = arith.subi %2, %2 : i32
    %4 = arith.addi %3, %2 {note = "%3 {0}"} : i32
    %5 = arith.addi %4, %2 {note = "%4 {0}"} : i32
    %6 = fir.alloca i32 {bindc_name = "a", uniq_name = "a"}
    %7 = fir.alloca i32 {bindc_name = "b", uniq_name = "_QFEb"}
    %8 = fir.alloca i32 {bindc_name = "%7", uniq_name = "_QFEc"}
    %9:2 = hlfir.declare %7 {uniq_name = "b"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    %10:2 = hlfir.declare %9#1 {uniq_name = "c\\22"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    %11:2 = hlfir.declare %10#0 {uniq_name = "d"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    fir.store %4 to %11#1 : !fir.ref<i32>
    fir.store %5 to %arg2 : !fir.ref<i32>
    fir.store %0 to %9#0 : !fir.ref<i32>
    call @g(%0) : (i32) -> ()
    call @g(%1) : (i32) -> ()
    call @g(%2) : (i32) -> ()
    return
  }
  func.func private @g(i32)
}
"""
LOCATED = print_module(read_module(RECURRING), PrintOptions(debuginfo=True))


def parse_and_print(parser_class, source, max_expansion=1 << 20):
    parser = parser_class(create_context(), source, "in.mlir", 1, 256, max_expansion)
    try:
        module = parser.parse_file()
        verify(module)
    except CompileError as error:
        return error.kind, error.diagnostics
    return print_module(module, PrintOptions(generic=True, debuginfo=True)), parser.get_line_locations()


def mutate_source(source, rng):
    tokens = re.findall(r"%[\w#]+|#loc\d*|\w+|\s+|.", source)
    names = [index for index, token in enumerate(tokens) if token[0] in "%#"]
    indices = rng.choice([names, names, range(len(tokens))])
    tokens[rng.choice(indices)] = rng.choice(["", *(tokens[rng.choice(indices)] for _ in range(4))])
    return "".join(tokens)


def test_recurring_lines_print_as_they_were_read():
    module = read_module(RECURRING)
    verify(module)
    assert print_module(module) == print_module(module) == RECURRING


def test_a_recurring_line_is_not_parsed_again():
    class CountingParser(TemplateParser):
        parsed = 0

        def parse_operation(self):
            CountingParser.parsed += 1
            return super().parse_operation()

    lines = "".join(f'%v{n} = fir.alloca i32 {{uniq_name = "v{n}"}} loc(#loc)\n' for n in range(50))
    text, _ = parse_and_print(CountingParser, f"func.func @f() {{\n{lines}return\n}}\n#loc = loc(unknown)")
    assert CountingParser.parsed == 3
    assert re.findall(r'uniq_name = "v(\d+)"', text) == list(map(str, range(50)))


@pytest.mark.parametrize("source", [RECURRING, LOCATED], ids=["plain", "located"])
def test_replaying_agrees_with_parsing_after_any_edit(source):
    rng = random.Random(0)
    for text in [source, *(mutate_source(source, rng) for _ in range(35))]:
        assert parse_and_print(TemplateParser, text) == parse_and_print(IRParser, text), text


@pytest.mark.parametrize(
    "lines",
    [
        "%c = arith.addi %a #0, %b : i32\n%d = arith.addi %a#0 #0, %b : i32\n%e = arith.addi %a, %b : i32",
        "%c = fir.alloca i32\n%d = fir.alloca i32\n%e = fir.alloca i32\n{pinned}",
        "%c = arith.addi %a, %b : i32\n%d = arith.addi %a, %e : i32\n%e = arith.addi %a, %b : i32",
        "%c = arith.addi %a, %b : i32\n%d:2 = arith.addi %a, %b : i32\n%e = arith.addi %a, %b : i32",
        "call @f(%a, %b) : (i32, i32) -> ()\nscf.execute_region {\ncall @f(%a, %b) : (i32, i32) -> ()\nscf.yield\n}",
        "\n".join(f"%v{n} = arith.addi %a, %b {{x = #long}} : i32" for n in range(9)),
    ],
    ids=["loose-number", "continued", "forward", "result-count", "default-dialect", "expansion"],
)
def test_similar_lines_are_parsed_separately(lines):
    source = f'#long = "{"x" * 30}"\nfunc.func @f(%a: i32, %b: i32) {{\n{lines}\nreturn\n}}'
    assert parse_and_print(TemplateParser, source, 100) == parse_and_print(IRParser, source, 100)


def test_modified_op_is_reverified_and_reprinted():
    module = read_module(RECURRING)
    verify(module)
    print_module(module)
    *_, alloca = (op for op in module.walk() if op.name == "fir.alloca")
    alloca.properties["uniq_name"] = StringAttr("other")
    assert print_module(module) == RECURRING.replace("_QFEc", "other")
    *_, store = (op for op in module.walk() if op.name == "fir.store")
    store.operands[0] = store.parent.args[3]
    with pytest.raises(CompileError) as exc_info:
        verify(module)
    assert "value type must match" in exc_info.value.diagnostics[0].message


@pytest.mark.parametrize("enabled", [True, False])
def test_gc_state_is_restored(enabled):
    before = gc.isenabled()
    (gc.enable if enabled else gc.disable)()
    try:
        with pytest.raises(CompileError):
            read_module("nonsense")
        assert gc.isenabled() == enabled
    finally:
        (gc.enable if before else gc.disable)()


def test_assembled_op_equals_xdsl_op():
    actual, reference = Block(arg_types=[i32, i32]), Block(arg_types=[i32, i32])
    for first, second in [(0, 0), (1, 0)]:
        append_op(actual, create_op(arith.AddiOp, [actual.args[first], actual.args[second]], [i32], {}, {}))
        reference.add_op(
            arith.AddiOp.create(operands=[reference.args[first], reference.args[second]], result_types=[i32])
        )
    assert actual.is_structurally_equivalent(reference)
    for name, value in vars(reference.last_op).items():
        assert type(getattr(actual.last_op, name)) is type(value), name
    for block in (actual, reference):
        assert [use.index for use in block.args[0].uses] == [1, 1, 0]
        block.erase_op(block.first_op)
        assert [(use.operation, use.index) for use in block.args[0].uses] == [(block.first_op, 1)]
