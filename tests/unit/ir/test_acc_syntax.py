import random
import re
import subprocess
from pathlib import Path

import pytest

from accforge.ir.diagnostics import CompileError
from accforge.ir.dialects.acc.syntax_variant import detect_syntax
from accforge.ir.printer import PrintOptions, print_module
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify
from support.tools import find_llvm_tool

INPUTS = Path(__file__).with_name("acc_inputs")
KNOWN_TO_LLVM_22 = ["constructs.mlir", "data.mlir", "llvm.mlir"]


def reprint_module(source, **options):
    module = read_module(source)
    verify(module)
    return print_module(module, PrintOptions(**options))


def wrap_in_function(body):
    parameters = "%arg0: memref<f32>, %arg1: memref<f32>, %arg2: i32, %arg3: index, %arg4: f32, %arg5: i1"
    return f"func.func @f({parameters}) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize("name", KNOWN_TO_LLVM_22)
@pytest.mark.parametrize("generic", [False, True])
def test_prints_the_same_bytes_as_mlir_opt(name, generic):
    command = [find_llvm_tool("mlir-opt"), INPUTS / name, *["--mlir-print-op-generic"] * generic]
    expected = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert reprint_module((INPUTS / name).read_text(), generic=generic).rstrip("\n") == expected.rstrip("\n")


@pytest.mark.parametrize("name", [*KNOWN_TO_LLVM_22, "codegen.mlir"])
@pytest.mark.parametrize("options", [{}, {"syntax": "keyword"}, {"generic": True}], ids=str)
def test_every_form_reads_back_as_the_same_module(name, options):
    source = (INPUTS / name).read_text()
    assert reprint_module(reprint_module(source, **options), generic=True) == reprint_module(source, generic=True)


LOOP = "acc.loop control(%arg6 : i32) = (%arg2 : i32) to (%arg2 : i32)  step (%arg2 : i32) {\n      acc.yield\n    }"
SYNTAX_VARIANTS = [
    (
        "%0 = acc.copyin varPtr(%arg0 : memref<f32>) -> memref<f32> "
        '{dataClause = #acc<data_clause acc_copy>, implicit = true, name = "a", note, structured = false}',
        "%0 = acc.copyin varPtr(%arg0 : memref<f32>) "
        'dataClause(acc_copy) structured(false) implicit(true) name("a") -> memref<f32> {note}',
    ),
    (
        "acc.delete accPtr(%arg0 : memref<f32>) {modifiers = #acc<data_clause_modifier always,zero>}",
        "acc.delete accPtr(%arg0 : memref<f32>) <{modifiers = #acc<data_clause_modifier always,zero>}>",
    ),
    (
        '%0 = acc.present varPtr(%arg0 : memref<f32>) -> memref<f32> {name = "a", synthetic}',
        '%0 = acc.present varPtr(%arg0 : memref<f32>) synthetic name("a") -> memref<f32>',
    ),
    (
        "%0 = acc.bounds extent(%arg3 : index) {strideInBytes = true}",
        "%0 = acc.bounds extent(%arg3 : index) strideInBytes(true)",
    ),
    (
        LOOP + " attributes {inclusiveUpperbound = array<i1: true>, independent = [#acc.device_type<none>], note}",
        LOOP + " inclusiveUpperbound(array<i1: true>) independent attributes {note}",
    ),
    (
        LOOP + " attributes {auto_ = [#acc.device_type<host>], seq = [#acc.device_type<none>]}",
        LOOP + " seq auto_ ([#acc.device_type<host>])",
    ),
    (
        "acc.serial {\n    } attributes {defaultAttr = #acc<defaultvalue none>}",
        "acc.serial {\n    } defaultAttr(none)",
    ),
    ("acc.set attributes {device_type = #acc.device_type<host>}", "acc.set device_type(#acc.device_type<host>)"),
    (
        "%0 = acc.par_width %arg3 {par_dim = #acc.par_dim<block_y>}",
        "%0 = acc.par_width %arg3 par_dim(#acc.par_dim<block_y>)",
    ),
    (
        'acc.compute_region {\n      acc.yield\n    } {note, origin = "acc.serial"}',
        'acc.compute_region {\n      acc.yield\n    } <{origin = "acc.serial"}> {note}',
    ),
    (
        "acc.reduction_accumulate %arg4 to %arg0 <maxnumf> : f32 -> memref<f32> {par_dims = #acc<par_dims[thread_x]>}",
        "acc.reduction_accumulate %arg4 to %arg0 <maxnumf> par_dims(#acc<par_dims[thread_x]>) : f32 -> memref<f32>",
    ),
    (
        "%0 = acc.privatize(%arg3) [#acc<par_dims[block_x]>] : (index) -> !acc.private_type<memref<?xf32>>",
        "%0 = acc.privatize(%arg3) par_dims(#acc<par_dims[block_x]>) : (index) -> !acc.private_type<memref<?xf32>>",
    ),
]


@pytest.mark.parametrize(("attr_dict", "keyword"), SYNTAX_VARIANTS)
def test_each_syntax_variant_is_detected_and_converts_to_other(attr_dict, keyword):
    sources = {"attr-dict": attr_dict, "keyword": keyword}
    for syntax, text in sources.items():
        source = wrap_in_function(text)
        assert detect_syntax(source) == syntax
        assert detect_syntax(reprint_module(source, generic=True)) == "attr-dict"
        for target_syntax, expected in sources.items():
            assert f"    {expected}\n" in reprint_module(source, syntax=target_syntax)


def test_op_may_mix_syntax_variants():
    mixed = wrap_in_function('%0 = acc.create varPtr(%arg0 : memref<f32>) name("a") -> memref<f32> {implicit = true}')
    assert '-> memref<f32> {implicit = true, name = "a"}' in reprint_module(mixed)


def test_comments_and_strings_do_not_affect_syntax_detection():
    assert detect_syntax('// {} independent\nacc.wait attributes {text = "} seq // \\" ) name("}') == "attr-dict"
    assert detect_syntax('acc.wait attributes {text = "//"} acc.serial {} defaultAttr(none)') == "keyword"


@pytest.mark.parametrize(
    "clauses",
    ["wait({devnum: %arg2 : i32, %arg3 : index})", "wait_devnum(%arg2 : i32) wait(%arg3, %arg2 : index, i32)", "wait"],
)
def test_a_kernel_environment_keeps_the_form_of_its_wait(clauses):
    source = wrap_in_function(f"acc.kernel_environment {clauses} {{}}")
    assert f"acc.kernel_environment {clauses} {{" in reprint_module(source)


@pytest.mark.parametrize(
    ("operands", "sizes", "flags", "clauses"),
    [
        (["%arg2"] * 3, "0, 1, 1, 1", "{}", "async(%arg2 : i32) wait_devnum(%arg2 : i32) wait(%arg2 : i32)"),
        ([], "0, 0, 0, 0", "asyncOnly, {}, waitOnly", "async wait"),
    ],
)
def test_the_later_generic_form_of_a_kernel_environment_is_read_and_printed(operands, sizes, flags, clauses):
    properties = "<{" + flags.format(f"operandSegmentSizes = array<i32: {sizes}>") + "}>"
    types = ", ".join("i32" for _ in operands)
    generic = f'"acc.kernel_environment"({", ".join(operands)}) {properties} ({{ ^bb0: }}) : ({types}) -> ()'
    assert f"acc.kernel_environment {clauses} {{" in reprint_module(wrap_in_function(generic))
    assert properties in reprint_module(wrap_in_function(generic), generic=True, syntax="keyword")


@pytest.mark.parametrize("syntax", ["attr-dict", "keyword"])
@pytest.mark.parametrize("line", ["%0 = acc.bounds extent(%arg3 : index)", "acc.kernel_environment async {}"])
def test_changed_generic_form_identifies_syntax_variant(line, syntax):
    generic = reprint_module(wrap_in_function(line), generic=True, syntax=syntax)
    assert detect_syntax(generic) == syntax
    assert reprint_module(generic) == reprint_module(wrap_in_function(line))


def test_clauses_for_a_device_type_keep_the_earlier_generic_form():
    source = wrap_in_function("acc.kernel_environment async(%arg2 : i32 [#acc.device_type<nvidia>]) {}")
    assert reprint_module(source, generic=True, syntax="keyword") == reprint_module(source, generic=True)


@pytest.mark.parametrize(
    "line",
    [
        "%0 = acc.bounds extent(%arg3 : index) sourceExtent(%arg2 : i32)",
        "%0 = acc.map_info varPtr(%arg0 : memref<f32>) descKind(none) mapFlags(none) -> memref<f32>",
        "%0 = acc.map_info varPtr(%arg0 : memref<f32>) varPtrPtr(%arg1 : memref<f32>) desc(%arg1 : memref<f32>) "
        'size(%arg2 : i32) elementSize(4) name("p") exitLoc(loc("p.f90":9:1)) descKind(cfi,openacc) '
        "mapFlags(from,delete,attach) -> memref<f32>",
        "acc.wait attributes {from = #acc<construct acc_construct_exit_data>}",
        '%0 = "test.anything"(%arg2) : (i32) -> f32',
    ],
)
def test_op_round_trips_through_generic_form(line):
    assert f"    {line}\n" in reprint_module(reprint_module(wrap_in_function(line), generic=True), local_scope=True)


def test_loop_hints_print_as_in_mlir_opt():
    hints = (
        "#llvm.loop_annotation<unroll = <count = 3 : i32>, unrollAndJam = #llvm.loop_unroll_and_jam<disable = true>>"
    )
    source = wrap_in_function(f"acc.wait attributes {{hints = {hints}}}")
    expected = subprocess.run(
        [find_llvm_tool("mlir-opt")], input=source, capture_output=True, text=True, check=True
    ).stdout
    assert reprint_module(source).rstrip("\n") == expected.rstrip("\n")


@pytest.mark.parametrize("name", [*KNOWN_TO_LLVM_22, "codegen.mlir"])
@pytest.mark.parametrize("generic", [False, True])
def test_corrupted_input_is_rejected_with_position_or_round_trips(name, generic):
    source = reprint_module((INPUTS / name).read_text(), generic=generic)
    for corrupted in generate_corrupted_copies(source, seed=1, count=20):
        try:
            printed = reprint_module(corrupted)
        except CompileError as error:
            assert error.diagnostics[0].position is not None
        else:
            assert reprint_module(printed) == printed


def generate_corrupted_copies(source, seed, count):
    """Each lacks one `name = value` entry, or has one token removed or replaced by another of the same kind."""
    rng = random.Random(seed)
    kinds = [r"\w+ = (?:\[[^]]*\]|array<[^>]*>|[^,{}]+), ", r"%\w+", r"\b\d+\b", r"\b(?:i32|index|f32)\b", r"\w+|\S"]
    matches_by_kind = [list(re.finditer(kind, source)) for kind in kinds]
    for _ in range(count):
        matches = rng.choice([matches for matches in matches_by_kind if matches])
        target, other = rng.choice(matches), rng.choice(matches)
        yield source[: target.start()] + rng.choice(["", other[0]]) + source[target.end() :]
