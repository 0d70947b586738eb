"""Syntax, names and checks for op classes that xDSL defines, keyed by op name.

xDSL's classes stay untouched; the reader, printer and verifier look here first.
Ops that accforge defines use `parse`, `print`, `assembly_format` and `verify_` as usual.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from xdsl.ir import Attribute, Operation


class HookRegistry[HookT](dict[str, HookT]):
    def register(self, *op_names: str) -> Callable[[HookT], HookT]:
        def add_hook(hook: HookT) -> HookT:
            self.update(dict.fromkeys(op_names, hook))
            return hook

        return add_hook


# (op class, parser) -> op, in place of the class's own `parse`.
PARSERS: HookRegistry[Callable[[Any, Any], Operation]] = HookRegistry()
# (op, printer), in place of the class's own `print`.
PRINTERS: HookRegistry[Callable[[Any, Any], None]] = HookRegistry()
# In place of the class's own `verify_`. Raises `create_op_error(...)`.
VERIFIERS: HookRegistry[Callable[[Any], None]] = HookRegistry()
# Runs once the whole module is well formed, for checks that follow symbol references.
SYMBOL_VERIFIERS: HookRegistry[Callable[[Any], None]] = HookRegistry()
# The names that MLIR suggests for an op's results (`%alloca`, `%c0`); None leaves one numbered.
RESULT_NAMES: HookRegistry[Callable[[Any], Sequence[str | None]]] = HookRegistry()
# Runs after the ops in the regions have been verified; `VERIFIERS` and `verify_` run before them, as in MLIR.
REGION_VERIFIERS: HookRegistry[Callable[[Any], None]] = HookRegistry()
# In place of the class's constraints. It may look only at types and properties, so that its result is cacheable.
SIGNATURE_VERIFIERS: HookRegistry[Callable[[Any], None]] = HookRegistry()
# Ops whose `VERIFIERS` entry or `verify_` also looks only at types and properties, unless they have regions or
# successors. Each signature is then checked once.
SELF_CONTAINED_OPS: set[str] = set()
# Inherent attributes that xDSL's class does not declare. The reader puts them in `properties`.
EXTRA_PROPERTIES: dict[str, Collection[str]] = {}
# Properties that MLIR always holds, so that its generic form shows them, and that xDSL's class may lack.
DEFAULT_PROPERTIES: dict[str, Mapping[str, Attribute]] = {}
# The dialect whose prefix is left off the ops directly inside an op.
DEFAULT_DIALECTS: dict[str, str] = {"builtin.module": "builtin", "func.func": "func"}
# Ops in whose regions a value may be used before it is defined, apart from `builtin.module`.
GRAPH_REGION_OPS: set[str] = {"gpu.module"}
# Dialects that take any op in generic form, as an unregistered one.
OPEN_DIALECTS: set[str] = set()
# For an op whose generic form has changed since LLVM 22: (op as read in either form) -> op,
# and (op, its properties), which converts them to the newer form, for the `keyword` syntax variant.
NEWER_GENERIC_PARSERS: HookRegistry[Callable[[Operation], Operation]] = HookRegistry()
NEWER_GENERIC_PROPERTIES: HookRegistry[Callable[[Operation, dict[str, Attribute]], None]] = HookRegistry()
# By attribute name, the prefix of the `#alias` under which it is printed.
ATTRIBUTE_ALIASES: dict[str, str] = {}
# By attribute name, for the part after the name: (parser) -> attribute, and (attribute, printer).
ATTRIBUTE_PARSERS: HookRegistry[Callable[[Any], Attribute]] = HookRegistry()
ATTRIBUTE_PRINTERS: HookRegistry[Callable[[Any, Any], None]] = HookRegistry()
