"""Allocate and free a declared allocatable or pointer on the device as on the host (OpenACC 3.3, section 2.13.2).

    fir.store %box to %a {acc.declare_action =                fir.store %box to %a
        #acc.declare_action<postAlloc = @a_post_alloc>}  =>   fir.call @a_post_alloc(%a)

The front end generates these functions, which contain the data clauses. Each one that is called is marked
`acc.declare_action`. An op keeps its attribute if one of its functions is in another file.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.declare_actions import DECLARE_ACTION, call_declare_actions


@dataclass(frozen=True)
class DeclareActionConversion(Pass):
    """Call the functions that allocate and free a declared variable on the device where the host does so."""

    name = "acc-declare-action-conversion"

    def run(self, op: Operation, report: PassReport) -> None:
        tables = SymbolTableCollection()
        for annotated_op in [nested for nested in walk_ops(op) if DECLARE_ACTION in nested.attributes]:
            if (table := tables.get_nearest_table(annotated_op)) is not None:
                call_declare_actions(annotated_op, table)
