"""revision_0001/ holds a store that the release with that revision wrote, and what its server replied about each job.

That server was killed with one job running and one queued.
"""

import hashlib
import json
import lzma
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import MetaData, make_url, select

from accforge.history.job_history import History
from accforge.store import migrate
from accforge.store.database import Database
from support.jobs import FAST_REQUEST
from support.server import Server, wait_until
from support.store import count_rows, list_job_ids, select_old_fields

FIXTURE_DIRECTORY = Path(__file__).with_name("revision_0001")
REPLIES = json.loads(lzma.decompress((FIXTURE_DIRECTORY / "replies.json.xz").read_bytes()))
IDS = {name: reply["job"]["id"] for name, reply in REPLIES.items()}
FINISHED = ["succeeded", "failed", "cached", "run", "cancelled"]


def extract_database(directory):
    (directory / "accforge.db").write_bytes(lzma.decompress((FIXTURE_DIRECTORY / "accforge.db.xz").read_bytes()))
    return f"sqlite:///{directory}/accforge.db"


def copy_to_postgresql(sqlite_url, postgres):
    """Copy the rows at revision 0001 into a database of an unprivileged user, and return its URL."""
    with closing(Database(postgres)) as admin, admin.engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("CREATE USER plain")
        connection.exec_driver_sql("CREATE DATABASE upgraded OWNER plain")
    url = make_url(postgres).set(username="plain", database="upgraded").render_as_string()
    with closing(Database(sqlite_url)) as old, closing(Database(url)) as new:
        migrate.upgrade_schema(new, "0001")
        schema = MetaData()
        with old.begin_read() as source, new.begin_write() as target:
            schema.reflect(source)
            for table in schema.sorted_tables:
                if table.name != "alembic_version":
                    target.execute(table.insert(), source.execute(select(table)).mappings().all())
    return url


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_migrated_jobs_are_intact_searchable_and_deletable(kind, tmp_path, request, monkeypatch):
    monkeypatch.setattr("accforge.store.search_index.BLOCK_SIZE", 4)
    url = extract_database(tmp_path)
    if kind == "postgresql":
        url = copy_to_postgresql(url, request.getfixturevalue("postgres"))
    migrate.open_database(url).close()
    with closing(migrate.open_database(url)) as database:
        history = History(database)
        for old in (reply["job"] for reply in REPLIES.values()):
            assert select_old_fields(old, history.get_job(old["id"]).model_dump(mode="json")) == old
        assert list_job_ids(history) == list(reversed(IDS.values()))
        assert list_job_ids(history, text="UNDECL bad.") == list_job_ids(history, status="failed") == [IDS["failed"]]
        assert list_job_ids(history, text="gang", pass_name="acc-implicit-data") == [IDS["cached"], IDS["succeeded"]]
        assert list_job_ids(history, labels=[("build", "8")]) == [IDS["cached"]]
        assert list_job_ids(history, text="waiting") == [IDS["queued"]]
        for job_id in IDS.values():
            history.delete(job_id)
        assert set(count_rows(history).values()) == {0}


@pytest.fixture(scope="module")
def upgraded_server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    extract_database(directory)
    with Server(directory, "--max-drafts=1", "--prune-seconds=0.1") as server:
        yield server


def test_every_old_source_step_and_artifact_is_served(upgraded_server):
    for name in FINISHED:
        for path, digest in REPLIES[name]["sha256"].items():
            assert hashlib.sha256(upgraded_server.fetch(path)).hexdigest() == digest, path
    get, old = upgraded_server.http.get, f"/v1/jobs/{IDS['run']}"
    assert get(f"{old}/request").json()["run"]["args"] == [3]
    assert get(f"{old}/steps/0/lines").json() == {"files": [], "lines": []}
    assert get(f"{old}/parsed").status_code == 404


@pytest.mark.parametrize("name", ["running", "queued"])
def test_unfinished_migrated_job_completes_and_is_indexed(upgraded_server, name):
    job = upgraded_server.job(REPLIES[name]["job"])
    assert upgraded_server.list_job_ids(q=job["filename"], status="succeeded") == [IDS[name]]


def test_automatic_pruning_deletes_drafts_but_no_migrated_job(upgraded_server):
    _, last = (upgraded_server.submit(**FAST_REQUEST, draft=True)["id"] for _ in range(2))
    wait_until(lambda: upgraded_server.list_job_ids(drafts=True) == [last, *reversed(IDS.values())])
