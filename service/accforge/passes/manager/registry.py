"""Every pass by name. A pass's module is imported when the pass is first asked for."""

import inspect
from dataclasses import dataclass

from accforge.passes.manager.base import Pass
from accforge.passes.manager.named_pipelines import NAMED_PIPELINES
from accforge.passes.manager.options import get_option_specs
from accforge.passes.manager.table import PASS_LOADERS


@dataclass(frozen=True)
class OptionDescription:
    name: str
    type: str
    default: str
    description: str


@dataclass(frozen=True)
class PassDescription:
    name: str
    summary: str
    options: tuple[OptionDescription, ...] = ()
    # The expansion of a named pipeline; None for a pass.
    pipeline: str | None = None


def load_pass_class(name: str) -> type[Pass]:
    """Import and return the class of the pass `name`, one of `get_pass_names()`."""
    return PASS_LOADERS[name]()


def describe_passes() -> list[PassDescription]:
    """The named pipelines, then the passes. This imports them all."""
    pipelines = [PassDescription(name, item.summary, pipeline=item.text) for name, item in NAMED_PIPELINES.items()]
    return pipelines + [_describe_pass(load_pass_class(name)) for name in sorted(PASS_LOADERS)]


def _describe_pass(pass_type: type[Pass]) -> PassDescription:
    summary = " ".join((inspect.getdoc(pass_type) or "").split("\n\n")[0].split())
    options = tuple(
        OptionDescription(spec.name, spec.type_name, spec.default_text, spec.description)
        for spec in get_option_specs(pass_type).values()
    )
    return PassDescription(pass_type.name, summary, options)
