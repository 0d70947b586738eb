"""Every route requires authentication, and no route exposes one key's data to another key."""

import re
from itertools import product

import pytest
from fastapi.routing import iter_route_contexts

from accforge.api.main import create_app
from accforge.config.settings import Settings
from accforge.history.job_history import History
from support.jobs import FAST_REQUEST, GPU_MODULE_REQUEST, SLOW_REQUEST, UNDEFINED_VALUE, generate_addition_chain

PUBLIC_ROUTES = {"/", "/assets/{name}", "/docs", "/openapi.json", "/healthz", "/readyz", "/static-offline-docs/{name}"}
UNKNOWN_JOB_ID = "0" * 32
RUN = {"source": generate_addition_chain(1), "pipeline": "", "run": {"entry": "f", "args": [2]}}
# A route with another parameter fails these tests until it has a value here.
PATH_PARAMETER_VALUES = {
    "index": ["0"],
    "text": ["source", "parsed", "output"],
    "kind": ["cuda", "ptx", "cubin", "manifest", "curl", "filecheck", "reproducer"],
    "language": ["mlir"],
    "compiler_id": ["accforge"],
    "name": ["swagger-ui.css"],
}


@pytest.fixture(scope="session")
def routes(guarded):
    """The method and the path template of each route. A mount has no methods."""
    app = create_app(Settings(), History(guarded.database))
    route_list = []
    for route in iter_route_contexts(app.routes):
        route_list += (
            [(method, route.path) for method in route.methods] if route.methods else [("GET", f"{route.path}/{{name}}")]
        )
    assert len(route_list) > 35
    return route_list


def expand_path_template(template, job_id):
    names = re.findall(r"\{(\w+)\}", template)
    choices = product(*((PATH_PARAMETER_VALUES | {"job_id": [job_id]})[name] for name in names))
    return [template.format(**dict(zip(names, choice, strict=True))) for choice in choices]


def test_only_public_routes_respond_without_key(guarded, routes):
    public_routes = set()
    for method, template in [*routes, ("GET", "/not-yet-a-route"), ("POST", "/docs"), ("GET", "/healthz%0A")]:
        reply = guarded.http.request(method, expand_path_template(template, UNKNOWN_JOB_ID)[0])
        if reply.status_code == 401:
            assert reply.headers["www-authenticate"].startswith("Bearer")
        else:
            public_routes.add((method.replace("HEAD", "GET"), template))
    assert public_routes == {("GET", template) for template in PUBLIC_ROUTES}


def test_job_of_other_key_looks_unknown_on_every_route(guarded, routes):
    owner, other = guarded.create_client(), guarded.create_client(may_run=True, may_monitor=True)
    job = owner.submit(**GPU_MODULE_REQUEST | {"pipeline": "cse"}, draft=True)
    job_routes = sorted((route for route in routes if "{job_id}" in route[1]), key=lambda route: route[0] == "DELETE")
    for method, template in job_routes:
        for path in expand_path_template(template, job["id"]):
            reply, unknown = (other.http.request(method, x) for x in (path, path.replace(job["id"], UNKNOWN_JOB_ID)))
            assert reply.status_code == unknown.status_code in (404, 422), path
            assert reply.text.replace(job["id"], UNKNOWN_JOB_ID) == unknown.text
    assert owner.job(job) == job
    for method, template in job_routes:  # The same requests work for the owner, so the 404s above mean something.
        assert any(owner.http.request(method, path).is_success for path in expand_path_template(template, job["id"])), (
            template
        )


def test_no_other_route_leaks_job_of_other_key(guarded, routes):
    owner, other = guarded.create_client(), guarded.create_client(may_monitor=True)
    job = owner.submit(**UNDEFINED_VALUE | {"filename": "classified.mlir"}, labels={"project": "classified"})
    for method, template in routes:
        if method == "GET" and "{job_id}" not in template and template not in PUBLIC_ROUTES:
            text = other.http.get(expand_path_template(template, UNKNOWN_JOB_ID)[0]).text
            assert not [word for word in (job["id"], owner.id, "classified") if word in text], template
    filters = {"q": "classified", "filename": "classified.mlir", "label": "project=classified", "status": "failed"}
    for name, value in (filters | {"drafts": True, "since": "2000-01-01T00:00:00", "cursor": "999999"}).items():
        assert (owner.list_job_ids(**{name: value}), other.list_job_ids(**{name: value})) == ([job["id"]], [])


def test_running_job_of_other_key_cannot_be_awaited_or_cancelled(guarded):
    owner, other = guarded.create_client(), guarded.create_client()
    job = owner.submit_and_wait_for_step(SLOW_REQUEST)
    path = f"/v1/jobs/{job['id']}"
    try:
        for method, tail in (("GET", "?wait=1000"), ("GET", "/events"), ("POST", "/cancel"), ("DELETE", "")):
            assert other.http.request(method, path + tail).status_code == 404
        assert other.list_job_ids(status="running") == []
        assert owner.job(job, wait=0)["status"] == "running"
    finally:
        owner.http.delete(path)


@pytest.mark.parametrize("path", ["/v1/jobs?wait=100", "/v1/compile?pipeline=cse", "/api/compiler/accforge/compile"])
def test_cache_and_idempotency_keys_are_scoped_to_api_key(guarded, path):
    def submit_job(client, idempotency_key):
        body = (
            {"json": {"source": generate_addition_chain(2)}}
            if "jobs" in path
            else {"content": generate_addition_chain(2)}
        )
        reply = client.http.post(path, headers={"Idempotency-Key": idempotency_key}, **body).raise_for_status()
        return client.job({"id": reply.headers.get("accforge-job") or reply.json()["id"]})

    one, other = guarded.create_client(), guarded.create_client()
    first, others = submit_job(one, "a"), submit_job(other, "a")
    assert submit_job(one, "a") == first
    assert (first["cached"], others["cached"], submit_job(one, "b")["cached"]) == (False, False, True)
    # A worker recomputed the result, so neither the response time nor `cached` leaks the other key's job.
    assert others["id"] != first["id"] and others["steps"] != first["steps"]


@pytest.mark.parametrize("limit", [{"older_than": 0}, {"max_size": 0}])
def test_pruning_ignores_jobs_of_other_keys(guarded, limit):
    owner, other = guarded.create_client(), guarded.create_client()
    # The store keeps equal texts once, which must not show in the size.
    retained_job = owner.submit(**FAST_REQUEST)
    other.submit(**FAST_REQUEST)
    assert other.http.post("/v1/jobs/prune", json=limit).json() == {"deleted": 1, "size": 0}
    assert (owner.job(retained_job), owner.fetch(f"/v1/jobs/{retained_job['id']}/source").decode()) == (
        retained_job,
        FAST_REQUEST["source"],
    )


def test_run_permission_is_required_for_submit_and_replay(guarded):
    runner = guarded.create_client(may_run=True)
    compiler = guarded.create_client(share_with=runner.id)
    job = runner.submit(**RUN)
    assert job["status"] == "succeeded", job["log"]
    for refused in (compiler.http.post("/v1/jobs", json=RUN), compiler.http.post(f"/v1/jobs/{job['id']}/replay")):
        assert (refused.status_code, "--run" in refused.json()["detail"]) == (403, True)
    assert compiler.list_job_ids() == [job["id"]]


def test_metrics_require_monitor_permission_but_workers_do_not(guarded):
    plain, monitor = guarded.create_client(), guarded.create_client(may_monitor=True)
    assert [plain.http.get(path).status_code for path in ("/v1/workers", "/metrics", "/metrics%0A")] == [200, 403, 403]
    assert b"accforge_jobs_queued" in monitor.fetch("/metrics")
