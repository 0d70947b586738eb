import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from accforge.history.job_history import NotFoundError
from accforge.jobs.request import JobRequest
from accforge.jobs.result import build_failed_result
from accforge.store import tables
from accforge.store.database import StoreError
from accforge.store.migrate import open_database
from accforge.store.records import JobFilter
from support.store import add_finished_job, add_job, add_job_if_cached, count_rows, create_success_result


def test_migrations_match_table_metadata(database):
    with database.begin_read() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": tables.is_in_metadata})
        assert compare_metadata(context, tables.metadata) == []


def test_request_round_trips(history):
    run = {"entry": "f", "args": [2**63 - 1, [0.1, "nan"]], "compare": True}
    request = JobRequest(source="\ufeffa\r\n\0é", labels={"k": "a=b"}, targets=["sm_80"], run=run)
    add_job(history, "a", request)
    assert history.get_request("a") == request
    assert history.get_source("a") == request.source.encode()


def test_blobs_are_deduplicated_and_deleted_with_last_job(history):
    add_finished_job(history, "first", create_success_result("out"), "key", labels={"k": "v"})
    before = count_rows(history)
    assert add_job_if_cached(history, "cached", JobRequest(source="in"), "key")
    add_finished_job(history, "again", create_success_result("out"))
    assert count_rows(history)["blobs"] == before["blobs"]

    history.delete("first")
    history.delete("again")
    assert history.get_job("cached").output == "out"
    history.delete("cached")
    assert set(count_rows(history).values()) == {0}
    with pytest.raises(NotFoundError):
        history.delete("cached")


@pytest.mark.parametrize(
    ("failure", "is_cached"), [("input", True), ("unsupported", True), ("limit", False), ("internal", False)]
)
def test_only_repeatable_failures_are_cached(history, failure, is_cached):
    add_finished_job(history, "first", build_failed_result(failure, "no\0"), "key")
    assert add_job_if_cached(history, "second", JobRequest(source="in"), "key") == is_cached
    assert count_rows(history)["jobs"] == 1 + is_cached


def test_job_finishes_once(history):
    add_finished_job(history, "done", create_success_result("first"))
    history.finish("done", create_success_result("second"), None)
    history.cancel("done")
    assert (history.get_job("done").status, history.get_job("done").output) == ("succeeded", "first")

    add_job(history, "stopped", JobRequest(source="in"))
    history.cancel("stopped")
    assert history.start("stopped") is None
    history.finish("stopped", create_success_result("late"), None)
    assert (history.get_job("stopped").status, history.get_job("stopped").output) == ("cancelled", None)


def test_unfinished_jobs_are_queued_again_in_order(history):
    add_finished_job(history, "done", create_success_result("out"))
    for job_id in ("running", "queued"):
        add_job(history, job_id, JobRequest(source="in"))
    history.start("running")
    assert [job.id for job in history.requeue_unfinished()] == ["running", "queued"]
    assert history.get_job("running").status == "queued"


def test_filters(history):
    add_finished_job(
        history,
        "a",
        create_success_result("1", "cse", "100% Parallel"),
        filename="one.mlir",
        labels={"x": "1", "y": "2"},
    )
    between = datetime.now(UTC).astimezone(timezone(timedelta(hours=-7)))
    add_finished_job(history, "b", build_failed_result("input", "1000 errors"), filename="two.mlir", labels={"x": "1"})

    def list_ids(**filters):
        return "".join(job.id for job in history.list_jobs(JobFilter(**filters), 10).items)

    assert list_ids() == "ba"
    assert list_ids(status="failed") == "b"
    assert (list_ids(pass_name="cse"), list_ids(pass_name="acc-to-gpu"), list_ids(pass_name="acc-to")) == (
        "a",
        "ba",
        "",
    )
    assert list_ids(filename="one.mlir") == "a"
    assert (
        list_ids(labels=[("x", "1")]),
        list_ids(labels=[("x", "1"), ("y", "2")]),
        list_ids(labels=[("x", "2")]),
    ) == ("ba", "a", "")
    assert (list_ids(text="100%"), list_ids(text="parallel ONE"), list_ids(text="parallel two")) == ("a", "a", "")
    assert (list_ids(since=between), list_ids(until=between)) == ("b", "a")


def test_a_newer_store_is_refused_untouched(tmp_path):
    path = tmp_path / "newer.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('x')")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="written by a newer accforge"):
        open_database(f"sqlite:///{path}")
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / "notes").write_text("These are my notes.\n" * 50)
    with pytest.raises(StoreError, match="not a database"):
        open_database(f"sqlite:///{tmp_path}/notes")


@pytest.mark.parametrize("url", ["nonsense", "mysql:///db", "sqlite://", "postgresql://a:b@localhost:port/db"])
def test_a_bad_url_is_refused(url):
    with pytest.raises(StoreError, match="URL"):
        open_database(url)
