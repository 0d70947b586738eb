"""The server's metadata routes: the OpenAPI schema, the pass list and the probes."""

import json
import re

from accforge.passes.manager.table import PASS_LOADERS


def test_every_example_in_the_openapi_schema_works(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    examples = paths["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]["examples"]
    jobs = {name: server.submit(**example["value"]) for name, example in examples.items()}
    assert {job["status"] for job in jobs.values()} == {"succeeded"}
    assert jobs["cubin"]["kernels"]

    text = paths["/v1/compile"]["post"]["requestBody"]["content"]["text/plain"]["example"]
    assert "gpu.func" in server.http.post("/v1/compile", content=text).text


def test_every_reference_in_the_schema_resolves(server):
    schema = server.http.get("/openapi.json").json()
    referenced = set(re.findall(r"#/components/schemas/([\w-]+)", json.dumps(schema)))
    assert "Problem" in referenced
    assert referenced <= set(schema["components"]["schemas"])


def test_the_documentation_page_loads_only_from_the_server(server):
    page = server.http.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert assets
    for asset in assets:
        assert re.match(r"/\w", asset)
        assert server.fetch(asset)


def test_passes(server):
    items = {item["name"]: item for item in server.http.get("/v1/passes").json()["items"]}
    assert {"acc-to-gpu", *PASS_LOADERS} <= set(items)
    assert all(item["summary"] for item in items.values())
    assert "device-type" in [option["name"] for option in items["acc-compute-lowering"]["options"]]


def test_probes(server):
    assert [server.http.get(path).json()["status"] for path in ("/healthz", "/readyz")] == ["ok", "ok"]
