"""Live editing: the editor, the pipeline field, drafts, files and examples."""

import json
import re

from playwright.sync_api import expect

from support.browser import IMAGE, SCRIPT, XSS_REQUEST, get_text_view, open_job, replace_editor_text
from support.jobs import UNDEFINED_VALUE, generate_addition_chain
from support.tools import ROOT

EXAMPLES = ROOT / "examples"


def submit_and_open_job(page, site, **request):
    job = site.submit(**{"source": generate_addition_chain(1), "pipeline": ""} | request)
    open_job(page, job)
    return job


def list_jobs_by_filename(site, filename, **filters):
    return site.http.get("/v1/jobs", params={"filename": filename, **filters}).json()["items"]


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def drop_files(page, files):
    transfer = page.evaluate_handle(
        """files => {
          const transfer = new DataTransfer();
          for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
          return transfer;
        }""",
        files,
    )
    get_text_view(page, "Input IR").dispatch_event("drop", {"dataTransfer": transfer})


def test_typing_compiles_drafts_and_only_saving_adds_to_the_history(page, site):
    original = submit_and_open_job(page, site, filename="typed.mlir")
    editor = get_text_view(page, "Input IR")
    expect(editor.locator(".tok-propertyName", has_text="arith.addi")).to_be_visible()

    replace_editor_text(editor, UNDEFINED_VALUE["source"])
    expect(editor.locator(".cm-lintRange-error")).to_have_text("%x")
    expect(editor.locator(".lens-error")).to_contain_text("undeclared")
    expect(get_text_view(page, "IR")).to_contain_text("arith.addi")

    replace_editor_text(editor, generate_addition_chain(1).replace("addi", "muli"))
    expect(get_text_view(page, "IR")).to_contain_text("arith.muli")
    expect(editor.locator(".lens-error")).to_have_count(0)
    assert [job["id"] for job in list_jobs_by_filename(site, "typed.mlir")] == [original["id"]]

    page.reload()
    expect(get_text_view(page, "IR")).to_contain_text("arith.muli")
    page.keyboard.press("Control+s")
    expect(get_button(page, "Saved")).to_be_disabled()
    saved, _ = list_jobs_by_filename(site, "typed.mlir")
    assert f"#/jobs/{saved['id']}" in page.url
    get_button(page, "Copy link").click()
    expect(page.get_by_text("Copied the permanent link")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.url

    page.go_back()
    page.go_back()
    expect(editor).to_contain_text("arith.addi")


def test_a_newer_edit_cancels_the_job_of_the_one_before(page, site):
    submit_and_open_job(page, site, source=generate_addition_chain(500), filename="stale.mlir")
    pipeline = get_text_view(page, "Pipeline")
    with page.expect_response(lambda reply: reply.request.method == "POST") as submitted:
        replace_editor_text(pipeline, ",".join(["acc-to-gpu"] * 400))
    replace_editor_text(pipeline, "acc-legalize-serial")
    expect(page.get_by_role("tab", name="Passes")).to_have_text("Passes1")
    assert site.job(submitted.value.json())["status"] == "cancelled"


def test_the_pipeline_field_completes_and_documents_passes_options_and_values(page, site):
    submit_and_open_job(page, site)
    passes = {item["name"]: item for item in site.http.get("/v1/passes").json()["items"]}
    page.keyboard.press("Control+k")

    def check_completion(typed, offered, doc):
        page.keyboard.type(typed)
        expect(page.get_by_role("listbox").get_by_role("option", selected=True)).to_have_text(offered)
        expect(page.locator(".pass-doc")).to_contain_text(doc.replace("`", ""))
        page.keyboard.press("Tab")

    [option] = [item for item in passes["acc-bind-routine"]["options"] if item["name"] == "device-type"]
    check_completion("acc-bind", "acc-bind-routine", passes["acc-bind-routine"]["summary"])
    check_completion("{dev", "device-type", option["description"])
    check_completion("nv", "nvidia", option["description"])
    expect(get_text_view(page, "Pipeline")).to_have_text("acc-bind-routine{device-type=nvidia}")
    expect(page.get_by_label("IR to show")).to_contain_text("after 1. acc-bind-routine")

    get_button(page, "Options").click()
    page.get_by_label("Print the generic form").check()
    expect(get_text_view(page, "IR")).to_contain_text('"arith.addi"(')


def test_a_named_pipeline_expands_to_the_same_passes(page, site):
    job = submit_and_open_job(page, site, pipeline="acc-to-gpu")
    get_button(page, "Expand").click()
    expect(page.get_by_text("Draft, not in the history")).to_be_visible()
    expanded = site.job({"id": page.locator("[data-job]").get_attribute("data-job")})
    assert "acc-to-gpu" not in expanded["pipeline"]
    assert [step["pass"] for step in expanded["steps"]] == [step["pass"] for step in job["steps"]]


def test_files_are_opened_or_dropped_with_their_fortran(page, site):
    submit_and_open_job(page, site)
    drop_files(page, {"common_block.f90": "end"})
    expect(page.get_by_text("Open it together with the output of: accforge lower")).to_be_visible()
    get_button(page, "Dismiss").click()
    expect(page.get_by_text("Open it together")).to_have_count(0)
    drop_files(page, {"bytecode.mlirbc": "ML\0R"})
    expect(page.get_by_text("bytecode.mlirbc is not text")).to_be_visible()

    with page.expect_file_chooser() as chooser:
        get_button(page, "Open…").click()
    chooser.value.set_files([EXAMPLES / "common_block.f90", EXAMPLES / "common_block.f90.mlir"])
    expect(get_text_view(page, "Fortran")).to_contain_text("!$acc")
    expect(get_text_view(page, "IR")).to_contain_text("fir.global")

    drop_files(page, {"windows.mlir": generate_addition_chain(2).replace("\n", "\r\n")})
    expect(page.get_by_label("File name")).to_have_value("windows.mlir")
    expect(get_text_view(page, "Input IR").locator(".cm-line")).to_have_count(6)
    expect(get_text_view(page, "IR")).to_contain_text("arith.addi")
    expect(get_text_view(page, "Fortran")).to_have_count(0)

    drop_files(
        page,
        {"lit.mlir": f"// RUN: mlir-opt %s -acc-legalize-serial -mlir-print-op-generic\n{generate_addition_chain(1)}"},
    )
    get_button(page, "Use RUN line").click()
    expect(get_text_view(page, "Pipeline")).to_have_text("acc-legalize-serial")
    expect(get_text_view(page, "IR")).to_contain_text('"arith.addi"(')


def test_the_menu_offers_every_example_and_opens_one_with_its_pipeline(page, site):
    submit_and_open_job(page, site)
    examples = json.loads((EXAMPLES / "playground.json").read_text())
    get_button(page, "Examples").press("Enter")
    expect(page.locator(".menu-item strong")).to_have_text([example["title"] for example in examples])
    expect(page.locator(".menu-item").first).to_be_focused()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(get_text_view(page, "Pipeline")).to_have_text(examples[-1]["pipeline"])
    expect(page.get_by_label("File name")).to_have_value(examples[-1]["file"])
    expect(page.get_by_label("Job status")).to_contain_text("succeeded")


def test_markup_in_a_job_stays_text_in_both_themes(page, hostile_job):
    open_job(page, hostile_job)
    expect(page.get_by_label("File name")).to_have_value(XSS_REQUEST["filename"])
    expect(page.get_by_role("region", name="Job", exact=True)).to_contain_text(IMAGE)
    expect(get_text_view(page, "IR")).to_contain_text(SCRIPT)
    replace_editor_text(get_text_view(page, "Input IR"), f'func.func private @"{SCRIPT}"()\n' * 2)
    expect(page.locator(".lens-error")).to_contain_text(SCRIPT)

    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 30)")
    get_button(page, "Theme: system").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert page.evaluate("document.documentElement.scrollWidth") == 1280


def test_empty_and_failed_states_show_instructions(page, site):
    submit_and_open_job(page, site)
    page.context.set_offline(True)
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/v1/version")):
        replace_editor_text(get_text_view(page, "Input IR"), generate_addition_chain(3))
    expect(page.get_by_role("alert")).to_contain_text("Check that `accforge serve` is running")
    page.context.set_offline(False)
    expect(get_text_view(page, "IR").get_by_text("arith.addi")).to_have_count(3)

    site.http.delete(f"/v1/jobs/{page.locator('[data-job]').get_attribute('data-job')}").raise_for_status()
    page.get_by_role("tab", name="Export").click()
    get_button(page, "Compile again").click()
    expect(get_text_view(page, "curl command")).to_contain_text("curl")

    get_text_view(page, "Input IR").press("Control+a")
    page.keyboard.press("Delete")
    expect(page.get_by_role("tabpanel")).to_contain_text("choose one of the examples")

    page.goto(f"/#/jobs/{'0' * 32}")
    expect(page.get_by_role("link", name="the history")).to_be_visible()
    page.errors[:] = [error for error in page.errors if not error.startswith("Failed to load resource")]


def test_content_security_policy_allows_only_same_origin(site):
    first, second = (site.http.get("/") for _ in range(2))
    policy = first.headers["Content-Security-Policy"]
    [nonce] = re.findall(r"'nonce-([^']+)'", policy)
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert not re.search(r"unsafe|data:|blob:|\*|http", policy.replace(nonce, ""))
    assert nonce in first.text
    assert nonce not in second.text
    assert site.http.get("/assets/index.html").status_code == 404
