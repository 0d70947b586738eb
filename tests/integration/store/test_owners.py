"""The history, cache, idempotency keys and queue limit are separate for each owner."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from accforge.config.settings import Settings
from accforge.history.job_history import NotFoundError
from accforge.history.pruning import Pruner
from accforge.history.result_cache import compute_cache_key
from accforge.jobs.request import JobRequest
from accforge.jobs.retention import PruneRequest
from accforge.scheduler.queue import KeyReusedError, QueueFullError
from accforge.scheduler.submission import Submission
from accforge.store.job_writer import JobWriter
from support.store import add_finished_job, add_job, create_success_result, list_job_ids

OWNERS = ["ann", "bob", None]
REQUEST = JobRequest(source="in", labels={"a": "1", "b": "2"})


def submit_request(history, request=REQUEST, max_waiting=100, **options):
    return Submission(request, **options).store(history, "tools", max_waiting)


@pytest.mark.parametrize("owner", OWNERS)
def test_jobs_of_other_owners_are_not_found(history, owner):
    for job_owner in OWNERS:
        add_finished_job(history.scope_to_owner(job_owner), f"{job_owner} done", create_success_result("out"))
        add_job(history.scope_to_owner(job_owner), f"{job_owner} draft", JobRequest(source="in", draft=True))
    owner_history = history.scope_to_owner(owner)
    assert list_job_ids(owner_history, with_drafts=True) == [f"{owner} draft", f"{owner} done"]
    assert list_job_ids(owner_history, text="fine") == [f"{owner} done"]
    for other in set(OWNERS) - {owner}:
        for call in (owner_history.get_job, owner_history.get_source, owner_history.get_request, owner_history.delete):
            with pytest.raises(NotFoundError, match="there is no job"):
                call(f"{other} done")
        owner_history.keep_draft(f"{other} draft")
        assert not owner_history.cancel(f"{other} draft")
        untouched = history.get_summary(f"{other} draft")
        assert (untouched.status, untouched.draft) == ("queued", True)


def test_pruning_counts_and_deletes_only_own_jobs(history):
    add_finished_job(history.scope_to_owner("ann"), "small", create_success_result("out"))
    initial_size = history.get_size()
    add_finished_job(history.scope_to_owner("bob"), "shared", create_success_result("out"))
    add_finished_job(history.scope_to_owner("bob"), "other", create_success_result("more"))
    assert history.scope_to_owner("ann").get_size() == initial_size
    pruned = asyncio.run(Pruner(history).scope_to_owner("bob").prune(PruneRequest(max_size=0)))
    assert (pruned.deleted, pruned.size) == (2, 0)
    assert (list_job_ids(history), history.get_job("small").output) == (["small"], "out")


def test_each_owner_keeps_its_newest_drafts(history):
    for name in ("ann 1", "bob 1", "bob 2"):
        add_finished_job(history.scope_to_owner(name[:3]), name, create_success_result("out"), draft=True)
    asyncio.run(Pruner(history).apply_retention(Settings(max_drafts=1)))
    assert list_job_ids(history, with_drafts=True) == ["bob 2", "ann 1"]


def test_cache_hits_are_scoped_to_owner(history):
    for owner in OWNERS:
        first = submit_request(history, owner=owner)
        assert first.outcome == "queued"
        history.start(first.id)
        history.finish(first.id, create_success_result(f"for {owner}"), compute_cache_key(REQUEST, "tools"))
        again = submit_request(history, owner=owner)
        assert (again.outcome, history.get_job(again.id).output) == ("cached", f"for {owner}")


def test_adopted_jobs_are_found_under_their_new_owner(history):
    add_finished_job(history, "old", create_success_result("out"))
    add_finished_job(history.scope_to_owner("bob"), "foreign", create_success_result("out"))
    with history.database.begin_exclusive() as connection:
        assert JobWriter(connection).assign_ownerless_jobs("ann") == 1
    assert [list_job_ids(history.scope_to_owner(owner), text="fine") for owner in OWNERS] == [["old"], ["foreign"], []]


def test_concurrent_idempotent_submissions_create_one_job(history):
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda _: submit_request(history, idempotency_key="k"), range(16)))
    assert sorted(reply.outcome for reply in replies) == ["queued"] + 15 * ["repeated"]
    assert [*{reply.id for reply in replies}] == list_job_ids(history)


def test_idempotency_key_is_scoped_to_request_and_owner(history):
    first = submit_request(history, idempotency_key="k")
    equivalent = JobRequest(source="in", labels={"b": "2", "a": "1"}, draft=False)
    assert submit_request(history, equivalent, max_waiting=1, idempotency_key="k").id == first.id
    for other in ({"request": JobRequest(source="in")}, {"replay_of": first.id}):
        with pytest.raises(KeyReusedError, match=first.id):
            submit_request(history, idempotency_key="k", **other)
    assert submit_request(history, idempotency_key="k", owner="ann").outcome == "queued"
    history.delete(first.id)
    assert submit_request(history, idempotency_key="k").outcome == "queued"


def test_queue_limit_is_per_owner(history):
    with ThreadPoolExecutor(8) as threads:
        futures = [threads.submit(submit_request, history, max_waiting=3, owner="ann") for _ in range(16)]
    assert sum(isinstance(future.exception(), QueueFullError) for future in futures) == 13
    assert submit_request(history, max_waiting=3, owner="bob").outcome == "queued"
