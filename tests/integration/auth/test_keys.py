"""`accforge keys` beside a running server, and what a server asks for before it starts."""

import json
import lzma

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from accforge.cli.main import app
from accforge.executor.job import execute_job
from accforge.history.job_history import History
from accforge.jobs.request import JobRequest
from accforge.store.location import build_sqlite_url
from accforge.store.migrate import open_database
from accforge.store.records import JobFilter
from accforge.store.tables import api_keys
from support.jobs import FAST_REQUEST
from support.keys import AuthenticatedClient
from support.store import add_job
from support.tools import ROOT


def run_keys_command(*arguments, status=0):
    result = CliRunner().invoke(app, ["keys", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_key_lifecycle_create_revoke_and_rotate(guarded):
    store = guarded.store_flags
    old = AuthenticatedClient(
        guarded.url, run_keys_command("create", "farm", "--run", "--rate-limit=500", *store).stdout.strip()
    )
    job = old.submit(**FAST_REQUEST)
    table, listed = run_keys_command("list", *store).stdout, run_keys_command("list", "--json", *store).stdout
    assert table.splitlines()[-1].split()[:5] == [old.id, "farm", "compile,run", "500/min", old.id]
    assert json.loads(listed)["items"][-1]["revoked_at"] is None
    with guarded.database.begin_read() as connection:
        assert old.secret[-20:] not in table + listed + str(connection.execute(select(api_keys)).all())

    assert old.list_job_ids() == [job["id"]]
    assert "is revoked" in run_keys_command("revoke", old.id, *store).stdout
    assert old.http.get("/v1/jobs").status_code == 401
    assert "is revoked" in run_keys_command("adopt", old.id, *store, status=1).stderr
    new = AuthenticatedClient(
        guarded.url, run_keys_command("create", "farm", f"--share-with={old.id}", *store).stdout.strip()
    )
    assert new.list_job_ids() == [job["id"]]


def test_nearly_valid_key_is_rejected(guarded):
    client, other = guarded.create_client(), guarded.create_client()
    secret = client.secret
    stored = guarded.keys.find(client.id).secret_hash
    wrong = [secret[:-1], secret + "0", secret.replace(client.id, other.id), secret[:-64] + stored, client.id, "é"]
    for header in (*(f"Bearer {text}" for text in wrong), secret, f"Basic {secret}", "Bearer"):
        assert guarded.http.get("/v1/jobs", headers={"Authorization": header.encode()}).status_code == 401
    assert guarded.http.get("/v1/jobs", headers={"Authorization": f"bearer {secret}"}).status_code == 200


def test_a_key_adopts_the_jobs_made_without_one(guarded):
    history, request = History(guarded.database), JobRequest(**FAST_REQUEST, filename="legacy.mlir")
    add_job(history, "a" * 32, request)
    history.start("a" * 32)
    history.finish("a" * 32, execute_job(request), None)
    created = run_keys_command("create", "heir", *guarded.store_flags)
    adopter = AuthenticatedClient(guarded.url, created.stdout.strip())
    assert f"accforge keys adopt {adopter.id}" in created.stderr
    assert adopter.list_job_ids() == []
    assert "Gave 1 job " in run_keys_command("adopt", adopter.id, *guarded.store_flags).stdout
    assert adopter.list_job_ids() == adopter.list_job_ids(q="legacy") == ["a" * 32]
    assert guarded.create_client().list_job_ids() == []


def test_migrated_jobs_are_accessible_after_adoption(tmp_path):
    released = ROOT / "tests/integration/store/revision_0001"
    (tmp_path / "accforge.db").write_bytes(lzma.decompress((released / "accforge.db.xz").read_bytes()))
    replies = json.loads(lzma.decompress((released / "replies.json.xz").read_bytes()))
    key_id = run_keys_command("create", "team", f"--data-dir={tmp_path}").stdout.split("_")[1]
    run_keys_command("adopt", key_id, f"--data-dir={tmp_path}")
    database = open_database(build_sqlite_url(tmp_path))
    visible_jobs = History(database).scope_to_owner(key_id).list_jobs(JobFilter(), 100).items
    database.close()
    assert {job.id for job in visible_jobs} == {reply["job"]["id"] for reply in replies.values()}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["create", "\x1b[2J"], 2, "printable"),
        (["create", "a", "--share-with=0123456789ab"], 1, "there is no key 0123456789ab"),
        (["revoke", "first"], 1, "12 hexadecimal digits"),
        (["list", "--data-dir=no-such-directory"], 1, "there is no store in no-such-directory"),
    ],
)
def test_invalid_arguments_are_reported(guarded_sqlite, arguments, status, message):
    command, *rest = arguments
    assert message in run_keys_command(command, *guarded_sqlite.store_flags, *rest, status=status).stderr
