import pytest

from accforge.analysis.entities import get_base_entity, get_enclosing_entities, get_view_source
from accforge.ir.reader import read_module

SOURCE = """
!block = !fir.ref<!fir.array<64xi8>>
!row = !fir.ref<!fir.array<4xf32>>
func.func @f(%block: !block, %i: index, %buffer: memref<8xf32>) {
  %shape = fir.shape %i : (index) -> !fir.shape<1>
  %byte = fir.coordinate_of %block, %i : (!block, index) -> !fir.ref<i8>
  %cast = fir.convert %byte : (!fir.ref<i8>) -> !row
  %member = fir.declare %cast(%shape) storage(%block[16]) {uniq_name = "m"} : (!row, !fir.shape<1>, !block) -> !row
  %plain = fir.declare %cast(%shape) {uniq_name = "p"} : (!row, !fir.shape<1>) -> !row
  %stored, %raw = hlfir.declare %cast(%shape) storage(%block[16]) {uniq_name = "s"}
      : (!row, !fir.shape<1>, !block) -> (!row, !row)
  %element = fir.array_coor %member(%shape) %i : (!row, !fir.shape<1>, index) -> !fir.ref<f32>
  %designated = hlfir.designate %stored (%i) : (!row, index) -> !fir.ref<f32>
  %half = memref.subview %buffer[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  return
}
"""


@pytest.fixture(scope="module")
def values():
    body = read_module(SOURCE).body.block.first_op.body.block
    names = "block i buffer shape byte cast member plain stored raw element designated half".split()  # noqa: SIM905
    return dict(zip(names, [*body.args, *(result for op in body.ops for result in op.results)], strict=True))


@pytest.mark.parametrize(
    ("part", "base"),
    [("byte", "block"), ("member", "block"), ("stored", "block"), ("element", "member"), ("designated", "stored")],
)
def test_a_base_entity_is_one_step_up(values, part, base):
    assert get_base_entity(values[part]) is values[base]


@pytest.mark.parametrize("name", ["plain", "cast", "shape", "half", "block"])
def test_complete_views_other_ops_and_arguments_are_their_own_base(values, name):
    assert get_base_entity(values[name]) is values[name]


def test_converts_and_subviews_are_views(values):
    assert get_view_source(values["cast"]) is values["byte"]
    assert get_view_source(values["half"]) is values["buffer"]
    assert get_view_source(values["element"]) is None


def test_enclosing_entities_are_listed_innermost_first(values):
    assert get_enclosing_entities(values["element"]) == [values["member"], values["block"]]
