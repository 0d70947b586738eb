"""The command line of `accforge-opt`, in `mlir-opt`'s style: one dash or two, and passes as flags."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from accforge.cli.opt.patterns import compile_posix_regex
from accforge.common.suggestions import format_suggestion
from accforge.passes.driver_options import DriverOptions
from accforge.passes.manager.named_pipelines import NAMED_PIPELINES
from accforge.passes.manager.splitting import SPLIT_MARKER
from accforge.passes.manager.table import PASS_LOADERS


class UsageError(Exception):
    pass


@dataclass
class Invocation:
    input: str = "-"
    output: str = "-"
    passes: list[str] = field(default_factory=list)
    pass_pipeline: str | None = None
    options: DriverOptions = field(default_factory=DriverOptions)
    output_marker: str = SPLIT_MARKER
    hide_notes: bool = False
    verify_diagnostics: bool = False
    only_expected: bool = False
    print_before_all: bool = False
    print_before: list[str] = field(default_factory=list)
    print_after_all: bool = False
    print_after: list[str] = field(default_factory=list)
    print_only_changed: bool = False
    timing: bool = False
    timing_display: str = "tree"
    remarks_filters: list[re.Pattern[str]] = field(default_factory=list)
    remark_format: str = "emitRemark"
    remark_policy: str = "all"
    remarks_file: str = "mlir-remarks.yaml"
    server: str | None = None
    show: str | None = None

    @property
    def pipeline(self) -> str:
        return ",".join(self.passes) if self.pass_pipeline is None else self.pass_pipeline

    @property
    def filename(self) -> str:
        return "<stdin>" if self.input == "-" else self.input

    def should_dump_before(self, pass_name: str) -> bool:
        return self.print_before_all or pass_name in self.print_before

    def should_dump_after(self, pass_name: str, changed: bool) -> bool:
        return (self.print_after_all or pass_name in self.print_after) and (changed or not self.print_only_changed)


@dataclass(frozen=True)
class Flag:
    help: str
    apply: Callable[[Invocation, str], None]
    # The name of a required value; None for a switch.
    value: str | None = None


def _parse_bool(text: str) -> bool:
    if text.lower() not in ("", "true", "1", "false", "0"):
        raise UsageError(f"'{text}' is not true or false")
    return text.lower() not in ("false", "0")


def _parse_regex(text: str) -> re.Pattern[str]:
    try:
        return compile_posix_regex(text)
    except re.error as error:
        raise UsageError(f"'{text}' is not a regular expression: {error}") from None


def _parse_url(text: str) -> str:
    if not text.lower().startswith(("http://", "https://")):
        raise UsageError(f"'{text}' does not start with http:// or https://")
    return text


def _parse_pass_names(text: str) -> list[str]:
    for name in (names := text.split(",")):
        if name not in PASS_LOADERS:
            raise UsageError(f"'{name}' is not a pass{format_suggestion(name, PASS_LOADERS)}")
    return names


def _create_choice_parser(*choices: str) -> Callable[[str], str]:
    def parse_choice(text: str) -> str:
        if text not in choices:
            raise UsageError(f"'{text}' is not one of {', '.join(filter(None, choices))}")
        return text

    return parse_choice


def _create_field_setter(name: str, convert: Callable[[str], Any] = _parse_bool) -> Callable[[Invocation, str], None]:
    return lambda invocation, text: setattr(invocation, name, convert(text))


def _create_list_extender(name: str, convert: Callable[[str], list[Any]]) -> Callable[[Invocation, str], None]:
    return lambda invocation, text: getattr(invocation, name).extend(convert(text))


def _create_option_setter(name: str, convert: Callable[[str], Any] = _parse_bool) -> Callable[[Invocation, str], None]:
    def apply_flag(invocation: Invocation, text: str) -> None:
        invocation.options = replace(invocation.options, **{name: convert(text)})

    return apply_flag


def _create_validator(convert: Callable[[str], Any]) -> Callable[[Invocation, str], None]:
    """For a flag whose allowed values all mean what accforge does anyway."""

    def apply_flag(_: Invocation, text: str) -> None:
        convert(text)

    return apply_flag


def _enable_split_input(invocation: Invocation, marker: str) -> None:
    invocation.options = replace(invocation.options, split_input_file=True, split_marker=marker or SPLIT_MARKER)


def _enable_verify_diagnostics(invocation: Invocation, mode: str) -> None:
    invocation.verify_diagnostics = True
    invocation.only_expected = _create_choice_parser("", "all", "only-expected")(mode) == "only-expected"


_REMARKS = Flag(
    "Show the remarks whose category matches in full",
    _create_list_extender("remarks_filters", lambda text: [_parse_regex(text)]),
    "REGEX",
)
_NO_SUCH_REMARKS = Flag("Shows nothing: every remark is of the kind `Passed`", _create_validator(_parse_regex), "REGEX")

FLAGS = {
    "o": Flag("Write the output to this file", _create_field_setter("output", str), "FILE"),
    "pass-pipeline": Flag("The pipeline, in place of pass flags", _create_field_setter("pass_pipeline", str), "TEXT"),
    "split-input-file": Flag("Process each part between `// -----` lines alone", _enable_split_input),
    "output-split-marker": Flag(
        "The line between the outputs of parts", _create_field_setter("output_marker", str), "TEXT"
    ),
    "verify-diagnostics": Flag("Check diagnostics against the `expected-*` comments", _enable_verify_diagnostics),
    "allow-unregistered-dialect": Flag(
        "Accept ops of unknown dialects", _create_option_setter("allow_unregistered_dialect")
    ),
    "mlir-print-op-generic": Flag("Print ops in generic form", _create_option_setter("print_generic")),
    "mlir-print-debuginfo": Flag("Print locations", _create_option_setter("print_debuginfo")),
    "mlir-pretty-debuginfo": Flag(
        "Print locations in a short form that cannot be read back", _create_option_setter("pretty_debuginfo")
    ),
    "mlir-print-local-scope": Flag("Print without aliases", _create_option_setter("local_scope")),
    "syntax": Flag(
        "The syntax variant of acc to print",
        _create_option_setter("syntax", _create_choice_parser("auto", "attr-dict", "keyword")),
        "auto|attr-dict|keyword",
    ),
    "mlir-print-ir-before-all": Flag("Print the module before each pass", _create_field_setter("print_before_all")),
    "mlir-print-ir-before": Flag(
        "Print the module before these passes", _create_list_extender("print_before", _parse_pass_names), "PASS,..."
    ),
    "mlir-print-ir-after-all": Flag("Print the module after each pass", _create_field_setter("print_after_all")),
    "mlir-print-ir-after": Flag(
        "Print the module after these passes", _create_list_extender("print_after", _parse_pass_names), "PASS,..."
    ),
    "mlir-print-ir-after-change": Flag(
        "Leave out the passes that changed nothing", _create_field_setter("print_only_changed")
    ),
    "mlir-print-ir-module-scope": Flag("Always on", _create_validator(_parse_bool)),
    "mlir-timing": Flag("Report the time of each pass", _create_field_setter("timing")),
    "mlir-timing-display": Flag(
        "In the order run, or the slowest first",
        _create_field_setter("timing_display", _create_choice_parser("tree", "list")),
        "tree|list",
    ),
    "remarks-filter": _REMARKS,
    "remarks-filter-passed": _REMARKS,
    "remarks-filter-missed": _NO_SUCH_REMARKS,
    "remarks-filter-failed": _NO_SUCH_REMARKS,
    "remarks-filter-analyse": _NO_SUCH_REMARKS,
    "remark-format": Flag(
        "As diagnostics, or in a file",
        _create_field_setter("remark_format", _create_choice_parser("emitRemark", "yaml")),
        "emitRemark|yaml",
    ),
    "remarks-output-file": Flag("The file for YAML remarks", _create_field_setter("remarks_file", str), "FILE"),
    "remark-policy": Flag(
        "`final` keeps a pass's last remark at each location",
        _create_field_setter("remark_policy", _create_choice_parser("all", "final")),
        "all|final",
    ),
    "mlir-disable-diagnostic-notes": Flag("Leave out the notes of diagnostics", _create_field_setter("hide_notes")),
    "mlir-print-op-on-diagnostic": Flag("Always off", _create_validator(_parse_bool)),
    "verify-each": Flag("Always on", _create_validator(_parse_bool)),
    "mlir-disable-threading": Flag("Always on", _create_validator(_parse_bool)),
    "server": Flag("Run on this accforge server", _create_field_setter("server", _parse_url), "URL"),
    "list-passes": Flag("List the passes and their options", _create_field_setter("show", lambda _: "passes")),
    "version": Flag("Print the version", _create_field_setter("show", lambda _: "version")),
    "help": Flag("Print this text", _create_field_setter("show", lambda _: "help")),
}


def parse_flags(arguments: Sequence[str]) -> Invocation:
    invocation, inputs = Invocation(), list[str]()
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            inputs += remaining
        elif argument == "-" or not argument.startswith("-"):
            inputs.append(argument)
        else:
            _apply_flag(invocation, argument, remaining)
    if len(inputs) > 1:
        raise UsageError(f"give one input file, not {len(inputs)}")
    if invocation.passes and invocation.pass_pipeline is not None:
        raise UsageError("'--pass-pipeline' cannot be used with individual pass flags")
    invocation.input = inputs[0] if inputs else "-"
    return invocation


def _apply_flag(invocation: Invocation, argument: str, remaining: Iterator[str]) -> None:
    name, has_value, value = argument.removeprefix("-").removeprefix("-").partition("=")
    name = {"h": "help", "p": "pass-pipeline"}.get(name, name)
    if name in PASS_LOADERS or name in NAMED_PIPELINES:
        invocation.passes.append(f"{name}{{{value}}}" if value else name)
        return
    if name not in FLAGS:
        raise UsageError(
            "unknown command line argument "
            f"'{argument}'{format_suggestion(name, [*FLAGS, *PASS_LOADERS, *NAMED_PIPELINES])}"
        )
    flag = FLAGS[name]
    flag_value = next(remaining, None) if flag.value and not has_value else value
    if flag_value is None:
        raise UsageError(f"'{argument}' needs a value: {flag.value}")
    try:
        flag.apply(invocation, flag_value)
    except UsageError as error:
        raise UsageError(f"--{name}: {error}") from None


def format_usage() -> str:
    rows = [(f"--{name}={flag.value}" if flag.value else f"--{name}", flag.help) for name, flag in FLAGS.items()]
    rows.append(("--PASS[='OPTION=VALUE ...']", "Add a pass or a named pipeline"))
    return "usage: accforge-opt [flags] [FILE]\n\n" + "".join(f"  {left:<40}{right}\n" for left, right in rows)
