"""revision_0004/ holds two stores that commit 6f3149a wrote with Procrastinate 3.10, and its replies about each job.

Each server was killed with one job running and two queued, so the SQLite store has a write-ahead log.
"""

import hashlib
import json
import lzma
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.jobs import FAST_REQUEST
from support.keys import AuthenticatedClient
from support.postgres import run_query
from support.server import ACCFORGE, Server
from support.store import select_old_fields

FIXTURES = Path(__file__).with_name("revision_0004")
UNFINISHED = ["running", "queued", "queued_keyless"]


def read_fixture(name):
    return lzma.decompress((FIXTURES / f"{name}.xz").read_bytes())


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory):
    data_dir, recorded = tmp_path_factory.mktemp("released"), json.loads(read_fixture(f"{request.param}.json"))
    if request.param == "sqlite":
        for name in ("accforge.db", "accforge.db-wal"):
            (data_dir / name).write_bytes(read_fixture(name))
        store_flag = f"--data-dir={data_dir}"
    else:
        url = request.getfixturevalue("shared_postgres").create_test_database()
        run_query(url, read_fixture("postgresql.sql").decode())
        store_flag = f"--database-url={url}"
    with Server(data_dir, store_flag, "--draft-age=5000w", "--heartbeat-seconds=0.2") as server, ExitStack() as stack:
        clients = {name: AuthenticatedClient(server.url, secret) for name, secret in recorded["keys"].items()}
        for client in clients.values():
            stack.callback(client.http.close)
        ids = {name: entry["job"]["id"] for name, entry in recorded["jobs"].items()}
        yield SimpleNamespace(**recorded, clients=clients | {None: server}, ids=ids, store_flag=store_flag)


def test_finished_jobs_and_their_files_are_unchanged(upgraded):
    for name in upgraded.jobs.keys() - UNFINISHED:
        entry = upgraded.jobs[name]
        client = upgraded.clients[entry["key"]]
        assert select_old_fields(entry["job"], client.job(entry["job"])) == entry["job"]
        for path, digest in entry["sha256"].items():
            assert hashlib.sha256(client.fetch(path)).hexdigest() == digest, path


def test_unfinished_jobs_finish(upgraded):
    entries = (upgraded.jobs[name] for name in UNFINISHED)
    running, queued, keyless = (upgraded.clients[entry["key"]].job(entry["job"]) for entry in entries)
    assert [(job["status"], job["attempts"]) for job in (running, queued, keyless)] == [
        ("succeeded", 2),
        ("succeeded", 1),
        ("succeeded", 1),
    ]
    assert upgraded.clients["team"].fetch(running["kernels"][0]["artifacts"]["cubin"]).startswith(b"\x7fELF")
    assert queued["run"]["results"] == [40]


def test_keys_keep_permissions_and_jobs(upgraded):
    listing = subprocess.check_output([ACCFORGE, "keys", "list", "--json", upgraded.store_flag])
    assert select_old_fields(upgraded.key_list, json.loads(listing)) == upgraded.key_list
    clients, path = upgraded.clients, f"/v1/jobs/{upgraded.ids['run']}"
    statuses = {name: client.http.get(path).status_code for name, client in clients.items()}
    assert statuses == {"team": 200, "shared": 200, "other": 404, "revoked": 401, None: 404}
    assert [clients[name].http.get("/metrics").status_code for name in ("team", "other")] == [200, 403]


@pytest.mark.parametrize(
    ("key", "filters", "expected"),
    [
        ("team", {"label": "build=8"}, ["cached"]),
        ("team", {"label": "név=é"}, ["replay", "succeeded"]),
        ("team", {"q": "UNDECL bad."}, ["failed"]),
        ("other", {"q": "UNDECL bad."}, ["other"]),
        ("team", {"status": "cancelled"}, ["cancelled"]),
        ("team", {"filename": "draft.mlir"}, []),
        ("team", {"filename": "draft.mlir", "drafts": True}, ["draft"]),
        (None, {"pass": "acc-implicit-data", "q": "keyless"}, ["keyless"]),
    ],
)
def test_search_finds_old_jobs(upgraded, key, filters, expected):
    assert upgraded.clients[key].list_job_ids(**filters) == [upgraded.ids[name] for name in expected]


def test_an_old_idempotency_key_returns_its_job(upgraded):
    request, headers = FAST_REQUEST | {"filename": "once.mlir"}, {"Idempotency-Key": "build-9"}
    reply = upgraded.clients["team"].http.post("/v1/jobs", json=request, headers=headers)
    assert reply.json()["id"] == upgraded.ids["idempotent"]


def test_a_result_that_depended_on_an_earlier_job_is_not_served_from_the_cache(upgraded):
    client, old = upgraded.clients["other"], upgraded.jobs["wrongly_accepted"]["job"]
    job = client.submit(**json.loads(client.fetch(f"/v1/jobs/{old['id']}/request")))
    assert (old["status"], job["status"], job["cached"]) == ("succeeded", "failed", False)
