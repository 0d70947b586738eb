"""Authentication, before a request is routed or its body is read. Every route requires it unless listed here."""

import asyncio
import logging
import re
import time
from urllib.parse import quote

from fastapi import FastAPI
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from accforge.api.auth.caller import ANONYMOUS_CALLER, KEYLESS_CALLER, Caller
from accforge.api.auth.loopback import check_host_and_origin, requires_keys
from accforge.api.auth.peer_account import IS_SERVER_USER
from accforge.api.auth.rate_limit import RateLimiter
from accforge.api.problems import RETRY_AFTER_HEADERS, build_problem_response
from accforge.config.settings import Settings
from accforge.store.keys import KEY_CACHE_TTL_SECONDS, KEY_PREFIX, ApiKey, KeyRepository, parse_key_id

logger = logging.getLogger(__name__)

# The probes, and the two pages with their files. None of them holds anything of a job.
_PUBLIC_PATHS = re.compile(r"/(healthz|readyz|docs|openapi\.json|(assets|static-offline-docs)/[\w.-]+)?")
# For Compiler Explorer and its plug-ins, which take a URL but no header.
_KEY_IN_PATH = re.compile(r"/key/([^/]*)(.*)", re.DOTALL)
_CHALLENGE = {"WWW-Authenticate": 'Bearer realm="accforge"'}
_KEY_USAGE = "send 'Authorization: Bearer KEY', or set ACCFORGE_API_KEY for accforge's own clients"
_OTHER_USER_MESSAGE = (
    "without an API key, this server admits only connections from its own user account or root. "
    f"Ask its owner for a key from `accforge keys create NAME`, then {_KEY_USAGE}"
)


class AuthMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings, keys: KeyRepository) -> None:
        self._app, self._settings, self._keys = app, settings, keys
        self._requires_keys = requires_keys(settings)
        self._rate_limiter = RateLimiter()
        self._key_cache: dict[str, tuple[ApiKey, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            try:
                scope.setdefault("state", {})["caller"] = await self._authenticate(scope)
            except HTTPException as error:
                await build_problem_response(error.status_code, error.detail, error.headers)(scope, receive, send)
                return
        await self._app(scope, receive, send)

    async def _authenticate(self, scope: Scope) -> Caller:
        headers = Headers(scope=scope)
        secret = _take_key_from_path(scope) or _get_bearer_token(headers)
        if not self._requires_keys:
            check_host_and_origin(headers, self._settings)
        if scope.get("method") in ("GET", "HEAD") and _PUBLIC_PATHS.fullmatch(scope["path"]):
            return ANONYMOUS_CALLER
        # A proxy in front of a server without keys may pass on a token of its own.
        if self._requires_keys or secret.startswith(KEY_PREFIX):
            caller = await self._authenticate_key(secret)
        elif scope["state"].get(IS_SERVER_USER):
            caller = KEYLESS_CALLER
        else:
            raise HTTPException(401, _OTHER_USER_MESSAGE, _CHALLENGE)
        if scope["path"].startswith("/metrics") and not caller.may_monitor:
            raise HTTPException(403, "the metrics need a key from `accforge keys create NAME --monitor`")
        return caller

    async def _authenticate_key(self, secret: str) -> Caller:
        if not secret:
            raise HTTPException(401, f"this server needs an API key: {_KEY_USAGE}", _CHALLENGE)
        key_id = parse_key_id(secret)
        key = await self._lookup_key(key_id) if key_id else None
        if key is None or not key.verify_secret(secret):
            raise HTTPException(401, "the API key is unknown to this server, or revoked", _CHALLENGE)
        limit = self._settings.rate_limit if key.rate_limit is None else key.rate_limit
        if delay := self._rate_limiter.acquire_token(key.id, limit):
            raise HTTPException(429, f"this API key may make {limit} requests a minute", {"Retry-After": str(delay)})
        return Caller(key.owner, key.may_run, key.may_monitor)

    async def _lookup_key(self, key_id: str) -> ApiKey | None:
        """Only existing keys are cached, so unauthenticated clients cannot grow the cache."""
        now = time.monotonic()
        key, expires_at = self._key_cache.get(key_id, (None, now))
        if now < expires_at:
            return key
        try:
            key = await asyncio.to_thread(self._keys.find, key_id)
        except SQLAlchemyError as error:
            logger.error("the store failed: %s", getattr(error, "orig", error))
            raise HTTPException(
                503, "cannot validate the API key: the store is unavailable", RETRY_AFTER_HEADERS
            ) from None
        if key is not None:
            self._key_cache[key_id] = (key, now + KEY_CACHE_TTL_SECONDS)
        return key


def _get_bearer_token(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _take_key_from_path(scope: Scope) -> str:
    """Changes the scope in place, so that no log line and no redirect can hold the key."""
    match = _KEY_IN_PATH.fullmatch(scope["path"])
    if match is None:
        return ""
    scope["path"] = match[2] or "/"
    scope["raw_path"] = quote(scope["path"]).encode()
    if not scope["path"].startswith("/api/"):
        raise HTTPException(404, "a key in the path serves only Compiler Explorer's routes, under /key/KEY/api/")
    return match[1]


def add_security_scheme(app: FastAPI, settings: Settings) -> None:
    """Gives /docs its Authorize button."""
    schema = app.openapi()
    scheme = {"type": "http", "scheme": "bearer", "description": "A key from `accforge keys create`."}
    schema["components"]["securitySchemes"] = {"ApiKey": scheme}
    schema["security"] = [{"ApiKey": []}] if requires_keys(settings) else [{"ApiKey": []}, {}]
    for path, operations in schema["paths"].items():
        if _PUBLIC_PATHS.fullmatch(path):
            operations["get"]["security"] = []
