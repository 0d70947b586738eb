"""A pipeline as a flat list of steps, each one pass and the ops that it runs on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove

from accforge.common.size_limits import LOCAL_SIZE_LIMITS
from accforge.common.suggestions import format_suggestion
from accforge.ir.interfaces.symbols import is_function
from accforge.ir.job_caches import cache_per_job
from accforge.ir.op_utils import iter_child_ops
from accforge.ir.recursion_limit import MAX_NESTING, deep_recursion
from accforge.passes.manager.base import Pass
from accforge.passes.manager.named_pipelines import NAMED_PIPELINES, Stage
from accforge.passes.manager.options import format_option_value, get_option_specs
from accforge.passes.manager.pipeline_parser import (
    PipelineElement,
    create_pipeline_error,
    create_step_limit_error,
    parse_pipeline,
)
from accforge.passes.manager.registry import load_pass_class
from accforge.passes.manager.table import PASS_LOADERS

MODULE_OP_NAME = "builtin.module"
ANY_OP_NAME = "any"
_CONTAINERS = (MODULE_OP_NAME, "gpu.module", ANY_OP_NAME)


@dataclass(frozen=True)
class PipelineStep:
    # The op names that lead from the top module down to the op that the pass is nested under.
    path: tuple[str, ...]
    pass_: Pass
    # Set on the last step of a stage, after which the runner checks the stage's illegal ops.
    ends_stage: Stage | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        """A pipeline of this step alone."""
        option_texts = (
            f"{spec.name}={format_option_value(value)}"
            for spec in get_option_specs(type(self.pass_)).values()
            if (value := getattr(self.pass_, spec.field)) != spec.default
        )
        options = " ".join(option_texts)
        prefix = "".join(f"{name}(" for name in (MODULE_OP_NAME, *self.path))
        return prefix + self.pass_.name + (options and f"{{{options}}}") + ")" * (len(self.path) + 1)

    def find_roots(self, module: Operation) -> list[Operation]:
        """The ops that `path` selects."""
        ops = [module]
        for name in self.path:
            ops = [child for op in ops for child in iter_child_ops(op) if _is_matching_op(child, name)]
        return ops

    def find_target_ops(self, module: Operation) -> list[Operation]:
        return [target for op in self.find_roots(module) for target in self._iter_anchor_ops(op)]

    def _iter_anchor_ops(self, op: Operation) -> Iterator[Operation]:
        """Yield `op` if it matches the pass's anchor.

        A function pass nested under a module runs on the functions inside.
        """
        anchor = self.pass_.anchor
        if anchor in (None, op.name) or (anchor == "function" and is_function(op)):
            yield op
        elif op.name in _CONTAINERS and self.path[-1:] != (ANY_OP_NAME,):
            for child in iter_child_ops(op):
                yield from self._iter_anchor_ops(child)


@cache_per_job
def build_pipeline(
    text: str, max_nesting: int = MAX_NESTING, max_steps: int = LOCAL_SIZE_LIMITS.max_steps
) -> tuple[PipelineStep, ...]:
    """Raises CompileError, located in the pipeline's text."""
    with deep_recursion(max_nesting):
        elements = parse_pipeline(text, max_nesting, max_steps)
        if (
            len(elements) == 1
            and elements[0].name in (MODULE_OP_NAME, ANY_OP_NAME)
            and elements[0].children is not None
        ):
            elements = elements[0].children
        steps: list[PipelineStep] = []
        for element in elements:
            for step in _iter_steps([element], ()):
                if len(steps) == max_steps:
                    raise create_step_limit_error(element.position, max_steps)
                steps.append(step)
        return tuple(steps)


@cache
def _build_named_pipeline(name: str) -> tuple[PipelineStep, ...]:
    steps: list[PipelineStep] = []
    for stage in NAMED_PIPELINES[name].stages:
        *leading, last = build_pipeline(",".join(stage.passes))
        steps += [*leading, replace(last, ends_stage=stage)]
    return tuple(steps)


def _iter_steps(elements: Iterable[PipelineElement], path: tuple[str, ...]) -> Iterator[PipelineStep]:
    for element in elements:
        if element.children is not None:
            if element.name != ANY_OP_NAME and "." not in element.name:
                message = f"'{element.name}' is not an operation name; options go in braces, as in pass{{name=value}}"
                raise create_pipeline_error(element.position, message)
            yield from _iter_steps(element.children, (*path, element.name))
        elif element.name in NAMED_PIPELINES:
            if element.options or (path and path[-1] != MODULE_OP_NAME):
                raise create_pipeline_error(
                    element.position, f"'{element.name}' takes no options and runs on '{MODULE_OP_NAME}'"
                )
            yield from (replace(step, path=path + step.path) for step in _build_named_pipeline(element.name))
        else:
            yield PipelineStep(path, _instantiate_pass(element, path[-1] if path else MODULE_OP_NAME))


def _instantiate_pass(element: PipelineElement, parent_name: str) -> Pass:
    if element.name not in PASS_LOADERS:
        hint = format_suggestion(element.name, [*PASS_LOADERS, *NAMED_PIPELINES])
        message = f"'{element.name}' does not refer to a registered pass or pass pipeline{hint}"
        raise create_pipeline_error(element.position, message)
    selected_class = load_pass_class(element.name)
    if not _can_nest_under(selected_class.anchor, parent_name):
        message = f"pass '{element.name}' is restricted to '{selected_class.anchor}' and cannot run on '{parent_name}'"
        raise create_pipeline_error(element.position, message)
    specs = get_option_specs(selected_class)
    values: dict[str, Any] = {}
    for option in element.options:
        if (spec := specs.get(option.name)) is None:
            hint = format_suggestion(option.name, specs) or "; it takes none"
            raise create_pipeline_error(option.position, f"pass '{element.name}' has no option '{option.name}'{hint}")
        try:
            values[spec.field] = spec.parse(option.value)
        except ValueError:
            message = f"option '{option.name}' of '{element.name}' takes {spec.type_name}, not '{option.value or ''}'"
            raise create_pipeline_error(option.position, message) from None
    return selected_class(**values)


def _can_nest_under(anchor: str | None, parent_name: str) -> bool:
    return (
        anchor in (None, "function", parent_name)
        or parent_name in (MODULE_OP_NAME, ANY_OP_NAME)
        or (parent_name in _CONTAINERS and anchor != MODULE_OP_NAME)
    )


def _is_matching_op(op: Operation, name: str) -> bool:
    return op.has_trait(IsolatedFromAbove, value_if_unregistered=False) if name == ANY_OP_NAME else op.name == name
