"""`accforge run`: compile one file and call one of its functions, in this process or on a server."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import JsonValue
from typer import Option
lazy from numpy.lib.format import read_array

from accforge.cli.commands import job_options
from accforge.cli.common import EXIT_FAILURE, EXIT_USAGE, exit_on_error, exit_with_error, parse_labels
from accforge.jobs.models import Difference, RunResult
from accforge.jobs.request import DEFAULT_PIPELINE, JobOptions, JobRequest, RunRequest
lazy from accforge.executor.run.json_arrays import to_json

_SHOWN_ITEMS = 8
_NON_FINITE = {"nan": "nan", "NaN": "nan", "inf": "inf", "Infinity": "inf", "-inf": "-inf", "-Infinity": "-inf"}


def run_file(
    file: job_options.FileArgument,
    entry: Annotated[str, Option("--entry", "-e", help="The MLIR symbol to call, such as _QPjacobi.")],
    arg: Annotated[
        list[str] | None, Option("--arg", "-a", help="The next argument: a number, JSON, or a .json or .npy file.")
    ] = None,
    device: Annotated[Literal["auto", "gpu", "emulator"], Option(help="gpu never falls back.")] = "auto",
    compare: Annotated[bool, Option("--compare", help="Also run sequentially; fail if the values differ.")] = False,
    seed: Annotated[int | None, Option(help="Run the emulator's threads in this random order.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the whole result as JSON.")] = False,
    pipeline: job_options.PipelineOption = DEFAULT_PIPELINE,
    compiler: job_options.CompilerOption = "auto",
    verbose: job_options.VerboseOption = False,
    quiet: job_options.QuietOption = False,
    server: job_options.ServerOption = None,
    label: job_options.LabelOption = None,
    flang: job_options.FlangOption = None,
    include: job_options.IncludeOption = None,
    define: job_options.DefineOption = None,
    cpp: job_options.CppOption = False,
) -> None:
    """Compile one file, call a function, and print its results and its arguments afterwards."""
    with exit_on_error():
        values = [_read_argument(index, text) for index, text in enumerate(arg or [])]
        filename, source, files = job_options.read_input(
            file, flang, job_options.build_flang_flags(include, define, cpp)
        )
        request = JobRequest(
            source=source,
            filename=filename,
            files=files,
            pipeline=pipeline,
            options=JobOptions(compiler=compiler),
            labels=parse_labels(label),
            run=RunRequest(entry=entry, args=values, device=device, compare=compare, seed=seed),
        )
        with job_options.run_to_completion(request, server) as finished:
            job_options.print_findings(finished.findings, file, verbose, quiet)
        if (result := finished.findings.run) is None:
            raise typer.Exit(EXIT_FAILURE)
        print(result.model_dump_json() if as_json else _format_summary(result, abridge=sys.stdout.isatty()))
    if result.comparison and result.comparison.first_difference:
        exit_with_error(_describe_difference(result.comparison.first_difference))


def _read_argument(index: int, text: str) -> JsonValue:
    if text.lower().endswith((".json", ".npy")):
        try:
            # Given bytes, `json` finds their encoding and skips a byte order mark.
            return _read_npy(Path(text)) if text.lower().endswith(".npy") else _parse_json(Path(text).read_bytes())
        except (ValueError, EOFError, RecursionError) as error:
            exit_with_error(f"cannot read argument {index} from {text}: {error}", EXIT_USAGE)
    try:
        return _NON_FINITE.get(text) or _parse_json(text)
    except (ValueError, RecursionError) as error:
        exit_with_error(
            f"argument {index} ({text[:40]}) is not a number, JSON, or a .json or .npy file: {error}", EXIT_USAGE
        )


def _parse_json(content: str | bytes) -> JsonValue:
    value: JsonValue = json.loads(content, parse_constant=_NON_FINITE.get)
    return value


def _read_npy(path: Path) -> JsonValue:

    with path.open("rb") as file:
        array = read_array(file, allow_pickle=False)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"its elements are not numbers, but {array.dtype}")
    return to_json(array)


def _format_summary(result: RunResult, abridge: bool) -> str:
    lines = result.stdout.splitlines()
    for role, values in ("result", result.results), ("argument", result.args):
        lines += (
            f"{role} {index}: {_abbreviate_value(item) if abridge else json.dumps(item)}"
            for index, item in enumerate(values)
        )
    count = len(result.launches)
    lines.append(f"{count} launch{'es' * (count != 1)} on the {'GPU' if result.device == 'gpu' else 'emulator'}")
    if result.comparison and result.comparison.equal:
        lines.append("the sequential run gives the same values")
    return "\n".join(lines)


def _abbreviate_value(value: JsonValue) -> str:
    if not isinstance(value, list):
        return json.dumps(value)
    rest = [f"... {len(value) - _SHOWN_ITEMS} more"] if len(value) > _SHOWN_ITEMS else []
    return f"[{', '.join([*map(_abbreviate_value, value[:_SHOWN_ITEMS]), *rest])}]"


def _describe_difference(difference: Difference) -> str:
    subject = f"result {difference.result}" if difference.argument is None else f"argument {difference.argument}"
    subject += f" ('{difference.name}')" if difference.name else ""
    if difference.index is None:
        subject = f"the shape of {subject}"
    elif difference.index:
        subject += f" at {''.join(f'[{index}]' for index in difference.index)}"
    message = f"{subject} is {difference.parallel}, but {difference.sequential} in the sequential run"
    cause = "; it kept its input, as an array does that no clause copies back"
    return message + cause * difference.unchanged
