"""Typed clients for a running server: `Client` blocks, and `AsyncClient` has the same methods to await."""

import time
from annotationlib import Format
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import aclosing, closing
from inspect import Parameter, Signature, signature
from typing import Any, Concatenate, Self
lazy from asyncio import sleep

import httpx

from accforge.cli.client import calls
from accforge.cli.client.httpx_transport import (
    Call,
    Event,
    EventReader,
    StatusChange,
    build_httpx_request,
    parse_base_url,
    to_client_error,
    translate_transport_errors,
)
from accforge.cli.transport.request import ClientError, CompileFailedError, HttpRequest, build_auth_headers
from accforge.cli.transport.retries import RetryPolicy, RetryState
from accforge.jobs.models import JobPage, JobSummary

__all__ = ["DEFAULT_SERVER", "AsyncClient", "Client", "ClientError", "CompileFailedError", "Event", "StatusChange"]

DEFAULT_SERVER = "http://127.0.0.1:8000"


def _copy_signature[Method: Callable[..., Any]](call: Callable[..., Any], method: Method) -> Method:
    """So that `help` shows the call's parameters and not `*args`."""
    call_parameters = signature(call, annotation_format=Format.FORWARDREF).parameters.values()
    parameters = [Parameter("self", Parameter.POSITIONAL_ONLY), *call_parameters]
    method.__dict__["__signature__"] = Signature(parameters)
    method.__doc__, method.__name__ = call.__doc__, call.__name__
    return method


def _create_sync_method[**P, T](call: Callable[P, Call[T]]) -> Callable[Concatenate[Client, P], T]:
    def invoke_call(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run_call(call(*args, **kwargs))

    return _copy_signature(call, invoke_call)


def _create_async_method[**P, T](
    call: Callable[P, Call[T]],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    async def invoke_call(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run_call(call(*args, **kwargs))

    return _copy_signature(call, invoke_call)


def _create_paginator[**P](call: Callable[P, Call[JobPage]]) -> Callable[Concatenate[Client, P], Iterator[JobSummary]]:
    def iter_items(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[JobSummary]:
        while True:
            page = self._run_call(call(*args, **kwargs))
            yield from page.items
            if page.next is None:
                return
            kwargs["cursor"] = page.next

    return _copy_signature(call, iter_items)


def _create_async_paginator[**P](
    call: Callable[P, Call[JobPage]],
) -> Callable[Concatenate[AsyncClient, P], AsyncIterator[JobSummary]]:
    async def iter_items(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[JobSummary]:
        while True:
            page = await self._run_call(call(*args, **kwargs))
            for item in page.items:
                yield item
            if page.next is None:
                return
            kwargs["cursor"] = page.next

    return _copy_signature(call, iter_items)


class Client:
    def __init__(
        self, server: str = DEFAULT_SERVER, *, api_key: str | None = None, retry_seconds: float | None = None
    ) -> None:
        """The defaults come from ACCFORGE_API_KEY and ACCFORGE_RETRY_SECONDS."""
        self._retry_policy = RetryPolicy(retry_seconds)
        self._http = httpx.Client(base_url=parse_base_url(server), headers=build_auth_headers(api_key))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    submit = _create_sync_method(calls.submit_job)
    compile = _create_sync_method(calls.compile_text)
    job = _create_sync_method(calls.get_job)
    replay = _create_sync_method(calls.replay_job)
    cancel = _create_sync_method(calls.cancel_job)
    keep = _create_sync_method(calls.keep_job)
    delete = _create_sync_method(calls.delete_job)
    prune = _create_sync_method(calls.prune_jobs)
    jobs = _create_sync_method(calls.list_jobs)
    iter_jobs = _create_paginator(calls.list_jobs)
    request = _create_sync_method(calls.get_request)
    source = _create_sync_method(calls.get_source)
    parsed = _create_sync_method(calls.get_parsed)
    ir_after_step = _create_sync_method(calls.get_ir_after_step)
    artifact = _create_sync_method(calls.get_artifact)
    lines = _create_sync_method(calls.get_lines)
    code_lines = _create_sync_method(calls.get_code_lines)
    export = _create_sync_method(calls.export_job)
    passes = _create_sync_method(calls.list_passes)
    workers = _create_sync_method(calls.list_workers)
    version = _create_sync_method(calls.get_version)
    ping = _create_sync_method(calls.ping_server)

    def events(self, job_id: str) -> Iterator[Event]:
        """Each finished step and each change of status, up to the final status."""
        with (
            translate_transport_errors(self._http.base_url),
            closing(self._send_with_retries(calls.build_events_request(job_id), stream=True)) as response,
        ):
            yield from filter(None, map(EventReader().parse_line, response.iter_lines()))

    def _run_call[T](self, call: Call[T]) -> T:
        try:
            request = next(call)
            while True:
                request = call.send(self._send_with_retries(request).content)
        except StopIteration as finished:
            value: T = finished.value
            return value

    def _send_with_retries(self, request: HttpRequest, *, stream: bool = False) -> httpx.Response:
        retry_state = RetryState(self._retry_policy, request)
        while True:
            try:
                with translate_transport_errors(self._http.base_url):
                    response = self._http.send(build_httpx_request(request, self._http), stream=stream)
                    self._retry_policy.record_response()
                    if response.is_success:
                        return response
                    response.read()
                    raise to_client_error(response)
            except ClientError as error:
                time.sleep(retry_state.compute_retry_delay(error))


class AsyncClient:
    def __init__(
        self, server: str = DEFAULT_SERVER, *, api_key: str | None = None, retry_seconds: float | None = None
    ) -> None:
        """The defaults come from ACCFORGE_API_KEY and ACCFORGE_RETRY_SECONDS."""
        self._retry_policy = RetryPolicy(retry_seconds)
        self._http = httpx.AsyncClient(base_url=parse_base_url(server), headers=build_auth_headers(api_key))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    submit = _create_async_method(calls.submit_job)
    compile = _create_async_method(calls.compile_text)
    job = _create_async_method(calls.get_job)
    replay = _create_async_method(calls.replay_job)
    cancel = _create_async_method(calls.cancel_job)
    keep = _create_async_method(calls.keep_job)
    delete = _create_async_method(calls.delete_job)
    prune = _create_async_method(calls.prune_jobs)
    jobs = _create_async_method(calls.list_jobs)
    iter_jobs = _create_async_paginator(calls.list_jobs)
    request = _create_async_method(calls.get_request)
    source = _create_async_method(calls.get_source)
    parsed = _create_async_method(calls.get_parsed)
    ir_after_step = _create_async_method(calls.get_ir_after_step)
    artifact = _create_async_method(calls.get_artifact)
    lines = _create_async_method(calls.get_lines)
    code_lines = _create_async_method(calls.get_code_lines)
    export = _create_async_method(calls.export_job)
    passes = _create_async_method(calls.list_passes)
    workers = _create_async_method(calls.list_workers)
    version = _create_async_method(calls.get_version)
    ping = _create_async_method(calls.ping_server)

    async def events(self, job_id: str) -> AsyncIterator[Event]:
        """Each finished step and each change of status, up to the final status."""
        reader = EventReader()
        with translate_transport_errors(self._http.base_url):
            async with aclosing(
                await self._send_with_retries(calls.build_events_request(job_id), stream=True)
            ) as response:
                async for line in response.aiter_lines():
                    if event := reader.parse_line(line):
                        yield event

    async def _run_call[T](self, call: Call[T]) -> T:
        try:
            request = next(call)
            while True:
                request = call.send((await self._send_with_retries(request)).content)
        except StopIteration as finished:
            value: T = finished.value
            return value

    async def _send_with_retries(self, request: HttpRequest, *, stream: bool = False) -> httpx.Response:

        retry_state = RetryState(self._retry_policy, request)
        while True:
            try:
                with translate_transport_errors(self._http.base_url):
                    response = await self._http.send(build_httpx_request(request, self._http), stream=stream)
                    self._retry_policy.record_response()
                    if response.is_success:
                        return response
                    await response.aread()
                    raise to_client_error(response)
            except ClientError as error:
                await sleep(retry_state.compute_retry_delay(error))
