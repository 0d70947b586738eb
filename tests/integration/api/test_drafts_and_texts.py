"""Drafts, and the texts and maps that the playground asks for."""

import pytest

from support.jobs import FAST_REQUEST, OPENACC_REQUEST, UNDEFINED_VALUE


def test_a_draft_shares_the_cache_and_is_listed_once_it_is_kept(server):
    request = UNDEFINED_VALUE | {"filename": "drafted.mlir"}
    plain, draft = server.submit(**request), server.submit(**request, draft=True)
    assert (draft["draft"], draft["cached"]) == (True, True)
    assert server.list_job_ids(q="drafted") == [plain["id"]]
    assert server.list_job_ids(q="drafted", drafts=True) == [draft["id"], plain["id"]]

    assert server.http.post(f"/v1/jobs/{draft['id']}/keep").json() == draft | {"draft": False}
    assert server.list_job_ids(q="drafted") == [draft["id"], plain["id"]]
    assert not server.http.post(f"/v1/jobs/{draft['id']}/replay?wait=100").json()["draft"]
    assert server.http.post("/v1/jobs/none/keep").status_code == 404


def test_request_and_version_routes(server):
    submitted = {"source": FAST_REQUEST["source"], "pipeline": "", "files": {"a.f90": "end\n"}, "labels": {"a": "b"}}
    job = server.submit(**submitted)
    request = server.http.get(f"/v1/jobs/{job['id']}/request").json()
    assert submitted.items() <= request.items()
    assert server.submit(**request)["cached"]
    assert server.fetch(f"/v1/jobs/{job['id']}/parsed").decode() == job["output"]
    assert server.http.get("/v1/version").json() == {"version": job["version"]}


@pytest.mark.parametrize("text", ["source", "parsed", "output", "steps/0", "kernels/0/cuda", "kernels/0/ptx"])
def test_each_text_has_a_map_of_its_own_lines(server, text):
    path = f"/v1/jobs/{server.submit(**OPENACC_REQUEST)['id']}"
    actual = server.http.get(f"{path}/{text}/lines").json()
    content = server.http.get(path).json()["output"] if text == "output" else server.fetch(f"{path}/{text}")
    assert actual["files"] == [OPENACC_REQUEST["filename"]]
    assert 0 < max(line for line, _, _ in actual["lines"]) <= len(content.splitlines())


@pytest.mark.parametrize("part", ["parsed", "steps/0/lines", "steps/-1/lines", "kernels/0/cuda/lines"])
def test_a_job_that_did_not_parse_has_no_later_text(server, part):
    assert server.http.get(f"/v1/jobs/{server.submit(**UNDEFINED_VALUE)['id']}/{part}").status_code == 404
