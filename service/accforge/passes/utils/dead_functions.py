"""Remove the host functions that are unreachable from an entry point, so that unsupported ops in them cannot fail its
run.
"""

from collections.abc import Iterator

from xdsl.dialects import acc, func
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation

from accforge.ir.dialects import gpu
from accforge.ir.symbols import SymbolTable
from accforge.ir.walk import walk_ops
from accforge.passes.host.runtime.calls import RUNTIME_PREFIX


def erase_unreachable_functions(module: Operation, entry: Operation) -> None:
    """Also erases recipes and `acc.routine` ops that no remaining op references."""
    symbols = SymbolTable(module)
    removable = func.FuncOp | acc.RoutineOp | acc.PrivateRecipeOp | acc.FirstprivateRecipeOp | acc.ReductionRecipeOp
    ops = list(module.regions[0].ops)
    pending = [op for op in ops if op is entry or not isinstance(op, removable | gpu.ModuleOp)]
    reachable = set(pending)
    # A launch that is a runtime call already names its module in a string.
    if symbols.lookup(f"{RUNTIME_PREFIX}launch") is not None:
        reachable.update(op for op in ops if isinstance(op, gpu.ModuleOp))
    while pending:
        for name in _iter_referenced_symbols(pending.pop()):
            if (target := symbols.lookup(name)) is not None and target not in reachable:
                reachable.add(target)
                pending += [] if isinstance(target, gpu.ModuleOp) else [target]
    for op in ops:
        if op not in reachable:
            symbols.remove(op)


def _iter_referenced_symbols(definition: Operation) -> Iterator[str]:
    for op in walk_ops(definition):
        for attribute in (*op.properties.values(), *op.attributes.values()):
            if isinstance(attribute, acc.RoutineInfoAttr):
                yield from (routine.root_reference.data for routine in attribute.acc_routines)
            for item in attribute.parameters if isinstance(attribute, acc.DeclareActionAttr) else (attribute,):
                if isinstance(item, SymbolRefAttr):
                    yield item.root_reference.data
