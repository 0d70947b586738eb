import pytest

from support.jobs import COMPILERS, FAST_REQUEST, GPU_MODULE_REQUEST, OPENACC_REQUEST, UNDEFINED_VALUE


def fetch_artifacts(server, job):
    return [{kind: server.fetch(path) for kind, path in kernel["artifacts"].items()} for kernel in job["kernels"]]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(("request_", "source_lang"), [(OPENACC_REQUEST, "openacc"), (GPU_MODULE_REQUEST, None)])
def test_posted_job_produces_cubin(server, request_, source_lang, compiler):
    job = server.submit(**request_, options={"compiler": compiler})
    assert (job["status"], job["failure"], job["run"]) == ("succeeded", None, None), job["log"]
    assert "gpu.func" in job["output"]
    [kernel], [artifacts] = job["kernels"], fetch_artifacts(server, job)
    assert (kernel["source_lang"], kernel["target"], kernel["compiler"]) == (source_lang, "sm_90", compiler)
    assert kernel["registers"] > 0
    assert artifacts["cubin"].startswith(b"\x7fELF")
    assert b"__global__" in artifacts["cuda"]
    assert request_["filename"].encode() in artifacts["ptx"]


def test_the_same_request_gives_the_same_bytes_cached_or_not(server):
    request = OPENACC_REQUEST | {"filename": "same.mlir"}
    first, second = server.submit(**request), server.submit(**request, labels={"try": "2"})
    replay = server.http.post(f"/v1/jobs/{second['id']}/replay?wait=100").json()
    assert [job["cached"] for job in (first, second, replay)] == [False, True, False]
    assert (replay["replay_of"], replay["labels"]) == (second["id"], {"try": "2"})
    for job in (second, replay):
        assert (job["output"], job["diagnostics"]) == (first["output"], first["diagnostics"])
        assert fetch_artifacts(server, job) == fetch_artifacts(server, first) != []


def test_source_and_steps(server):
    source = "// é\r\n" + OPENACC_REQUEST["source"]
    job = server.submit(source=source, pipeline="acc-legalize-serial,acc-implicit-data")
    path = f"/v1/jobs/{job['id']}"
    assert [(step["pass"], step["changed"]) for step in job["steps"]] == [
        ("acc-legalize-serial", False),
        ("acc-implicit-data", True),
    ]
    assert server.fetch(f"{path}/source") == source.encode()
    assert b"acc.copyin" not in server.fetch(f"{path}/steps/0")
    assert server.fetch(f"{path}/steps/1").decode() == job["output"]
    for missing in ("steps/2", "steps/-1", "kernels/0/cubin"):
        assert server.http.get(f"{path}/{missing}").status_code == 404


def test_invalid_ir_is_a_failed_job_in_the_history(server):
    job = server.submit(**UNDEFINED_VALUE)
    [error] = job["diagnostics"]
    assert (job["status"], job["failure"], job["output"]) == ("failed", "input", None)
    assert (error["file"], error["line"], error["column"], error["pass"]) == ("bad.mlir", 2, 10, None)
    assert server.job(job) == job


def test_unknown_pass_suggests_closest_name(server):
    job = server.submit(source="", pipeline="acc-implicit-dta")
    assert job["failure"] == "input"
    assert "acc-implicit-data" in job["diagnostics"][0]["message"]


def test_events_give_each_step_once_and_end_with_the_final_status(server):
    job = server.submit(wait=0, **OPENACC_REQUEST, options={"cache": False})
    live, later = list(server.events(job)), list(server.events(job))
    for events in (live, later):
        assert [data for name, data in events if name == "step"] == server.job(job)["steps"] != []
        assert events[-1] == ("status", {"status": "succeeded", "failure": None})


def test_listing_pages_and_filters(server):
    good = [server.submit(**FAST_REQUEST, labels={"suite": "list", "n": f"={n}"})["id"] for n in range(3)]
    bad = server.submit(**UNDEFINED_VALUE, labels={"suite": "list"})

    def fetch_page(query=""):
        reply = server.http.get(f"/v1/jobs?label=suite=list&{query}").raise_for_status().json()
        return [job["id"] for job in reply["items"]], reply["next"]

    ids, cursor = fetch_page("limit=2")
    assert ids == [bad["id"], good[2]]
    server.submit(**FAST_REQUEST, labels={"suite": "other"})
    assert fetch_page(f"limit=2&cursor={cursor}") == ([good[1], good[0]], None)
    assert fetch_page("label=n==1") == ([good[1]], None)
    assert fetch_page("pass=acc-implicit-data") == fetch_page(f"until={bad['created_at']}") == (good[::-1], None)
    for query in ("status=failed", "filename=bad.mlir", "q=SSA+value", f"since={bad['created_at']}"):
        assert fetch_page(query) == ([bad["id"]], None)


def test_deletion_preserves_job_with_shared_result(server):
    first, second = (server.submit(**GPU_MODULE_REQUEST | {"filename": "delete.mlir"}) for _ in range(2))
    before = fetch_artifacts(server, first)
    assert server.http.delete(f"/v1/jobs/{first['id']}").status_code == 204
    assert server.http.get(f"/v1/jobs/{first['id']}").status_code == 404
    assert server.http.get(first["kernels"][0]["artifacts"]["cubin"]).status_code == 404
    assert fetch_artifacts(server, second) == before


def test_cancel_does_not_change_finished_job(server):
    job = server.submit(**FAST_REQUEST)
    assert server.http.post(f"/v1/jobs/{job['id']}/cancel").json() == job
