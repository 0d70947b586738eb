"""Errors as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from accforge.history.job_history import NotFoundError
from accforge.jobs.request import describe_validation_error
from accforge.scheduler.queue import DrainingError, KeyReusedError, QueueFullError

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_HEADERS = {"Retry-After": "1"}


class FieldError(BaseModel):
    field: str
    detail: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldError] = []


def build_problem_response(
    status: int, detail: str, headers: Mapping[str, str] | None = None, errors: list[FieldError] | None = None
) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors or [])
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def describe_problem_response(description: str) -> dict[str, Any]:
    """An entry for a route's `responses`."""
    return {"description": description, "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}


def register_exception_handlers(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def handle_http_exception(_request: Request, error: HTTPException) -> Response:
        return build_problem_response(
            error.status_code, _describe_json_error(error.__cause__) or error.detail, error.headers
        )

    @app.exception_handler(RequestValidationError)
    async def handle_validation_error(_request: Request, error: RequestValidationError) -> Response:
        errors = [_to_field_error(item) for item in error.errors()[:20]]
        return build_problem_response(422, "; ".join(f"{item.field}: {item.detail}" for item in errors), errors=errors)

    @app.exception_handler(ClientDisconnect)
    async def handle_disconnect(_request: Request, _error: ClientDisconnect) -> Response:
        return build_problem_response(400, "the request ended early")

    @app.exception_handler(NotFoundError)
    async def handle_not_found(_request: Request, error: NotFoundError) -> Response:
        return build_problem_response(404, str(error))

    @app.exception_handler(QueueFullError)
    async def handle_queue_full(_request: Request, error: QueueFullError) -> Response:
        return build_problem_response(429, str(error), RETRY_AFTER_HEADERS)

    @app.exception_handler(KeyReusedError)
    async def handle_key_reused(_request: Request, error: KeyReusedError) -> Response:
        return build_problem_response(422, str(error), errors=[FieldError(field="Idempotency-Key", detail=str(error))])

    @app.exception_handler(DrainingError)
    async def handle_draining(_request: Request, error: DrainingError) -> Response:
        return build_problem_response(503, str(error), RETRY_AFTER_HEADERS)

    @app.exception_handler(OperationalError)
    async def handle_store_error(_request: Request, error: OperationalError) -> Response:
        logger.error("the store failed: %s", error.orig)
        return build_problem_response(503, "the store cannot be read or written now", RETRY_AFTER_HEADERS)

    @app.exception_handler(Exception)
    async def handle_internal_error(_request: Request, _error: Exception) -> Response:
        return build_problem_response(500, "internal error in the server; its log has the details")

    _add_problem_schema(app)


def _describe_json_error(cause: BaseException | None) -> str | None:
    """FastAPI says only that it could not parse the body."""
    if isinstance(cause, RecursionError):
        return "the JSON body is nested too deeply"
    if isinstance(cause, UnicodeDecodeError):
        return f"the JSON body is not UTF-8 text, at offset {cause.start}"
    if isinstance(cause, ValueError) and "integer string conversion" in str(cause):
        return "a number in the JSON body has too many digits"
    return None


def _to_field_error(error: Mapping[str, Any]) -> FieldError:
    if error["type"] == "json_invalid":
        return FieldError(field="body", detail=f"not valid JSON: {error['ctx']['error']} at offset {error['loc'][-1]}")
    if isinstance(error.get("input"), bytes):
        return FieldError(field="body", detail="send JSON, with the header 'Content-Type: application/json'")
    field = ".".join(map(str, error["loc"][1:] or error["loc"]))
    return FieldError(field=field.encode(errors="replace").decode(), detail=describe_validation_error(error))


def _add_problem_schema(app: FastAPI) -> None:
    """FastAPI can list a response model only under a route's own media type."""
    schema = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    app.openapi()["components"]["schemas"] |= {**schema.pop("$defs"), "Problem": schema}
