"""The kernel table, the run form, its results and the timeline."""

import json
import re

from playwright.sync_api import expect

from support.browser import SCRIPT, XSS_REQUEST, open_job
from support.jobs import GPU_MODULE_REQUEST

# `create` never copies `cells` back, and the last store is out of bounds when `at` is.
MISSING_COPYOUT = """\
func.func @forget(%cells: memref<?xi32>, %at: index, %big: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %device = acc.create varPtr(%cells : memref<?xi32>) -> memref<?xi32> {name = "cells"}
  acc.serial dataOperands(%device : memref<?xi32>) {
    memref.store %seven, %device[%c0] : memref<?xi32>
    acc.yield
  }
  acc.delete accPtr(%device : memref<?xi32>) {dataClause = #acc<data_clause acc_create>, name = "cells"}
  %old = memref.load %cells[%at] : memref<?xi32>
  %step = arith.extsi %old : i32 to i64
  %next = arith.addi %big, %step : i64
  return %next : i64
}
"""


def get_field(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def get_value_region(page, name):
    return page.get_by_role("region", name=f"Value of {name}", exact=True)


def get_event_rows(page):
    return page.get_by_role("table", name="Copies and launches").locator("tbody tr")


def test_the_table_shows_each_kernel_and_downloads_its_files(page, site, hostile_job):
    (kernel,) = hostile_job["kernels"]
    open_job(page, hostile_job, "Kernels")

    row = page.get_by_role("table", name="Kernels").locator("tbody tr")
    expect(row.get_by_role("rowheader")).to_contain_text(SCRIPT)
    grid, block = (str(kernel["launch"][part][0] or "?") for part in ("grid", "block"))
    expect(row.get_by_role("cell")).to_have_text(
        ["openacc", "sm_90", grid, block, str(kernel["registers"]), "0 B", "0 B"]
    )
    symbol = json.loads(site.fetch(kernel["artifacts"]["manifest"]))["symbol"]
    expect(page.get_by_role("region", name="Manifest")).to_contain_text(symbol)

    for kind, suffix in {"cuda": "cu", "ptx": "ptx", "cubin": "cubin", "manifest": "json"}.items():
        with page.expect_download() as started:
            row.get_by_role("button", name=f"Download {kind}").press("Enter")
        assert re.fullmatch(rf"\w+\.sm_90\.{suffix}", started.value.suggested_filename)
        assert started.value.path().read_bytes() == site.fetch(kernel["artifacts"][kind])


def test_a_job_without_a_target_offers_one(page, site):
    open_job(page, site.submit(**GPU_MODULE_REQUEST | {"targets": []}), "Kernels")
    page.get_by_role("button", name="Compile for sm_90").click()
    expect(page.get_by_role("table", name="Kernels").get_by_role("rowheader")).to_contain_text("fill")


def test_a_run_marks_what_changed_and_lists_its_copies_and_launches(page, hostile_job):
    open_job(page, hostile_job, "Run")
    expect(page.get_by_role("combobox", name="Entry")).to_have_text(SCRIPT)
    expect(page.get_by_role("group", name="Argument a")).to_contain_text("memref<8xf32>")
    assert json.loads(get_field(page, "a").input_value()) == hostile_job["entries"][0]["arguments"][0]["example"]

    get_field(page, "a").fill("[1, 2]")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(get_field(page, "a")).to_be_focused()
    expect(get_field(page, "a")).to_have_accessible_description("Must have 8 elements in dimension 1, but has 2.")

    get_field(page, "a").fill("[0, 1, 2, 3, -4, 0.5, nan, 1]")
    page.keyboard.press("Enter")
    expect(get_value_region(page, "a").get_by_role("cell")).to_have_text(["0", "1", "4", "9", "16", "0.25", "nan", "1"])
    expect(get_value_region(page, "a").locator("mark")).to_have_text(["4", "9", "16", "0.25"])
    page.get_by_role("button", name="Only changes").click()
    expect(get_value_region(page, "a").get_by_role("row").first).to_have_text("[2]2 →4")

    expect(get_event_rows(page)).to_have_text(
        [re.compile(text) for text in ("To devicea32 B", f"Launch{re.escape(SCRIPT)}.*grid 1 block", "To hosta32 B")]
    )
    get_event_rows(page).nth(1).get_by_role("button").click()
    expect(page.get_by_role("status", name="Followed line")).to_contain_text(".mlir:5")


def test_a_run_shows_a_difference_exact_integers_and_a_fault(page, site):
    open_job(page, site.submit(source=MISSING_COPYOUT, filename="forget.mlir"), "Run")
    page.get_by_role("button", name="Fill…").click()
    page.get_by_label("Size of dimension 1").fill("20000")
    page.get_by_role("button", name="Fill", exact=True).click()
    get_field(page, "at").fill("2")
    get_field(page, "big").fill(str(2**62 + 1))
    page.get_by_label("Compare with a sequential run").check()
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.get_by_role("combobox", name="Device").select_option("emulator")
        get_field(page, "Seed").fill("7")
        page.keyboard.press("Enter")
    args = [list(range(20000)), 2, 2**62 + 1]
    run = {"entry": "forget", "args": args, "device": "emulator", "compare": True, "seed": 7}
    assert sent.value.post_data_json["run"] == run

    expect(get_value_region(page, "result")).to_contain_text(str(2**62 + 3))
    expect(page.get_by_role("region", name="Results")).to_contain_text("first in cells[0]: 0 here, 7 there")
    expect(get_value_region(page, "cells")).to_contain_text("unchanged")
    get_value_region(page, "cells").get_by_role("slider").press("End")
    expect(get_value_region(page, "cells").get_by_role("cell").last).to_have_text("19999")

    page.get_by_label("Compare with a sequential run").uncheck()
    get_field(page, "at").fill("20000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert").filter(has_text="The run failed")).to_contain_text("forget.mlir:10")


def test_a_long_timeline_is_summed_and_paged(page, hostile_job):
    """The response is mocked with synthetic events, because real timings are not deterministic."""
    common_fields = {"name": SCRIPT, "file": XSS_REQUEST["filename"], "seconds": 1e-4, "grid": None, "block": None}
    kinds = [{"kind": "to_device", "bytes": 1024, "line": 5}, {"kind": "to_host", "bytes": 512, "line": 7}]
    timeline = [common_fields | kinds[index % 2] | {"start": index / 1000} for index in range(10_000)]
    run = {"device": "emulator", "results": [], "args": [], "launches": [], "stdout": SCRIPT, "timeline": timeline}
    run["timeline_truncated"] = True
    page.route(f"**/v1/jobs/{hostile_job['id']}", lambda route: route.fulfill(json=hostile_job | {"run": run}))
    open_job(page, hostile_job, "Run")

    expect(page.get_by_role("region", name="Standard output").locator("pre")).to_have_text(SCRIPT)
    expect(page.get_by_text("Only the first 10,000 events")).to_be_visible()
    totals = page.get_by_role("table", name="Totals").locator("tbody tr")
    expect(totals.get_by_role("cell")).to_contain_text(["5,000", "4.9 MiB", "500 ms", "5,000", "2.4 MiB", "500 ms"])
    expect(get_event_rows(page)).to_have_count(25)
    totals.first.locator("svg").click()
    expect(get_event_rows(page).first).to_contain_text(re.compile(r"^(49|50)\d\d\.000 ms"))
    page.get_by_role("region", name="Timeline").get_by_role("slider").press("End")
    page.get_by_label("Zoom to the page").check()
    expect(page.get_by_role("table", name="Totals").locator("tfoot")).to_have_text("9975.000 ms9999.100 ms")
    page.get_by_label("Sum by source line").check()
    expect(get_event_rows(page)).to_have_text([re.compile(r"^5,000.*4\.9 MiB.*:5$"), re.compile(r"2\.4 MiB.*:7$")])


def test_arguments_load_from_file_and_persist_across_reload(page, site):
    open_job(page, site.submit(source=MISSING_COPYOUT), "Run")
    get_field(page, "at").fill("2")
    page.get_by_role("button", name="Fill…").click()
    page.get_by_label("or JSON from").set_input_files(
        {"name": "cells.json", "mimeType": "application/json", "buffer": b"[4,\n 5,\n 6]\n"}
    )
    expect(get_field(page, "cells")).to_have_value("[4, 5, 6]")
    page.reload()
    expect(get_field(page, "cells")).to_have_value("[4, 5, 6]")
    expect(get_field(page, "at")).to_have_value("2")
