"""Clients that submit distinct jobs during fault injection, and check that each job finished exactly once."""

import itertools
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
from sqlalchemy import text

from accforge.store.database import Database
from support.processes import wait_until

TIMEOUT_SECONDS = 180
_CLIENT_COUNT = 32

_KERNEL = """\
gpu.module @kernels {{
  gpu.func @store(%x: memref<i32>) kernel {{
    %value = arith.constant {answer} : i32
    memref.store %value, %x[] : memref<i32>
    gpu.return
  }}
}}
"""
_FUNCTION = """\
func.func @job_{number}() -> i32 {{
  %number = arith.constant {number} : i32
  %large = arith.constant 100003 : i32
  %sum = arith.addi %number, %large : i32
{unused}  %product = arith.muli %sum, %number : i32
  return %product : i32
}}
"""

# A trigger records every write that finishes a job or changes a finished one. A rollback discards the record.
_FINISH_CONDITION = "NEW.finished_at IS NOT NULL OR OLD.finished_at IS NOT NULL"
_TRIGGER_EVENT = "AFTER UPDATE OF status, result, finished_at ON jobs FOR EACH ROW"
_AUDIT = {
    "sqlite": [
        f"CREATE TRIGGER audit {_TRIGGER_EVENT} WHEN {_FINISH_CONDITION} BEGIN INSERT INTO endings VALUES (NEW.id); END"
    ],
    "postgresql": [
        "CREATE FUNCTION note_ending() RETURNS trigger LANGUAGE plpgsql"
        " AS $$ BEGIN INSERT INTO endings VALUES (NEW.id); RETURN NULL; END $$",
        f"CREATE TRIGGER audit {_TRIGGER_EVENT} WHEN ({_FINISH_CONDITION}) EXECUTE FUNCTION note_ending()",
    ],
}


def compute_expected_result(number):
    return (number + 100003) * number


def has_kernel(number):
    return number % 37 == 0


def create_request(number, unused_ops):
    unused = "".join(f"  %unused{index} = arith.muli %sum, %sum : i32\n" for index in range(unused_ops))
    source = _FUNCTION.format(number=number, unused=unused)
    if has_kernel(number):
        source = (
            f"module attributes {{gpu.container_module}} "
            f"{{\n{source}{_KERNEL.format(answer=compute_expected_result(number))}}}\n"
        )
    targets = ["sm_90"] if has_kernel(number) else []
    return {"source": source, "filename": f"{number}.mlir", "pipeline": "canonicalize", "targets": targets}


class LoadGenerator:
    """Each job's client repeats its POST, to any server in `urls`, until a reply holds the finished job."""

    def __init__(self, database_url):
        self.urls = []
        self.sent = 0
        self.failed_posts = Counter()
        self._ids = defaultdict(set)
        self._replies = {}
        self._closed = False
        self._clients = ThreadPoolExecutor(_CLIENT_COUNT)
        self._http = httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False)
        self._database = Database(database_url)
        with self._database.begin_write() as connection:
            for statement in ("CREATE TABLE endings (job TEXT)", *_AUDIT[connection.dialect.name]):
                connection.exec_driver_sql(statement)

    def close(self):
        self._closed = True
        self._clients.shutdown(wait=False, cancel_futures=True)
        self._http.close()
        self._database.close()

    def column(self, statement):
        with self._database.begin_read() as connection:
            return list(connection.scalars(text(statement)))

    def list_ids_with_status(self, status):
        return self.column(f"SELECT id FROM jobs WHERE status = '{status}'")

    def attempts(self, job_id):
        return self.column(f"SELECT attempts FROM jobs WHERE id = '{job_id}'")[0]

    def send(self, count, unused_ops=0):
        """Unused ops make a job longer, and leave its output the same."""
        for _ in range(count):
            self.sent += 1
            self._replies[self.sent] = self._clients.submit(self._submit_until_finished, self.sent, unused_ops)

    def wait_for_acceptance(self):
        self._wait_until(lambda: self.column("SELECT count(*) FROM jobs")[0] >= self.sent)

    def wait_for_responses(self):
        self._wait_until(lambda: all(reply.done() for reply in self._replies.values()))

    def assert_jobs_finished_once_correctly(self, server):
        self.wait_for_responses()
        jobs = {number: reply.result() for number, reply in self._replies.items()}
        assert self._ids == {number: {job["id"]} for number, job in jobs.items()}, "a retry made a second job"
        ids = sorted(job["id"] for job in jobs.values())
        assert sorted(self.column("SELECT id FROM jobs")) == ids
        assert sorted(self.column("SELECT job FROM endings")) == ids
        assert self.column("SELECT count(*) FROM results") == [len(ids)]
        assert sorted(server.list_job_ids(status="succeeded", limit=len(ids))) == ids
        for number, job in jobs.items():
            assert server.job(job, wait=0) == job
            _assert_job_is_correct(server, number, job)

    def _wait_until(self, condition):
        def check_condition():
            for reply in self._replies.values():
                if reply.done():
                    reply.result()  # Re-raises the client thread's exception.
            return condition()

        wait_until(check_condition, TIMEOUT_SECONDS)

    def _submit_until_finished(self, number, unused_ops):
        body = create_request(number, unused_ops)
        for attempt in itertools.count():
            assert not self._closed
            if urls := list(self.urls):
                with suppress(ConnectionError):
                    # Half of the clients receive the job id before the job finishes, the others only afterwards.
                    wait = 0 if attempt == 0 and number % 2 else 100
                    job = self._post(urls[(number // 2 + attempt) % len(urls)], number, body, wait)
                    self._ids[number].add(job["id"])
                    if job["finished_at"]:
                        return job
                    continue
            time.sleep(0.25)
        return None

    def _post(self, url, number, body, wait):
        key = {"Idempotency-Key": f"job-{number}"}
        try:
            reply = self._http.post(f"{url}/v1/jobs", params={"wait": wait}, headers=key, json=body)
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            self.failed_posts[url] += 1
            raise ConnectionError from error
        if reply.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise ConnectionError
        assert reply.is_success, f"job {number}: {reply.status_code} {reply.text}"
        return reply.json()


def _assert_job_is_correct(server, number, job):
    assert (job["status"], job["cached"], job["diagnostics"]) == ("succeeded", False, []), job
    assert [step["pass"] for step in job["steps"]] == ["canonicalize"]
    assert f"func.func @job_{number}()" in job["output"]
    assert f"return %c{compute_expected_result(number)}_i32 : i32" in job["output"]
    assert len(job["kernels"]) == has_kernel(number)
    for kernel in job["kernels"]:
        assert f", {compute_expected_result(number)};".encode() in server.fetch(kernel["artifacts"]["ptx"])
        assert server.fetch(kernel["artifacts"]["cubin"]).startswith(b"\x7fELF")
