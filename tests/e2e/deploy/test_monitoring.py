"""Metrics, log lines and readiness, of a real server."""

import asyncio
import json
import os
import re
import signal
from contextlib import closing

import httpx
import pytest

from accforge.api import store_probe
from accforge.config.settings import Settings
from accforge.scheduler.cluster import monitoring_server
from accforge.store.migrate import open_database
from support.jobs import FAST_REQUEST, SLOW_REQUEST, UNDEFINED_VALUE, generate_addition_chain
from support.metrics import MetricsSnapshot
from support.postgres import run_query
from support.processes import signal_processes, suspend_tree, wait_until
from support.server import Server
from support.tools import ROOT


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    directory = tmp_path_factory.mktemp("watched")
    env = {"ACCFORGE_LOG_FORMAT": "json", "ACCFORGE_LOG_LEVEL": "debug"}
    with (directory / "log").open("w") as log, Server(directory / "store", env=env, stderr=log) as server:
        server.log = directory / "log"
        yield server


def scrape_metrics(server):
    return MetricsSnapshot(server.http.get("/metrics"))


def get_metric_deltas(before, server):
    after = scrape_metrics(server)
    return lambda name, **labels: after(name, **labels) - before(name, **labels)


def read_job_events(server, job):
    events = map(json.loads, server.log.read_text().split("\n")[:-1])
    return [event for event in events if event.get("job_id") == job["id"]]


def test_jobs_are_counted_by_outcome(watched):
    before = scrape_metrics(watched)
    for request in (UNDEFINED_VALUE, *[FAST_REQUEST | {"source": generate_addition_chain(7), "options": {}}] * 3):
        watched.submit(**request)
    delta = get_metric_deltas(before, watched)
    assert (delta("jobs_accepted_total"), delta("cache_hits_total"), delta("jobs_finished_total")) == (4, 2, 2)
    assert delta("jobs_finished_total", outcome="input") == delta("jobs_finished_total", outcome="succeeded") == 1
    assert delta("job_wait_seconds_count", queue="cpu") == delta("job_duration_seconds_count", queue="cpu") == 2
    assert delta("job_duration_seconds_sum") > 0
    assert delta("http_requests_total", method="POST", route="/v1/jobs", status="201") == 4


def test_metrics_report_queue_depth_and_worker_restart(watched):
    before = scrape_metrics(watched)
    busy, waiting = watched.submit_and_wait_for_step(SLOW_REQUEST), watched.submit(wait=0, **FAST_REQUEST)
    snapshot = scrape_metrics(watched)
    assert [snapshot(name) for name in ("jobs_running", "jobs_queued", "workers_busy", "store_up")] == [1, 1, 1, 1]
    assert snapshot("longest_wait_seconds") > 0

    os.kill(*watched.workers(), signal.SIGKILL)
    wait_until(lambda: [event for event in read_job_events(watched, busy) if event.get("attempt") == 2])
    wait_until(lambda: scrape_metrics(watched)("workers_busy") == 1)
    delta = get_metric_deltas(before, watched)
    assert (delta("jobs_requeued_total"), delta("worker_restarts_total")) == (1, 1)

    watched.http.post(f"/v1/jobs/{busy['id']}/cancel").raise_for_status()
    assert watched.job(waiting)["status"] == "succeeded"
    assert get_metric_deltas(before, watched)("jobs_finished_total", outcome="cancelled") == 1
    snapshot = scrape_metrics(watched)
    assert [snapshot(name) for name in ("jobs_running", "jobs_queued", "workers_busy", "longest_wait_seconds")] == [
        0
    ] * 4


def test_no_label_comes_from_a_request(watched):
    before = scrape_metrics(watched)
    for path in ("/v1/jobs/marker", "/marker", "/assets/marker", "/v1/jobs?q=marker", "/api/marker/x"):
        watched.http.get(path)
    watched.http.request("PROPFIND", "/marker")
    watched.http.get("/v1/jobs", headers={"Host": "marker.invalid"})
    delta = get_metric_deltas(before, watched)
    assert delta("http_requests_total", route="/v1/jobs/{job_id}", status="404") == 1
    assert delta("http_requests_total", method="other", route="none") == 1
    assert delta("http_requests_total", route="none", status="403") == 1
    assert "marker" not in scrape_metrics(watched).text + watched.log.read_text()


def test_job_log_events_omit_request_content(watched):
    job = watched.submit(source="func.func @marker() { %marker }", filename="marker.mlir", labels={"marker": "marker"})
    watched.job(job)
    wait_until(lambda: len(read_job_events(watched, job)) == 4)
    lines = {event["message"]: event for event in read_job_events(watched, job)}
    assert list(lines) == ["job accepted", "job started", "job finished", "request"]
    assert (lines["job finished"]["outcome"], lines["request"]["route"]) == ("input", "/v1/jobs/{job_id}")
    assert "marker" not in watched.log.read_text()


def test_the_manual_lists_exactly_the_metrics(watched):
    served = re.findall(r"^# TYPE accforge_(\w+)", scrape_metrics(watched).text, re.MULTILINE)
    section = (ROOT / "docs/operators/operations.md").read_text().partition("## Metrics")[2].partition("\n#")[0]
    listed = [name for cell in re.findall(r"^\| (`.*?) \|", section, re.M) for name in re.findall(r"`(\w+)`", cell)]
    assert sorted(listed) == sorted(served)


def test_a_draining_server_is_alive_but_not_ready(start_server):
    server = start_server(env={"ACCFORGE_DRAIN_SECONDS": "100"})
    job = server.submit_and_wait_for_step(SLOW_REQUEST)
    assert server.http.get("/readyz").status_code == 200
    server.process.terminate()
    wait_until(lambda: server.http.get("/readyz").status_code == 503)
    assert server.http.get("/readyz").json()["detail"] == "the server is draining"
    assert server.http.get("/healthz").status_code == 200
    server.http.post(f"/v1/jobs/{job['id']}/cancel").raise_for_status()
    server.process.wait(60)


def test_probe_reports_hung_or_read_only_store(own_postgres, monkeypatch):
    async def run_scenario(probe):
        assert not (await probe.get_stats()).read_only
        suspended_pids = suspend_tree(own_postgres.process.pid)
        try:
            with monkeypatch.context() as patch:
                patch.setattr(store_probe, "PROBE_TIMEOUT_SECONDS", 0.05)
                assert [await probe.get_stats() for _ in range(5)] == [None] * 5
            assert database.engine.pool.checkedout() == 1
        finally:
            signal_processes(suspended_pids, signal.SIGCONT)
        assert await probe.get_stats() is not None
        run_query(own_postgres.url(), "ALTER DATABASE postgres SET default_transaction_read_only = on")
        database.close()
        assert (await probe.get_stats()).read_only

    with closing(open_database(own_postgres.url())) as database:
        asyncio.run(run_scenario(store_probe.StoreProbe(database)))


def test_monitor_reports_node_reason_and_times_out_hung_check(monkeypatch):
    check_results = iter([asyncio.sleep(0), asyncio.sleep(0, "the node is draining"), asyncio.sleep(100)])

    async def run_scenario():
        async with (
            monitoring_server.serve_monitor(Settings(monitor_port=0), lambda: next(check_results)) as port,
            httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http,
        ):
            replies = [await http.get(path) for path in ("/readyz", "/readyz", "/healthz", "/other")]
            monkeypatch.setattr(monitoring_server, "PROBE_TIMEOUT_SECONDS", 0.05)
            replies.append(await http.get("/readyz"))
            with pytest.raises(monitoring_server.MonitorError, match="in use"):
                await monitoring_server.serve_monitor(
                    Settings(monitor_port=port), lambda: next(check_results)
                ).__aenter__()
        assert [reply.status_code for reply in replies] == [200, 503, 200, 404, 503]
        assert replies[1].text == "the node is draining\n"

    asyncio.run(run_scenario())
