"""Rewrite `serial` as the equivalent `parallel` construct (OpenACC 3.3, section 2.5.2).

acc.serial { ... }   =>   acc.parallel num_gangs({%c1}) num_workers(%c1) vector_length(%c1) { ... }
"""

from dataclasses import dataclass
from itertools import takewhile

from xdsl.dialects import acc, arith
from xdsl.dialects.builtin import i32
from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsolatedFromAbove

from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.dialects.acc.device_types import NUM_GANGS, NUM_WORKERS, VECTOR_LENGTH
from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, create_i32_array, get_segment, get_segment_names
from accforge.ir.walk import find_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.region_utils import erase_op


@dataclass(frozen=True)
class LegalizeSerial(Pass):
    """Replace each serial construct by a parallel construct with one gang, one worker and one lane."""

    name = "acc-legalize-serial"
    anchor = "func.func"

    def run(self, op: Operation, report: PassReport) -> None:
        one_by_scope: dict[Operation, SSAValue] = {}
        for serial in find_ops(op, acc.SerialOp):
            scope = _find_isolated_scope(serial)
            if scope not in one_by_scope:
                one_by_scope[scope] = _get_or_create_one(scope)
            _replace_with_parallel(serial, one_by_scope[scope])


def _find_isolated_scope(op: Operation) -> Operation:
    while not op.has_trait(IsolatedFromAbove, value_if_unregistered=False) and (parent := op.parent_op()) is not None:
        op = parent
    return op


def _get_or_create_one(scope: Operation) -> SSAValue:
    """Return the `i32` constant 1 among the leading constants of `scope`, or create it."""
    entry = scope.regions[0].blocks[0]
    for constant in takewhile(lambda op: isinstance(op, arith.ConstantOp), entry.ops):
        if constant.results[0].type == i32 and get_constant_int(constant.results[0]) == 1:
            return constant.results[0]
    return Builder.at_start(entry, scope.location).emit_constant(1, i32)


def _replace_with_parallel(serial: acc.SerialOp, one: SSAValue) -> None:
    operand_groups = [get_segment(serial, name) for name in get_segment_names(acc.ParallelOp)]
    parallel = acc.ParallelOp.create(
        operands=[value for group in operand_groups for value in group],
        properties={**serial.properties, SEGMENT_SIZES: create_i32_array(map(len, operand_groups))},
        attributes=dict(serial.attributes),
        regions=[serial.detach_region(0)],
    )
    for clause in (NUM_GANGS, NUM_WORKERS, VECTOR_LENGTH):
        clause.set_values(parallel, [one])
    Builder.before(serial).insert(parallel)
    erase_op(serial)
