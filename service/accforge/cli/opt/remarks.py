"""Optimization remarks, filtered and formatted as MLIR's remark engine does."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from accforge.cli.opt.flags import Invocation
from accforge.common.messages import Diagnostic

_NEEDS_QUOTES = re.compile(r"[ \t\n,{}]")
_PLAIN_YAML = re.compile(r"(?!(true|false|null)$)[A-Za-z_][\w.-]*", re.ASCII | re.IGNORECASE)
_YAML_VALUE_COLUMN = 17


def is_remark(item: Diagnostic) -> bool:
    """Whether it is an optimization remark. Other diagnostics of that severity are always shown."""
    return item.category is not None


def filter_remarks(diagnostics: Sequence[Diagnostic], invocation: Invocation) -> list[Diagnostic]:
    final = {(item.position, item.pass_name): item for item in diagnostics if is_remark(item)}

    def is_selected(remark: Diagnostic) -> bool:
        is_current = invocation.remark_policy == "all" or final[remark.position, remark.pass_name] is remark
        return is_current and any(pattern.fullmatch(remark.category or "") for pattern in invocation.remarks_filters)

    return [item for item in diagnostics if not is_remark(item) or is_selected(item)]


def as_diagnostic(remark: Diagnostic) -> Diagnostic:
    function = f" | Function={remark.function}" if remark.function else ""
    text = f'"{remark.message}"' if _NEEDS_QUOTES.search(remark.message) else remark.message
    return replace(remark, message=f"[Passed] openacc | Category:{remark.category}{function} | Remark={text}")


def format_remark_yaml(remark: Diagnostic) -> str:
    lines = [
        "--- !Passed",
        _format_yaml_field("Pass", _format_yaml_scalar(remark.category or "")),
        _format_yaml_field("Name", "openacc"),
    ]
    if position := remark.position:
        lines += [
            _format_yaml_field(
                "DebugLoc",
                f"{{ File: {_format_yaml_scalar(position.file)}, Line: {position.line}, Column: {position.column} }}",
            )
        ]
    lines += [_format_yaml_field("Function", _format_yaml_scalar(remark.function or "<unknown function>"))]
    lines += ["Args:", f"  - {_format_yaml_field('Remark', _format_yaml_scalar(remark.message))}", "..."]
    return "".join(f"{line}\n" for line in lines)


def _format_yaml_field(key: str, value: str) -> str:
    return f"{key}:".ljust(_YAML_VALUE_COLUMN) + value


def _format_yaml_scalar(text: str) -> str:
    if _PLAIN_YAML.fullmatch(text):
        return text
    return "'{}'".format(text.replace("'", "''")) if text.isprintable() else json.dumps(text)
