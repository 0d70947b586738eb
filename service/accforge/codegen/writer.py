"""Indented lines of C++, each with the source position that it came from."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from accforge.codegen.escaping import GENERATED_FILE, to_file_literal
from accforge.ir.locations import Position

_MAX_LINE = 2**31 - 1


class _Line(NamedTuple):
    text: str
    position: Position | None


class Writer:
    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._items: list[_Line | Writer] = []

    def write_line(self, text: str, position: Position | None = None) -> None:
        self._items.append(_Line("  " * self._depth + text, position))

    def reserve_section(self) -> Writer:
        """Insert and return a nested writer at the current position, for lines that are written later."""
        self._items.append(section := Writer(self._depth))
        return section

    @contextmanager
    def open_braces(self, head: str, position: Position | None, tail: str = "") -> Iterator[None]:
        self.write_line(f"{head} {{".lstrip(), position)
        self._depth += 1
        yield
        self._depth -= 1
        self.write_line("}" + tail, position)

    def _iter_lines(self) -> Iterator[_Line]:
        for item in self._items:
            if isinstance(item, Writer):
                yield from item._iter_lines()
            else:
                yield item

    def render(self) -> str:
        """The text, with `#line` wherever the compiler's own count would be wrong."""
        output: list[str] = []
        file, line_number = None, 0
        for text, position in self._iter_lines():
            line_number += 1
            if position is not None and 0 < position.line <= _MAX_LINE:
                if position.file != file:
                    output.append(f"#line {position.line} {to_file_literal(position.file)}")
                elif position.line != line_number:
                    output.append(f"#line {position.line}")
                file, line_number = position.file, position.line
            elif text.strip() and file not in (None, GENERATED_FILE):
                output.append(f'#line 1 "{GENERATED_FILE}"')
                file, line_number = GENERATED_FILE, 1
            output.append(text)
        return "".join(f"{text}\n" for text in output)
