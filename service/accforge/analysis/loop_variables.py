"""The variables in which a front end keeps the indices of an `acc.loop`."""

from collections.abc import Iterator

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.ir.interfaces import memory


def iter_loop_variables(index: SSAValue) -> Iterator[SSAValue]:
    """Yield each private copy that the enclosing loops have of the source loop variable that stores `index`."""
    for use in index.uses:
        effects = memory.get_memory_effects(use.operation)
        for address in effects.writes if effects else ():
            while isinstance(defining_op := address.owner, Operation):
                if isinstance(defining_op, acc.PrivateOp):
                    yield address
                    address = defining_op.var
                elif (derived := memory.get_address_derivation(defining_op)) is not None and derived.is_complete_view:
                    address = derived.base
                else:
                    break
