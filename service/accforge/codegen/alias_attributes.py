"""`acc.read_only` and `acc.unaliased` in CUDA: the address passes through a `__restrict__` pointer.

The CUDA compiler then picks the read-only loads itself. `__ldg` would keep it from moving them past stores.
"""

from collections.abc import Container

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import SSAValue

from accforge.analysis.kernel_memory import READ_ONLY, UNALIASED
from accforge.analysis.storage import iter_views
from accforge.codegen.emitter import Emitter, load_printers

# By type name: the member access that selects the data pointer of a value. Each dialect adds its types.
BASE_POINTER_FIELDS = {MemRefType.name: ".base"}


def emit_alias_attributes(out: Emitter, variable: SSAValue, attributes: Container[str]) -> None:
    load_printers(variable.type.name)
    if (field := BASE_POINTER_FIELDS.get(variable.type.name)) is None or not (
        READ_ONLY in attributes or UNALIASED in attributes
    ):
        return
    base, name = out.get_expr(variable) + field, out.create_name("base")
    out.emit_line(f"auto *ACCFORGE_RESTRICT {name} = {base}; {base} = {name};")
    if READ_ONLY in attributes:
        out.read_only.update(iter_views(variable))
