"""One request to a server as data, and how it can fail. Quick to import: it needs neither httpx nor Pydantic."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from accforge.jobs.source import replace_surrogates

if TYPE_CHECKING:
    from pydantic import BaseModel

# Short enough for the proxies that may stand between client and server.
WAIT_SECONDS = 50
TIMEOUT_SECONDS = WAIT_SECONDS + 30


class ClientError(Exception):
    """The server is out of reach, or refused the request. Bad IR in a job is not this: it gives a failed job."""

    status: int | None = None
    """The HTTP status of a refusal."""
    retry_after: int | None = None
    """The seconds after which a busy server asks to be tried again."""


class CompileFailedError(ClientError):
    """`compile` was given bad IR. The message is the diagnostics."""


class ConnectFailedError(ClientError):
    """No connection was made."""


class ConnectionLostError(ClientError):
    """The connection broke, so the server may have received the request."""


@dataclass(frozen=True)
class HttpRequest:
    method: str
    path: str
    query: Mapping[str, Any] | None = None
    body: BaseModel | dict[str, Any] | str | None = None
    idempotency_key: str | None = None
    is_long_running: bool = False
    """The route answers only when its work is done, so reading has no timeout."""
    is_probe: bool = False
    """Asks how the server is now, so it is sent only once."""

    @property
    def is_idempotent(self) -> bool:
        """Whether sending it twice does what sending it once does."""
        return self.method == "GET" or self.idempotency_key is not None or self.path.endswith(("/cancel", "/keep"))

    def build_query(self) -> dict[str, Any]:
        query = {name: value for name, value in (self.query or {}).items() if value is not None}
        return query | {"filename": replace_surrogates(query["filename"])} if "filename" in query else query

    def build_headers(self) -> dict[str, str]:
        headers = {} if self.body is None or isinstance(self.body, str) else {"Content-Type": "application/json"}
        return headers if self.idempotency_key is None else headers | {"Idempotency-Key": self.idempotency_key}

    def encode_body(self) -> str | None:
        if self.body is None or isinstance(self.body, str):
            return self.body
        if isinstance(self.body, dict):
            return json.dumps(self.body, ensure_ascii=False)
        # Without the defaults, an older server meets no field that it does not know.
        return self.body.model_dump_json(exclude_defaults=True)


def generate_idempotency_key() -> str:
    return os.urandom(16).hex()


def build_auth_headers(api_key: str | None) -> dict[str, str]:
    """None stands for the environment's key, and an empty text for no key."""
    key = (os.environ.get("ACCFORGE_API_KEY", "") if api_key is None else api_key).strip()
    if not re.fullmatch(r"[!-~]*", key):  # httpx would put the key in its own message.
        raise ClientError("the API key contains an invalid character")
    return {"Authorization": f"Bearer {key}"} if key else {}


def build_connection_error(server: object, cause: Exception, kind: type[ClientError] = ClientError) -> ClientError:
    return kind(f"no answer from {server}: {str(cause) or type(cause).__name__}")


def build_response_error(
    url: object, status: int, reason: str, headers: Mapping[str, str], content: bytes
) -> ClientError:
    """The names of the headers are looked up in lower case."""
    media_type = headers.get("content-type", "").partition(";")[0]
    if media_type == "application/problem+json":
        error = ClientError(json.loads(content)["detail"])
    elif (status, media_type) == (422, "text/plain"):
        error = CompileFailedError(content.decode(errors="replace"))
    else:
        error = ClientError(f"{url} answered {status} {reason}")
    delay = headers.get("retry-after", "")
    error.status, error.retry_after = status, int(delay) if delay.isdecimal() else None
    return error
