"""A deleted job leaves nothing in the function cache or among the temporary files."""

import re
import shutil

import pytest

from accforge.executor.function_cache.cache import MemoryFunctionCache, WorkerFunctionCache
from support.edited_modules import EditedModule
from support.jobs import FAST_REQUEST, generate_addition_chain
from support.postgres import run_query
from support.server import wait_until

ENDLESS_LOOP = "func.func @f() {\n  cf.br ^loop\n^loop:\n  cf.br ^loop\n}\n"


def count_reused_ops(server, module, log):
    """Submits the module with one more function."""
    module.add_function()
    job = server.submit(source=module.text(), pipeline="acc-implicit-data")
    assert job["status"] == "succeeded"
    wait_until(lambda: f"job finished job_id={job['id']}" in log.read_text())
    return sum(map(int, re.findall(rf"(\d+) of \d+ top-level ops came from the cache.*{job['id']}", log.read_text())))


@pytest.mark.parametrize("kind", ["sqlite", "cluster"])
def test_deleting_and_pruning_evict_functions(kind, request, start_server, start_node, tmp_path):
    module, log = EditedModule(0, located=True, functions=25), tmp_path / "log"
    with log.open("w") as stderr:
        if kind == "sqlite":
            server = start_server("--log-level=debug", stderr=stderr)
        else:
            url = request.getfixturevalue("database_url")
            start_node(url, "--log-level=debug", stderr=stderr)
            server = start_server(f"--database-url={url}", "--workers=0")
    assert count_reused_ops(server, module, log) == 0
    [first] = server.list_job_ids()
    assert count_reused_ops(server, module, log) == len(module.ops) - 1
    server.http.delete(f"/v1/jobs/{first}").raise_for_status()
    assert count_reused_ops(server, module, log) == 0
    assert count_reused_ops(server, module, log) == len(module.ops) - 1
    assert server.http.post("/v1/jobs/prune", json={"max_size": 0}).json()["deleted"] == 3
    assert count_reused_ops(server, module, log) == 0

    if kind == "cluster":  # A deletion without a notification is found when the node reconnects.
        run_query(url, "DELETE FROM jobs")
        listeners = "FROM pg_stat_activity WHERE datname = current_database() AND query ~ '^(LISTEN|SELECT 1$)'"
        run_query(url, f"SELECT pg_terminate_backend(pid) {listeners}")
        wait_until(lambda: "checked the function cache for deleted jobs" in log.read_text())
        assert count_reused_ops(server, module, log) == 0


def test_only_the_items_of_the_deleted_job_are_evicted():
    cache = MemoryFunctionCache(1 << 20)
    worker = WorkerFunctionCache(cache)
    for job_id, keys in [("first", [b"a", b"b"]), ("second", [b"b", b"c"]), (None, [b"late"])]:
        worker.set_job(job_id)
        worker.put(dict.fromkeys(keys, b"value"))
    cache.evict_jobs(["first", "unknown"])
    assert cache.get([b"a", b"b", b"c", b"late"]) == [None, b"value", b"value", None]
    cache.evict_jobs(["second"])
    assert (cache.used_bytes, cache.get_job_ids()) == (0, set())


def test_temporary_files_are_private_and_deleted_with_job(start_server, tmp_path_factory):
    directory = tmp_path_factory.mktemp("tmp")
    server = start_server(env={"TMPDIR": str(directory)})
    job = server.submit(wait=0, source=ENDLESS_LOOP, run={"entry": "f"})
    wait_until(lambda: list(directory.glob("*/accforge-run-*/*")))
    assert {path.stat().st_mode & 0o077 for path in directory.iterdir()} == {0}
    server.http.delete(f"/v1/jobs/{job['id']}").raise_for_status()
    assert server.submit(**FAST_REQUEST)["status"] == "succeeded"
    assert list(directory.glob("*/accforge-run-*")) == []

    for path in directory.glob("accforge-worker-*"):  # As systemd-tmpfiles does after some days.
        shutil.rmtree(path)
    assert server.submit(source=generate_addition_chain(1), run={"entry": "f", "args": [2]})["run"]["results"] == [4]
    server.stop()
    assert list(directory.glob("accforge-*")) == []
