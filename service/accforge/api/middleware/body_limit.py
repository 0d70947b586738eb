"""Inflate gzip request bodies, and refuse a long body before it is read whole.

Starlette's own limit answers in plain text, not as a problem.
"""

import zlib
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_GZIP_FORMAT = 16 + zlib.MAX_WBITS
# zlib copies what follows each member of a gzip stream, so small slices keep a stream of many members linear.
_SLICE_BYTES = 4096


@dataclass(frozen=True)
class BodyLimitMiddleware:
    """`max_bytes` holds for the body as it is sent, and again for what it inflates to."""

    app: ASGIApp
    max_bytes: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            receive = _LimitedBody(Headers(scope=scope), receive, self.max_bytes).receive
        await self.app(scope, receive, send)


class _LimitedBody:
    def __init__(self, headers: Headers, receive: Receive, max_bytes: int) -> None:
        self._headers = headers
        self._receive = receive
        self._max_bytes = max_bytes
        self._received_bytes = 0
        self._inflater: _Inflater | None = None

    async def receive(self) -> Message:
        if not self._received_bytes:
            self._check_size(int(self._headers.get("content-length", 0)))
        message = await self._receive()
        if chunk := message.get("body", b""):
            if not self._received_bytes and _is_gzip(self._headers):
                self._inflater = _Inflater(self._max_bytes)
            self._received_bytes += len(chunk)
            self._check_size(self._received_bytes)
        if self._inflater is None or message["type"] != "http.request":
            return message
        return {**message, "body": self._inflater.inflate(chunk, is_last=not message.get("more_body"))}

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise HTTPException(413, f"the request body is over the limit of {self._max_bytes} bytes")


def _is_gzip(headers: Headers) -> bool:
    names = (name.strip().lower() for name in ",".join(headers.getlist("content-encoding")).split(","))
    encodings = [name for name in names if name not in ("", "identity")]
    if encodings not in ([], ["gzip"], ["x-gzip"]):
        detail = f"the Content-Encoding '{', '.join(encodings)}' is not supported; send gzip, once, or none"
        raise HTTPException(415, detail, {"Accept-Encoding": "gzip"})
    return bool(encodings)


class _Inflater:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._remaining_bytes = max_bytes
        self._member = zlib.decompressobj(_GZIP_FORMAT)

    def inflate(self, chunk: bytes, *, is_last: bool) -> bytes:
        inflated = bytearray()
        for start in range(0, len(chunk), _SLICE_BYTES):
            pending = chunk[start : start + _SLICE_BYTES]
            while pending:
                inflated += self._inflate_member(pending)
                pending = self._member.unused_data
        if is_last and not self._member.eof:
            raise HTTPException(400, "the gzip body is truncated")
        return bytes(inflated)

    def _inflate_member(self, data: bytes) -> bytes:
        if self._member.eof:
            self._member = zlib.decompressobj(_GZIP_FORMAT)
        try:
            inflated = self._member.decompress(data, self._remaining_bytes + 1)
        except zlib.error as error:
            raise HTTPException(400, f"the body is not valid gzip: {str(error).rpartition(': ')[2]}") from None
        self._remaining_bytes -= len(inflated)
        if self._remaining_bytes < 0:
            raise HTTPException(413, f"the request body inflates to over the limit of {self._max_bytes} bytes")
        return inflated
