"""The queue's transactions on a real PostgreSQL, without workers."""

import asyncio
from contextlib import closing

import pytest
from procrastinate.schema import SchemaManager

from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.scheduler.cluster.job_watcher import JobWatcher
from accforge.scheduler.cluster.maintenance import ClusterMaintenance
from accforge.scheduler.cluster.queue_entries import QueueEntries
from accforge.scheduler.cluster.queue_transactions import QueueEntryHistory, QueueTransactions, StageTransfer
from accforge.scheduler.node_description import describe_local_node
from accforge.scheduler.submission import Submission
from accforge.store.keys import KeyRepository
from accforge.store.migrate import open_database
from support.jobs import FAST_REQUEST
from support.postgres import run_query

SCHEMA_QUERY = """
    SELECT pg_get_functiondef(oid) FROM pg_proc WHERE proname LIKE 'procrastinate%'
    UNION SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable) FROM information_schema.columns
        WHERE table_name LIKE 'procrastinate%'
    UNION SELECT typname || ' ' || enumlabel FROM pg_enum JOIN pg_type ON enumtypid = pg_type.oid
    UNION SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgname LIKE 'procrastinate%'
    UNION SELECT indexdef FROM pg_indexes WHERE indexname LIKE 'procrastinate%_idx%'
"""


class Cluster:
    def __init__(self, url, database):
        self.url, self.history, self.transactions = url, History(database), QueueTransactions(database)

    def submit(self, owner=None, then=lambda: None):
        submission = Submission(JobRequest(**FAST_REQUEST), owner)
        submission.store(
            self.history, "", 100, lambda connection: (QueueEntries(connection).add(submission.id, owner), then())
        )
        return submission.id

    def join(self, stall_seconds=600):
        return self.transactions.record_heartbeat(None, describe_local_node(["cpu"], 1), "tools", stall_seconds)

    def dequeue_entry(self, node, subqueue="cpu"):
        return self.transactions.dequeue_entry([subqueue], node)

    def get_status(self, job_id):
        return self.history.get_summary(job_id).status

    def count_rows(self):
        tables = ("procrastinate_jobs", "procrastinate_events", "handovers", "live_steps")
        return sum(run_query(self.url, f"SELECT count(*) FROM {table}")[0][0] for table in tables)

    def run_maintenance(self, **settings):
        asyncio.run(ClusterMaintenance(self.history, Settings(**settings)).run_once())


@pytest.fixture(scope="module")
def store(shared_postgres):
    url = shared_postgres.create_test_database()
    with closing(open_database(url)) as database:
        yield url, database


@pytest.fixture
def cluster(store):
    run_query(store[0], "TRUNCATE jobs, job_terms, nodes, procrastinate_workers CASCADE")
    return Cluster(*store)


def test_the_revision_makes_the_schema_that_the_installed_procrastinate_expects(cluster, database_url):
    def read_schema(url):
        return {"".join(text.split()) for (text,) in run_query(url, SCHEMA_QUERY)}

    run_query(database_url, SchemaManager.get_schema())
    assert read_schema(cluster.url) == read_schema(database_url)


def test_job_and_queue_entry_are_stored_atomically(cluster):
    with pytest.raises(ZeroDivisionError):
        cluster.submit(then=lambda: 1 / 0)
    assert (run_query(cluster.url, "SELECT id FROM jobs"), cluster.count_rows()) == ([], 0)


def test_owners_are_scheduled_round_robin_in_fifo_order(cluster):
    keys, node = KeyRepository(cluster.history.database), cluster.join()
    one, other = (keys.create(name)[0].id for name in ("one", "other"))
    large_batch = [cluster.submit(one) for _ in range(6)]
    dequeued_ids = [cluster.dequeue_entry(node).job_id for _ in range(2)]
    small_batch = [cluster.submit(other) for _ in range(2)]
    dequeued_ids += [cluster.dequeue_entry(node).job_id for _ in range(6)]
    assert dequeued_ids == [*large_batch[:3], small_batch[0], large_batch[3], small_batch[1], *large_batch[4:]]


def test_a_finished_or_cancelled_job_leaves_no_rows(cluster):
    finished, cancelled = cluster.submit(), cluster.submit()
    queue_entry = cluster.dequeue_entry(cluster.join())
    cluster.history.start(finished)
    cluster.transactions.add_steps(finished, 0, ["{}"])
    assert QueueEntryHistory(cluster.history.database, entry=queue_entry).finish(finished, JobResult(), None)
    cluster.history.cancel(cancelled)
    cluster.transactions.remove_cancelled_job(cancelled)
    assert cluster.count_rows() == 0


def test_stalled_node_cannot_finish_job_or_queue_entry(cluster):
    job, stalled_node, live_node = cluster.submit(), cluster.join(stall_seconds=0), cluster.join()
    stale_entry = cluster.dequeue_entry(stalled_node)
    cluster.history.start(job, "lost")
    assert cluster.transactions.requeue_stalled() == [job]
    assert [member.info.id for member in cluster.transactions.read_node_registry().nodes] == [str(live_node)]
    current_entry = cluster.dequeue_entry(live_node)
    assert not cluster.history.finish(job, JobResult(), None, "lost")
    cluster.transactions.release_entry(stale_entry)
    assert cluster.transactions.get_node_entries(live_node) == {current_entry.id: (current_entry, True)}


def test_jobs_that_were_on_two_dead_nodes_run_one_at_a_time(cluster):
    crashed_jobs = [cluster.submit(), cluster.submit()]
    for _ in range(2):
        node = cluster.join(stall_seconds=0)
        assert [cluster.dequeue_entry(node).job_id for _ in crashed_jobs] == crashed_jobs
        cluster.transactions.requeue_stalled()
    new_job, node = cluster.submit(), cluster.join()
    assert {cluster.dequeue_entry(node).job_id for _ in range(2)} == {crashed_jobs[0], new_job}
    assert cluster.dequeue_entry(node) is None


def test_job_without_gpu_node_restarts(cluster):
    job, node = cluster.submit(), cluster.join()
    cluster.transactions.release_entry(cluster.dequeue_entry(node), StageTransfer("gpu.device", b"so far", {}))
    cluster.run_maintenance()
    assert (
        cluster.dequeue_entry(node),
        cluster.dequeue_entry(node, "gpu"),
        cluster.transactions.get_first_stage_result(job),
    ) == (
        None,
        None,
        b"so far",
    )
    cluster.run_maintenance(heartbeat_seconds=1e-7, stall_seconds=1e-6)
    assert (cluster.dequeue_entry(node).job_id, cluster.transactions.get_first_stage_result(job)) == (job, None)


def test_job_fails_only_after_node_wait_timeout(cluster):
    job, node = cluster.submit(), cluster.join()
    cluster.run_maintenance(node_wait_seconds=1e-6)
    cluster.transactions.remove_node(node)
    cluster.run_maintenance()
    assert cluster.get_status(job) == "queued"
    cluster.run_maintenance(node_wait_seconds=1e-6)
    finished_job = cluster.history.get_job(job)
    assert (finished_job.failure, cluster.count_rows()) == ("limit", 0)
    assert "no node has served the 'cpu' queue" in finished_job.log


def test_waiter_polls_without_notification(cluster):
    job, watch = cluster.submit(), JobWatcher(cluster.history.database, poll_seconds=0.02)

    async def wait_for_job():
        watching = asyncio.create_task(watch.run())
        with watch.subscribe(job) as followed:
            await followed.first_read.wait()
            assert not followed.progress.finished.is_set()
            cluster.history.cancel(job)
            await asyncio.wait_for(followed.progress.finished.wait(), 30)
        watching.cancel()

    asyncio.run(wait_for_job())


def test_live_steps_are_ordered_and_deduplicated(cluster):
    job_id = cluster.submit()
    cluster.history.start(job_id)
    for first, steps in [(0, []), (0, ["a", "b"]), (0, ["a", "b", "c"]), (3, ["d"])]:
        cluster.transactions.add_steps(job_id, first, steps)
    assert run_query(cluster.url, "SELECT position, step FROM live_steps ORDER BY position") == list(enumerate("abcd"))
