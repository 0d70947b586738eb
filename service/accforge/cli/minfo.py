"""A job's remarks in the layout of `nvfortran -Minfo=accel`."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from accforge.jobs.models import Message

_LINE_WIDTH = 7
# flang writes names in lower case, behind a capital that tells their kind. P is a procedure.
_PROCEDURE = re.compile(r"_Q\w*P([a-z0-9_]+)")
_COPY_NUMBER = re.compile(r"_\d+$")


def format_remarks_by_procedure(remarks: Sequence[Message], file: Path) -> Iterator[str]:
    """Procedures and lines are in the order of the source. The remarks of one line stay in the order of the passes."""
    main_file = str(file.absolute())
    device_copies = {remark.function for remark in remarks if remark.pass_name == "acc-routine-to-gpu-func"}
    procedures: dict[str, dict[tuple[str, str], None]] = {}
    for remark in sorted(remarks, key=lambda item: (item.file != main_file, item.file or "", item.line or 0)):
        location = str(remark.line or "")
        if remark.file not in (main_file, None):
            location = f"{Path(remark.file or '').name}:{location}"
        symbol = remark.function or ""
        if symbol in device_copies:
            symbol = _COPY_NUMBER.sub("", symbol)
        procedures.setdefault(_format_heading(symbol) or file.name, {})[location, remark.message] = None
    for heading, entries in procedures.items():
        yield f"{heading}:"
        for location, group in groupby(entries, lambda entry: entry[0]):
            label = f"{location:>{_LINE_WIDTH}},"
            for position, (_, message) in enumerate(group):
                yield f"{' ' * len(label) if position else label} {message}"


def _format_heading(symbol: str) -> str:
    if symbol == "_QQmain":
        return "main program"
    match = _PROCEDURE.fullmatch(symbol)
    return match[1] if match else symbol
