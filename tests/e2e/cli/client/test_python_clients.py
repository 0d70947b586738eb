"""Both clients against a real server. Each test runs once with each of them."""

import asyncio
import inspect
import subprocess
import sys
import uuid
from datetime import timedelta

import pytest
from anyio.from_thread import start_blocking_portal

from accforge.cli.client import AsyncClient, Client, ClientError, CompileFailedError, StatusChange
from accforge.jobs.request import JobOptions, JobRequest
from accforge.jobs.retention import PruneRequest
from support.coroutines import run_coroutine
from support.jobs import FAST_REQUEST, GPU_MODULE_REQUEST, UNDEFINED_VALUE


class BlockingAdapter:
    """An `AsyncClient` that is called like a `Client`."""

    def __init__(self, client, portal):
        self._client, self._portal = client, portal

    def __getattr__(self, name):
        async def call_method(*args, **kwargs):
            result = getattr(self._client, name)(*args, **kwargs)
            return [item async for item in result] if inspect.isasyncgen(result) else await result

        return lambda *args, **kwargs: self._portal.call(lambda: call_method(*args, **kwargs))


@pytest.fixture(scope="module", params=["sync", "async"])
def client(request, server):
    if request.param == "sync":
        with Client(server.url) as blocking:
            yield blocking
    else:
        with start_blocking_portal() as portal:
            asynchronous = BlockingAdapter(AsyncClient(server.url), portal)
            yield asynchronous
            asynchronous.aclose()


def test_client_reads_job_and_all_artifacts(client):
    request = JobRequest(**GPU_MODULE_REQUEST | {"pipeline": "cse"}, files={"a.f90": "end"})
    job = client.submit(request)
    assert (job.status, job.version) == ("succeeded", client.version())
    assert client.job(job.id) == job
    assert (client.request(job.id), client.source(job.id)) == (request, request.source)
    assert client.parsed(job.id) == client.ir_after_step(job.id, 0) == job.output
    assert client.artifact(job.kernels[0], "cubin").startswith(b"\x7fELF")
    maps = [client.lines(job.id, text) for text in ("source", "parsed", "output", 0)]
    for lines in (*maps, *(client.code_lines(job.kernels[0], kind) for kind in ("cuda", "ptx"))):
        assert ("fill.mlir", 5) in {(lines.files[file], line) for _, file, line in lines.lines}
    assert client.export(job.id, "curl").startswith("curl ")
    assert client.replay(job.id).replay_of == job.id


def test_events_end_with_the_final_status(client):
    job = client.submit(JobRequest(**FAST_REQUEST), wait=False)
    events = list(client.events(job.id))
    assert [event for event in events if not isinstance(event, StatusChange)] == client.job(job.id, wait=True).steps
    assert events[-1] == StatusChange("succeeded", None)


def test_history_pagination_and_iteration(client):
    labels = {"batch": uuid.uuid4().hex}
    job_ids = [client.submit(JobRequest(**FAST_REQUEST, labels=labels, draft=index == 0)).id for index in range(5)][
        ::-1
    ]
    assert [job.id for job in client.jobs(labels=labels, limit=2).items] == job_ids[:2]
    assert [job.id for job in client.iter_jobs(labels=labels, limit=2)] == job_ids[:4]
    assert [job.id for job in client.iter_jobs(labels=labels, limit=2, drafts=True)] == job_ids
    assert not client.keep(job_ids[4]).draft
    assert client.cancel(job_ids[0]).status == "succeeded"
    assert client.delete(job_ids[0]) is None
    assert client.prune(PruneRequest(older_than=timedelta(days=400))).deleted == 0
    assert [job.id for job in client.iter_jobs(labels=labels)] == job_ids[1:]


def test_compile_gives_code_or_raises_the_diagnostics(client):
    assert b".target sm_80" in client.compile(GPU_MODULE_REQUEST["source"], pipeline="", emit="ptx", target="sm_80")
    assert b'"func.func"' in client.compile(FAST_REQUEST["source"], pipeline="", options=JobOptions(print_generic=True))
    with pytest.raises(CompileFailedError, match=r"^bad\.mlir:2:10: error"):
        client.compile(**UNDEFINED_VALUE)


def test_server_metadata_methods(client):
    assert "acc-to-gpu" in [item.name for item in client.passes()]
    assert [node.version for node in client.workers()] == [client.version()]
    assert client.ping() is client.ping(store=False) is None


@pytest.mark.parametrize("method", ["job", "events", "source"])
def test_client_error_has_reason_and_status(client, method):
    with pytest.raises(ClientError, match="no job 'a b\\?'") as exc_info:
        list(getattr(client, method)("a b?"))
    assert exc_info.value.status == 404


def test_async_calls_run_concurrently(server):
    async def submit_all():
        async with AsyncClient(server.url) as client:
            return await asyncio.gather(*(client.submit(JobRequest(**FAST_REQUEST, filename=name)) for name in "abc"))

    assert [(job.filename, job.status) for job in run_coroutine(submit_all())] == [
        (name, "succeeded") for name in "abc"
    ]


def test_both_clients_have_the_same_methods():
    def get_method_signatures(kind):
        names = (name for name in vars(kind) if not name.startswith("_") and not name.endswith("close"))
        return {name: inspect.signature(getattr(kind, name)).parameters for name in names}

    assert get_method_signatures(Client) == get_method_signatures(AsyncClient)
    assert list(get_method_signatures(Client)["submit"]) == ["self", "request", "wait"]


def test_the_client_loads_neither_the_compiler_nor_the_server():
    script = "import sys, accforge.cli.client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"xdsl", "fastapi", "sqlalchemy", "numpy", "typer"} & set(loaded)
