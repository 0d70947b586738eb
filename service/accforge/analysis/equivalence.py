"""Keys that are equal exactly when two ops, or two blocks, compute the same thing from the same values."""

from collections.abc import Hashable, Mapping

from xdsl.dialects.builtin import ArrayAttr, FloatAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from accforge.ir.asm.floats import to_bits

_INTEGER_OPS = "addi muli andi ori xori maxsi maxui minsi minui addui_extended mulsi_extended mului_extended"
_FLOAT_OPS = "addf mulf maximumf minimumf maxnumf minnumf"
COMMUTATIVE_OPS = tuple(f"arith.{name}" for name in f"{_INTEGER_OPS} {_FLOAT_OPS}".split())

# Values and blocks defined inside the compared op or block are identified by their position.
_Positions = dict[SSAValue | Block, int]


def _compute_attribute_key(attribute: Attribute) -> Hashable:
    # xDSL compares floats as doubles, which cannot tell all `f128` values apart.
    if isinstance(attribute, FloatAttr):
        return attribute.type, to_bits(attribute.value.data, attribute.type)
    return tuple(map(_compute_attribute_key, attribute.data)) if isinstance(attribute, ArrayAttr) else attribute


def _compute_dictionary_key(attributes: Mapping[str, Attribute]) -> Hashable:
    return (
        frozenset((name, _compute_attribute_key(value)) for name, value in attributes.items()) if attributes else None
    )


def _compute_op_key(op: Operation, positions: _Positions) -> Hashable:
    operands = tuple(positions.get(value, value) for value in op.operands)
    regions = []
    for region in op.regions:
        for block in region.blocks:
            positions[block] = len(positions)
        regions.append(tuple(_compute_block_key(block, positions) for block in region.blocks))
    for result in op.results:
        positions[result] = len(positions)
    return (
        op.name,
        frozenset(operands) if op.name in COMMUTATIVE_OPS else operands,
        tuple(op.result_types),
        _compute_dictionary_key(op.properties),
        _compute_dictionary_key(op.attributes),
        tuple(positions.get(block, block) for block in op.successors),
        tuple(regions),
    )


def _compute_block_key(block: Block, positions: _Positions) -> Hashable:
    for argument in block.args:
        positions[argument] = len(positions)
    return tuple(block.arg_types), tuple(_compute_op_key(op, positions) for op in block.ops)


def compute_op_key(op: Operation) -> Hashable:
    return _compute_op_key(op, {})


def compute_block_key(block: Block) -> Hashable:
    return _compute_block_key(block, {})
