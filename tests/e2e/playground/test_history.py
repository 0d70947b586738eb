"""The history page, and the header of a job's permanent link."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from support.browser import IMAGE, SCRIPT, open_job
from support.jobs import FAST_REQUEST, SLOW_REQUEST, UNDEFINED_VALUE


@pytest.fixture
def suite():
    """Labels that set a test's jobs apart from the others on the shared server."""
    return {"suite": uuid4().hex}


def open_history(page, suite, **parameters):
    page.goto(f"/#/history?{urlencode({'label': 'suite=' + suite['suite'], **parameters})}")


def get_job_links(page):
    return page.get_by_role("table", name="Jobs").locator(".job-name a")


def get_button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def test_each_filter_narrows_list_and_persists_in_url(page, site, suite):
    site.submit(**FAST_REQUEST, filename="first.mlir", labels=suite | {"build": "7"})
    site.submit(**UNDEFINED_VALUE, labels=suite)
    site.submit(**FAST_REQUEST | {"pipeline": "acc-legalize-serial"}, filename="last.mlir", labels=suite)
    site.submit(**FAST_REQUEST, filename="draft.mlir", labels=suite, draft=True)
    all_names = ["last.mlir", "bad.mlir", "first.mlir"]
    open_history(page, suite)
    expect(get_job_links(page)).to_have_text(all_names)

    zone = page.evaluate("new Date().getTimezoneOffset()")
    future_time, past_time = (
        f"{datetime.now(UTC) + timedelta(minutes=shift - zone):%Y-%m-%dT%H:%M}" for shift in (10, -10)
    )
    filters = page.get_by_role("search")
    for name, text, expected_names in [
        ("Search", "undeclared SSA", ["bad.mlir"]),
        ("Search", "first", ["first.mlir"]),
        ("Pass", "acc-legalize-serial", ["last.mlir"]),
        ("File name", "bad.mlir", ["bad.mlir"]),
        ("Since", future_time, []),
        ("Until", past_time, []),
    ]:
        filters.get_by_label(name).fill(text)
        expect(get_job_links(page)).to_have_text(expected_names)
        filters.get_by_label(name).clear()
        expect(get_job_links(page)).to_have_text(all_names)

    filters.get_by_label("Include drafts").check()
    filters.get_by_label("Status").select_option("succeeded")
    filters.get_by_label("Since").fill(past_time)
    expect(get_job_links(page)).to_have_text(["draft.mlir", "last.mlir", "first.mlir"])
    filters.get_by_role("textbox", name="Label").fill("build=7")
    page.keyboard.press("Enter")
    expect(get_job_links(page)).to_have_text(["first.mlir"])

    page.reload()
    expect(get_job_links(page)).to_have_text(["first.mlir"])
    expect(filters.get_by_label("Since")).to_have_value(past_time)
    get_button(filters, "Remove build=7").click()
    expect(get_job_links(page)).to_have_text(["draft.mlir", "last.mlir", "first.mlir"])
    filters.get_by_label("Search").fill("nowhere")
    expect(page.get_by_text("No job matches")).to_be_visible()


def test_two_jobs_from_different_pages_are_compared_oldest_first(page, site, suite):
    jobs = [site.submit(**FAST_REQUEST, filename=f"{number}.mlir", labels=suite) for number in range(5)]
    open_history(page, suite, limit=2)
    page.get_by_label("Select 4.mlir").press("ArrowDown")
    page.keyboard.press("Space")
    expect(get_button(page, "Compare")).to_be_disabled()

    for step, names in [("Older", "21"), ("Older", "0"), ("Newer", "21"), ("Newest", "43"), ("Older", "21")]:
        get_button(page, step).click()
        expect(get_job_links(page)).to_have_text([f"{name}.mlir" for name in names])
    page.get_by_label("Select 1.mlir").check()
    get_button(page, "Compare").click()
    expect(page).to_have_url(re.compile(f"#/compare/{jobs[1]['id']}/{jobs[3]['id']}$"))


def test_deletion_requires_confirmation(page, site, suite):
    kept, deleted = (site.submit(**FAST_REQUEST, filename=name, labels=suite) for name in ("kept.mlir", SCRIPT))
    open_history(page, suite)
    get_button(page, f"Delete {SCRIPT}").click()
    expect(page.get_by_role("dialog", name=f"Delete {SCRIPT}?")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert site.job(deleted)["status"] == "succeeded"

    get_button(page, f"Delete {SCRIPT}").click()
    get_button(page.get_by_role("dialog"), "Delete").click()
    expect(get_job_links(page)).to_have_text(["kept.mlir"])
    assert [site.http.get(f"/v1/jobs/{job['id']}").status_code for job in (kept, deleted)] == [200, 404]


def test_permalink_shows_version_and_replays_on_current_version(page, site, hostile_job):
    page.goto(f"/#/history?{urlencode({'label': f'{SCRIPT}={IMAGE}'})}")
    # The shared store has no job of an older version.
    old = hostile_job | {"version": "0.0.9"}
    page.route(f"**/v1/jobs/{old['id']}", lambda route: route.fulfill(json=old), times=1)
    page.locator(f"a[href='#/jobs/{old['id']}']").filter(has_text=f"{SCRIPT}.mlir").click()

    header = page.get_by_role("region", name="Job", exact=True)
    expect(header).to_contain_text(f"made by 0.0.9 today's is {hostile_job['version']}")
    expect(header.get_by_role("link")).to_have_text(f"{SCRIPT}={IMAGE}")
    get_button(header, "Replay and compare").click()
    expect(page).to_have_url(re.compile(f"#/compare/{old['id']}/"))
    replay = site.job({"id": page.url.rpartition("/")[2]})
    assert (replay["replay_of"], replay["cached"], replay["output"]) == (old["id"], False, old["output"])

    open_job(page, replay)
    expect(header).to_contain_text(f"made by {replay['version']} (today's version)")
    get_button(header, "Delete…").click()
    get_button(page.get_by_role("dialog"), "Delete").click()
    expect(page).to_have_url(re.compile("#/history$"))
    assert site.http.get(f"/v1/jobs/{replay['id']}").status_code == 404


def test_unfinished_jobs_are_cancelled_from_the_list_and_from_their_link(page, site, suite):
    running, queued = (
        site.submit(wait=0, **SLOW_REQUEST, filename=name, labels=suite) for name in ("running", "queued")
    )
    try:
        open_history(page, suite)
        get_button(page, "Cancel queued").click()
        expect(page.get_by_role("row").filter(has_text="cancelled")).to_have_count(1)
        get_job_links(page).last.click()
        header = page.get_by_role("region", name="Job", exact=True)
        get_button(header, "Cancel job").click()
        expect(header).to_contain_text("cancelled")
        assert [site.job(job)["status"] for job in (running, queued)] == ["cancelled", "cancelled"]
    finally:
        for job in (running, queued):
            site.http.post(f"/v1/jobs/{job['id']}/cancel")
