"""The job that turns a file's HLFIR into host IR with its device code embedded."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from pydantic import ValidationError

from accforge.cli.commands.job_options import decode_attached_files, run_to_completion
from accforge.cli.fc.errors import BuildError
from accforge.cli.fc.options import Options
from accforge.cli.fc.unit import build_unit_request
from accforge.cli.minfo import format_remarks_by_procedure
from accforge.cli.transport.request import ClientError
from accforge.common.messages import CompileError
from accforge.jobs.models import Message


def lower_to_host_ir(hlfir: bytes, file: Path, sources: dict[str, bytes], options: Options) -> bytes:
    with translate_to_build_errors():
        request = build_unit_request(hlfir.decode(), _sanitize_filename(f"{file}.mlir"), decode_attached_files(sources))
        # -fopenmp marks the module with attributes of its dialect, even where it finds no directive.
        request.options.allow_unregistered_dialect |= b"#omp." in hlfir
        with run_to_completion(request, options.server) as finished_job:
            findings, output = finished_job.findings, finished_job.output
    if options.remarks:
        _print_remarks(findings.diagnostics, file)
    sys.stderr.write(findings.log)
    if output is None:
        raise BuildError("" if findings.log else f"could not compile {file}")
    return output.encode()


def _print_remarks(messages: list[Message], file: Path) -> None:
    """What lies in a module file was reported when that module was compiled."""
    remarks = [item for item in messages if item.severity == "remark" and not (item.file or "").endswith(".mod")]
    for line in format_remarks_by_procedure(remarks, file):
        print(line, file=sys.stderr)


@contextmanager
def translate_to_build_errors() -> Iterator[None]:
    """For the code that `accforge-fc` shares with the other commands."""
    try:
        yield
    except typer.Exit:
        raise BuildError from None
    except (ClientError, CompileError) as error:
        raise BuildError(str(error)) from None
    except ValidationError as error:
        messages = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise BuildError("; ".join(messages)) from None


def _sanitize_filename(name: str) -> str:
    """A file's name need not be UTF-8, but a job is."""
    return name.encode(errors="replace").decode()
