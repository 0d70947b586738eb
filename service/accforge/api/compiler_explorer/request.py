"""A request to compile, in any of its three forms: JSON, an HTML form, or the bare source."""

import shlex
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from accforge.api.compiler_explorer.catalog import Compiler
from accforge.common.targets import DEFAULT_TARGET
from accforge.history.opt_arguments import FlagError, parse_request_fields
from accforge.jobs.request import JobRequest, describe_validation_error
from accforge.jobs.source import decode_source

# What Compiler Explorer calls the editor's text in diagnostics.
SOURCE_NAME = "<source>"
_REMARKS_FLAG = "--remarks"


class _Part(BaseModel):
    """Clients send many fields that mean nothing here, so unknown ones are ignored."""

    model_config = ConfigDict(alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_fields(cls, fields: object) -> object:
        """Lua and Emacs Lisp cannot tell an empty object from an empty list or from null."""
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value not in (None, [])}
        return fields


class Filters(_Part):
    labels: bool = True
    directives: bool = True
    comment_only: bool = True
    trim: bool = False
    binary: bool = False
    binary_object: bool = False
    execute: bool = False


class CompilerOptions(_Part):
    skip_asm: bool = False
    executor_request: bool = False
    produce_opt_info: bool = False
    produce_opt_pipeline: dict[str, Any] | bool = False


class Options(_Part):
    user_arguments: str = ""
    compiler_options: CompilerOptions = CompilerOptions()
    filters: Filters = Filters()


class File(_Part):
    filename: str
    contents: str


class CompileRequest(_Part):
    source: str
    options: Options = Options()
    files: list[File] = []
    # 0 uses the cache. It was a boolean once.
    bypass_cache: int = 0

    @property
    def arguments(self) -> list[str]:
        try:
            return shlex.split(self.options.user_arguments)
        except ValueError as error:
            raise FlagError(f"cannot split the arguments: {str(error).lower()}") from None

    @property
    def has_remarks_flag(self) -> bool:
        return _REMARKS_FLAG in self.arguments

    def as_draft(self, compiler: Compiler, pass_names: Collection[str]) -> JobRequest:
        fields = parse_request_fields(
            [argument for argument in self.arguments if argument != _REMARKS_FLAG], pass_names
        )
        fields["options"]["cache"] = not self.bypass_cache
        if compiler.output_kind != "mlir":
            fields.setdefault("targets", [DEFAULT_TARGET])
        files = {file.filename: file.contents for file in self.files}
        try:
            request = JobRequest(source=self.source, filename=SOURCE_NAME, files=files, draft=True, **fields)
        except ValidationError as error:
            first_error = error.errors()[0]
            name = ".".join(part for part in first_error["loc"] if isinstance(part, str))
            raise FlagError(f"{name}: {describe_validation_error(first_error)}") from None
        if request.options.split_input_file and compiler.output_kind != "mlir":
            raise FlagError(f"{compiler.id} shows the code of one module, so the input cannot be split")
        return request


def read_request(body: bytes, content_type: str, query: Mapping[str, str]) -> CompileRequest:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "application/json":
        return CompileRequest.model_validate_json(body)
    text = decode_source(body, SOURCE_NAME)
    # `curl --data-binary` also calls the bare source a form.
    form = dict(parse_qsl(text, keep_blank_values=True)) if media_type == "application/x-www-form-urlencoded" else {}
    return _parse_form(form) if "source" in form else _parse_text(text, query)


def _parse_form(form: Mapping[str, str]) -> CompileRequest:
    filters = {name: form.get(name) == "true" for name in _get_filter_defaults()}
    options = {"userArguments": form.get("userArguments"), "filters": filters, "compilerOptions": _parse_skip_asm(form)}
    bypass = form.get("bypassCache", "") not in ("", "0", "false")
    return CompileRequest.model_validate({"source": form["source"], "options": options, "bypassCache": bypass})


def _parse_text(source: str, query: Mapping[str, str]) -> CompileRequest:
    only, added, removed = (query.get(name, "").split(",") for name in ("filters", "addFilters", "removeFilters"))
    filters = {
        name: ((name in only if any(only) else default) or name in added) and name not in removed
        for name, default in _get_filter_defaults().items()
    }
    options = {"userArguments": query.get("options"), "filters": filters, "compilerOptions": _parse_skip_asm(query)}
    return CompileRequest.model_validate({"source": source, "options": options})


def _get_filter_defaults() -> dict[str, bool]:
    return Filters().model_dump(by_alias=True)


def _parse_skip_asm(fields: Mapping[str, str]) -> dict[str, bool]:
    return {"skipAsm": fields.get("skipAsm") == "true"}
