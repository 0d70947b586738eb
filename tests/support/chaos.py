"""A service under load, paused at chosen points so that fault injection does not depend on timing."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import psycopg

from support.load_generator import TIMEOUT_SECONDS, LoadGenerator
from support.postgres import run_query
from support.processes import get_cpu_ticks, is_idle, signal_processes, wait_until
from support.server import Node, Server

# Under CPU load a live node may be declared dead. That costs its job an attempt and must have no other effect.
_SETTINGS = {
    "ACCFORGE_HEARTBEAT_SECONDS": "0.5",
    "ACCFORGE_STALL_SECONDS": "3",
    "ACCFORGE_MAX_ATTEMPTS": "20",
    "ACCFORGE_LOG_LEVEL": "warning",
}
BATCH_SIZE = 10

# A deferred trigger runs inside COMMIT, where it waits for as long as the test holds the lock of its table.
_COMMIT_BARRIER_SQL = """\
CREATE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(TG_RELID::bigint); RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON jobs INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pass_gate();
CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON endings INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pass_gate();
"""
_BLOCKED_COMMIT_SQL = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objid = %s::regclass AND NOT granted"


class SingleHostDeployment(ExitStack):
    """One server with two workers."""

    def __init__(self, directory, url):
        super().__init__()
        self.directory, self.url = directory, url
        self.servers, self.nodes, self.frozen = [], [], []
        self.traffic = None

    def start(self):
        """Start all missing processes concurrently."""
        with ThreadPoolExecutor(4) as executor:
            futures = [executor.submit(start) for start in self._get_missing_starters()]
        for future in futures:
            future.result()
        self.traffic = self.traffic or self.enter_context(closing(LoadGenerator(self.url)))
        self.traffic.urls = [server.url for server in self.servers]

    def kill_servers(self, count, terminate=Server.kill):
        """Returns once a client of theirs has lost its connection in the middle of a POST."""
        targets, self.servers = self.servers[:count], self.servers[count:]
        for server in targets:
            self.traffic.urls.remove(server.url)
            terminate(server)
        wait_until(lambda: any(self.traffic.failed_posts[server.url] for server in targets))

    def workers(self):
        return [worker for service in self.servers + self.nodes for worker in service.workers()]

    def resume_workers(self):
        signal_processes(self.frozen, signal.SIGCONT)
        self.frozen = []

    @contextmanager
    def pause_during_jobs(self, unused_ops=0):
        """Yield the ids of two jobs on suspended workers, with more jobs queued behind them."""
        self.traffic.send(BATCH_SIZE)
        self.traffic.wait_for_responses()
        self.frozen = wait_until(self._find_idle_workers, TIMEOUT_SECONDS)
        signal_processes(self.frozen, signal.SIGSTOP)
        self.traffic.send(2, unused_ops)
        running_ids = wait_until(
            lambda: len(running := self.traffic.list_ids_with_status("running")) == 2 and running, TIMEOUT_SECONDS
        )
        self.traffic.send(BATCH_SIZE - 2)
        self.traffic.wait_for_acceptance()
        yield running_ids
        self.resume_workers()
        self.traffic.wait_for_responses()

    def kill_workers(self):
        for worker in self.frozen:
            _kill_during_job(worker)
        self.frozen = []

    def filter_retried_jobs(self, jobs):
        return [job for job in jobs if self.traffic.attempts(job) > 1]

    def _get_missing_starters(self):
        return [] if self.servers else [partial(self._start_server, workers=2)]

    def _start_server(self, workers):
        server = Server(self.directory, f"--database-url={self.url}", f"--workers={workers}", env=_SETTINGS)
        self.callback(server.http.close)
        self.callback(server.kill)
        self.servers.append(server)

    def _find_idle_workers(self):
        workers = self.workers()
        return len(workers) == 2 and all(map(is_idle, workers)) and workers


class Cluster(SingleHostDeployment):
    """Two API processes, two nodes with a worker each, and PostgreSQL."""

    def __init__(self, directory, postgres):
        super().__init__(directory, postgres.create_test_database())
        self.postgres = postgres

    def start(self):
        if self.postgres.process.poll() is not None:
            self.postgres.start()
        super().start()

    def install_commit_barriers(self):
        run_query(self.url, _COMMIT_BARRIER_SQL)

    def list_nodes(self):
        return self.servers[0].http.get("/v1/workers").raise_for_status().json()["items"]

    def kill_nodes(self, count):
        for _ in range(count):
            self.nodes.pop(0).kill()

    @contextmanager
    def pause_during_submission(self):
        """Block an API process in the commit of a new job.

        If only it is killed, the job is stored without a response.
        """
        with self._pause_in_commit("jobs", lambda: self.traffic.send(BATCH_SIZE)):
            yield

    @contextmanager
    def pause_during_completion(self):
        """A node is committing a result."""
        with self._pause_in_commit("endings", self.resume_workers):
            yield

    def _get_missing_starters(self):
        servers = [partial(self._start_server, workers=0)] * (2 - len(self.servers))
        return servers + [self._start_node] * (2 - len(self.nodes))

    def _start_node(self):
        node = Node(self.url, "--queues=cpu", env=_SETTINGS)
        self.callback(node.kill)
        self.nodes.append(node)

    @contextmanager
    def _pause_in_commit(self, table, trigger):
        with closing(psycopg.connect(self.url, autocommit=True)) as lock_connection:
            lock_connection.execute("SELECT pg_advisory_lock(%s::regclass::bigint)", [table])
            trigger()
            wait_until(lambda: lock_connection.execute(_BLOCKED_COMMIT_SQL, [table]).fetchone(), TIMEOUT_SECONDS)
            yield


def _kill_during_job(pid):
    """Resume the worker, and kill it after 10 CPU ticks of its job."""
    min_ticks = get_cpu_ticks(pid) + 10
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: get_cpu_ticks(pid) >= min_ticks)
    os.kill(pid, signal.SIGKILL)
