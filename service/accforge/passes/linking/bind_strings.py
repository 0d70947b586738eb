"""The string of a `bind` clause may spell a procedure as the source or the linker does, where the IR has `_QPf`."""

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute

from accforge.analysis.routines import find_routine_ops
from accforge.ir.interfaces.symbols import is_function
from accforge.ir.op_utils import get_array_property
from accforge.ir.symbols import SymbolTable, get_symbol_name
from accforge.passes.linking.symbols import get_fortran_name


def get_external_symbols(name: str) -> tuple[str, str]:
    """Return the symbols of the external procedures that `name` may refer to, the more likely first."""
    return f"_QP{name.lower()}", f"_QP{name.lower().removesuffix('_')}"


def resolve_bind_strings(table: SymbolTable) -> None:
    """A string that names nothing in this file is left for the link."""
    routines = [routine for routine in find_routine_ops(table.op) if get_array_property(routine, "bindStrName")]
    if not routines:
        return
    by_source_name: dict[str, list[str]] = {}
    for function in filter(is_function, table.op.regions[0].ops):
        by_source_name.setdefault(get_fortran_name(function), []).append(get_symbol_name(function) or "")

    def resolve_name(name: Attribute) -> Attribute:
        assert isinstance(name, StringAttr)
        matching_symbols = by_source_name.get(name.data.lower(), [])
        candidates = (
            name.data,
            *get_external_symbols(name.data),
            *(matching_symbols if len(matching_symbols) == 1 else ()),
        )
        return next((StringAttr(symbol) for symbol in candidates if symbol in table), name)

    for routine in routines:
        routine.properties["bindStrName"] = ArrayAttr(map(resolve_name, get_array_property(routine, "bindStrName")))
