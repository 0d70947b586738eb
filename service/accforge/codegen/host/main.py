"""The `accforge_main` of a run. Input n holds argument n. Each argument, then each result, gives two outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.ir import Attribute

from accforge.codegen.emitter import Emitter, load_printers
from accforge.codegen.host.module import HostEmitter
from accforge.codegen.host.passing_conventions import BufferLayout, PassingConvention, get_passing_convention
from accforge.codegen.manifest import CudaModule
from accforge.ir.diagnostics import create_unsupported_error
from accforge.passes.host.runtime.calls import MODULE_FINISH_SYMBOL, MODULE_START_SYMBOL


@dataclass(frozen=True)
class EntryInput:
    convention: PassingConvention
    buffer_layout: BufferLayout


def require_passing_convention(entry: func.FuncOp, type_: Attribute, role: str) -> PassingConvention:
    load_printers(type_.name)
    if (convention := get_passing_convention(type_)) is None:
        raise create_unsupported_error(
            entry, f"{role} has the type '{type_}', but a run passes only numbers and arrays of numbers"
        )
    return convention


def get_result_conventions(entry: func.FuncOp) -> list[PassingConvention]:
    return [
        require_passing_convention(entry, type_, f"result {index}")
        for index, type_ in enumerate(entry.function_type.outputs)
    ]


def emit_host_program(entry: func.FuncOp, inputs: Sequence[EntryInput], modules: Sequence[CudaModule]) -> str:
    """Emit `entry` and every symbol reachable from it.

    Each value has two outputs: its shape and its row-major elements.
    """
    out = HostEmitter(entry, modules)
    with out.open_braces("void accforge_main()"):
        arguments = [_emit_argument(out, index, entry_input) for index, entry_input in enumerate(inputs)]
        _emit_call_if_defined(out, entry, MODULE_START_SYMBOL)
        conventions = get_result_conventions(entry)
        results = [out.emit_temporary(out.get_type(convention.type), "{}") for convention in conventions]
        if len(results) == 1:
            out.emit_line(f"{results[0]} = {out.get_symbol_name(entry)}({', '.join(arguments)});")
        else:
            out.emit_line(f"{out.get_symbol_name(entry)}({', '.join([*arguments, *results])});")
        out.emit_line("accforge_wait_all(ACCFORGE_SYNC, nullptr);")
        _emit_call_if_defined(out, entry, MODULE_FINISH_SYMBOL)
        for name, entry_input in zip(arguments, inputs, strict=True):
            _emit_output(out, entry_input.convention, name, entry_input.buffer_layout)
        for name, convention in zip(results, conventions, strict=True):
            _emit_output(out, convention, name, None)
    return out.finish_unit()


def _emit_argument(out: Emitter, index: int, entry_input: EntryInput) -> str:
    # The data ends where its buffer does, so that an out-of-bounds access faults.
    end = f"(u8 *)accforge_input({index}) + accforge_input_bytes({index})"
    element_count = entry_input.buffer_layout.element_count - entry_input.buffer_layout.first_index
    address = f"({end} - {element_count * entry_input.convention.element.size}LL)"
    return out.emit_temporary(
        out.get_type(entry_input.convention.type),
        entry_input.convention.format_initializer(out, address, entry_input.buffer_layout),
    )


def _emit_call_if_defined(out: Emitter, entry: func.FuncOp, name: str) -> None:
    if isinstance(function := out.find_symbol(entry, name), func.FuncOp) and not function.is_declaration:
        out.emit_line(f"{out.get_symbol_name(function)}();")


def _emit_output(out: Emitter, convention: PassingConvention, name: str, buffer_layout: BufferLayout | None) -> None:
    view = convention.get_view(out, name, buffer_layout)
    sizes, strides = (", ".join([*(pair[field_index] for pair in view.dimensions), "0"]) for field_index in (0, 1))
    out.emit_line(
        f"af_output<{len(view.dimensions)}>({view.address}, {convention.element.size}, {{{sizes}}}, {{{strides}}});"
    )
