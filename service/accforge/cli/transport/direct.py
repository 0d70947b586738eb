"""HTTP requests for a command that must start quickly.

Importing httpx takes longer than a cached job. So requests to a plain `http://` server use `http.client`, and httpx is
loaded only for TLS, a proxy or an unusual URL.
"""

import os
import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode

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
from accforge.cli.transport.retries import RetryPolicy, RetryState
lazy from accforge.cli.client.httpx_transport import create_single_attempt_sender

_PLAIN_URL = re.compile(r"http://(?P<authority>(?P<host>[\w.-]+)(:(?P<port>\d{1,5}))?)(?P<prefix>/[\w/-]*)?", re.ASCII)
_MAX_PORT = 65535


def create_sender(server: str) -> Callable[[HttpRequest], bytes]:
    """Return a function that sends a request and returns the response body. It retries and raises as `Client` does."""
    url = _PLAIN_URL.fullmatch(server)
    if url is None or int(url["port"] or 0) > _MAX_PORT or _may_use_proxy(url["host"]):
        send_once = create_single_attempt_sender(server)
    else:
        send_once = partial(_send_directly, url, build_auth_headers(None))
    return partial(_send_with_retries, send_once, RetryPolicy(None))


def _may_use_proxy(host: str) -> bool:
    """Conservative: if a proxy variable may apply to `host`, httpx evaluates it."""
    if not any(value and name.lower() in ("http_proxy", "all_proxy") for name, value in os.environ.items()):
        return False
    no_proxy = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    return host not in map(str.strip, no_proxy.split(","))


def _send_with_retries(
    send_once: Callable[[HttpRequest], bytes], retry_policy: RetryPolicy, request: HttpRequest
) -> bytes:
    retry_state = RetryState(retry_policy, request)
    while True:
        try:
            content = send_once(request)
        except ClientError as error:
            time.sleep(retry_state.compute_retry_delay(error))
        else:
            retry_policy.record_response()
            return content


def _send_directly(url: re.Match[str], credentials: dict[str, str], request: HttpRequest) -> bytes:
    query = urlencode(request.build_query(), doseq=True)
    target = f"{(url['prefix'] or '').rstrip('/')}{request.path}{query and '?'}{query}"
    content = (request.encode_body() or "").encode()
    headers = {"Host": url["authority"], "Connection": "close"} | credentials | request.build_headers()
    with closing(HTTPConnection(url["host"], int(url["port"] or 80), TIMEOUT_SECONDS)) as connection:
        try:
            connection.connect()
        except (OSError, UnicodeError) as error:
            raise build_connection_error(url[0], error, ConnectFailedError) from error
        try:
            connection.sock.settimeout(None if request.is_long_running else TIMEOUT_SECONDS)
            # A server that rejects a large body stops reading it, but has already sent its response.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(request.method, target, content, headers)
            with connection.getresponse() as response:
                body = response.read()
        except (OSError, HTTPException) as error:
            raise build_connection_error(url[0], error, ConnectionLostError) from error
    if not 200 <= response.status < 300:
        response_headers = {name.lower(): value for name, value in response.getheaders()}
        raise build_response_error(
            f"http://{url['authority']}{target}", response.status, response.reason, response_headers, body
        )
    return body
