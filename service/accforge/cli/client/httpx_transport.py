"""What the sync and the async client share: HTTP requests through httpx, and a job's events."""

import json
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from accforge.cli.transport.request import (
    TIMEOUT_SECONDS,
    ClientError,
    ConnectFailedError,
    ConnectionLostError,
    HttpRequest,
    build_auth_headers,
    build_connection_error,
    build_response_error,
)
from accforge.jobs.models import Failure, Status, Step


@dataclass(frozen=True)
class StatusChange:
    status: Status
    failure: Failure | None


Event = StatusChange | Step


# Yields each request that it needs, is sent the body of the reply, and returns its value.
type Call[T] = Generator[HttpRequest, bytes, T]


def parse_base_url(server: str) -> httpx.URL:
    try:
        return httpx.URL(server)
    except httpx.InvalidURL as error:
        raise ClientError(f"{server} is not a URL: {error}") from error


def build_httpx_request(request: HttpRequest, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
    # Of many calls at once, those that find no free connection wait for one.
    timeout = httpx.Timeout(TIMEOUT_SECONDS, pool=None, read=None if request.is_long_running else TIMEOUT_SECONDS)
    query, content, headers = request.build_query(), request.encode_body(), request.build_headers()
    return http.build_request(
        request.method, request.path, params=query, content=content, headers=headers, timeout=timeout
    )


@contextmanager
def translate_transport_errors(server: httpx.URL) -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise build_connection_error(server, error, ConnectFailedError) from error
    except (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError) as error:
        raise build_connection_error(server, error, ConnectionLostError) from error
    except httpx.HTTPError as error:
        raise build_connection_error(server, error) from error


def to_client_error(response: httpx.Response) -> ClientError:
    return build_response_error(
        response.url, response.status_code, response.reason_phrase, response.headers, response.content
    )


def create_single_attempt_sender(server: str) -> Callable[[HttpRequest], bytes]:
    """Sends each request once. It keeps no connection, so there is nothing to close."""
    limits = httpx.Limits(max_keepalive_connections=0)
    http = httpx.Client(base_url=parse_base_url(server), headers=build_auth_headers(None), limits=limits)

    def send_request(request: HttpRequest) -> bytes:
        with translate_transport_errors(http.base_url):
            response = http.send(build_httpx_request(request, http))
        if not response.is_success:
            raise to_client_error(response)
        return response.content

    return send_request


class EventReader:
    """Turns the lines of a job's event stream into events. Those of an unknown kind are skipped."""

    def __init__(self) -> None:
        self._kind = ""

    def parse_line(self, line: str) -> Event | None:
        field, _, value = line.partition(": ")
        if field == "event":
            self._kind = value
        elif (field, self._kind) == ("data", "step"):
            return Step.model_validate_json(value)
        elif (field, self._kind) == ("data", "status"):
            change = json.loads(value)
            return StatusChange(change["status"], change["failure"])
        return None
