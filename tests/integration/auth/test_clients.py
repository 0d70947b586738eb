"""Each client with a key, and the retries of the Python clients."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from accforge.cli.client import AsyncClient, Client, ClientError
from accforge.cli.main import app
from accforge.jobs.request import JobRequest
from support.coroutines import run_coroutine
from support.jobs import FAST_REQUEST
from support.server import ACCFORGE, wait_until
from support.tools import ROOT


@pytest.fixture
def key_owner(guarded_sqlite):
    return guarded_sqlite.create_client()


def run_with_key(command, key, **options):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "ACCFORGE_"))}
    return subprocess.run(command, env=inherited | {"ACCFORGE_API_KEY": key}, capture_output=True, text=True, **options)


@contextmanager
def start_response_dropping_proxy(key_client):
    """Start a proxy that forwards each request to the client's server, but closes the connection instead of sending the
    first response.
    """
    methods = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            reply = key_client.http.request(self.command, self.path, content=body, headers=dict(self.headers))
            methods.append(self.command)
            if len(methods) > 1:
                self.send_response_only(reply.status_code)
                self.end_headers()
                self.wfile.write(reply.content)

        def do_DELETE(self):
            self.do_POST()

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", methods
        finally:
            proxy.shutdown()


def test_post_retried_after_lost_response_creates_one_job(key_owner):
    async def compile_source(url):
        async with AsyncClient(url) as client:
            return await client.compile(FAST_REQUEST["source"], pipeline="")

    def call_with_retry(call):
        with start_response_dropping_proxy(key_owner) as (url, methods):
            result = call(url)
        assert methods == ["POST", "POST"]
        return result

    job = call_with_retry(lambda url: Client(url).submit(JobRequest(**FAST_REQUEST)))
    replay = call_with_retry(lambda url: Client(url).replay(job.id))
    assert b"arith.addi" in call_with_retry(lambda url: run_coroutine(compile_source(url)))
    assert key_owner.list_job_ids()[1:] == [replay.id, job.id]


def test_a_delete_is_not_sent_twice(key_owner):
    job = key_owner.submit(**FAST_REQUEST)
    with start_response_dropping_proxy(key_owner) as (url, methods), pytest.raises(ClientError, match="no answer"):
        Client(url).delete(job["id"])
    assert methods == ["DELETE"]


def test_client_retries_after_rate_limit(guarded_sqlite):
    key = guarded_sqlite.create_client(rate_limit=60).secret
    non_retrying, retrying = (Client(guarded_sqlite.url, api_key=key, retry_seconds=seconds) for seconds in (0, None))
    with pytest.raises(ClientError, match="60 requests a minute") as exc_info:
        for _ in range(1000):
            non_retrying.version()
    assert (exc_info.value.status, exc_info.value.retry_after) == (429, 1)
    assert [node.workers for node in retrying.workers()] == [1]


def test_a_malformed_key_is_not_repeated_in_the_error():
    with pytest.raises(ClientError, match=r"^the API key contains an invalid character$"):
        Client(api_key="accforge_a\nb")


def test_commands_and_curl_export_read_key_from_environment(guarded_sqlite, key_owner):
    opt = [ACCFORGE.with_name("accforge-opt"), f"--server={guarded_sqlite.url}"]
    assert "arith.addi" in run_with_key(opt, key_owner.secret, input=FAST_REQUEST["source"]).stdout
    export = ["jobs", "export", *key_owner.list_job_ids(), "curl", f"--server={guarded_sqlite.url}"]
    assert "set ACCFORGE_API_KEY" in CliRunner().invoke(app, export, env={"ACCFORGE_API_KEY": ""}).stderr
    script = CliRunner().invoke(app, export, env={"ACCFORGE_API_KEY": key_owner.secret}).stdout
    assert key_owner.secret not in script
    assert json.loads(run_with_key(["sh", "-c", script], key_owner.secret).stdout)["cached"]


def test_build_examples_send_key_without_printing_it(guarded_sqlite, key_owner, tmp_path):
    shutil.copy(ROOT / "examples/smooth.mlir", tmp_path)
    url, examples = guarded_sqlite.url, ROOT / "examples"
    make = ["make", "-f", examples / "make/Makefile", "KERNELS=smooth", "VPATH=.", f"ACCFORGE_SERVER={url}"]
    cmake = ["cmake", f"-DSERVER={url}", f"-DSTAMP={tmp_path}/stamp", "-P", examples / "cmake/Accforge.cmake"]
    for command in (make, cmake):
        refused, result = (run_with_key(command, key, cwd=tmp_path) for key in ("", key_owner.secret))
        assert (refused.returncode != 0, "ACCFORGE_API_KEY" in refused.stderr) == (True, True)
        assert (result.returncode, key_owner.secret in result.stdout + result.stderr) == (0, False)
    assert (tmp_path / "build/sm_90/smooth.cubin").read_bytes().startswith(b"\x7fELF")


def test_a_key_in_the_path_serves_only_compiler_explorer_and_is_not_logged(guarded_sqlite, key_owner):
    http, base = guarded_sqlite.http, f"/key/{key_owner.secret}"
    assert "accforge-ptx" in http.get(f"{base}/api/compilers/mlir?fields=all").text
    assert [http.get(path).status_code for path in (f"{base}/v1/jobs", base, "/key/x/api/version")] == [404, 404, 401]
    job_id = http.post(f"{base}/api/compiler/accforge/compile", content=FAST_REQUEST["source"]).headers["accforge-job"]
    assert key_owner.list_job_ids(drafts=True) == [job_id]
    wait_until(lambda: job_id in guarded_sqlite.log.read_text())
    assert key_owner.secret[-20:] not in guarded_sqlite.log.read_text()
