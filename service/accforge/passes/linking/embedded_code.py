"""The format of device code embedded in an object file. The linker concatenates the records of all objects."""

from dataclasses import dataclass
from typing import Self

SECTION_NAME = "accforge_device_code"
RECORD_HEADER = "// accforge device code 1, started by "


@dataclass(frozen=True)
class EmbeddedUnit:
    # The function that makes the file's `declare` variables present; empty if there are none.
    init_function: str
    # A `gpu.module`, without aliases; empty if the file has no device code.
    code: str

    @property
    def record(self) -> str:
        return f"{RECORD_HEADER}{self.init_function}\n{self.code}\0"

    @classmethod
    def from_record(cls, record: str) -> Self:
        """Raises ValueError for a record in another format."""
        header, _, code = record.removesuffix("\0").partition("\n")
        if not header.startswith(RECORD_HEADER):
            raise ValueError("an object file was compiled by another version of accforge; recompile it")
        return cls(header.removeprefix(RECORD_HEADER), code)


def parse_embedded_units(section: bytes) -> list[EmbeddedUnit]:
    return [EmbeddedUnit.from_record(record.decode()) for record in section.split(b"\0") if record]
