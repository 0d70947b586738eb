"""Pass options: from their text in a pipeline to the fields of a pass."""

import re
from dataclasses import dataclass, fields
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from accforge.passes.manager.base import Pass

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class OptionSpec:
    name: str
    field: str
    annotation: Any
    default: Any
    description: str

    @property
    def type_name(self) -> str:
        return _format_type_name(self.annotation)

    @property
    def default_text(self) -> str:
        return _format_value(self.default)

    def parse(self, text: str | None) -> Any:
        """Raises ValueError. A bare name sets a boolean."""
        if text is None and self.annotation is not bool:
            raise ValueError
        return True if text is None else _parse_value(text, self.annotation)


def get_option_specs(pass_class: type[Pass]) -> dict[str, OptionSpec]:
    hints = get_type_hints(pass_class)
    specs = (
        OptionSpec(item.name.replace("_", "-"), item.name, _strip_optional(hints[item.name]), item.default, description)
        for item in fields(pass_class)
        if (description := item.metadata.get("description"))
    )
    return {spec.name: spec for spec in specs}


def format_option_value(value: Any) -> str:
    """Format `value` in pipeline syntax, quoted if necessary."""
    text = _format_value(value)
    if re.fullmatch(r"[^\s{}'\"]+", text):
        return text
    return next((f"{quote}{text}{quote}" for quote in "\"'" if quote not in text), f"{{{text}}}")


def _strip_optional(annotation: Any) -> Any:
    """Return `T` for the annotation `T | None`, else `annotation`."""
    if get_origin(annotation) in (Union, UnionType):
        return next(member for member in get_args(annotation) if member is not NoneType)
    return annotation


def _get_choices(annotation: Any) -> dict[str, Any] | None:
    if get_origin(annotation) is Literal:
        return {str(choice): choice for choice in get_args(annotation)}
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return {_format_value(member): member for member in annotation}
    return None


def _parse_value(text: str, annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return tuple(_parse_value(item.strip(), get_args(annotation)[0]) for item in text.split(",") if item.strip())
    choices = _BOOLEANS if annotation is bool else _get_choices(annotation)
    if choices is None:
        return annotation(text)
    if (key := text.lower() if annotation is bool else text) not in choices:
        raise ValueError
    return choices[key]


def _format_type_name(annotation: Any) -> str:
    if get_origin(annotation) is tuple:
        return f"list of {_format_type_name(get_args(annotation)[0])}"
    choices = _get_choices(annotation)
    return " | ".join(choices) if choices else {str: "string"}.get(annotation, str(annotation.__name__))


def _format_value(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_format_value, value))
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name.lower()
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
