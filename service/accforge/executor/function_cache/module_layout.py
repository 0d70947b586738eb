"""Split the text of a module into its top-level ops, by indentation and without parsing it.

The split is a heuristic. Nothing is cached for an op until the parser has found an op of that name at that position.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

_HEADER = re.compile(r"^module\b.*\{\n(?: *(?://[^\r\n]*)?\n)*", re.MULTILINE)
_OP_START = re.compile(r"\n  [^ }^/\n]")
# Each defines a symbol and no value. No op's syntax continues with one of these names, so an op ends at the split.
_OP_HEAD = re.compile(
    r"""\ \ (?: func\.func | fir\.(?:global|type_info) | memref\.global | llvm\.(?:func|mlir\.global)
              | acc\.(?:routine|global_ctor|global_dtor|(?:private|firstprivate|reduction)\.recipe) )
        \ [^@\n]* @ (?: ([\w$.]+) | "([^"\\\n]*)" )""",
    re.VERBOSE | re.ASCII,
)


class UncacheableError(Exception):
    """The function cache cannot guarantee a correct result, so the whole module is compiled."""


@dataclass(frozen=True)
class OpText:
    name: str
    text: str
    first_line: int
    line_count: int


@dataclass(frozen=True)
class ModuleLayout:
    """The fields, in this order, make up the text."""

    prefix: str
    header: str
    ops: list[OpText]
    footer: str
    suffix: str

    @property
    def header_line(self) -> int:
        return self.prefix.count("\n") + 1


def split_module(text: str) -> ModuleLayout:
    header, end = _HEADER.search(text), text.rfind("\n}") + 1
    if header is None or end < header.end():
        raise UncacheableError("the module is not laid out as MLIR prints it")
    starts = [match.start() + 1 for match in _OP_START.finditer(text, header.end() - 1, end)]
    boundaries = [*starts, end]
    if boundaries[0] != header.end():
        raise UncacheableError("the module's first op is not indented as MLIR prints it")
    ops, line = [], text.count("\n", 0, boundaries[0]) + 1
    for start, stop in pairwise(boundaries):
        if (head := _OP_HEAD.match(text, start)) is None:
            raise UncacheableError(f"line {line} starts an op that the function cache does not support")
        ops.append(OpText(head[1] or head[2], text[start:stop], line, text.count("\n", start, stop)))
        line += ops[-1].line_count
    footer, newline, suffix = text[end:].partition("\n")
    return ModuleLayout(text[: header.start()], header[0], ops, footer + newline, suffix)
