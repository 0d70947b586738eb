"""The symbol attributes and naming conventions that the compile step and the link step share."""

import re

from xdsl.ir import Operation

from accforge.analysis.device_code import has_body
from accforge.ir.interfaces.symbols import as_global, is_function
from accforge.ir.symbols import get_symbol_name

# On the declaration of a routine of another file: the level of parallelism that its callers assume.
IMPORTED = "accforge.imported"
# On the copy of a routine for the host device: the symbol of the original.
HOST_VARIANT_OF = "accforge.host_variant_of"

_SOURCE_NAME = re.compile(r"_Q.*?[A-Z]([^A-Z]+)")


def is_defined(symbol: Operation) -> bool:
    global_info = as_global(symbol)
    return global_info.has_initializer if global_info is not None else not is_function(symbol) or has_body(symbol)


def is_imported_constant(symbol: Operation) -> bool:
    """Such as a `parameter` array of a module in another file, whose value only the host's linker can supply."""
    global_info = as_global(symbol)
    return global_info is not None and global_info.is_constant and not global_info.has_initializer


def get_fortran_name(symbol: Operation) -> str:
    """The name in the Fortran source."""
    name = get_symbol_name(symbol) or ""
    return match[1] if (match := _SOURCE_NAME.fullmatch(name)) else name


def get_variant_name(function: Operation, variant: str) -> str:
    """A symbol for a copy of `function`, which has the same name in the source."""
    name, source_name = get_symbol_name(function) or "", get_fortran_name(function)
    scope = name.removesuffix(source_name)
    # Without a module scope, flang would give the copy the linker name of the external procedure.
    return f"{'_QM' if scope in ('', '_QP') else scope}.{variant}.P{source_name}"
