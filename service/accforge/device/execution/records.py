"""The records that a run's processes read and write: a count of fields, then each field's length and bytes."""

import re
import struct
from collections.abc import Iterator, Sequence

from accforge.ir.locations import Position

_LENGTH = struct.Struct("<Q")
_SITE = re.compile(r"(.+):(\d{1,10}):(\d{1,10})", re.DOTALL)


def encode_record(fields: Sequence[bytes]) -> bytes:
    chunks = [_LENGTH.pack(len(fields))]
    for field in fields:
        chunks += (_LENGTH.pack(len(field)), field)
    return b"".join(chunks)


def decode_records(data: bytes) -> Iterator[list[bytes]]:
    """Stop at a truncated record, which the last one of a killed process may be."""
    offset = 0

    def read_bytes(size: int) -> bytes:
        nonlocal offset
        offset += size
        if offset > len(data):
            raise EOFError
        return data[offset - size : offset]

    def read_length() -> int:
        return int.from_bytes(read_bytes(_LENGTH.size), "little")

    try:
        while True:
            yield [read_bytes(read_length()) for _ in range(read_length())]
    except EOFError:
        return


def as_text(field: bytes) -> str:
    return field.decode(errors="replace")


def parse_site(site: str) -> Position | None:
    """The position in `file:line:column`. The column is 0 where only the line is known."""
    match = _SITE.fullmatch(site)
    return Position(match[1], int(match[2]), max(int(match[3]), 1)) if match else None
