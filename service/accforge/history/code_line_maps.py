"""The line maps of CUDA and PTX, read from the directives in their text."""

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from accforge.codegen.escaping import GENERATED_FILE, MAX_NAME_LENGTH
from accforge.jobs.line_maps import Origin, build_line_map
from accforge.jobs.models import LineMap

_LINE = re.compile(r'^#line (\d+)(?: "(.*)")?$', re.MULTILINE)
_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"([^"]*)"', re.MULTILINE)
_LOC = re.compile(r"\s*\.loc\s+(\d+ \d+ \d+)(?:, function_name (\S+), inlined_at (\d+ \d+ \d+))?")
# The label of a name that starts with `_ZZ`, as a lambda's does.
_LAMBDA = re.compile(r"^(\S+):\n\.b8 95,90,90,", re.MULTILINE)
_NEW_SECTION = re.compile(r"\s*(?:\.\w+\s+)*\.(?:entry|func|file|section)\b")
_INSTRUCTION = re.compile(r"\s+[@\w]")


def build_cuda_line_map(cuda: str, files: Collection[str] = ()) -> LineMap:
    """`files` are the job's filenames. They restore the names that were truncated in `#line`."""
    return build_line_map(_iter_cuda_origins(cuda, _map_directive_filenames(cuda, files)))


def build_ptx_line_map(ptx: str, cuda: str, files: Collection[str] = ()) -> LineMap:
    """Only instructions have origins. An inlined one also has those of the calls that led to it."""
    directive_names = _map_directive_filenames(cuda, files)
    matches = {number: _match_directive_filename(path, directive_names) for number, path in _FILE.findall(ptx)}
    return build_line_map(
        _iter_ptx_origins(ptx, {number: directive_names[name] for number, name in matches.items() if name})
    )


def _map_directive_filenames(cuda: str, files: Collection[str]) -> dict[str, str]:
    """Map each filename in a `#line` directive to the user's filename."""
    full_names = {name[-MAX_NAME_LENGTH:]: name for name in files}
    directive_names = {name for _, name in _LINE.findall(cuda)} - {"", GENERATED_FILE}
    return {name: full_names.get(unquote(name), unquote(name)) for name in sorted(directive_names)}


def _iter_cuda_origins(cuda: str, names: dict[str, str]) -> Iterator[tuple[int, list[Origin]]]:
    file, line = None, 0
    for number, text in enumerate(cuda.split("\n"), 1):
        if directive := _LINE.match(text):
            file, line = file if directive[2] is None else names.get(directive[2]), int(directive[1])
            continue
        if file is not None and text:
            yield number, [(file, line)]
        line += 1


def _match_directive_filename(path: str, names: Collection[str]) -> str | None:
    """The compiler prefixes a relative name with its working directory, which is `/` for NVRTC."""
    if exact := next((name for name in (path, path.removeprefix("/")) if name in names), None):
        return exact
    suffixes = {re.sub(r"^(\.\./|/)*", "/", posixpath.normpath(name)): name for name in names}
    suffix = max((suffix for suffix in suffixes if posixpath.normpath(path).endswith(suffix)), key=len, default=None)
    return None if suffix is None else suffixes[suffix]


def _iter_ptx_origins(ptx: str, names: dict[str, str]) -> Iterator[tuple[int, list[Origin]]]:
    # A call's own `.loc` comes before those that are inlined at it.
    origins_by_position: dict[str, list[Origin]] = {}
    current: list[Origin] = []
    lambdas = set(_LAMBDA.findall(ptx))

    def get_origins(position: str) -> list[Origin]:
        file, line, _ = position.split()
        return [(names[file], int(line))] if file in names and line != "0" else []

    for number, text in enumerate(ptx.split("\n"), 1):
        if loc := _LOC.match(text):
            position, function, call = loc.groups()
            callers = [] if call is None else origins_by_position.get(call) or get_origins(call)
            if function in lambdas and get_origins(position):  # The emitter wrote that call, not the user.
                callers = callers[len(get_origins(call)) :]
            current = origins_by_position[position] = list(dict.fromkeys(get_origins(position) + callers))
        elif _NEW_SECTION.match(text):
            current = []
        elif _INSTRUCTION.match(text):
            yield number, current
