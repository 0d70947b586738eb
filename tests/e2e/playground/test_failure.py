"""When a pass fails, and the exports."""

import subprocess

import pytest
from playwright.sync_api import expect

from support.browser import SCRIPT, XSS_REQUEST, open_job
from support.tools import ROOT

NESTED_GANGS = (ROOT / "examples" / "nested_gangs.mlir").read_text()


@pytest.fixture(scope="module")
def failed_job(site):
    return site.submit(**{**XSS_REQUEST, "source": NESTED_GANGS.replace("@clear", f'@"{SCRIPT}"')})


def copy_to_clipboard(page):
    page.evaluate("navigator.clipboard.writeText('')")
    page.get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_text("Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_failure_tab_shows_pass_input_and_reproducer(page, site, failed_job):
    failed = failed_job["failed_step"]
    error = next(item for item in failed_job["diagnostics"] if item["severity"] == "error")
    open_job(page, failed_job, "Failure")
    summary = page.get_by_role("region", name="Failed pass")
    expect(summary.get_by_role("heading")).to_have_text(f"{failed['pass']} failed")
    expect(summary).to_contain_text(f"{XSS_REQUEST['filename']}:{error['line']}:{error['column']}")
    expect(summary).to_contain_text(error["message"])

    last_good = page.get_by_label(f"After {len(failed_job['steps'])}. {failed_job['steps'][-1]['pass']}")
    expect(last_good).to_contain_text("acc.copyin")
    expect(last_good).to_contain_text(SCRIPT)

    page.get_by_role("button", name="Reproducer").click()
    reproducer = copy_to_clipboard(page)
    assert failed["pass"] in reproducer
    again = site.submit(source=reproducer, pipeline=failed["pipeline"])
    assert (again["steps"], again["diagnostics"][0]["message"]) == ([], error["message"])

    page.get_by_role("tab", name="Passes").click()
    page.get_by_role("listbox", name="Steps").press("End")
    expect(page.locator(".step[aria-selected=true]")).to_have_text(f"{failed['pass']}failed")
    expect(summary).to_contain_text(error["message"])


def test_a_job_is_exported_as_curl_and_as_a_filecheck_test(page, site, hostile_job):
    open_job(page, hostile_job, "Export")
    reply = subprocess.run(["sh"], input=copy_to_clipboard(page), capture_output=True, text=True, check=True).stdout
    assert '"status":"succeeded"' in reply
    assert XSS_REQUEST["filename"] in reply

    page.get_by_role("button", name="FileCheck test").click()
    expect(page.get_by_role("textbox", name="FileCheck test")).to_contain_text("// RUN:")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_bytes() == site.fetch(f"/v1/jobs/{hostile_job['id']}/export/filecheck")


def test_unparsable_input_shows_instructions(page, site, hostile_job):
    job = site.submit(source="func.func @broken(")
    open_job(page, job, "Passes")
    expect(page.get_by_text("No pass ran")).to_be_visible()
    page.goto(f"/#/compare/{hostile_job['id']}/{job['id']}")
    expect(page.get_by_role("table", name="Other differences")).to_contain_text(job["diagnostics"][0]["message"])
    expect(page.get_by_text("One side is the input as written")).to_be_visible()
