"""The order of jobs and of disk syncs in the local queue, in this process and on a real store."""

import asyncio
import os
import threading
from contextlib import closing

import pytest

from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.jobs.request import JobRequest
from accforge.scheduler.group_commit import GroupCommit
from accforge.scheduler.local_queue import LocalQueue
from accforge.scheduler.submission import Submission
from accforge.scheduler.workers.protocol import WorkerInfo
from accforge.store.migrate import open_database
from support.store import add_job, create_success_result


class BlockingWorker:
    """Blocks in its job until the test releases it."""

    def __init__(self, started):
        self.started = started

    async def run_job(self, request, _on_step):
        released = asyncio.Event()
        self.started.put_nowait((request.source, released))
        await released.wait()
        return create_success_result("out")

    async def ensure_running(self):
        pass


@pytest.fixture
def history(tmp_path):
    with closing(open_database(f"sqlite:///{tmp_path}/a.db")) as database:
        yield History(database)


def create_queue(history):
    return LocalQueue(history, Settings(max_attempts=4), WorkerInfo(0, "tools", []), [])


def test_jobs_that_ran_in_several_crashes_do_not_run_together_again(history):
    for name in ("first", "second", "fresh"):
        add_job(history, name, JobRequest(source=name))
    for lease in "ab":
        history.start("first", lease)
        history.start("second", lease)

    async def restart_queue():
        queue, started = create_queue(history), asyncio.Queue()
        await queue.resume_unfinished()
        worker_tasks = [asyncio.create_task(queue.run_worker_loop(BlockingWorker(started))) for _ in range(3)]
        running = dict([await started.get(), await started.get()])
        assert (set(running), history.get_summary("second").status) == ({"first", "fresh"}, "queued")
        running["first"].set()
        assert (await started.get())[0] == "second"
        for task in worker_tasks:
            task.cancel()

    asyncio.run(restart_queue())


def test_job_is_synced_before_acknowledgement(history, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fdatasync", lambda file: synced.append((os.fstat(file).st_ino, len(history.requeue_unfinished())))
    )
    asyncio.run(create_queue(history).submit(Submission(JobRequest(source="in"))))
    assert synced == [(history.database.file.with_name("a.db-wal").stat().st_ino, 1)]


def test_callers_during_sync_share_next_sync():
    """The first sync blocks until all have called. One that ended within `to_thread` would have no caller during it."""
    syncs, all_called = [], threading.Event()

    async def wait_concurrently():
        shared = GroupCommit(lambda: syncs.append(all_called.wait(60)))
        waiters = [asyncio.create_task(shared.wait()) for _ in range(20)]
        await asyncio.sleep(0)
        all_called.set()
        await asyncio.gather(*waiters)

    asyncio.run(wait_concurrently())
    assert syncs == [True, True]
