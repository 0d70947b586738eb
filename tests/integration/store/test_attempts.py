"""A job finishes exactly once, despite worker and database failures."""

import asyncio
from contextlib import closing

import pytest

from accforge.history.job_history import History
from accforge.jobs.request import JobRequest
from accforge.scheduler.attempts import AttemptRunner
from accforge.scheduler.workers.pool import WorkerDiedError
from accforge.store.database import StoreUnavailableError
from accforge.store.migrate import open_database
from support.store import add_job, count_rows, create_success_result


@pytest.fixture
def attempts(history):
    add_job(history, "job", JobRequest(source="in"))
    return AttemptRunner(history, "tools", max_attempts=3)


def get_job_state(history):
    job = history.get_job("job")
    return job.status, job.attempts, job.output or job.log


def create_crashing_work(crash_count):
    """Return a work function that raises `WorkerDiedError` on its first `times` calls."""
    crashes = iter(range(crash_count))

    async def run_work(request):
        if next(crashes, None) is not None:
            raise WorkerDiedError("it died")
        return create_success_result(request.source.upper())

    return run_work


@pytest.mark.parametrize(
    ("deaths", "ending"),
    [(2, ("succeeded", 3, "IN")), (3, ("failed", 3, "error: it died; given up after attempt 3\n"))],
)
def test_worker_crash_is_retried_up_to_max_attempts(history, attempts, deaths, ending):
    assert asyncio.run(attempts.run("job", create_crashing_work(deaths)))
    assert get_job_state(history) == ending


def test_a_job_that_was_running_in_every_crash_is_not_started_again(history, attempts):
    for crash in range(3):
        history.start("job", f"lease {crash}")
        history.requeue_unfinished()
    asyncio.run(attempts.run("job", create_crashing_work(0)))
    reason = "error: the server or its worker died during this job; given up after attempt 3\n"
    assert get_job_state(history) == ("failed", 3, reason)


def test_graceful_shutdown_consumes_no_attempt(history, attempts):
    async def cancel_current_task(_request):
        asyncio.current_task().cancel()
        await asyncio.sleep(60)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(attempts.run("job", cancel_current_task))
    attempts.stopping = True
    assert not asyncio.run(attempts.run("job", create_crashing_work(1)))
    assert get_job_state(history) == ("queued", 0, "")


def test_only_the_newest_attempt_can_end_a_job_and_only_once(history, attempts):
    assert [history.start("job", lease) for lease in ("old", "old", "new")] == [1, 1, 2]
    history.release_lease("job", "old")
    assert not history.finish("job", create_success_result("stale"), None, "old")
    assert history.finish("job", create_success_result("fresh"), None, "new")
    assert not history.finish("job", create_success_result("twice"), None, "new")
    assert get_job_state(history) == ("succeeded", 2, "fresh")
    assert count_rows(history)["results"] == 1


def test_a_fault_in_the_server_fails_the_job(history, attempts):
    async def raise_error(_request):
        raise KeyError("secret")

    asyncio.run(attempts.run("job", raise_error))
    assert get_job_state(history) == ("failed", 1, "error: internal error in the server; its log has the details\n")


def test_result_write_is_retried_after_database_outage(own_postgres, caplog):
    async def kill_database(_request):
        own_postgres.kill()
        return create_success_result("kept")

    async def simulate_outage(history):
        running = asyncio.create_task(AttemptRunner(history, "tools", max_attempts=1).run("job", kill_database))
        while "the store failed" not in caplog.text and not running.done():
            await asyncio.sleep(0.01)
        with pytest.raises(StoreUnavailableError):
            add_job(history, "refused", JobRequest(source="in"))
        own_postgres.start()
        await running

    with closing(open_database(own_postgres.url())) as database:
        history = History(database)
        add_job(history, "job", JobRequest(source="in"))
        asyncio.run(simulate_outage(history))
        assert get_job_state(history) == ("succeeded", 1, "kept")
