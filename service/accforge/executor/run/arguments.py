"""Find a run's entry, and check its arguments before anything runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from pydantic import JsonValue
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import BlockArgument

from accforge.analysis.integer_evaluation import IntegerEvaluator
from accforge.codegen.host.main import EntryInput, require_passing_convention
from accforge.executor.run.json_arrays import Array
from accforge.executor.run.values import InvalidValueError, from_json
from accforge.ir.diagnostics import CompileError, Diagnostic, create_diagnostic, create_input_error
from accforge.ir.dialects.acc.attributes import SPECIALIZED_ROUTINE
from accforge.ir.locations import get_source_position
from accforge.ir.render import split_source_lines
from accforge.jobs.request import JobRequest

_MAX_BUFFER_BYTES = 1 << 30
_VALUE_NAME = re.compile(r"%([\w.$-]+)")


@dataclass(frozen=True)
class Argument(EntryInput):
    name: str | None
    array: Array


def collect_defined_functions(modules: Sequence[ModuleOp]) -> list[func.FuncOp]:
    functions = [op for module in modules for op in module.ops if isinstance(op, func.FuncOp)]
    return [op for op in functions if not op.is_declaration and SPECIALIZED_ROUTINE not in op.attributes]


def find_entry(modules: Sequence[ModuleOp], name: str) -> func.FuncOp:
    defined = collect_defined_functions(modules)
    matches = [op for op in defined if op.sym_name.data == name]
    if len(matches) > 1:
        raise create_input_error(matches[1], f"several parts of the input define the entry '{name}'")
    if matches:
        return matches[0]
    names = [op.sym_name.data for op in defined]
    # flang puts the scope in front of a procedure's name, after a capital letter.
    procedures = [symbol for symbol in names if symbol.endswith(f"P{name.lower()}")]
    nearest = procedures or get_close_matches(name, names, 1, 0)
    hint = f"the nearest is '{nearest[0]}'" if nearest else "the module defines none"
    raise CompileError("input", Diagnostic("error", f"there is no function '{name}' with a body to run; {hint}"))


def check_arguments(entry: func.FuncOp, values: Sequence[JsonValue], request: JobRequest) -> list[Argument]:
    parameters = entry.body.blocks[0].args
    names = [get_argument_name(entry, parameter, request) for parameter in parameters]
    if len(values) != len(parameters):
        name_list = f" ({', '.join(name or str(value.type) for name, value in zip(names, parameters, strict=True))})"
        signature = f"{len(parameters)} argument{'s' * (len(parameters) != 1)}{name_list if parameters else ''}"
        raise create_input_error(entry, f"'{entry.sym_name.data}' takes {signature}, but got {len(values)}")
    arguments = [
        _parse_argument(entry, *argument_spec) for argument_spec in zip(parameters, names, values, strict=True)
    ]
    arrays = zip(parameters, (argument.array for argument in arguments), strict=True)
    known_integers = IntegerEvaluator(
        {value: int(array) for value, array in arrays if not array.shape and array.dtype.kind == "i"}
    )
    for parameter, argument in zip(parameters, arguments, strict=True):
        _check_declared_shape(entry, parameter, argument, known_integers)
    return arguments


def get_argument_name(entry: func.FuncOp, parameter: BlockArgument, request: JobRequest) -> str | None:
    """The Fortran dummy's name, else the `%name` in the source."""
    attributes = {} if entry.arg_attrs is None else entry.arg_attrs.data[parameter.index].data
    if isinstance(name := attributes.get("fir.bindc_name"), StringAttr):
        return name.data
    position = get_source_position(parameter.location)
    if position is None or position.file != request.filename:
        return None
    line = "".join(split_source_lines(request.source)[position.line - 1 : position.line])
    match = _VALUE_NAME.match(line, position.column - 1)
    return match and match[1]


def format_argument_label(parameter: BlockArgument, name: str | None) -> str:
    return f"argument {parameter.index}" + (f" ('{name}')" if name else "")


def _parse_argument(entry: func.FuncOp, parameter: BlockArgument, name: str | None, value: JsonValue) -> Argument:
    label = format_argument_label(parameter, name)
    form = require_passing_convention(entry, parameter.type, label)
    try:
        array = from_json(value, form.element, form.shape)
    except InvalidValueError as error:
        raise create_input_error(entry, f"{label} {error}") from None
    placement = form.compute_buffer_layout(array.shape)
    if placement.element_count * form.element.size > _MAX_BUFFER_BYTES:
        raise CompileError("limit", create_diagnostic(entry, "error", f"the layout of {label} spans more than 1 GiB"))
    return Argument(form, placement, name, array)


def _check_declared_shape(
    entry: func.FuncOp, parameter: BlockArgument, argument: Argument, known_integers: IntegerEvaluator
) -> None:
    """As in Fortran, the last dimension may be longer than it is declared."""
    extents, shape = argument.convention.get_declared_extents(parameter), argument.array.shape
    declared = [known_integers.evaluate(extent) for extent in extents]
    if len(declared) != len(shape) or 0 in declared:
        return
    for axis, (expected, actual) in enumerate(zip(declared, shape, strict=True), 1):
        if expected is not None and (actual < expected or (actual > expected and axis < len(shape))):
            problem = f"is declared with {expected} elements in dimension {axis}, but has {actual}"
            raise create_input_error(entry, f"{format_argument_label(parameter, argument.name)} {problem}")
