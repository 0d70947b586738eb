"""The functions that a run may call, each with example arguments."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
from pydantic import JsonValue
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from accforge.analysis.entities import strip_complete_views
from accforge.analysis.integer_evaluation import IntegerEvaluator
from accforge.codegen.emitter import load_printers
from accforge.codegen.host.main import get_result_conventions, require_passing_convention
from accforge.codegen.host.passing_conventions import ElementType, PassingConvention, get_passing_convention
from accforge.executor.run.arguments import collect_defined_functions, format_argument_label, get_argument_name
from accforge.ir.diagnostics import CompileError
from accforge.ir.dialects.acc.data import is_implicit
from accforge.ir.dialects.acc.op_groups import CopyBackOp
from accforge.ir.dialects.fir.names import demangle_name
from accforge.ir.walk import find_ops
from accforge.jobs.models import Entry, EntryArgument
from accforge.jobs.request import JobRequest

# The extent of a dynamic dimension, and the value of an integer argument, which is often an extent.
_VECTOR_SIZE = 8
_MATRIX_SIZE = 4
# Examples are in every reply, so there is a limit for one array, and one for the job.
_MAX_ELEMENTS = 4096
_MAX_TOTAL_ELEMENTS = 65536
_INTEGER_KINDS = ("integer", "signed", "unsigned")


def describe_entries(modules: Sequence[ModuleOp], request: JobRequest) -> list[Entry]:
    examples = _ExampleGenerator()
    entries: dict[str, Entry] = {}
    for function in collect_defined_functions(modules):
        name = function.sym_name.data
        if name in entries:
            entries[name].problem = f"several parts of the input define the entry '{name}'"
        else:
            entries[name] = _describe_entry(function, request, examples)
    return list(entries.values())


def count_example_elements(entry: Entry) -> int:
    """An upper bound on the elements that the entry counts against the job's limit.

    An empty array hides some extents.
    """
    arrays = (np.array(argument.example) for argument in entry.arguments if isinstance(argument.example, list))
    return sum(array.size or _MAX_ELEMENTS for array in arrays)


def can_fit_examples(elements: Iterable[int]) -> bool:
    """Whether these element counts leave room for one more array, so the job's limit omitted no example."""
    return sum(elements) <= _MAX_TOTAL_ELEMENTS - _MAX_ELEMENTS


def _describe_entry(function: func.FuncOp, request: JobRequest, examples: _ExampleGenerator) -> Entry:
    parameters = function.body.blocks[0].args
    names = [get_argument_name(function, parameter, request) for parameter in parameters]
    arguments = [
        EntryArgument(name=name or f"arg{parameter.index}", type=str(parameter.type), example=example)
        for parameter, name, example in zip(parameters, names, examples.generate_arguments(function), strict=True)
    ]
    symbol = function.sym_name.data
    entry = Entry(name=symbol, display_name=demangle_name(symbol) or symbol, arguments=arguments)
    try:
        for parameter, name in zip(parameters, names, strict=True):
            require_passing_convention(function, parameter.type, format_argument_label(parameter, name))
        get_result_conventions(function)
    except CompileError as error:
        entry.problem = error.diagnostics[0].message
    return entry


class _ExampleGenerator:
    def __init__(self) -> None:
        self._remaining_elements = _MAX_TOTAL_ELEMENTS

    def generate_arguments(self, function: func.FuncOp) -> list[JsonValue]:
        """Values that agree with each other: every integer is a size or a subscript that fits every array."""
        parameters: Sequence[SSAValue] = function.body.blocks[0].args
        for parameter in parameters:
            load_printers(parameter.type.name)
        layouts: dict[SSAValue, PassingConvention] = {
            value: layout for value in parameters if (layout := get_passing_convention(value.type))
        }
        preferred = _MATRIX_SIZE if any(len(layout.shape) > 1 for layout in layouts.values()) else _VECTOR_SIZE
        size = min([preferred, *(extent for layout in layouts.values() for extent in layout.shape if extent)])
        integers = _choose_integer_values(function, layouts, size)
        known_integers = IntegerEvaluator(integers)
        values: dict[SSAValue, JsonValue] = dict(integers)
        for argument_index, (parameter, layout) in enumerate(layouts.items()):
            if parameter not in integers:
                values[parameter] = self._generate_value(
                    layout.element, _choose_shape(parameter, layout, known_integers, size), size, argument_index
                )
        return [values.get(parameter) for parameter in parameters]

    def _generate_value(
        self, element: ElementType, shape: tuple[int, ...], size: int, argument_index: int
    ) -> JsonValue:
        if not shape:
            return _generate_element(element, 1, size)
        if (count := prod(max(extent, 1) for extent in shape)) > min(_MAX_ELEMENTS, self._remaining_elements):
            return None
        self._remaining_elements -= count
        numbers = np.array([_generate_element(element, index + argument_index, size) for index in range(prod(shape))])
        value: JsonValue = numbers.reshape(shape + numbers.shape[1:]).tolist()
        return value


def _choose_integer_values(
    function: func.FuncOp, layouts: dict[SSAValue, PassingConvention], size: int
) -> dict[SSAValue, int]:
    """An integer that a clause copies back is a counter or a sum, and starts at 0."""
    scalars = {
        value: layout.element
        for value, layout in layouts.items()
        if not layout.shape and layout.element.kind in _INTEGER_KINDS
    }
    if not scalars:
        return {}
    outputs = {strip_complete_views(op.var) for op in find_ops(function, CopyBackOp) if not is_implicit(op)}
    return {value: 0 if value in outputs else _clamp_to_type(size, element) for value, element in scalars.items()}


def _choose_shape(
    parameter: SSAValue, layout: PassingConvention, known_integers: IntegerEvaluator, size: int
) -> tuple[int, ...]:
    declared = (
        dict(enumerate(map(known_integers.evaluate, layout.get_declared_extents(parameter))))
        if None in layout.shape
        else {}
    )
    # An assumed size is declared as negative.
    dynamic_extents = (extent if (extent := declared.get(axis) or 0) > 0 else size for axis in range(len(layout.shape)))
    return tuple(
        dynamic if fixed is None else fixed for fixed, dynamic in zip(layout.shape, dynamic_extents, strict=True)
    )


def _clamp_to_type(number: int, element: ElementType) -> int:
    return min(number, (1 << (element.bits - 1)) - 1)


def _generate_element(element: ElementType, index: int, size: int) -> JsonValue:
    if element.kind == "boolean":
        return index % 2 == 1
    if element.kind in _INTEGER_KINDS:
        # A valid subscript whether they count from 0 or from 1.
        return _clamp_to_type(index % max(size - 1, 1) + 1, element)
    real = float(index % 9 + 1)
    return [real, 1.0] if element.kind == "complex" else real
