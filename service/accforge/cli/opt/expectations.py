"""`--verify-diagnostics`: match diagnostics against a file's `expected-error {{...}}` comments."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from accforge.cli.opt.patterns import compile_posix_regex
from accforge.common.messages import Diagnostic, Position

_COMMENT = re.compile(
    r"expected-(error|note|remark|warning)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}\s*$"
)


@dataclass
class _Expectation:
    severity: str
    text: str
    is_regex: bool
    line: int | None
    position: Position
    is_matched: bool = False

    def matches_message(self, message: str) -> bool:
        if not self.is_regex:
            return self.text in message
        segments = re.split(r"\{\{(.*?)\}\}", self.text)
        pattern = "".join(f"({segment})" if index % 2 else re.escape(segment) for index, segment in enumerate(segments))
        try:
            return compile_posix_regex(pattern).search(message) is not None
        except re.error:
            return False


def find_mismatches(
    text: str, filename: str, diagnostics: Iterable[Diagnostic], *, only_expected: bool
) -> list[Diagnostic]:
    """An error for each diagnostic that was not expected and each expectation that was not met."""
    expected = list(_parse_expectations(text, filename))
    by_line: defaultdict[int | None, list[_Expectation]] = defaultdict(list)
    for expectation in expected:
        by_line[expectation.line].append(expectation)
    errors = []
    for item in (flat for diagnostic in diagnostics for flat in (diagnostic, *diagnostic.notes)):
        line = item.position.line if item.position and item.position.file == filename else None
        matching = [e for e in by_line[line] if e.severity == item.severity and e.matches_message(item.message)]
        if matching:
            next((e for e in matching if not e.is_matched), matching[0]).is_matched = True
        elif not only_expected:
            errors.append(Diagnostic("error", f"unexpected {item.severity}: {item.message}", item.position))
    unmet = (e for e in expected if not e.is_matched)
    return errors + [
        Diagnostic("error", f'expected {e.severity} "{e.text}" was not produced', e.position) for e in unmet
    ]


def _parse_expectations(text: str, filename: str) -> Iterator[_Expectation]:
    matches = [_COMMENT.search(line) for line in text.split("\n")]
    for index, match in enumerate(matches):
        if match is None:
            continue
        severity, is_regex, designator, message = match.groups()
        target = index
        if designator in ("above", "below"):
            while 0 <= target < len(matches) and matches[target]:
                target += 1 if designator == "below" else -1
        elif designator not in (None, "unknown"):
            target += int(designator)
        line = None if designator == "unknown" else target + 1
        yield _Expectation(severity, message, bool(is_regex), line, Position(filename, index + 1, match.start() + 1))
