"""Export a job as a shell command, a FileCheck test, or a reproducer of its failed pass."""

import json
import re
import shlex
from collections.abc import Iterable
from itertools import count

from accforge.history.export_checks import LinePattern, LiteralEscaper, iter_diagnostic_checks, iter_output_checks
from accforge.history.opt_arguments import format_opt_flags
from accforge.jobs.models import Job
from accforge.jobs.request import JobOptions, JobRequest

_OLD_DIRECTIVE = re.compile(r"\s*//\s*(RUN|CHECK(-[A-Z0-9-]+)?)(\{LITERAL\})?:")
_LIT_KEYWORD = re.compile(r"(RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE):|END\.")
_FAILED_CHUNK = re.compile(r"(\A|^// -----\n)(// -----\n|\Z)", re.MULTILINE)


class NotExportableError(Exception):
    pass


def export_curl_command(request: JobRequest, server: str, *, with_key: bool = False) -> str:
    """The body is a quoted here-document: the shell leaves it alone, and it may be longer than an argument."""
    fields = {"filename": request.filename, "pipeline": request.pipeline}
    fields |= request.model_dump(exclude_defaults=True, exclude={"source", "draft"}) | {"source": request.source}
    # JSON escapes line ends and all else that is not printable ASCII, so no text of the job can end the document.
    body = ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    url = shlex.quote(f"{server.rstrip('/')}/v1/jobs?wait=600")
    key = '  --header "Authorization: Bearer $ACCFORGE_API_KEY" \\\n' if with_key else ""
    return (
        f"curl --silent --show-error --fail-with-body {url} \\\n{key}"
        f"  --header 'Content-Type: application/json' --data-binary @- <<'JSON'\n{{\n{body}\n}}\nJSON\n"
    )


def export_filecheck_test(job: Job, source: str) -> str:
    """Checks the IR after the pipeline or, if that failed, the diagnostics."""
    checks_output = _has_pipeline_succeeded(job)
    lines = source.removeprefix("\ufeff").removesuffix("\n").split("\n")
    # The directives of a source that was a test already would run and check a second time.
    source_lines = {number: line for number, line in enumerate(lines, 1) if not _OLD_DIRECTIVE.match(line)}
    body = "\n".join(source_lines.values())
    prefix = next(name for name in (f"CHECK{number or ''}" for number in count()) if name not in body)
    checker = "FileCheck %s" + ("" if prefix == "CHECK" else f" --check-prefix={prefix}")
    opt = _format_opt_command(job.pipeline, job.options)
    command = f"{opt} | {checker} --match-full-lines" if checks_output else f"not {opt} 2>&1 | {checker}"
    header = _build_lit_header(command, [body, job.output or "", *map(str, job.diagnostics)])
    # Where the source itself has locations in a file of its name, there is no telling which lines have moved.
    line_mapping = (
        {} if f'"{job.filename}"' in body else {old: new for new, old in enumerate(source_lines, len(header) + 1)}
    )
    escaper = LiteralEscaper(job.filename, _create_line_pattern(line_mapping))
    if checks_output:
        checks = iter_output_checks(job.output or "", escaper, prefix)
    else:
        checks = iter_diagnostic_checks(job.diagnostics, escaper, prefix)
    return "\n".join([*header, body, "", *checks, ""])


def export_reproducer(job: Job, last_good_ir: str | None) -> str:
    if job.failed_step is None or last_good_ir is None:
        hint = "; if an older version did it, replay it" if job.failure else ""
        raise NotExportableError(f"the job has no failed pass to reproduce{hint}")
    options = JobOptions(allow_unregistered_dialect=job.options.allow_unregistered_dialect, syntax=job.options.syntax)
    errors = [str(item) for item in job.diagnostics if item.severity == "error" and item.pass_name]
    header = _build_lit_header(_format_opt_command(job.failed_step.pipeline, options), [last_good_ir, *errors])
    description = [f"In accforge {job.version}, {job.failed_step.pass_name} fails on the IR below.", *errors]
    return "\n".join([*header, *(f"// {line}" for text in description for line in text.splitlines()), "", last_good_ir])


def _has_pipeline_succeeded(job: Job) -> bool:
    """A job may also fail later, in compiling its kernels or in its run."""
    if job.status not in ("succeeded", "failed"):
        raise NotExportableError(f"the job is {job.status}, so it has no result to check")
    if job.output is not None:
        return not (job.options.split_input_file and _FAILED_CHUNK.search(job.output))
    if job.failure in ("limit", "internal") and not any(item.file for item in job.diagnostics):
        raise NotExportableError("the server stopped the job, so it has no result to check")
    return False


def _format_opt_command(pipeline: str, options: JobOptions) -> str:
    flags = (flag.partition("=") for flag in format_opt_flags(re.sub(r"\s", " ", pipeline), options))
    quoted = (f"{name}={shlex.quote(value)}" if value else name for name, _, value in flags)
    # lit reads `%%` as `%`.
    return " ".join(["accforge-opt %s", *(flag.replace("%", "%%") for flag in quoted)])


def _build_lit_header(command: str, later_texts: Iterable[str]) -> list[str]:
    """lit takes its keywords from anywhere in a file, even from a string, unless it is told to stop reading."""
    must_stop = any(map(_LIT_KEYWORD.search, later_texts))
    return [f"// RUN: {command}", *(["// END."] if must_stop else []), ""]


def _create_line_pattern(line_mapping: dict[int, int]) -> LinePattern:
    return lambda line: str(line_mapping.get(line, "{{[0-9]+}}" if line else 0))
