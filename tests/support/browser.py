"""Driving the playground with Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

# Chromium would render its address bar's pop-ups for every test, which costs more than most tests do.
_FLAGS = ["--disable-gpu", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"]

SCRIPT = "<script>alert(1)</script>"
IMAGE = "<img src=x onerror=alert(2)>"
XSS_REQUEST = {
    "source": f"""\
func.func @"{SCRIPT}"(%a: memref<8xf32>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  acc.parallel {{
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {{
      %x = memref.load %a[%i] : memref<8xf32>
      %square = arith.mulf %x, %x : f32
      memref.store %square, %a[%i] : memref<8xf32>
      acc.yield
    }} attributes {{independent = [#acc.device_type<none>]}}
    acc.yield
  }}
  return
}}
""",
    "filename": f"{SCRIPT}.mlir",
    "targets": ["sm_90"],
    "labels": {SCRIPT: IMAGE},
}


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


def open_job(page, job, tab="Code"):
    """Follows the job's permanent link."""
    page.goto(f"/#/jobs/{job['id']}?tab={tab.lower()}")
    expect(page.get_by_role("tab", name=tab, selected=True)).to_be_visible()
    expect(page.locator(f"[data-job='{job['id']}']")).to_be_visible()


def get_text_view(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def get_highlighted_lines(page, name):
    return get_text_view(page, name).locator(".cm-followed")


def click_line(page, name, text):
    """Clicks the first line that holds `text`, among those that the view has drawn."""
    get_text_view(page, name).locator(".cm-line", has_text=text).first.click(position={"x": 20, "y": 8})


def replace_editor_text(editor, text):
    """Unlike `fill`, selects as a user does, so that CodeMirror knows of the selection."""
    editor.press("Control+a")
    editor.page.keyboard.insert_text(text)


def sign_in(page, key, persistent=False):
    page.get_by_label("Remember it in this browser").set_checked(persistent)
    page.get_by_role("textbox", name="API key").fill(key)
    page.get_by_role("dialog").get_by_role("button", name="Sign in").click()


def ignore_http_errors(page, status):
    """Removes the console errors that Chromium logs for replies with `status`."""
    page.errors[:] = [error for error in page.errors if f"status of {status}" not in error]
