"""The routes under `/api`. They answer in text unless the client prefers JSON."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import ValidationError
from pydantic_core import to_json

from accforge.api.compiler_explorer.catalog import COMPILERS, LANGUAGE
from accforge.api.compiler_explorer.request import read_request
from accforge.api.compiler_explorer.result import Result, build_failure_result, build_job_result, format_result_text
from accforge.api.dependencies import HistoryDep, IdempotencyKey, QueueDep
from accforge.api.problems import RETRY_AFTER_HEADERS
from accforge.api.routes.job_files import build_file_response
from accforge.common.version import get_build_version
from accforge.history.opt_arguments import FlagError
from accforge.jobs.source import NotTextError
from accforge.scheduler.queue import OwnerScopedQueue

# The schema is Compiler Explorer's to define, so ours leaves it out.
router = APIRouter(prefix="/api", include_in_schema=False)

_DEFAULT_FIELDS = ("id", "name", "lang", "compilerType", "semver", "extensions", "monaco", "instructionSet")


@router.get("/languages")
async def list_languages(request: Request) -> Response:
    return _build_list_response(request, "Id", [LANGUAGE])


@router.get("/compilers")
@router.get("/compilers/")
@router.get("/compilers/{language}")
async def list_compilers(request: Request) -> Response:
    """An instance that fetches remote compilers follows no redirect, so the closing slash is a route of its own."""
    is_supported = request.path_params.get("language") in (None, LANGUAGE["id"])
    return _build_list_response(
        request, "Compiler Name", [compiler.describe() for compiler in COMPILERS.values() if is_supported]
    )


@router.get("/libraries/{language}")
@router.get("/tools/{language}")
@router.get("/formats")
async def list_nothing() -> list[str]:
    return []


@router.get("/libraries")
async def list_all_libraries() -> dict[str, str]:
    return {}


@router.get("/version")
def get_release() -> Response:
    return build_file_response(get_build_version().encode())


@router.post("/compiler/{compiler_id}/compile")
async def compile_source(
    compiler_id: str, request: Request, queue: QueueDep, history: HistoryDep, key: IdempotencyKey = None
) -> Response:
    """Bad arguments fail the compilation, as they do with any compiler there; they are no HTTP error."""
    if (compiler := COMPILERS.get(compiler_id)) is None:
        raise HTTPException(404, f"there is no compiler {compiler_id!r}; there are {', '.join(COMPILERS)}")
    try:
        compile_request = read_request(
            await request.body(), request.headers.get("content-type", ""), request.query_params
        )
        draft = compile_request.as_draft(compiler, [item.name for item in queue.passes])
        job_id = await queue.submit(draft, idempotency_key=key)
    except ValidationError as error:
        raise RequestValidationError([item | {"loc": ("body", *item["loc"])} for item in error.errors()]) from None
    except FlagError as error:
        return _build_result_response(request, build_failure_result(f"accforge: error: {error}"))
    except NotTextError as error:
        return _build_result_response(request, build_failure_result(str(error)))
    await _wait_or_cancel_on_disconnect(job_id, request, queue)

    def build_response() -> Response:
        with history.open_job(job_id) as stored:
            if not stored.get_summary().finished:
                raise HTTPException(503, "the server is stopping", RETRY_AFTER_HEADERS)
            return _build_result_response(request, build_job_result(stored, compile_request, compiler))

    response = await asyncio.to_thread(build_response)
    response.headers["Accforge-Job"] = job_id
    return response


async def _wait_or_cancel_on_disconnect(job_id: str, request: Request, queue: OwnerScopedQueue) -> None:
    """An editor disconnects from a compilation that the next keystroke made stale; nothing needs its result."""
    finished = asyncio.ensure_future(queue.wait(job_id, None))
    # The body has been read, so the only message left is the disconnect.
    disconnected = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((finished, disconnected), return_when=asyncio.FIRST_COMPLETED)
        if not finished.done():
            await queue.cancel(job_id)
    finally:
        finished.cancel()
        disconnected.cancel()


def _build_result_response(request: Request, result: Result) -> Response:
    return (
        _build_json_response(result)
        if _is_json_preferred(request)
        else build_file_response(format_result_text(result).encode())
    )


def _build_list_response(request: Request, title: str, items: Sequence[Mapping[str, Any]]) -> Response:
    if _is_json_preferred(request):
        fields = [name for value in request.query_params.getlist("fields") for name in value.split(",") if name]
        selected_fields = fields or _DEFAULT_FIELDS
        return _build_json_response(
            [{key: item[key] for key in item if key in selected_fields or "all" in selected_fields} for item in items]
        )
    rows = [(title, "Name"), *((item["id"], item["name"]) for item in items)]
    width = max(len(left) for left, _ in rows)
    return build_file_response("".join(f"{left:<{width}} | {right}\n" for left, right in rows).encode())


def _build_json_response(value: object) -> Response:
    return build_file_response(to_json(value), "application/json")


def _is_json_preferred(request: Request) -> bool:
    accepted = request.headers.get("accept", "").lower()
    return _rank_media_type("application/json", accepted) > _rank_media_type("text/plain", accepted)


def _rank_media_type(media_type: str, accepted: str) -> tuple[float, int, int]:
    """The weight, the precision and the earliness of the most precise range that holds the type."""
    ranges = ["*/*", f"{media_type.partition('/')[0]}/*", media_type]
    matches = []
    for position, entry in enumerate(accepted.split(",")):
        name, _, parameters = entry.partition(";")
        if name.strip() in ranges:
            weight = re.search(r"\bq=([01](\.[0-9]*)?)", parameters)
            matches.append((ranges.index(name.strip()), float(weight[1]) if weight else 1.0, -position))
    precision, quality, order = max(matches, default=(0, 0.0, 0))
    return (quality, precision, order) if quality else (0.0, 0, 0)
