"""Check that a stage left none of the ops that it declares illegal."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.walk import walk_ops
from accforge.passes.manager.named_pipelines import IllegalOps, Stage


def check_legality(module: Operation, stage: Stage) -> None:
    """Raises CompileError at the first illegal op. A nested `builtin.module` has its own pipeline, and is exempt."""
    ops = walk_ops(module)
    present_names = {op.name for op in ops}
    for rule in stage.illegal_ops:
        names = {name for name in present_names if any(fnmatchcase(name, pattern) for pattern in rule.names)}
        for op in ops if names else ():
            if op.name in names and _is_illegal(op, rule, module):
                message = f"'{op.name}' is illegal after stage '{stage.name}', which must eliminate {rule.description}"
                raise create_unsupported_error(op, message)


def _is_illegal(op: Operation, rule: IllegalOps, module: Operation) -> bool:
    if rule.property_name is not None and rule.property_name not in op.properties:
        return False
    ancestor_names = {ancestor.name for ancestor in _iter_ancestors(op, module)}
    return ModuleOp.name not in ancestor_names and not (rule.ancestors and ancestor_names.isdisjoint(rule.ancestors))


def _iter_ancestors(op: Operation, module: Operation) -> Iterator[Operation]:
    """The ops between `op` and `module`, both excluded."""
    while (parent := op.parent_op()) is not None and parent is not module:
        yield parent
        op = parent
