"""Find symbols by name without scanning a module for each reference."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

from xdsl import traits
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from accforge.ir.job_caches import cache_per_op_class

SymbolReference = str | StringAttr | SymbolRefAttr


def get_symbol_name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


@cache_per_op_class
def _has_symbol_table_trait(op_class: type[Operation]) -> bool:
    return op_class.has_trait(traits.SymbolTable, value_if_unregistered=False)


def is_symbol_table(op: Operation) -> bool:
    return _has_symbol_table_trait(type(op))


def find_nearest_symbol_table_op(op: Operation) -> Operation | None:
    """Return `op` if it is a symbol table, else the nearest enclosing one."""
    current: Operation | None = op
    while current is not None and not is_symbol_table(current):
        current = current.parent_op()
    return current


class SymbolTable:
    """The symbols directly inside one op, read once. It sees later changes only through `insert` and `remove`."""

    def __init__(self, op: Operation) -> None:
        self.op = op
        self._symbols: dict[str, Operation] = {}
        self._nested_tables: dict[Operation, SymbolTable] = {}
        self._next_suffix = 0
        for block in op.regions[0].blocks:
            for child in block.ops:
                if (name := get_symbol_name(child)) is not None:
                    self._symbols.setdefault(name, child)

    @classmethod
    def from_nearest(cls, op: Operation) -> Self:
        table_op = find_nearest_symbol_table_op(op)
        assert table_op is not None, f"'{op.name}' has no enclosing symbol table"
        return cls(table_op)

    def __contains__(self, name: str) -> bool:
        return name in self._symbols

    def lookup(self, reference: SymbolReference) -> Operation | None:
        """The symbol with this name. A reference such as `@kernels::@saxpy` goes through nested tables."""
        if not isinstance(reference, SymbolRefAttr):
            return self._symbols.get(reference if isinstance(reference, str) else reference.data)
        table, symbol_op = self, self.lookup(reference.root_reference)
        for name in reference.nested_references:
            if symbol_op is None or not is_symbol_table(symbol_op):
                return None
            table = table.get_nested_table(symbol_op)
            symbol_op = table.lookup(name)
        return symbol_op

    def get_nested_table(self, op: Operation) -> SymbolTable:
        """The table of a symbol that is itself a symbol table, shared with `lookup`."""
        if op not in self._nested_tables:
            self._nested_tables[op] = SymbolTable(op)
        return self._nested_tables[op]

    def generate_unique_name(self, name: str) -> str:
        """`name` if it is free, else `name_0`, `name_1` and so on, counted per table as in MLIR."""
        candidate = name
        while candidate in self._symbols:
            candidate = f"{name}_{self._next_suffix}"
            self._next_suffix += 1
        return candidate

    def insert(self, symbol: Operation, *, before: Operation | None = None, after: Operation | None = None) -> str:
        """Insert `symbol`, at the end by default, and return its name. It is renamed on a name collision."""
        requested_name = get_symbol_name(symbol)
        assert requested_name is not None, f"'{symbol.name}' has no sym_name attribute"
        name = (
            requested_name if self._symbols.get(requested_name) is symbol else self.generate_unique_name(requested_name)
        )
        if name != requested_name:
            attribute_dict = symbol.properties if "sym_name" in symbol.properties else symbol.attributes
            attribute_dict["sym_name"] = StringAttr(name)
        self._symbols[name] = symbol
        if symbol.parent is None:
            self._insert_op(symbol, before, after)
        return name

    def _insert_op(self, symbol: Operation, before: Operation | None, after: Operation | None) -> None:
        block = self.op.regions[0].block
        if before is not None:
            block.insert_op_before(symbol, before)
        elif after is not None:
            block.insert_op_after(symbol, after)
        else:
            block.add_op(symbol)

    def remove(self, symbol: Operation) -> None:
        """Erase a symbol from the table and from the IR."""
        del self._symbols[get_symbol_name(symbol) or ""]
        self._nested_tables.pop(symbol, None)
        self.op.regions[0].block.erase_op(symbol)


class SymbolTableCollection:
    """Builds each table of a module on first use."""

    def __init__(self) -> None:
        self._tables: dict[Operation, SymbolTable] = {}

    def get_nearest_table(self, op: Operation) -> SymbolTable | None:
        table_op = find_nearest_symbol_table_op(op)
        if table_op is None:
            return None
        if table_op not in self._tables:
            parent = table_op.parent_op()
            outer = self.get_nearest_table(parent) if parent is not None else None
            self._tables[table_op] = outer.get_nested_table(table_op) if outer is not None else SymbolTable(table_op)
        return self._tables[table_op]

    def lookup(self, origin: Operation, reference: SymbolReference) -> Operation | None:
        """Resolve a reference in the table nearest to `origin`. As in MLIR, outer tables are not searched."""
        table = self.get_nearest_table(origin)
        return table.lookup(reference) if table is not None else None


_frozen_tables: ContextVar[SymbolTableCollection | None] = ContextVar("frozen_tables", default=None)


@contextmanager
def freeze_symbol_tables() -> Iterator[None]:
    """Let `lookup_symbol` cache its tables. No symbol may change inside the context."""
    token = _frozen_tables.set(SymbolTableCollection())
    try:
        yield
    finally:
        _frozen_tables.reset(token)


def lookup_symbol(origin: Operation, reference: SymbolReference) -> Operation | None:
    """Resolve one reference.

    This scans the module unless called inside `freeze_symbol_tables`, as verifiers are. Passes should keep a
    `SymbolTableCollection`.
    """
    return (_frozen_tables.get() or SymbolTableCollection()).lookup(origin, reference)
