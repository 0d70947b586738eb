"""Parse MLIR text into a module."""

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp

from accforge.common.size_limits import LOCAL_SIZE_LIMITS
from accforge.ir.asm.template_parser import TemplateParser
from accforge.ir.context import create_context
from accforge.ir.garbage_collection import pause_gc
from accforge.ir.locations import LineLocations
from accforge.ir.recursion_limit import MAX_NESTING, deep_recursion

# The magic number `ML\xefR`, as each way of decoding a file leaves it.
_BYTECODE_MAGIC_PREFIXES = ("ML\xefR", "ML\ufffdR", "ML\udcefR")


def read_module(
    source: str,
    filename: str = "<stdin>",
    *,
    allow_unregistered: bool = False,
    first_line: int = 1,
    max_nesting: int = MAX_NESTING,
    max_expansion: int = LOCAL_SIZE_LIMITS.max_expansion,
    on_lines: Callable[[LineLocations], None] | None = None,
) -> ModuleOp:
    """Parse without verifying. Raises CompileError.

    `first_line` is the line of the file on which `source` starts. `on_lines` gets the location of each of its lines.
    """
    context = create_context(allow_unregistered=allow_unregistered)
    parser = TemplateParser(context, source.removeprefix("\ufeff"), filename, first_line, max_nesting, max_expansion)
    if source.startswith(_BYTECODE_MAGIC_PREFIXES):
        parser.fail("this is MLIR bytecode; convert it to text with `mlir-opt FILE`", 0, kind="unsupported")
    with deep_recursion(max_nesting), pause_gc():
        module = parser.parse_file()
    if on_lines is not None:
        on_lines(parser.get_line_locations())
    return module
