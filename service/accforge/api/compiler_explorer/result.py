"""A finished job as Compiler Explorer's result of a compilation."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from accforge.api.compiler_explorer.catalog import Compiler
from accforge.api.compiler_explorer.listing import Line, build_listing, split_lines
from accforge.api.compiler_explorer.request import SOURCE_NAME, CompileRequest
from accforge.history.stored_job import StoredJob
from accforge.jobs.models import Job, Message

Result = dict[str, Any]

_SEVERITIES = {"error": 3, "warning": 2, "note": 1, "remark": 1}


def build_failure_result(reason: str) -> Result:
    """For a request that made no job."""
    return _build_base_result(1, [{"text": reason}]) | _build_notice("<Compilation failed>")


def build_job_result(stored: StoredJob, request: CompileRequest, compiler: Compiler) -> Result:
    job, compiler_options = stored.get_job(), request.options.compiler_options
    result = _build_base_result(int(job.status != "succeeded"), list(_iter_stderr_lines(job, request))) | {
        "okToCache": job.status != "cancelled" and job.failure not in ("limit", "internal"),
        "retreivedFromCache": job.cached,  # Compiler Explorer's spelling.
        "compilationOptions": request.arguments,
        "languageId": compiler.highlighting,
    }
    result |= _build_notice() if compiler_options.skip_asm else _build_output(stored, job, request, compiler)
    if compiler_options.produce_opt_info:
        remarks = [_build_opt_remark(item) for item in job.diagnostics if item.severity == "remark"]
        result |= {"hasOptOutput": True, "optOutput": remarks}
    if compiler_options.produce_opt_pipeline is not False:
        result |= {"hasOptPipelineOutput": True, "optPipelineOutput": _build_opt_pipeline(stored, job)}
    return result


def format_result_text(result: Mapping[str, Any]) -> str:
    lines = [line["text"] for line in result["asm"]]
    if result["code"]:
        lines.append(f"# Compiler exited with result code {result['code']}")
    if result["stderr"]:
        lines += ["Standard error:", *(line["text"] for line in result["stderr"])]
    return "\n".join([*lines, ""])


def _build_base_result(code: int, stderr: list[Line]) -> Result:
    unused = {"stdout": [], "tools": [], "didExecute": False, "timedOut": False, "truncated": False}
    return {"code": code, "okToCache": False, "inputFilename": SOURCE_NAME, "stderr": stderr, **unused}


def _build_notice(*texts: str) -> Result:
    return {"asm": [{"text": text, "source": None, "labels": []} for text in texts], "labelDefinitions": {}}


def _build_output(stored: StoredJob, job: Job, request: CompileRequest, compiler: Compiler) -> Result:
    if job.status != "succeeded":
        return _build_notice("<Compilation failed>" if job.failure else "<Compilation cancelled>")
    if compiler.output_kind == "mlir":
        text, origins = job.output or "", stored.get_ir_line_map("output")
    elif job.kernels:
        text, origins = (
            stored.get_artifact(0, compiler.output_kind).decode(),
            stored.get_code_line_map(0, compiler.output_kind),
        )
    else:
        return _build_notice("<The pipeline's output holds no kernel>")
    return build_listing(text, origins, compiler, request.options.filters)


def _iter_stderr_lines(job: Job, request: CompileRequest) -> Iterator[Line]:
    filters = request.options.filters
    if filters.execute or filters.binary or filters.binary_object or request.options.compiler_options.executor_request:
        yield {"text": "warning: this API makes no binary and runs nothing; a job at /v1/jobs does both"}
    remarks = [f"{item}\n" for item in job.diagnostics if item.severity == "remark" and request.has_remarks_flag]
    # A tag marks a line in the editor, so a diagnostic about another file gets none.
    tags = {str(item).partition("\n")[0]: _build_tag(item) for item in job.diagnostics if item.file == SOURCE_NAME}
    for line in split_lines("".join(remarks) + job.log):
        yield {"text": line, "tag": tags[line]} if line in tags else {"text": line}


def _build_tag(item: Message) -> Line:
    text = f"{item.severity}: {item.message}"
    return {"line": item.line, "column": item.column, "text": text, "severity": _SEVERITIES[item.severity]}


def _build_opt_remark(item: Message) -> Line:
    return {
        "optType": "Passed",
        "Pass": item.category or item.pass_name or "",
        "Name": "openacc",
        "Function": item.function or "",
        "DebugLoc": {"File": item.file or "", "Line": item.line or 0, "Column": item.column or 0},
        "Args": [],
        "displayString": item.message,
    }


def _build_opt_pipeline(stored: StoredJob, job: Job) -> Result:
    """One group of passes for the module, or one for each part of a split input."""
    if stored.result.parsed is None:
        return {"error": "no pass ran, because the input or the pipeline is not valid", "results": {}}
    parsed = stored.get_parsed_ir().decode()
    chunks = re.split(r"(?m)^// -----\n", parsed) if job.options.split_input_file else [parsed]
    latest = [_to_plain_lines(chunk) for chunk in chunks]
    groups: dict[str, list[Line]] = {}
    for index, step in enumerate(job.steps):
        before = latest[step.part]
        latest[step.part] = after = (
            _to_plain_lines(stored.get_ir_after_step(index).decode()) if step.changed else before
        )
        group = groups.setdefault(f"module {step.part + 1}" if len(chunks) > 1 else "module", [])
        group.append(
            {"name": step.pass_name, "machine": False, "before": before, "after": after, "irChanged": step.changed}
        )
    return {"results": groups}


def _to_plain_lines(text: str) -> list[Line]:
    return [{"text": line} for line in split_lines(text)]
