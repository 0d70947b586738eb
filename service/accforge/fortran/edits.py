"""Changes to a list of statements, by the indices that the statements had before any change."""

from collections import defaultdict
from collections.abc import Sequence

from accforge.fortran.constructs import find_constructs
from accforge.fortran.statements import Statement


class SourceEditor:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.constructs = find_constructs(statements)
        self.warnings: list[str] = []
        self._replacements: dict[int, list[Statement]] = {}
        self._before = defaultdict[int, list[Statement]](list)
        self._after = defaultdict[int, list[Statement]](list)

    @property
    def has_edits(self) -> bool:
        return bool(self._replacements or self._before or self._after)

    def replace(self, index: int, text: str) -> None:
        """The statement keeps its label."""
        self._replacements[index] = [self.statements[index].with_text(text)]

    def remove(self, index: int) -> None:
        self._replacements[index] = []

    def insert_before(self, index: int, *texts: str) -> None:
        self._before[index] += map(self.statements[index].make_neighbor, texts)

    def insert_statement_before(self, index: int, statement: Statement) -> None:
        self._before[index].append(statement)

    def insert_after(self, index: int, *texts: str) -> None:
        self._after[index] += map(self.statements[index].make_neighbor, texts)

    def warn(self, index: int, message: str) -> None:
        self.warnings.append(f"{self.statements[index].location}: warning: {message}")

    def apply(self) -> list[Statement]:
        return [
            statement
            for index, original in enumerate(self.statements)
            for group in (self._before.get(index), self._replacements.get(index, [original]), self._after.get(index))
            for statement in group or ()
        ]
