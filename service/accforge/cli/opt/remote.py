"""The work of `accforge-opt`, as a job on a server. It reads plain JSON: Pydantic would triple the time to start."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TextIO

from accforge.cli.opt.flags import Invocation, UsageError
from accforge.cli.opt.reports import OptResult, format_ir_dump, format_pass_title
from accforge.cli.transport.direct import create_sender
from accforge.cli.transport.request import WAIT_SECONDS, ClientError, HttpRequest, generate_idempotency_key
from accforge.common.messages import Diagnostic, Position
from accforge.passes.driver_options import DriverOptions
from accforge.passes.manager.splitting import SPLIT_MARKER, split_input, split_output
lazy from accforge.jobs.models import PassInfo, PassList

# The fields that `Options` and `JobOptions` have in common.
SHARED_OPTIONS = (
    *("split_input_file", "allow_unregistered_dialect", "syntax"),
    *("print_debuginfo", "pretty_debuginfo", "local_scope", "print_generic"),
)

Json = dict[str, Any]
Send = Callable[[HttpRequest], bytes]


def run_opt_pipeline(source: str, invocation: Invocation, dump_stream: TextIO) -> OptResult:
    request = _build_request(source, invocation)
    part_count = len(split_input(source, SPLIT_MARKER)) if invocation.options.split_input_file else 1
    with _connect_to_server(invocation) as send:
        job = _submit_and_wait(send, request)
        for index, step in enumerate(job["steps"]):
            if invocation.should_dump_after(step["pass"], step["changed"]):
                text = send(HttpRequest("GET", f"/v1/jobs/{job['id']}/steps/{index}")).decode()
                dump_stream.write(format_ir_dump("After", step["pass"], text))
        return OptResult(
            outputs=[""] * part_count if job["output"] is None else split_output(job["output"]),
            diagnostics=_attach_notes(job["diagnostics"]),
            failed=job["failure"] is not None,
            times=[(format_pass_title(step["pass"]), step["seconds"]) for step in job["steps"]],
        )


def fetch_passes(invocation: Invocation) -> Sequence[PassInfo]:

    with _connect_to_server(invocation) as send:
        return PassList.model_validate_json(send(HttpRequest("GET", "/v1/passes"))).items


@contextmanager
def _connect_to_server(invocation: Invocation) -> Iterator[Send]:
    assert invocation.server is not None
    try:
        yield create_sender(invocation.server)
    except ClientError as error:
        raise UsageError(str(error)) from None
    except ValueError, LookupError, TypeError, AttributeError:  # A reply that is not JSON, or has another shape.
        raise UsageError(f"{invocation.server} did not return a valid accforge response") from None


def _submit_and_wait(send: Send, request: Json) -> Json:
    wait = {"wait": WAIT_SECONDS}
    job: Json = json.loads(send(HttpRequest("POST", "/v1/jobs", wait, request, generate_idempotency_key())))
    while job["status"] in ("queued", "running"):
        job = json.loads(send(HttpRequest("GET", f"/v1/jobs/{job['id']}", wait)))
    if job["status"] == "cancelled":
        raise UsageError(f"job {job['id']} was cancelled on the server")
    return job


def _build_request(source: str, invocation: Invocation) -> Json:
    if invocation.options.split_marker != SPLIT_MARKER:
        raise UsageError(f"--split-input-file: a server splits only at '{SPLIT_MARKER}'")
    if invocation.print_before_all or invocation.print_before:
        raise UsageError("--mlir-print-ir-before: a server keeps only the IR after each pass")
    names = {"filename": invocation.filename, "pipeline": invocation.pipeline}
    for field, text in names.items():
        if text.encode(errors="replace").decode() != text:
            raise UsageError(f"a server cannot take this {field}: it is not UTF-8 text")
    actual, defaults = vars(invocation.options), vars(DriverOptions())
    # Without the defaults, an older server meets no field that it does not know.
    options = {name: actual[name] for name in SHARED_OPTIONS if actual[name] != defaults[name]}
    if invocation.timing:
        options["cache"] = False  # A cached job has the times of an earlier one.
    return {"source": source, "options": options, **names}


def _attach_notes(messages: Iterable[Json]) -> list[Diagnostic]:
    diagnostics: list[Diagnostic] = []
    for message in messages:
        file, line, column = map(message.get, ("file", "line", "column"))
        position = None if file is None else Position(file, line or 0, column or 0)
        origin = map(message.get, ("pass", "category", "function"))
        item = Diagnostic(message["severity"], message["message"], position, (), *origin)
        if item.severity == "note" and diagnostics:
            diagnostics[-1] = replace(diagnostics[-1], notes=(*diagnostics[-1].notes, item))
        else:
            diagnostics.append(item)
    return diagnostics
