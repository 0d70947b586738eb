"""When keys are needed, what loopback refuses, and the rate limit. The application runs in this process."""

import subprocess
from contextlib import closing

import httpx
import pytest
from pydantic import ValidationError

from accforge.api.auth.loopback import requires_keys
from accforge.api.auth.peer_account import IS_SERVER_USER
from accforge.api.auth.rate_limit import RateLimiter
from accforge.api.main import create_app
from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.store.database import Database
from accforge.store.keys import KeyRepository
from accforge.store.location import build_sqlite_url
from accforge.store.migrate import open_database
from support.coroutines import run_coroutine
from support.server import ACCFORGE


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with closing(open_database(build_sqlite_url(tmp_path_factory.mktemp("store")))) as opened:
        yield opened


class InProcessTransport(httpx.BaseTransport):
    """Simulates a connection from the server's own user account."""

    def __init__(self, app):
        self._transport = httpx.ASGITransport(
            lambda scope, *channels: app(scope | {"state": {IS_SERVER_USER: True}}, *channels)
        )

    def handle_request(self, request):
        async def send_request():
            reply = await self._transport.handle_async_request(request)
            return httpx.Response(reply.status_code, headers=reply.headers, content=await reply.aread())

        return run_coroutine(send_request())


def create_client(database, **settings):
    app = create_app(Settings(**settings), History(database))
    return httpx.Client(transport=InProcessTransport(app), base_url="http://127.0.0.1:8000")


@pytest.fixture(scope="module")
def keyless(database):
    return create_client(database, allowed_hosts="Proxy.example, other", allowed_origins="https://front.example:443/")


def get_status(client, **headers):
    return client.get("/v1/version", headers=headers).status_code


def test_only_loopback_needs_no_keys():
    assert not any(requires_keys(Settings(host=host)) for host in ("127.0.0.1", "127.8.0.1", "::1", "localhost"))
    assert all(
        requires_keys(Settings(host=host)) for host in ("0.0.0.0", "::", "", "0", "192.0.2.1", "localhost.example")
    )


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:1", "[::1]:8000", "127.0.0.2", "proxy.example:8443"])
def test_allowed_hosts_are_accepted(keyless, host):
    assert get_status(keyless, host=host) == get_status(keyless, host=host, origin=f"http://{host}") == 200


@pytest.mark.parametrize(
    "host", ["a.example", "localhost.a.example", "127.0.0.1.a.example", "localhost:1@a.example", "0.0.0.0", "[::1", ""]
)
def test_unknown_hosts_are_rejected(keyless, host):
    assert get_status(keyless, host=host) == keyless.get("/", headers={"host": host}).status_code == 403


@pytest.mark.parametrize("origin", ["null", "http://a.example", "http://127.0.0.1:8001", "http://front.example", ""])
def test_unknown_origins_are_rejected(keyless, origin):
    reply = keyless.post("/v1/compile", content="", headers={"origin": origin})
    assert (reply.status_code, "--allowed-origins" in reply.json()["detail"]) == (403, True)
    assert get_status(keyless, origin="https://front.example") == 200


@pytest.mark.parametrize("setting", [{"allowed_hosts": "*"}, {"allowed_hosts": "a:80"}, {"allowed_origins": "a.org"}])
def test_unmatchable_host_or_origin_setting_is_rejected(setting):
    with pytest.raises(ValidationError, match="such as"):
        Settings(**setting)


def test_a_keyless_server_ignores_a_proxys_token_but_not_a_wrong_key(keyless):
    assert get_status(keyless, authorization="Bearer of-a-proxy") == 200
    assert get_status(keyless, authorization="Bearer accforge_wrong") == 401


def test_server_without_valid_key_rejects_requests_and_startup(tmp_path):
    with closing(open_database(build_sqlite_url(tmp_path))) as database:
        key, secret = KeyRepository(database).create("last")
        client = create_client(database, host="192.0.2.1")
        KeyRepository(database).revoke(key.id)
        assert get_status(client) == get_status(client, authorization=f"Bearer {secret}") == 401
    command = [ACCFORGE, "serve", "--require-keys", "--port=0", f"--data-dir={tmp_path}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"`accforge keys create NAME --data-dir {tmp_path}`" in result.stderr


def test_unavailable_store_returns_503(database, tmp_path):
    client = create_client(Database(build_sqlite_url(tmp_path / "gone")), require_keys=True)
    reply = client.get("/v1/version", headers={"authorization": f"Bearer {KeyRepository(database).create('a')[1]}"})
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")


def test_rate_limit_is_per_key_and_ignores_wrong_secrets(database):
    client = create_client(database, require_keys=True, rate_limit=2)
    for own_limit, admitted in ((None, 2), (3, 3), (0, 5)):
        header = f"Bearer {KeyRepository(database).create('a', rate_limit=own_limit)[1]}"
        assert get_status(client, authorization=header[:-64] + "0" * 64) == 401
        replies = [client.get("/v1/version", headers={"authorization": header}) for _ in range(5)]
        assert [reply.status_code for reply in replies] == [200] * admitted + [429] * (5 - admitted)
        assert all(1 <= int(reply.headers["retry-after"]) <= 30 for reply in replies[admitted:])


def test_token_bucket_refills_linearly_up_to_limit():
    timestamps = iter([0, 0, 0, 10, 30, 30, 1000, 1000, 1000])
    limiter = RateLimiter(lambda: next(timestamps))
    assert [limiter.acquire_token("a", 2) for _ in range(9)] == [0, 0, 30, 20, 0, 30, 0, 0, 30]


def test_schema_declares_authenticated_routes(database):
    schema = create_client(database, require_keys=True).get("/openapi.json").json()
    assert schema["components"]["securitySchemes"]["ApiKey"]["scheme"] == "bearer"
    assert (schema["security"], schema["paths"]["/healthz"]["get"]["security"]) == ([{"ApiKey": []}], [])
