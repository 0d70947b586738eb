"""A server without keys admits only its own user account and root. The other account is a real one."""

import json
import os
import socket
import subprocess
from contextlib import closing, contextmanager

import pytest

from accforge.api.auth import peer_account
from accforge.api.auth.peer_account import find_peer_uid, parse_endpoint
from accforge.store.keys import KeyRepository
from accforge.store.location import build_sqlite_url
from accforge.store.migrate import open_database
from support.jobs import FAST_REQUEST

OTHER_UID = 54321
ADDRESS_PAIRS = [
    ("127.0.0.1", "127.0.0.1"),
    ("127.8.0.1", "127.8.0.1"),
    ("::1", "::1"),
    ("127.0.0.1", "::ffff:127.0.0.1"),
    ("::ffff:127.0.0.1", "127.0.0.1"),
]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def run_curl(url, *flags, uid=None):
    command = ["curl", "--disable", "--silent", "--noproxy", "*", "--write-out", "\n%{http_code}", *flags, url]
    body, _, status = subprocess.check_output(command, user=uid, cwd="/", text=True).rpartition("\n")
    return int(status), body


@needs_root
def test_other_user_gets_401_with_key_instructions(server):
    job_url = f"{server.url}/v1/jobs/{server.submit(**FAST_REQUEST)['id']}"
    for url in (job_url, job_url.replace("127.0.0.1", "[::ffff:127.0.0.1]"), f"{server.url}/metrics"):
        status, body = run_curl(url, uid=OTHER_UID)
        assert (status, "`accforge keys create NAME`" in json.loads(body)["detail"]) == (401, True)
        assert run_curl(url)[0] == 200
    assert run_curl(f"{server.url}/v1/compile", "--data-binary", "", uid=OTHER_UID)[0] == 401
    assert run_curl(job_url, "--header", "Authorization: Bearer of-a-proxy", uid=OTHER_UID)[0] == 401
    assert run_curl(f"{server.url}/healthz", uid=OTHER_UID)[0] == 200

    with closing(open_database(build_sqlite_url(server.data_dir))) as database:
        key_flags = ["--header", f"Authorization: Bearer {KeyRepository(database).create('guest')[1]}"]
    assert run_curl(f"{server.url}/v1/jobs", *key_flags, uid=OTHER_UID)[0] == 200
    assert run_curl(job_url, *key_flags, uid=OTHER_UID)[0] == 404


@needs_root
def test_a_forwarded_address_does_not_change_the_user(server):
    port = int(server.url.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port)) as own:
        flags = ["--header", f"X-Forwarded-For: 127.0.0.1:{own.getsockname()[1]}"]
        assert run_curl(f"{server.url}/v1/jobs", *flags, uid=OTHER_UID)[0] == 401
    assert run_curl(f"{server.url}/v1/jobs", "--header", "X-Forwarded-For: 192.0.2.1")[0] == 200


@needs_root
def test_a_server_on_ipv6(start_server):
    url = f"{start_server('--host=::1').url}/v1/jobs"
    assert [run_curl(url, uid=uid)[0] for uid in (None, OTHER_UID)] == [200, 401]


@pytest.fixture(params=["sock_diag", "proc"])
def lookup_method(request, monkeypatch):
    def fail(*_):
        raise OSError if request.param == "proc" else AssertionError("sock_diag found no socket")

    monkeypatch.setattr(peer_account, "_query_sock_diag" if request.param == "proc" else "_scan_proc_net", fail)


def create_socket(host):
    return socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)


@contextmanager
def open_connection(listen_host, connect_host, uid):
    """Yields the client's socket, and both endpoints as the server sees them."""
    own_uid = os.geteuid()
    with create_socket(listen_host) as listener:
        listener.bind((listen_host, 0))
        listener.listen()
        os.seteuid(uid)
        try:
            client = create_socket(connect_host)
        finally:
            os.seteuid(own_uid)
        with client:
            client.connect((connect_host, listener.getsockname()[1]))
            with listener.accept()[0] as accepted:
                yield client, [parse_endpoint(*name[:2]) for name in (accepted.getpeername(), accepted.getsockname())]


@needs_root
@pytest.mark.parametrize(("listen_host", "connect_host"), ADDRESS_PAIRS)
def test_the_owner_of_a_socket_is_known_until_it_is_closed(lookup_method, listen_host, connect_host):
    with open_connection(listen_host, connect_host, OTHER_UID) as (client, endpoints):
        assert find_peer_uid(*endpoints) == OTHER_UID
        client.shutdown(socket.SHUT_WR)
        assert find_peer_uid(*endpoints) == OTHER_UID
        client.close()
        assert find_peer_uid(*endpoints) is None


def test_a_connection_that_does_not_exist_has_no_owner():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        endpoint = parse_endpoint(*listener.getsockname())
        assert find_peer_uid(endpoint, endpoint._replace(port=1)) is None
    assert find_peer_uid(endpoint, endpoint._replace(port=1)) is None
