"""A real Chromium against a real server. `PLAYGROUND_DIR` names a build of the page other than `make playground`'s."""

import os

import pytest

from support.browser import XSS_REQUEST, find_chromium, launch_chromium
from support.server import Server


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The server behind `page`."""
    env = {"ACCFORGE_PLAYGROUND_DIR": os.environ.get("PLAYGROUND_DIR", "")}
    with Server(tmp_path_factory.mktemp("playground"), env=env) as running:
        if b"is not built" in running.fetch("/"):
            pytest.skip("the playground is not built: install Node.js and run `make playground`")
        yield running


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright keeps an event loop running, beside which other tests could not start theirs."""
    if find_chromium() is None:
        pytest.skip("chromium is not on PATH")
    with launch_chromium() as running:
        yield running


@pytest.fixture
def page(site, browser):
    """A blank tab of 1280 by 800 pixels. A console error, an exception or a dialog fails the test."""
    context = browser.new_context(
        base_url=site.url, viewport={"width": 1280, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )
    tab = context.new_page()
    tab.errors = []
    tab.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
    tab.on("pageerror", lambda error: tab.errors.append(str(error)))
    tab.on("dialog", lambda dialog: (tab.errors.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    yield tab
    injected = tab.locator("body script, body img[onerror]").count()
    errors = list(tab.errors)
    context.close()
    assert not errors, "\n".join(errors)
    assert injected == 0


@pytest.fixture(scope="session")
def hostile_job(site):
    """A finished job with a kernel, whose file name, symbols and labels hold markup."""
    job = site.submit(**XSS_REQUEST)
    assert job["status"] == "succeeded", job["log"]
    return job
