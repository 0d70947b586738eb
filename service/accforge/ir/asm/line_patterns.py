"""Split the source line of an op into a recurring pattern and the names that vary."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from accforge.ir.asm.lexer import SUFFIX_ID

# Only an op that starts a line is tried, so time stays linear when a line holds many.
_TO_NEXT_LINE = r" *+(?://[^\n\r]*+)?+\n(?:[ \n]++|//[^\n\r]*+)*+"
# The end of an op may depend on the next token, so the pattern includes its sigil, "." for a dotted name, or keyword.
_LINE = re.compile(
    rf'{_TO_NEXT_LINE}((?:%({SUFFIX_ID})(?::([1-9][0-9]{{0,3}}))? = )?+)([a-z"].*+)'
    rf'(?={_TO_NEXT_LINE}(?:[a-z]++(?=\.))?+([%"}}^.]|[a-z_][\w$]*+))'
)
_VALUE = re.compile(rf"%({SUFFIX_ID}(?:#[0-9]{{1,9}}(?![0-9]))?)")
_SOURCE_NAME = re.compile(r'name = "([^"\\\v\f]++)"')


@dataclass(slots=True)
class OpLine:
    """`%result:result_count = body loc(location`, with offsets into the source."""

    start: int
    body_start: int
    body_end: int
    end: int
    result: str | None
    result_count: int
    location: str | None
    # What comes after the body, and then the body's text between its uses, without its source names.
    pattern: tuple[str, ...]
    uses: list[str]
    source_names: Sequence[str]

    def get_template_key(self) -> Hashable:
        """A line that repeats a value has an ambiguous operand order, so its key includes which uses are equal."""
        first_indices: dict[str, int] = {}
        use_indices = tuple(map(first_indices.setdefault, self.uses, range(len(self.uses)), strict=False))
        return self.pattern if len(first_indices) == len(use_indices) else (self.pattern, use_indices)

    def has_detached_result_number(self) -> bool:
        """As in `%x #1`."""
        return any(text.lstrip(" \t\r\0").startswith("#") for text in self.pattern[2:])


def split_line(source: str, position: int) -> OpLine | None:
    """The line after the token that ends at `position`, if it starts like an op. Nothing in it is checked."""
    if (match := _LINE.match(source, position)) is None:
        return None
    results, name, count, text, next_token = match.groups()
    body, loc_prefix, tail = text.rpartition(" loc(")
    if not loc_prefix:
        body = text
    source_names: Sequence[str] = ()
    if 'name = "' in body:
        fragments = _SOURCE_NAME.split(body)
        source_names, fragments = fragments[1::2], _VALUE.split("\n".join(fragments[::2]))
    else:
        fragments = _VALUE.split(body)
    start, end = match.span(4)
    pattern = (loc_prefix or next_token, *fragments[::2])
    location, count = tail if loc_prefix else None, int(count) if count else 1
    return OpLine(
        start - len(results),
        start,
        start + len(body),
        end,
        name,
        count,
        location,
        pattern,
        fragments[1::2],
        source_names,
    )
