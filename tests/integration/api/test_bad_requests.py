import http.client
import json

import pytest

JSON = {"Content-Type": "application/json"}


def assert_problem(reply, status, detail):
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert detail in reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({}, "source: Field required"),
        ({"source": 1}, "source: Input should be a valid string"),
        ({"source": "\ud800"}, "source: "),
        ({"source": "", "pipeline": "\ud800"}, "pipeline: "),
        ({"source": "", "\ud800": 1}, "not UTF-8"),
        ({"source": "", "target": "sm_90"}, "target: Extra inputs"),
        ({"source": "", "targets": ["sm_60"]}, "targets.0: unknown target 'sm_60'; choose from sm_75"),
        ({"source": "", "filename": "a\0"}, "filename: must not contain a NUL"),
        ({"source": "", "labels": {"a=b": "c"}}, "labels.a=b"),
        ({"source": "", "options": {"compiler": "gcc"}}, "options.compiler: "),
        ({"source": "", "run": {"args": []}}, "run.entry: Field required"),
        ({"source": "", "run": {"entry": "f", "args": ["\ud800"]}}, "run.args"),
    ],
)
def test_invalid_body_returns_422(server, body, detail):
    assert_problem(server.http.post("/v1/jobs", content=json.dumps(body), headers=JSON), 422, detail)


def test_a_body_that_is_not_json(server):
    assert_problem(server.http.post("/v1/jobs", content="module {}", headers=JSON), 422, "not valid JSON")
    assert_problem(server.http.post("/v1/jobs", content='{"source": ""}'), 422, "Content-Type: application/json")


@pytest.mark.parametrize(
    ("call", "status", "detail"),
    [
        ("GET /v1/jobs/none", 404, "no job 'none'"),
        ("GET /v1/jobs/none/events", 404, "no job 'none'"),
        ("GET /v1/jobs/none/source", 404, "no job 'none'"),
        ("DELETE /v1/jobs/none", 404, "no job 'none'"),
        ("POST /v1/jobs/none/cancel", 404, "no job 'none'"),
        ("POST /v1/jobs/none/replay", 404, "no job 'none'"),
        ("GET /nowhere", 404, "Not Found"),
        ("PUT /v1/passes", 405, "Not Allowed"),
        ("GET /v1/jobs/none?wait=nan", 422, "wait: "),
        ("GET /v1/jobs?cursor=99999999999999999999", 422, "cursor: "),
        ("GET /v1/jobs?label=bare", 422, "label.0: "),
        pytest.param(f"GET /v1/jobs?q={'a' * 513}", 422, "at most 512", id="long q"),
        ("GET /v1/jobs?limit=0", 422, "limit: "),
        ("GET /v1/jobs?since=0001-01-01T00:00:00%2B10:00", 422, "since: "),
        ("GET /v1/jobs?state=failed", 422, "state: Extra inputs"),
        ("POST /v1/compile?emit=sass", 422, "emit: "),
        ("POST /v1/compile?emit=ptx&split_input_file=1", 422, "cannot be split"),
    ],
)
def test_invalid_url_returns_problem_details(server, call, status, detail):
    assert_problem(server.http.request(*call.split()), status, detail)


@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/compile"])
def test_a_long_body_is_refused_before_it_is_sent(server, path):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("POST", path, headers=JSON | {"Content-Length": str((16 << 20) + 1)})
    with connection.getresponse() as reply:
        assert (reply.status, json.load(reply)["status"]) == (413, 413)
    connection.close()


def test_a_long_body_without_a_length_is_refused(server):
    chunks = (b" " * (1 << 20) for _ in range(17))
    assert_problem(server.http.post("/v1/compile", content=chunks), 413, "over the limit of 16777216 bytes")
