"""The search index must return the same results as a full scan."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from accforge.jobs.request import JobRequest
from accforge.jobs.result import build_failed_result
from accforge.store.records import JobFilter
from support.store import add_finished_job, add_job, add_job_if_cached, create_success_result, list_job_ids

START = datetime(2025, 1, 1, tzinfo=UTC)
FILENAMES = ["a.mlir", "src/Heat Flow.f90", "heat_2.f90"]
MESSAGES = ["Loop runs on gang", "use of undeclared '%x'", "Generating copy(heat)"]


def add_random_job(history, job_id, rng):
    """Add a random job and return its searchable fields, except the creation time."""
    status = rng.choice(["succeeded", "succeeded", "failed", "cancelled", "queued", "running"])
    labels = {key: rng.choice("12") for key in rng.sample("xy", rng.randrange(3))}
    request = JobRequest(source="in", filename=rng.choice(FILENAMES), labels=labels, draft=rng.random() < 0.2)
    message, pass_name = rng.choice(MESSAGES), rng.choice(["cse", "inline"])
    has_result = status in ("succeeded", "failed")
    key = f"{status} {message} {pass_name}"
    if not (has_result and add_job_if_cached(history, job_id, request, key)):
        add_job(history, job_id, request)
        if status != "queued":
            history.start(job_id)
        if status == "cancelled":
            history.cancel(job_id)
        if has_result:
            result = (
                create_success_result("out", pass_name, message)
                if status == "succeeded"
                else build_failed_result("input", message)
            )
            history.finish(job_id, result, key)
    passes = {request.pipeline, *[pass_name] * (status == "succeeded")}
    return dict(request) | {"status": status, "passes": passes, "text": f"{request.filename} {message * has_result}"}


def generate_filter(rng):
    text = rng.choice(FILENAMES + MESSAGES).swapcase()
    offset = rng.randrange(len(text))
    values = {
        "status": rng.choice(["succeeded", "failed", "cancelled", "queued", "running"]),
        "pass_name": rng.choice(["cse", "acc-to-gpu", "absent"]),
        "labels": [(key, rng.choice("12")) for key in rng.sample("xy", rng.randint(1, 2))],
        "filename": rng.choice(FILENAMES),
        "text": text[offset : offset + rng.choice([1, 2, 3, 5, 30])],
        "since": START + timedelta(days=rng.randrange(60)),
        "until": START + timedelta(days=rng.randrange(60)),
        "with_drafts": True,
    }
    return {name: value for name, value in values.items() if rng.random() < 0.3}


def matches_filter(job, job_filter):
    return (
        job_filter.status in (None, job["status"])
        and job_filter.filename in (None, job["filename"])
        and job_filter.pass_name in (None, *job["passes"])
        and set(job_filter.labels) <= job["labels"].items()
        and all(word.lower() in job["text"].lower() for word in (job_filter.text or "").split())
        and (job_filter.since is None or job["created"] >= job_filter.since)
        and (job_filter.until is None or job["created"] < job_filter.until)
        and (job_filter.with_drafts or not job["draft"])
    )


def list_all_pages(history, job_filter):
    page = history.list_jobs(JobFilter(**job_filter), 7)
    rest = list_all_pages(history, job_filter | {"before_number": int(page.next)}) if page.next else []
    return [job.id for job in page.items] + rest


def test_random_filters_match_full_scan(history, set_clock, monkeypatch):
    monkeypatch.setattr("accforge.store.search_index.BLOCK_SIZE", 16)
    rng, jobs = random.Random(1), {}
    for number in range(60):
        created = START + timedelta(days=number + rng.choice([0, 0, 0, -20, 20]))  # The clock jumps.
        set_clock(created)
        jobs[str(number)] = add_random_job(history, str(number), rng) | {"created": created}
    for job_id in rng.sample(sorted(jobs), 8):
        history.delete(job_id)
        del jobs[job_id]

    with_matches = 0
    for job_filter in (generate_filter(rng) for _ in range(80)):
        expected = [job_id for job_id, job in reversed(jobs.items()) if matches_filter(job, JobFilter(**job_filter))]
        assert list_all_pages(history, job_filter) == expected, job_filter
        with_matches += bool(expected)
    assert with_matches > 40


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        *((text, True) for text in ['"a*"', "NOT", "%x_", "\\", "größe", "字", "ababa", " ", "a.mlir"]),
        *((text, False) for text in ["%y", "x_z_", "a%a", "abababa", "mlirnot", "aba OR none"]),
    ],
)
def test_search_term_is_literal(history, text, is_found):
    add_finished_job(
        history, "job", build_failed_result("input", 'not "a*" %x_z \\ Größe 漢字 ababa'), filename="a.mlir"
    )
    assert list_job_ids(history, text=text) == ["job"] * is_found


def test_a_long_text_in_an_empty_store(history):
    assert list_job_ids(history, text="undeclared value") == []


def test_the_largest_cursor_is_the_first_page(history):
    add_finished_job(history, "job", create_success_result("out"))
    assert list_job_ids(history, before_number=10**18 - 1) == ["job"]
