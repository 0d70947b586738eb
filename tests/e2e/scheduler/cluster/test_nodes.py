"""Real API processes and nodes. test_chaos.py kills them under load."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from accforge.cli.main import app
from accforge.common.blob import Blob
from accforge.executor.job import execute_job
from accforge.jobs.request import JobRequest
from accforge.store.database import Database
from accforge.store.migrate import upgrade_schema
from support.jobs import FAST_REQUEST, OPENACC_REQUEST, SLOW_REQUEST, needs_pycuda
from support.postgres import run_query
from support.server import Node, Server, is_running, wait_until

PYCUDA = OPENACC_REQUEST | {"options": {"compiler": "pycuda"}}
QUIET = {"ACCFORGE_LOG_LEVEL": "warning"}
# The polling interval exceeds the test's duration, so every event arrives by notification.
NO_POLLING = QUIET | {"ACCFORGE_HEARTBEAT_SECONDS": "3000", "ACCFORGE_STALL_SECONDS": "6000"}
SHORT_TIMEOUTS = QUIET | {"ACCFORGE_HEARTBEAT_SECONDS": "0.2", "ACCFORGE_STALL_SECONDS": "2"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, shared_postgres):
    """An API process without workers and a cpu node, started at the same moment on an empty database."""
    url = shared_postgres.create_test_database()
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        node = pool.submit(Node, url, "--queues=cpu", env=NO_POLLING)
        api = pool.submit(
            Server, tmp_path_factory.mktemp("api"), f"--database-url={url}", "--workers=0", env=NO_POLLING
        )
        started = [stack.enter_context(item.result()) for item in (node, api) if not item.exception()]
        assert len(started) == 2
        yield SimpleNamespace(url=url, node=node.result(), api=api.result())


def list_nodes(server):
    return server.http.get("/v1/workers").raise_for_status().json()["items"]


def test_an_api_process_without_workers_has_the_passes_and_the_cache(cluster):
    assert "acc-to-gpu" in [item["name"] for item in cluster.api.http.get("/v1/passes").json()["items"]]
    first, second = (cluster.api.submit(**OPENACC_REQUEST) for _ in range(2))
    assert (first["cached"], second["cached"], second["kernels"][0]["compiler"]) == (False, True, "nvrtc")
    [node] = list_nodes(cluster.api)
    assert (node["pid"], node["queues"], node["version"]) == (cluster.node.process.pid, ["cpu"], first["version"])


def test_events_and_cancellation_work_after_reconnect(cluster):
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    run_query(cluster.url, f"SELECT pg_terminate_backend(pid, 10000) {others}")
    [worker] = cluster.node.workers()
    job = cluster.api.submit_and_wait_for_step(SLOW_REQUEST)
    assert cluster.api.http.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
    wait_until(lambda: not is_running(worker))
    assert cluster.api.submit(**FAST_REQUEST)["status"] == "succeeded"


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        (PYCUDA, "no node serves the 'gpu' queue"),
        (
            OPENACC_REQUEST | {"run": {"entry": "scale", "args": [2, [1] * 1024], "device": "gpu"}},
            "no GPU is available",
        ),
    ],
)
def test_job_without_capable_node_fails_and_keeps_output(cluster, request_, reason):
    job = cluster.api.submit(**request_)
    assert (job["failure"], "gpu.func" in job["output"]) == ("unsupported", True)
    assert reason in job["log"]


@needs_pycuda
def test_gpu_node_output_matches_single_host(cluster, start_node):
    assert cluster.api.submit(**PYCUDA)["failure"] == "unsupported"
    with start_node(cluster.url, "--queues=gpu", env=NO_POLLING):
        assert [node["compilers"] for node in list_nodes(cluster.api)] == [["nvrtc"], ["nvrtc", "pycuda"]]
        job, single_stage = cluster.api.submit(**PYCUDA), execute_job(JobRequest(**PYCUDA))
        fetched = {kind: cluster.api.fetch(path) for kind, path in job["kernels"][0]["artifacts"].items()}
        assert fetched == {
            kind: single_stage.read_blob(digest) for kind, digest in single_stage.kernels[0].artifacts.items()
        }
        assert (job["attempts"], cluster.api.submit(**PYCUDA)["cached"]) == (1, True)
    assert len(list_nodes(cluster.api)) == 1


def insert_revision_0001_jobs(url, statuses):
    with closing(Database(url)) as database:
        upgrade_schema(database, "0001")
    source, rest = (
        Blob.from_content(FAST_REQUEST["source"]),
        Blob.from_content('{"pipeline": "acc-implicit-data", "targets": [], "options": {}}'),
    )
    for blob in (source, rest):
        run_query(url, "INSERT INTO blobs VALUES (%s, %s, %s)", blob.digest, blob.size, blob.compressed)
    columns = "id, status, source, request, cached, filename, pipeline, version, created_at"
    for status in statuses:
        values = "%s, %s, %s, %s, false, 'a.mlir', 'acc-implicit-data', '0.1.0', now()"
        run_query(url, f"INSERT INTO jobs ({columns}) VALUES ({values})", status, status, source.digest, rest.digest)


def test_jobs_survive_upgrade_node_stall_and_drain(database_url, start_server, start_node):
    insert_revision_0001_jobs(database_url, ["queued", "running"])
    api = start_server(f"--database-url={database_url}", "--workers=0", env=SHORT_TIMEOUTS)
    node = start_node(database_url, "--queues=cpu", "--drain-seconds=600", env=SHORT_TIMEOUTS)
    assert [api.job({"id": old})["status"] for old in ("queued", "running")] == ["succeeded"] * 2

    job, [initial_node] = api.submit_and_wait_for_step(SLOW_REQUEST), list_nodes(api)
    node.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: api.job(job, wait=0)["status"] == "queued")
    assert (list_nodes(api), api.http.get("/readyz").status_code) == ([], 503)
    node.process.send_signal(signal.SIGCONT)
    wait_until(lambda: api.job(job, wait=0)["attempts"] == 2)
    assert list_nodes(api)[0]["id"] != initial_node["id"]

    node.process.terminate()
    wait_until(lambda: list_nodes(api)[0]["draining"])
    assert api.job(job, wait=0)["status"] == "running"
    node.stop()
    final_job = api.job(job, wait=0)
    assert (node.process.returncode, final_job["status"], final_job["attempts"], list_nodes(api)) == (
        0,
        "queued",
        1,
        [],
    )


def test_sqlite_lists_its_server_as_the_only_node(sqlite_server):
    [node] = list_nodes(sqlite_server)
    assert (node["pid"], node["queues"], node["workers"]) == (sqlite_server.process.pid, ["cpu", "gpu"], 1)


def test_sqlite_does_not_import_procrastinate(tmp_path):
    script = f"""if True:
        import sys
        sys.modules["procrastinate"] = sys.modules["psycopg"] = None
        import accforge.api.server, accforge.cli.main, accforge.store.migrate
        accforge.store.migrate.open_database("sqlite:///{tmp_path}/store.db")
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("worker", "needs --database-url postgresql://"),
        ("worker --database-url sqlite:///a.db", "needs --database-url postgresql://"),
        ("worker --queues cpu,tpu", "'cpu' or 'gpu'"),
        ("worker --heartbeat-seconds 30", "at least twice heartbeat_seconds"),
        ("serve --workers 0", "unless nodes on a PostgreSQL database"),
    ],
)
def test_invalid_settings_are_rejected(arguments, complaint):
    result = CliRunner().invoke(app, arguments.split())
    assert result.exit_code == 2
    assert complaint in result.stderr
