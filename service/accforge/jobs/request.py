"""What a client asks for."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, StringConstraints
from pydantic_core import to_json

from accforge.common.targets import TARGETS, format_unknown_target_error
from accforge.jobs.source import replace_surrogates

DEFAULT_PIPELINE = "acc-to-gpu"
DEFAULT_FILENAME = "input.mlir"
# Pydantic reads JSON 200 levels deep, and a stored request must be read back.
_MAX_ARGUMENT_DEPTH = 198

_NOT_UTF8_MESSAGE = "is not UTF-8 text: it holds a byte of another encoding, such as Latin-1, or a lone surrogate"

CompilerChoice = Literal["auto", "nvrtc", "pycuda"]
SyntaxChoice = Literal["auto", "attr-dict", "keyword"]


def describe_validation_error(error: Mapping[str, Any]) -> str:
    """The message for one item of `ValidationError.errors()`, without the name of the field."""
    return _NOT_UTF8_MESSAGE if error["type"] == "string_unicode" else str(error["msg"]).removeprefix("Value error, ")


def _decode_file_name(name: object) -> object:
    return replace_surrogates(name) if isinstance(name, str) else name


def _validate_target(target: str) -> str:
    if target not in TARGETS:
        raise ValueError(format_unknown_target_error(target))
    return target


def _remove_duplicates(targets: list[str]) -> list[str]:
    return list(dict.fromkeys(targets))


def _reject_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


def _validate_depth(values: object) -> object:
    level = [values]
    for _ in range(_MAX_ARGUMENT_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, list | dict))
        if not (level := [item for items in inner for item in items if isinstance(item, list | dict)]):
            return values
    raise ValueError(f"is nested more than {_MAX_ARGUMENT_DEPTH} deep")


def _validate_serializable(values: list[JsonValue]) -> list[JsonValue]:
    try:
        to_json(values)
    except ValueError:
        raise ValueError(_NOT_UTF8_MESSAGE) from None
    return values


# A length constraint also makes Pydantic refuse lone surrogates, which JSON can spell and UTF-8 cannot.
Unicode = Annotated[str, StringConstraints(min_length=0)]
Text = Annotated[Unicode, AfterValidator(_reject_nul)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=512), AfterValidator(_reject_nul)]
FileName = Annotated[Name, BeforeValidator(_decode_file_name)]
LabelKey = Annotated[str, StringConstraints(max_length=128, pattern=r"^[^=\x00]+$")]
LabelValue = Annotated[str, StringConstraints(max_length=512), AfterValidator(_reject_nul)]
Target = Annotated[str, AfterValidator(_validate_target), Field(json_schema_extra={"enum": list(TARGETS)})]


class RequestPart(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, ser_json_inf_nan="constants")


class JobOptions(RequestPart):
    split_input_file: bool = False
    """Treat each part between `// -----` lines as a module of its own."""
    print_debuginfo: bool = False
    """Print each op's location."""
    pretty_debuginfo: bool = False
    """With `print_debuginfo`, print locations in a short form that cannot be read back."""
    local_scope: bool = False
    """Print without aliases."""
    print_generic: bool = False
    """Print ops in MLIR's generic form."""
    allow_unregistered_dialect: bool = False
    """Carry along ops, types and attributes of unknown dialects."""
    syntax: SyntaxChoice = "auto"
    """The spelling of `acc` in the output; `auto` follows the input."""
    compiler: CompilerChoice = "auto"
    """`auto` is PyCUDA on a GPU node, else NVRTC."""
    cache: bool = True
    """Take the result of an equal earlier request, if there is one."""


class RunRequest(RequestPart):
    entry: Text
    """The MLIR symbol to call."""
    args: Annotated[list[JsonValue], BeforeValidator(_validate_depth), AfterValidator(_validate_serializable)] = []
    """Numbers, and arrays as nested lists. NaN and the infinities are "nan", "inf" and "-inf"."""
    device: Literal["auto", "gpu", "emulator"] = "auto"
    """`gpu` never falls back to the emulator."""
    compare: bool = False
    """Also run the input sequentially on the host, and compare the values."""
    seed: int | None = None
    """Makes the emulator run threads and queues in a random order that this number fixes."""


class JobRequest(RequestPart):
    source: Unicode
    """MLIR text."""
    filename: FileName = DEFAULT_FILENAME
    """The name in diagnostics and locations."""
    pipeline: Text = DEFAULT_PIPELINE
    """`mlir-opt`'s syntax, a comma-separated list or a named pipeline. An empty one reads, verifies and prints."""
    targets: Annotated[list[Target], AfterValidator(_remove_duplicates)] = []
    """The architectures to compile the kernels for."""
    options: JobOptions = JobOptions()
    labels: Annotated[dict[LabelKey, LabelValue], Field(max_length=64)] = {}
    """Your own tags, to find the job by."""
    run: RunRequest | None = None
    files: Annotated[dict[FileName, Unicode], Field(max_length=64)] = {}
    """The files that the IR's locations point into, such as Fortran source, by name. Diagnostics quote from them."""
    draft: bool = False
    """Keep the job out of the history, and let the server delete it after a while."""
