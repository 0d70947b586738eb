"""Redirect the uses of a variable in a loop or construct to another copy of it."""

from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.entities import get_source_name
from accforge.analysis.live_in import collect_live_in_uses
from accforge.analysis.memoization import RecursiveMemo
from accforge.analysis.storage import Storage, find_storage, is_memory, is_whole_storage
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.interfaces import memory
from accforge.passes.utils.clause_values import may_shadow_copy


def redirect_uses_to_copy(owner: Operation, storage: Storage, copy: SSAValue) -> None:
    """Make the body of `owner` use `copy` in place of each live-in value of `storage`. Views are rebuilt on `copy`."""
    body = owner.regions[0]
    if not body.blocks:
        return
    is_inside = isinstance(copy, OpResult) and owner.is_ancestor(copy.op)
    builder = (
        Builder.after(copy.op)
        if is_inside and isinstance(copy, OpResult)
        else Builder.at_start(body.blocks[0], owner.location)
    )
    cloned_views: dict[SSAValue, SSAValue] = {}

    @RecursiveMemo
    def rebuild_view(view: SSAValue) -> SSAValue:
        if view.type == copy.type and is_whole_storage(view):
            return copy
        if view not in cloned_views:
            derived = memory.get_address_derivation(view.op) if isinstance(view, OpResult) else None
            if derived is None or not isinstance(view, OpResult):
                name = get_source_name(copy) or "a variable"
                raise create_unsupported_error(
                    owner, f"not yet implemented: using the private copy of {name} as '{view.type}'"
                )
            new_view = builder.insert(view.op.clone({derived.base: rebuild_view(derived.base)}))
            cloned_views.update(zip(view.op.results, new_view.results, strict=True))
        return cloned_views[view]

    for value, uses in collect_live_in_uses(body).items():
        if is_memory(value) and find_storage(value) == storage:
            for use in uses:
                if use.operation is not copy.owner and not may_shadow_copy(use.operation, copy):
                    use.operation.operands[use.index] = rebuild_view(value)
