"""A job's pipeline and options as `mlir-opt`'s flags, and back. The command's own parser stands above this layer."""

from collections.abc import Collection, Sequence
from typing import Any

from accforge.common.suggestions import format_suggestion
from accforge.jobs.request import JobOptions

BOOLEAN_FLAGS = {
    "split-input-file": "split_input_file",
    "allow-unregistered-dialect": "allow_unregistered_dialect",
    "mlir-print-op-generic": "print_generic",
    "mlir-print-debuginfo": "print_debuginfo",
    "mlir-pretty-debuginfo": "pretty_debuginfo",
    "mlir-print-local-scope": "local_scope",
}
_VALUE_FLAGS = ("pass-pipeline", "syntax", "target")
# These request behavior that is always enabled.
_IGNORED_FLAGS = ("mlir-disable-threading", "verify-each", "mlir-print-ir-module-scope")


class FlagError(Exception):
    pass


def format_opt_flags(pipeline: str, options: JobOptions) -> list[str]:
    flags = [f"--pass-pipeline={pipeline}"] if pipeline.strip() else []
    flags += (f"--{flag}" for flag, option in BOOLEAN_FLAGS.items() if getattr(options, option))
    return flags if options.syntax == "auto" else [*flags, f"--syntax={options.syntax}"]


def parse_request_fields(arguments: Sequence[str], pass_names: Collection[str]) -> dict[str, Any]:
    """The fields of a `JobRequest` that the flags set, still unchecked: `options`, and maybe `pipeline`, `targets`.

    `pass_names` includes the named pipelines. It is a parameter because the API process must not import the passes.
    """
    passes: list[str] = []
    values: dict[str, str] = {}
    options: dict[str, object] = {}
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith("-"):
            raise FlagError(f"'{argument}' is not a flag; name a pass as --{argument}")
        name, has_value, value = argument.removeprefix("-").removeprefix("-").partition("=")
        name = "pass-pipeline" if name == "p" else name
        if name in pass_names:
            passes.append(f"{name}{{{value}}}" if value else name)
        elif name in BOOLEAN_FLAGS:
            options[BOOLEAN_FLAGS[name]] = value or True
        elif name in _VALUE_FLAGS:
            if (flag_value := value if has_value else next(remaining, None)) is None:
                raise FlagError(f"'{argument}' needs a value")
            values[name] = flag_value
        elif name not in _IGNORED_FLAGS:
            known_flags = [*BOOLEAN_FLAGS, *_VALUE_FLAGS, *pass_names]
            raise FlagError(f"unknown command line argument '{argument}'{format_suggestion(name, known_flags)}")
    if passes and "pass-pipeline" in values:
        raise FlagError("'--pass-pipeline' cannot be used with individual pass flags")
    fields: dict[str, Any] = {"options": options | {"syntax": values.get("syntax", "auto")}}
    if passes or "pass-pipeline" in values:
        fields["pipeline"] = values.get("pass-pipeline", ",".join(passes))
    if "target" in values:
        fields["targets"] = [values["target"]]
    return fields
