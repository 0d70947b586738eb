"""Fault injection on a real server: its workers and the server itself are stopped at critical points."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.jobs import (
    FAST_REQUEST,
    GPU_MODULE_REQUEST,
    SLOW_REQUEST,
    UNDEFINED_VALUE,
    generate_addition_chain,
    needs_pycuda,
)
from support.processes import is_idle
from support.server import ACCFORGE, Server, is_running, list_children, wait_until

# Long enough to be stopped half-way.
SHORT = SLOW_REQUEST | {"pipeline": ",".join(["acc-implicit-data"] * 30), "options": {"cache": False}}


@pytest.fixture(scope="module")
def tight_server(tmp_path_factory):
    """Tests may kill its worker, but must leave no job running."""
    flags = ["--max-waiting=1", "--max-attempts=2", "--job-memory=256MiB"]
    with Server(tmp_path_factory.mktemp("store"), *flags, env={"ACCFORGE_MAX_NESTING": "8"}) as server:
        yield server


def get_outcome(job):
    return job["status"], job["failure"]


def post_with_idempotency_key(server, key, path="/v1/jobs", **body):
    return server.http.post(path, headers={"Idempotency-Key": key}, **body)


def list_busy_workers(server):
    """Empty while a new one warms up."""
    return server.workers() if "\naccforge_workers_busy 1.0" in server.http.get("/metrics").text else []


def wait_for_attempt(server, job, number):
    wait_until(lambda: server.job(job, wait=0)["attempts"] == number)


def test_job_is_retried_after_worker_crash_with_unique_step_events(tight_server):
    job = tight_server.submit_and_wait_for_step(SHORT)
    os.kill(*tight_server.workers(), signal.SIGKILL)
    events = list(tight_server.events(job))
    job = tight_server.job(job)
    assert (get_outcome(job), job["attempts"]) == (("succeeded", None), 2)
    assert [data.get("status", name) for name, data in events] == ["queued", "running", *30 * ["step"], "succeeded"]


def test_job_that_always_crashes_worker_does_not_affect_others(tight_server):
    job, waiting = tight_server.submit_and_wait_for_step(SLOW_REQUEST), tight_server.submit(wait=0, **FAST_REQUEST)
    for _ in range(2):
        [worker] = wait_until(lambda: list_busy_workers(tight_server))
        os.kill(worker, signal.SIGKILL)
        wait_for_attempt(tight_server, job, 2)
    job = tight_server.job(job)
    assert (get_outcome(job), job["attempts"]) == (("failed", "internal"), 2)
    assert job["log"] == "error: the worker died during this job (Killed); given up after attempt 2\n"
    assert get_outcome(tight_server.job(waiting)) == ("succeeded", None)

    [idle] = tight_server.workers()
    os.kill(idle, signal.SIGKILL)
    wait_until(lambda: not is_running(idle))
    assert get_outcome(tight_server.submit(**FAST_REQUEST)) == ("succeeded", None)


@needs_pycuda
def test_timeout_kills_worker_and_descendants(start_server, tmp_path):
    stuck_nvcc = tmp_path / "nvcc"
    stuck_nvcc.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec {shutil.which("nvcc")} --version\nexec sleep 600\n')
    stuck_nvcc.chmod(0o755)
    server = start_server("--job-seconds=3", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    [worker] = server.workers()
    job = server.submit(wait=0, **GPU_MODULE_REQUEST, options={"compiler": "pycuda"})
    [compiler] = wait_until(lambda: list_children(worker))

    job = server.job(job)
    assert (get_outcome(job), job["log"]) == (("failed", "limit"), "error: the job ran past its limit of 3 s\n")
    wait_until(lambda: not is_running(worker) and not is_running(compiler))
    assert get_outcome(server.submit(**FAST_REQUEST)) == ("succeeded", None)


def test_the_limits_on_memory_and_nesting(tight_server):
    server = tight_server
    job = server.submit(source=generate_addition_chain(300_000), pipeline="")
    assert (get_outcome(job), job["log"]) == (
        ("failed", "limit"),
        "error: the job needs more than its 256.0MiB of memory\n",
    )
    assert get_outcome(server.submit(source="module {" * 12 + "}" * 12, pipeline="")) == ("failed", "limit")
    assert get_outcome(server.submit(**GPU_MODULE_REQUEST)) == ("succeeded", None)


def test_cancelling_and_the_limit_on_waiting_jobs(tight_server):
    server = tight_server
    [worker] = server.workers()
    running, waiting = server.submit_and_wait_for_step(SLOW_REQUEST), server.submit(wait=0.05, **FAST_REQUEST)
    assert waiting["status"] == "queued"
    response = server.http.post("/v1/jobs", json=FAST_REQUEST)
    assert (response.status_code, response.headers["Retry-After"]) == (429, "1")

    assert server.http.delete(f"/v1/jobs/{waiting['id']}").status_code == 204
    following = server.submit(wait=0, **FAST_REQUEST)
    assert server.http.post(f"/v1/jobs/{running['id']}/cancel").json()["status"] == "cancelled"
    assert get_outcome(server.job(following)) == ("succeeded", None)
    assert get_outcome(server.job(running)) == ("cancelled", None)
    wait_until(lambda: not is_running(worker))


def test_every_route_that_makes_a_job_takes_an_idempotency_key(server):
    with ThreadPoolExecutor(6) as threads:
        [job_id] = set(
            threads.map(lambda _: post_with_idempotency_key(server, "submit", json=FAST_REQUEST).json()["id"], range(6))
        )
    replay = f"/v1/jobs/{job_id}/replay"
    assert (
        post_with_idempotency_key(server, "replay", replay).json()["id"]
        == post_with_idempotency_key(server, "replay", replay).json()["id"]
        != job_id
    )
    explorer = (
        f"/api/compiler/{server.http.get('/api/compilers', headers={'Accept': 'application/json'}).json()[0]['id']}"
    )
    for path in ("/v1/compile", f"{explorer}/compile"):
        first, again = (post_with_idempotency_key(server, path, path, content=FAST_REQUEST["source"]) for _ in range(2))
        assert (first.headers["Accforge-Job"], first.text) == (again.headers["Accforge-Job"], again.text)

    response = post_with_idempotency_key(server, "submit", json=UNDEFINED_VALUE)
    assert (response.status_code, response.json()["errors"][0]["field"]) == (422, "Idempotency-Key")
    assert [post_with_idempotency_key(server, key, json=FAST_REQUEST).status_code for key in ("", "k" * 256)] == [
        422,
        422,
    ]


def test_full_disk_rejects_new_jobs_and_retries_result_write(tight_server):
    server, store = tight_server, tight_server.data_dir / "accforge.db"
    before = server.submit(**FAST_REQUEST)
    job = server.submit_and_wait_for_step(SHORT)
    _, hard_limit = original_limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, hard_limit))
    try:
        response = post_with_idempotency_key(server, "full", json=FAST_REQUEST | {"filename": "refused.mlir"})
        assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
        wait_until(lambda: is_idle(*server.workers()))
        assert server.http.get("/readyz").json()["detail"] == "the store cannot be written"
        assert (server.job(before), server.job(job, wait=0.2)["status"]) == (before, "running")
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, original_limits)
    job = server.job(job)
    assert (get_outcome(job), job["attempts"], server.list_job_ids(limit=1)) == (("succeeded", None), 1, [job["id"]])
    assert server.http.get("/readyz").status_code == 200
    assert server.job(post_with_idempotency_key(server, "full", json=FAST_REQUEST).json())["status"] == "succeeded"
    with closing(sqlite3.connect(store)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_crashes_consume_attempts_but_graceful_restarts_do_not(start_server, capfd):
    def restart_server():
        return start_server("--max-attempts=1", env={"ACCFORGE_LOG_LEVEL": "warning"})

    server = restart_server()
    compiled, invalid = server.submit(**GPU_MODULE_REQUEST), server.submit(**UNDEFINED_VALUE)
    cubin = server.fetch(compiled["kernels"][0]["artifacts"]["cubin"])
    running, waiting = (
        server.submit_and_wait_for_step(SLOW_REQUEST),
        post_with_idempotency_key(server, "once", json=FAST_REQUEST).json(),
    )
    events = server.events(running)
    next(events)
    server.process.terminate()
    assert list(events)[-1] == ("status", {"status": "queued", "failure": None})
    assert (server.process.wait(), capfd.readouterr().err) == (0, "")

    server = restart_server()
    wait_for_attempt(server, running, 1)
    assert server.job(running, wait=0.2)["status"] == "running"
    [worker] = server.workers()
    server.stop(signal.SIGKILL)
    wait_until(lambda: not is_running(worker))

    server = restart_server()
    assert server.job(running)["log"].endswith("died during this job; given up after attempt 1\n")
    assert get_outcome(server.job(waiting)) == ("succeeded", None)
    assert post_with_idempotency_key(server, "once", json=FAST_REQUEST).json()["id"] == waiting["id"]
    assert (server.job(compiled), server.job(invalid)) == (compiled, invalid)
    assert server.fetch(compiled["kernels"][0]["artifacts"]["cubin"]) == cubin
    assert server.submit(**GPU_MODULE_REQUEST)["cached"]


def test_a_draining_server_finishes_its_running_job_and_takes_no_other(start_server):
    server = start_server("--drain-seconds=100")
    [worker] = server.workers()
    running = server.submit_and_wait_for_step(SHORT)
    os.kill(worker, signal.SIGSTOP)
    waiting = server.submit(wait=0, **FAST_REQUEST)
    events = server.events(running)
    next(events)
    for pid in (*list_children(server.process.pid), server.process.pid):
        os.kill(pid, signal.SIGTERM)

    wait_until(lambda: server.http.get("/readyz").status_code == 503)
    response = server.http.post("/v1/jobs", json=FAST_REQUEST)
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
    assert server.job(waiting)["status"] == "queued"
    os.kill(worker, signal.SIGCONT)
    assert list(events)[-1] == ("status", {"status": "succeeded", "failure": None})
    assert server.process.wait() == 0


def test_a_second_server_on_the_same_store_is_refused(server):
    command = [ACCFORGE, "serve", "--port=0", f"--database-url=sqlite:///{server.data_dir}/accforge.db"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("accforge: error: another accforge server is using")
