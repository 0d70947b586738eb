"""Reject a collapsed or tiled nest that flang 22 miscompiled (OpenACC 3.3, sections 2.9.1 and 2.9.8).

    acc.loop control(%j, %i) = ... {
      fir.store %j to %column               =>    error: this loop nest has no body
      fir.store %i to %row
    } attributes {collapse = [2]}

A compiler directive between the loops makes flang drop the body. With `tile`, it evaluates an inner bound that depends
on an outer loop only once, before the nest. `accforge lower` avoids both, so they occur only in IR from flang itself.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.analysis.loop_variables import iter_loop_variables
from accforge.ir.diagnostics import create_input_error
from accforge.ir.interfaces import memory
from accforge.ir.walk import find_ops
from accforge.passes.manager.base import Pass, PassReport

_WORKAROUND_HINT = "flang 22 miscompiles such a nest, so generate the IR with 'accforge lower'"


@dataclass(frozen=True)
class CheckLoopNests(Pass):
    """Check that flang kept the body and the bounds of each collapsed or tiled nest."""

    name = "acc-check-loop-nests"
    is_read_only = True

    def run(self, op: Operation, report: PassReport) -> None:
        for loop in find_ops(op, acc.LoopOp):
            if len(loop.lowerbound) < 2 or not (loop.collapse or loop.tile_operands):
                continue
            if _has_only_index_stores(loop):
                raise create_input_error(
                    loop,
                    f"this loop nest has no body, probably due to a directive between its loops; {_WORKAROUND_HINT}",
                )
            if axis := _find_dependent_axis(loop):
                raise create_input_error(
                    loop, f"the bounds of loop {axis + 1} of this nest depend on an outer loop; {_WORKAROUND_HINT}"
                )


def _has_only_index_stores(loop: acc.LoopOp) -> bool:
    entry = loop.region.blocks[0]
    if len(loop.region.blocks) > 1 or not all(any(iter_loop_variables(index)) for index in entry.args):
        return False
    return all(
        isinstance(op, acc.YieldOp)
        or memory.get_address_derivation(op) is not None
        or ((access := memory.get_element_access(op)) is not None and access.value in entry.args)
        for op in entry.ops
    )


def _find_dependent_axis(loop: acc.LoopOp) -> int | None:
    outer_variables = set[SSAValue]()
    for axis, index in enumerate(loop.region.blocks[0].args):
        bounds = [loop.lowerbound[axis], loop.upperbound[axis], loop.step[axis]]
        if outer_variables and not outer_variables.isdisjoint(_find_loaded_addresses(bounds)):
            return axis
        clause = next((private.owner for private in iter_loop_variables(index)), None)
        if isinstance(clause, acc.PrivateOp):
            outer_variables.add(clause.var)
    return None


def _find_loaded_addresses(values: list[SSAValue]) -> set[SSAValue]:
    """Return the addresses of the loads that `values` are computed from."""
    addresses, visited, worklist = set[SSAValue](), set[Operation](), list(values)
    while worklist:
        if isinstance(op := worklist.pop().owner, Operation) and op not in visited:
            visited.add(op)
            worklist += op.operands
            if (access := memory.get_element_access(op)) is not None:
                addresses.add(access.address)
    return addresses
