"""The line maps of a job's IR texts, as they are stored and read. The API process imports this, so xDSL stays out.

All of a job's maps are one blob, since a row in the store costs more than making a map. Its first line is a header in
JSON. Each further line is one map: for each line of the text, an index into the header's `origins`.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from pydantic_core import PydanticSerializationError, to_json

from accforge.jobs.models import LineMap
from accforge.jobs.result import JobResult

# A number stands for the IR after that step.
TextId = Literal["source", "parsed", "output"] | int
Origin = tuple[str, int]


def read_ir_line_map(result: JobResult, text: TextId, read_blob: Callable[[str], bytes]) -> LineMap:
    """`read_blob` returns a blob by its digest. The map is empty if the job has no such text, or stored no maps."""
    if result.line_maps is None:
        return LineMap()
    first, *maps = read_blob(result.line_maps).split(b"\n")
    header = json.loads(first)
    if (index := header["texts"].get(str(text))) is None:
        return LineMap()
    return build_line_map(enumerate((header["origins"][item] for item in json.loads(maps[index])), 1))


def build_line_map(lines: Iterable[tuple[int, Iterable[Origin]]]) -> LineMap:
    files: dict[str, int] = {}
    rows = {
        (line, files.setdefault(file, len(files)), origin_line)
        for line, origins in lines
        for file, origin_line in origins
    }
    return LineMap(files=list(files), lines=sorted(rows))


def pack_line_maps(origins: Sequence[Sequence[Origin]], maps: dict[TextId, list[int]]) -> str:
    """Texts that share one list, as the steps that changed nothing do, share a line of the blob."""
    distinct = {id(lines): lines for lines in maps.values()}
    indices = {key: index for index, key in enumerate(distinct)}
    header = {"origins": origins, "texts": {text: indices[id(lines)] for text, lines in maps.items()}}
    return "\n".join(map(_dump_json, (header, *distinct.values())))


def _dump_json(item: object) -> str:
    try:
        return to_json(item).decode()
    except PydanticSerializationError:  # A file name that is not UTF-8 needs the slower writer.
        return json.dumps(item, separators=(",", ":"))


def unpack_line_maps(blob: bytes) -> tuple[list[tuple[Origin, ...]], dict[TextId, list[int]]]:
    """The inverse of `pack_line_maps`."""
    header, *maps = map(json.loads, blob.split(b"\n"))
    origins = [tuple(map(tuple, item)) for item in header["origins"]]
    return origins, {int(text) if text.isdigit() else text: maps[index] for text, index in header["texts"].items()}
