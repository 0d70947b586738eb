import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.client import parse_headers

import pytest

from accforge.cli.opt.remote import SHARED_OPTIONS
from accforge.cli.transport.direct import create_sender
from accforge.cli.transport.request import HttpRequest
from accforge.jobs.request import JobOptions
from accforge.passes.driver_options import DriverOptions
from support.opt import get_opt_error, try_opt
from support.tools import ROOT

SMOOTH = (ROOT / "examples" / "smooth.mlir").read_text()
REDEFINITION = (
    "// expected-note @below {{existing}}\nmodule @m {}\n// expected-error @below {{redefinition}}\nmodule @m {}\n"
)


@pytest.mark.parametrize(
    ("source", "flags", "status"),
    [
        (SMOOTH, ["--acc-to-gpu", "--remarks-filter=.*", "--mlir-print-ir-after-all"], 0),
        ("\ufeff" + SMOOTH.replace("\n", "\r\n"), ["--syntax=keyword", "--mlir-print-debuginfo"], 0),
        (SMOOTH, ["--mlir-print-debuginfo", "--mlir-pretty-debuginfo", "--mlir-print-local-scope"], 0),
        ('"a.b"() : () -> ()', ["--allow-unregistered-dialect", "--mlir-print-op-generic"], 0),
        (SMOOTH, ["--acc-legalize-serial", "--offload-target-verifier", "--mlir-print-ir-after-all"], 1),
        (SMOOTH, ["--acc-loop-tiling=size=2", "--verify-diagnostics"], 1),
        (f"{REDEFINITION}// -----\n{SMOOTH}", ["--split-input-file", "--output-split-marker=// next"], 1),
        (f"{REDEFINITION}// -----\n{REDEFINITION}", ["--split-input-file", "--verify-diagnostics"], 0),
        (SMOOTH, ["--acc-legalize-serial", "--offload-target-verifier=soft-check"], 0),
        (b"ML\xefR\x0d", [], 1),
        ("", ["--list-passes"], 0),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_remote_output_matches_local_output(server, source, flags, status):
    remote = try_opt(source, *flags, "--server", server.url)
    assert remote == try_opt(source, *flags)
    assert remote.status == status


def test_timing_shows_the_servers_passes(server):
    result = try_opt(SMOOTH, "--acc-implicit-data", "--mlir-timing", f"--server={server.url}")
    assert "%)  ACCImplicitData (acc-implicit-data)\n" in result.stderr


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("", ["--split-input-file=//==="], "a server splits only at '// -----'"),
        ("", ["--mlir-print-ir-before-all"], "a server keeps only the IR after each pass"),
        ("", ["--pass-pipeline=\udcff"], "a server cannot take this pipeline"),
        (b"// \xff", [], "<stdin>:1:4: error: the input is not UTF-8 text"),
    ],
)
def test_unsupported_remote_options_are_rejected(server, source, flags, message):
    assert message in get_opt_error(source, *flags, f"--server={server.url}")


def test_a_server_that_is_down_is_an_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "no answer from" in get_opt_error("", f"--server=http://127.0.0.1:{unused.getsockname()[1]}")


def test_the_compiler_is_not_loaded(server):
    command = [sys.executable, "-X", "importtime", "-c", "from accforge.cli.opt.main import main; main()"]
    flags = ["--acc-implicit-data", "--remarks-filter=.*", f"--server={server.url}"]
    result = subprocess.run([*command, *flags], input=SMOOTH, capture_output=True, text=True, check=True)
    assert "acc.copyin" in result.stdout
    assert "http.client" in result.stderr
    assert not [name for name in ("xdsl", "httpx", "pydantic") if name in result.stderr]


def test_every_option_that_a_job_has_is_sent():
    assert set(SHARED_OPTIONS) == vars(DriverOptions()).keys() & JobOptions.model_fields
    assert all(getattr(DriverOptions(), name) == getattr(JobOptions(), name) for name in SHARED_OPTIONS)


def test_a_proxy_in_the_environment_is_used(server, monkeypatch):
    """The server also accepts absolute-form requests, so it can act as the proxy for a closed port."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("no_proxy", "")
        assert try_opt(SMOOTH, f"--server=http://127.0.0.1:{unused.getsockname()[1]}") == try_opt(SMOOTH)


@contextmanager
def start_mock_server(*replies):
    """Yield the URL of a server that sends each connection the next reply, and the list of received requests."""
    requests = []

    def serve_replies():
        for reply in replies:
            with listener.accept()[0] as connection:
                with connection.makefile("rb") as stream:
                    request_line, headers = stream.readline(), parse_headers(stream)
                    requests.append(request_line + bytes(headers) + stream.read(int(headers["Content-Length"])))
                connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve_replies, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", requests


OK = b"HTTP/1.1 200 OK\r\n"


@pytest.mark.parametrize(
    "reply",
    [
        OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nabc",
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 3\r\n\r\nabc",
    ],
)
def test_each_framing_of_a_reply_is_read(reply):
    with start_mock_server(reply) as (url, requests):
        assert create_sender(f"{url}/under/")(HttpRequest("GET", "/v1/x", {"a": 1})) == b"abc"
    assert requests[0].startswith(b"GET /under/v1/x?a=1 HTTP/1.1\r\n")


def test_truncated_response_retries_identical_request():
    with start_mock_server(OK + b"Content-Length: 3\r\n\r\na", OK + b"Content-Length: 3\r\n\r\nabc") as (url, requests):
        assert create_sender(url)(HttpRequest("POST", "/v1/jobs", None, {"source": ""}, "key")) == b"abc"
    assert requests == [requests[0]] * 2


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"status": "succeeded"}'])
def test_another_kind_of_server_is_an_error(body):
    with start_mock_server(OK + b"\r\n" + body) as (url, _):
        assert "did not return a valid accforge response" in get_opt_error("", f"--server={url}")
