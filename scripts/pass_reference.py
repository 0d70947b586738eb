"""Print docs/users/passes.md from the pass registry. `make docs` runs this."""

import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence

from accforge.passes.manager.named_pipelines import NAMED_PIPELINES
from accforge.passes.manager.registry import PassDescription, describe_passes, load_pass_class

_HEAD = """\
<!-- Made by `make docs` from the passes' docstrings and options. Edit those, not this file. -->

# Passes

Name a pass as a flag of [`accforge-opt`](cli.md#accforge-opt), as in `--acc-loop-tiling=default-tile-size=16`, or in a
pipeline, as in `acc-loop-tiling{default-tile-size=16}`. A pass for functions that is named on a module runs on every
function inside it.
[Upstream](../contributors/upstream.md) lists where a pass differs from LLVM's."""
_ANCHORS = {None: "any op", "function": "any function"}
# An example is set in columns or shows a change with an arrow; prose has neither.
_EXAMPLE = re.compile(r"^ |\S {2,}\S|=>|^%|[{}]$", re.MULTILINE)


def render_page() -> str:
    descriptions = describe_passes()
    index = _format_table(
        ("Name", "Summary"), [(f"[`{item.name}`](#{item.name})", item.summary) for item in descriptions]
    )
    return "\n\n".join([_HEAD, index, *(block for item in descriptions for block in _render_section(item))])


def _render_section(item: PassDescription) -> Iterator[str]:
    yield f"## {item.name}"
    if item.pipeline is not None:
        yield from _describe_pipeline(item)
        return
    anchor = load_pass_class(item.name).anchor
    yield f"{item.summary} Runs on {_ANCHORS.get(anchor, f'`{anchor}`')}."
    for paragraph in (inspect.getdoc(inspect.getmodule(load_pass_class(item.name))) or "").split("\n\n"):
        yield _format_code_block(textwrap.dedent(paragraph)) if _EXAMPLE.search(paragraph) else paragraph
    if item.options:
        rows = [(f"`{o.name}`", o.type, f"`{o.default}`" if o.default else "", o.description) for o in item.options]
        yield _format_table(("Option", "Type", "Default", "Meaning"), rows)


def _describe_pipeline(item: PassDescription) -> Iterator[str]:
    match NAMED_PIPELINES[item.name].stages:
        case [stage]:
            yield f"{item.summary} This stage consists of these passes:"
            yield _format_code_block("\n".join(stage.passes))
            rules = "; ".join(rule.description for rule in stage.illegal_ops).replace("'", "`")
            yield f"Illegal after it: {rules}."
        case stages:
            yield f"{item.summary} It runs these [stages](pipeline.md#stages):"
            yield "\n".join(f"1. [`{stage.name}`](#{stage.name})" for stage in stages)


def _format_code_block(text: str) -> str:
    return f"```text\n{text}\n```"


def _format_table(titles: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    lines = [titles, ("---",) * len(titles), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    print(render_page())
