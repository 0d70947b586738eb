"""Report unsupported kernel code when a file is compiled, although its CUDA C++ is generated only at link time."""

from xdsl.dialects.builtin import ModuleOp, StringAttr

from accforge.codegen.cuda import check_before_linking
from accforge.ir.reader import read_module
from accforge.passes.linking.embedded_code import RECORD_HEADER, SECTION_NAME, EmbeddedUnit


def check_embedded_code(module: ModuleOp, max_nesting: int) -> None:
    """Does nothing unless `acc-embed-device-code` has left its record, as the last op. Raises CompileError."""
    record = module.body.block.last_op
    if record is None or record.properties.get("section") != StringAttr(SECTION_NAME):
        return
    if isinstance(text := record.properties.get("value"), StringAttr) and text.data.startswith(RECORD_HEADER):
        # Passes and locations nest deeper than the input did.
        program = read_module(EmbeddedUnit.from_record(text.data).code, "<device code>", max_nesting=2 * max_nesting)
        check_before_linking(program)
