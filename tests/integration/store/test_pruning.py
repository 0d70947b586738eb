import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from accforge.config.settings import Settings
from accforge.history.job_history import History
from accforge.history.pruning import Pruner
from accforge.jobs.request import JobRequest
from accforge.jobs.retention import PruneRequest
from accforge.store.migrate import open_database
from accforge.store.removal import DeletionCriteria
from support.store import add_finished_job, add_job, add_job_if_cached, count_rows, create_success_result, list_job_ids


def run_prune(history, **limits):
    return asyncio.run(Pruner(history).prune(PruneRequest(**limits)))


def run_sweep(history, **settings):
    asyncio.run(Pruner(history).apply_retention(Settings(**settings)))
    return list_job_ids(history, with_drafts=True)


def get_past_timestamp(days):
    return datetime.now(UTC) - timedelta(days=days)


def generate_random_text(seed):
    return random.Random(seed).randbytes(10_000).hex()


def test_age_pruning_keeps_newer_jobs_unfinished_jobs_and_shared_blobs(history, set_clock):
    set_clock(get_past_timestamp(31))
    for number in range(30):
        add_finished_job(history, f"old{number}", create_success_result("out"), "key")
    for job_id in ("queued", "running"):
        add_job(history, job_id, JobRequest(source="in"))
    history.start("running")
    set_clock(get_past_timestamp(29))
    add_job_if_cached(history, "new", JobRequest(source="in"), "key")

    assert len(run_sweep(history)) == 33
    assert history.delete_oldest(DeletionCriteria(created_before=get_past_timestamp(30))).job_count == 25
    assert run_sweep(history, prune_age="30d") == ["new", "running", "queued"]
    assert history.get_job("new").output == "out"
    assert run_prune(history, older_than=0, max_size=0).deleted == 1
    assert history.get_source("queued") == history.get_source("running") == b"in"


def test_size_pruning_deletes_minimum_of_oldest_jobs(history):
    for number in range(6):
        add_finished_job(history, str(number), create_success_result(generate_random_text(number)))
    size = history.get_size()
    assert run_prune(history, max_size=size).deleted == 0
    pruned = run_prune(history, max_size=size - 1)
    assert (pruned.deleted, pruned.size) == (1, history.get_size())
    assert size - pruned.size > 10_000
    assert run_sweep(history, prune_size=int(size * 0.4)) == ["5", "4"]
    assert run_prune(history, max_size=0).size == 0
    assert set(count_rows(history).values()) == {0}


def test_concurrent_pruning_deletes_excess_once(history):
    for number in range(3):
        add_finished_job(history, str(number), create_success_result("out"))
    pruner, limits = Pruner(history), PruneRequest(max_size=history.get_size() - 1)

    async def prune_concurrently():
        await asyncio.gather(pruner.prune(limits), pruner.prune(limits))

    asyncio.run(prune_concurrently())
    assert list_job_ids(history) == ["2", "1"]


def test_drafts_expire_by_age_and_by_count(history, set_clock):
    set_clock(get_past_timestamp(2))
    for job_id in ("stale", "kept"):
        add_finished_job(history, job_id, create_success_result("out"), draft=True)
    history.keep_draft("kept")
    add_job(history, "waiting", JobRequest(source="in", draft=True))
    set_clock(get_past_timestamp(0))
    for job_id in "abc":
        add_finished_job(history, job_id, create_success_result("out"), draft=True)
    add_finished_job(history, "plain", create_success_result("out"))

    assert run_sweep(history) == ["plain", "c", "b", "a", "waiting", "kept"]
    assert run_sweep(history, max_drafts=2) == ["plain", "c", "b", "waiting", "kept"]
    assert run_sweep(history, max_drafts=0) == ["plain", "waiting", "kept"]


def test_new_jobs_may_share_content_with_those_being_deleted(history):
    def add_and_delete_jobs(name):
        for _ in range(12):
            if not add_job_if_cached(history, name, JobRequest(source="in"), "key"):
                add_finished_job(history, name, create_success_result("out"), "key")
            assert history.get_job(name).output == "out"
            history.delete(name)

    with ThreadPoolExecutor() as threads:
        list(threads.map(add_and_delete_jobs, "ab"))
    assert set(count_rows(history).values()) == {0}


def test_new_jobs_reuse_pruned_space(tmp_path):
    sizes = []
    for iteration in range(3):
        with closing(open_database(f"sqlite:///{tmp_path}/jobs.db")) as database:
            history = History(database)
            for number in range(15):
                add_finished_job(
                    history, str(number), create_success_result(generate_random_text(f"{iteration} {number}"))
                )
            run_prune(history, max_size=0)
        sizes.append((tmp_path / "jobs.db").stat().st_size)
    assert sizes[-1] - sizes[0] < 30_000  # Each iteration stores over 150,000 bytes.


@pytest.mark.parametrize(("age", "seconds"), [("90s", 90), ("1.5h", 5400), ("2w", 1_209_600), ("PT1M", 60), (5, 5)])
def test_age_is_parsed_and_round_trips(age, seconds):
    request = PruneRequest(older_than=age)
    assert request.older_than == timedelta(seconds=seconds)
    assert PruneRequest.model_validate_json(request.model_dump_json()) == request


@pytest.mark.parametrize("age", ["30", "-1d", -1, "1y", "9" * 400 + "d", True, None])
def test_invalid_age_is_rejected(age):
    with pytest.raises(ValidationError):
        PruneRequest(older_than=age)
