"""The clients' retry policy and exponential backoff."""

import math
import os
import time
lazy import random

from accforge.cli.transport.request import ClientError, ConnectFailedError, ConnectionLostError, HttpRequest

_DEFAULT_RETRY_SECONDS = 120.0
# A server that has never answered is more likely a wrong address than a restart.
_FIRST_CONTACT_SECONDS = 0.5
_INITIAL_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 0.1, 5.0


class RetryPolicy:
    """One client's policy."""

    def __init__(self, seconds: float | None) -> None:
        seconds = _read_retry_seconds() if seconds is None else seconds
        self._retry_seconds = _DEFAULT_RETRY_SECONDS if seconds is None else seconds
        self._connect_retry_seconds = _FIRST_CONTACT_SECONDS if seconds is None else seconds

    def record_response(self) -> None:
        self._connect_retry_seconds = self._retry_seconds

    def get_retry_timeout(self, request: HttpRequest, error: ClientError) -> float:
        """For how long to go on trying after this kind of failure."""
        if request.is_probe:
            return 0
        if isinstance(error, ConnectFailedError):
            return self._connect_retry_seconds
        was_connection_lost = isinstance(error, ConnectionLostError)
        if was_connection_lost or error.status is not None:
            self.record_response()  # Something listened, and may be restarting.
        may_have_been_processed = was_connection_lost or error.status in (502, 503, 504)
        return self._retry_seconds if error.status == 429 or (may_have_been_processed and request.is_idempotent) else 0


class RetryState:
    """The retry state of one request. Its timeout counts from the first failure."""

    def __init__(self, policy: RetryPolicy, request: HttpRequest) -> None:
        self._policy, self._request = policy, request
        self._first_failure_at: float | None = None
        self._backoff = _INITIAL_BACKOFF_SECONDS

    def compute_retry_delay(self, error: ClientError) -> float:
        """The seconds to wait before the next attempt. Raises the error if there is to be none."""

        now = time.monotonic()
        self._first_failure_at = self._first_failure_at or now
        # Jitter keeps the clients of a build from all retrying at once.
        delay = (error.retry_after or 0) + self._backoff * random.uniform(0.5, 1)
        self._backoff = min(2 * self._backoff, _MAX_BACKOFF_SECONDS)
        if now + delay - self._first_failure_at > self._policy.get_retry_timeout(self._request, error):
            raise error
        return delay


def _read_retry_seconds() -> float | None:
    if not (text := os.environ.get("ACCFORGE_RETRY_SECONDS")):
        return None
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise ClientError(f"ACCFORGE_RETRY_SECONDS must be a number of seconds, not {text!r}")
    return seconds
