"""How flang gives an internal procedure its host's variables: in a tuple argument, or as globals if they are static."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import BlockArgument, Operation, SSAValue

from accforge.ir.dialects.fir.coordinates import CoordinateOf
from accforge.ir.dialects.fir.memory_ops import Declaration, Load
from accforge.ir.dialects.fir.symbol_ops import AddressOf
from accforge.ir.symbols import SymbolTable

HOST_SYMBOL = "fir.host_symbol"


@dataclass(frozen=True)
class Capture:
    """A variable of the host in an internal procedure, which gets its address or descriptor as `value`."""

    value: SSAValue
    declaration: Declaration

    @property
    def is_used(self) -> bool:
        return any(result.first_use is not None for result in self.declaration.results)


def get_unique_name(declaration: Declaration) -> str:
    return declaration.get_string_property("uniq_name") or ""


def get_host_tuple(function: func.FuncOp) -> BlockArgument | None:
    attributes = function.arg_attrs.data if function.arg_attrs else ()
    return function.body.blocks[0].args[-1] if attributes and "fir.host_assoc" in attributes[-1].data else None


def find_host_declarations(function: Operation, symbols: SymbolTable) -> dict[str, Declaration]:
    """The variables that the host of `function` shares with its internal procedures, by unique name."""
    reference = function.attributes.get(HOST_SYMBOL)
    host = symbols.lookup(reference) if isinstance(reference, SymbolRefAttr) else None
    ops = [] if host is None else [op for block in host.regions[0].blocks for op in block.ops]
    return {get_unique_name(op): op for op in ops if isinstance(op, Declaration) and "internal_assoc" in op.flags}


def find_captures(function: func.FuncOp, symbols: SymbolTable) -> dict[str, Capture]:
    """By the unique name of each variable. A dummy procedure has no declaration, and is left out."""
    host_tuple, shared = get_host_tuple(function), find_host_declarations(function, symbols)
    users = () if host_tuple is None else (use.operation for use in host_tuple.uses)
    slots = {user.result for user in users if isinstance(user, CoordinateOf)}
    captures: dict[str, Capture] = {}
    for op in function.body.blocks[0].ops:
        is_slot = isinstance(op, Load) and op.memref in slots
        if not (is_slot or isinstance(op, AddressOf)):
            continue
        value = op.results[0]
        declaration = next(
            (dependent for dependent in iter_dependent_ops(value) if isinstance(dependent, Declaration)), None
        )
        if declaration is None or "parameter" in declaration.flags:
            continue
        if is_slot or (declaration.memref is value and get_unique_name(declaration) in shared):
            captures[get_unique_name(declaration)] = Capture(value, declaration)
    return captures


def iter_dependent_ops(value: SSAValue) -> Iterator[Operation]:
    """The ops that use `value`, and those that use their results, up to and including each declaration."""
    pending, visited = [value], set[Operation]()
    for current in pending:
        for use in current.uses:
            if use.operation not in visited:
                visited.add(use.operation)
                yield use.operation
                pending += () if isinstance(use.operation, Declaration) else use.operation.results


def find_visible_declaration(op: Operation, name: str) -> Declaration | None:
    """flang declares a variable again, under the same name, in each construct that has a clause for it."""
    current: Operation | None = op
    while current is not None and current.parent is not None and not isinstance(current, func.FuncOp):
        entry = current.parent.parent.first_block if current.parent.parent else None
        for earlier in (current.prev_op, None if entry is None or entry is current.parent else entry.last_op):
            while earlier is not None:
                if isinstance(earlier, Declaration) and get_unique_name(earlier) == name:
                    return earlier
                earlier = earlier.prev_op
        current = current.parent_op()
    return None
