"""FIR's types, verifiers and interface implementations, on hand-written IR."""

import pytest

from accforge.analysis.entities import get_base_entity, get_source_name
from accforge.ir.dialects.fir.names import demangle_name, format_type_suffix
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import VariableTypeCategory, get_type_bytes, get_variable_model
from accforge.ir.reader import read_module
from support.opt import get_opt_error

POINT = "!fir.type<point{tag:i8,x:!fir.array<3xf64>}>"
GRID = "!fir.ref<!fir.array<4x5xf32>>"
PARTS = f"""
func.func @f(%i: index, %j: index, %common: !fir.ref<!fir.array<8xi8>>) {{
  %shape = fir.shape %i, %j : (index, index) -> !fir.shape<2>
  %room = fir.alloca !fir.array<4x5xf32>
  %grid:2 = hlfir.declare %room(%shape) {{uniq_name = "_QFfEgrid"}} : ({GRID}, !fir.shape<2>) -> ({GRID}, {GRID})
  %element = hlfir.designate %grid#0 (%i, %j) : ({GRID}, index, index) -> !fir.ref<f32>
  %row = hlfir.designate %grid#0 (%i, %i:%j:%i) : ({GRID}, index, index, index, index) -> !fir.box<!fir.array<?xf32>>
  %point = fir.alloca {POINT} {{bindc_name = "point"}}
  %tag = fir.coordinate_of %point, tag : (!fir.ref<{POINT}>) -> !fir.ref<i8>
  %cast = fir.convert %common : (!fir.ref<!fir.array<8xi8>>) -> !fir.ref<i32>
  %member = fir.declare %cast storage(%common[0]) {{uniq_name = "m"}}
      : (!fir.ref<i32>, !fir.ref<!fir.array<8xi8>>) -> !fir.ref<i32>
  %cell = fir.alloca i32
  %target = fir.declare %cell {{fortran_attrs = #fir.var_attrs<target>, uniq_name = "t"}}
      : (!fir.ref<i32>) -> !fir.ref<i32>
  %alias = fir.declare %target {{uniq_name = "associated"}} : (!fir.ref<i32>) -> !fir.ref<i32>
  %narrow = fir.convert %i : (index) -> i32
  %wide = fir.convert %narrow : (i32) -> i64
  return
}}
"""
NAMES = "shape room grid element row point tag cast member cell target alias narrow wide"


def parse_type(text):
    function = read_module(f"func.func private @f({text})").body.block.first_op
    return function.function_type.inputs.data[0]


@pytest.fixture(scope="module")
def ops():
    body = read_module(PARTS).body.block.first_op.body.block
    return dict(zip(NAMES.split(), body.ops, strict=False))


@pytest.mark.parametrize(
    ("text", "size"),
    [
        (POINT, 32),
        ("!fir.type<t{a:i16,b:complex<f32>,c:!fir.logical<1>}>", 16),
        ("!fir.type<t<{a:i8,b:f64}>>", 9),
        ("!fir.box<!fir.heap<!fir.array<?x?xf32>>>", 72),
        (f"!fir.box<{POINT}>", 40),
        ("!fir.array<2x!fir.char<4,3>>", 24),
        ("!fir.array<?x2xf32>", None),
    ],
)
def test_sizes(text, size):
    assert str(parse_type(text)) == text
    assert get_type_bytes(parse_type(text)) == size


def test_component_of_mutually_recursive_types_is_complete():
    outer = parse_type("!fir.type<a{b:!fir.ptr<!fir.type<b{a:!fir.ptr<!fir.type<a>>}>>}>")
    assert outer.fields["b"] == parse_type("!fir.ptr<!fir.type<b{a:!fir.ptr<!fir.type<a{b:!fir.ptr<!fir.type<b>>}>>}>>")


def test_two_modules_may_use_one_type_name():
    assert [get_type_bytes(parse_type(f"!fir.type<t{{x:{member}}}>")) for member in ("i8", "f64")] == [1, 8]


def test_subscripts_come_fastest_last_and_sections_have_none(ops):
    assert memory.get_address_derivation(ops["element"]).indices == ops["element"].indices[::-1]
    assert memory.get_address_derivation(ops["row"]) == memory.AddressDerivation(ops["grid"].results[0])
    assert memory.get_address_derivation(ops["tag"]).field == "tag"
    assert not memory.get_address_derivation(ops["cast"]).is_complete_view


def test_partial_entities(ops):
    bases = {
        name: get_base_entity(op.results[0])
        for name, op in ops.items()
        if get_base_entity(op.results[0]).owner is not op
    }
    grid = ops["grid"].results[0]
    assert bases == {"element": grid, "row": grid, "tag": ops["point"].result, "member": ops["cast"].value}


def test_only_plain_variables_are_unaliased(ops):
    assert [name for name, op in ops.items() if memory.is_noalias_declaration(op)] == ["grid"]


def test_only_widening_cast_has_integer_source(ops):
    assert [name for name, op in ops.items() if memory.get_integer_cast_source(op)] == ["wide"]


def test_categories_and_names(ops):
    values = [ops[name].results[0] for name in ("element", "tag", "member")]
    categories = [get_variable_model(value.type).get_type_category(value) for value in values]
    assert categories == [VariableTypeCategory.ARRAY, VariableTypeCategory.COMPOSITE, VariableTypeCategory.SCALAR]
    assert [get_source_name(value) for value in values] == ["grid", "point%tag", "m"]
    assert demangle_name("_QMphysicsFstepECgravity") == "gravity"
    assert format_type_suffix(parse_type("!fir.box<!fir.heap<!fir.array<?x3xcomplex<f64>>>>")) == "box_heap_Ux3xz64"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%0 = fir.load %i : index", "expected a reference type"),
        ('"fir.store"(%i, %a) : (index, !fir.ref<!fir.array<4xf32>>) -> ()', "value type must match"),
        ('%0 = "fir.load"() : () -> f32', "operand count"),
        ('%0 = "fir.address_of"() <{symbol = 1}> : () -> !fir.ref<f32>', "attribute 'symbol'"),
        ("%0 = fir.shape %i : (index) -> !fir.shape<2>", "rank mismatch"),
        ("%0 = fir.alloca !fir.array<?xf32>", "invalid type for allocation"),
        ("%0 = fir.alloca !fir.logical<3>", "invalid kind or rank 3"),
        ("%0 = fir.coordinate_of %a, x : (!fir.ref<!fir.array<4xf32>>) -> !fir.ref<f32>", "path does not match"),
        (
            "%0 = hlfir.designate %a (%i, %i) : (!fir.ref<!fir.array<4xf32>>, index, index) -> !fir.ref<f32>",
            "array rank",
        ),
        ("fir.do_loop %k = %i to %i step %i { fir.result %k : index }", "same arity"),
    ],
)
def test_invalid_ir_is_located(line, message):
    error = get_opt_error(f"func.func @f(%i: index, %a: !fir.ref<!fir.array<4xf32>>) {{\n{line}\nreturn\n}}")
    assert error.startswith("<stdin>:2:")
    assert message in error
