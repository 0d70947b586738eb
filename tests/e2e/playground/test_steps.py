"""The Passes tab: the IR before and after each pass."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import SCRIPT, XSS_REQUEST, open_job

ADDED = ".diff-cell.added"
REMOVED = ".diff-cell.removed"


def get_steps(page):
    return page.get_by_role("listbox", name="Steps").get_by_role("option")


def get_step(page, name):
    return get_steps(page).filter(has=page.get_by_text(name, exact=True)).first


def get_diff_view(page):
    return page.get_by_role("listbox", name="Differences")


def generate_long_module(functions):
    """100 lines for each function. A data clause that is added to it renumbers nearly all of them."""
    chain = "".join(f"%{n + 1} = arith.addi %{n}, %{n} : i32\n" for n in range(93))
    region = "acc.serial {\n%0 = memref.load %a[] : memref<i32>\n" + chain + "acc.yield\n}\n"
    return "".join(f"func.func @f{n}(%a: memref<i32>) {{\n{region}return\n}}\n" for n in range(functions))


@pytest.fixture(scope="module")
def implicit_data(site):
    return site.submit(source=XSS_REQUEST["source"], pipeline="acc-implicit-data,acc-implicit-data")


def test_step_list_supports_search_and_keyboard_and_loads_lazily(page, hostile_job):
    fetched = []
    page.on("request", lambda request: fetched.extend(re.findall(r"/steps/(\d+)$", request.url)))
    open_job(page, hostile_job, "Passes")
    expect(get_diff_view(page)).to_be_visible()
    assert 1 <= len(set(fetched)) <= 2
    expected = [
        re.compile(rf"{item['pass']}{'changed' if item['changed'] else 'unchanged'}[\d.]+ [mµ]?s")
        for item in hostile_job["steps"]
    ]
    expect(get_steps(page)).to_have_text(["Input", *expected])

    changed = [item["pass"] for item in hostile_job["steps"] if item["changed"]]
    page.get_by_label(f"Only changed ({len(changed)})").check()
    expect(get_steps(page)).to_have_count(len(changed) + 1)
    page.get_by_role("listbox", name="Steps").press("ArrowDown")
    expect(page.locator(".step[aria-selected=true]")).to_contain_text(changed[1])

    search = page.get_by_label("Search passes")
    search.fill("no such pass")
    expect(page.get_by_text("No pass matches")).to_be_visible()
    search.fill("DATA implicit")
    search.press("Enter")
    expect(get_steps(page)).to_have_text([re.compile("acc-implicit-data")])
    expect(page.locator(ADDED).first).to_contain_text("acc.copyin")
    expect(get_diff_view(page)).to_contain_text(SCRIPT)


def test_a_diff_hides_renumbering_and_marks_an_operand_that_changed(page, site):
    source = """func.func @f(%a: i32, %b: i32) -> i32 {
      %1 = arith.addi %a, %b : i32
      EXTRA
      %2 = arith.muli %1, %1 : i32
      %3 = arith.subi %2, OPERAND : i32
      return %3 : i32
    }"""
    before = site.submit(source=source.replace("EXTRA", "").replace("OPERAND", "%a"), pipeline="")
    extra = "%9 = arith.muli %b, %b : i32"
    after = site.submit(source=source.replace("EXTRA", extra).replace("OPERAND", "%9"), pipeline="")
    page.goto(f"/#/compare/{before['id']}/{after['id']}")
    expect(page.locator(ADDED)).to_have_text(["%1 = arith.muli %arg1, %arg1 : i32", "%3 = arith.subi %2, %1 : i32"])
    expect(get_diff_view(page).locator("mark")).to_have_text(["%arg0", "%1"])
    old, new = page.locator(REMOVED), page.locator(ADDED).last
    assert old.bounding_box()["y"] == new.bounding_box()["y"]

    get_diff_view(page).press("n")
    get_diff_view(page).press("n")
    expect(get_diff_view(page).get_by_role("option", selected=True)).to_contain_text("arith.subi")

    page.get_by_role("button", name="Unified").click()
    expect(page.locator(".diff.unified")).to_be_visible()
    expect(old).to_be_visible()
    assert old.bounding_box()["y"] < new.bounding_box()["y"]
    page.get_by_label("Show renumbering").check()
    expect(page.locator(ADDED)).to_have_count(4)


def test_any_two_steps_are_compared_and_persist_in_url(page, implicit_data):
    open_job(page, implicit_data, "Passes")
    get_steps(page).last.click()
    expect(page.get_by_text("No differences")).to_be_visible()
    page.get_by_text(re.compile(r"Show \d+ unchanged lines")).click()
    expect(get_diff_view(page)).to_contain_text("arith.mulf")

    page.get_by_label("Compare against").select_option(label="Input")
    page.reload()
    expect(page.locator(ADDED).first).to_contain_text("acc.copyin")
    page.get_by_role("button", name="Whole IR").click()
    expect(page.get_by_label("After 2. acc-implicit-data")).to_contain_text("acc.copyout")


def test_each_part_of_a_split_input_is_compared_with_itself(page, site):
    source = f"func.func private @other()\n// -----\n{XSS_REQUEST['source']}"
    job = site.submit(source=source, pipeline="acc-implicit-data", options={"split_input_file": True})
    open_job(page, job, "Passes")
    expect(page.locator(ADDED).first).to_contain_text("acc.copyin")
    expect(get_diff_view(page)).not_to_contain_text("@other")
    get_steps(page).nth(1).click()
    expect(page.get_by_text("No differences")).to_be_visible()


def test_line_highlighting_works_in_diff(page, implicit_data):
    open_job(page, implicit_data, "Passes")
    get_steps(page).last.click()
    expect(page.get_by_text("No differences")).to_be_visible()
    page.locator(".cm-line", has_text="%square = ").click()
    expect(page.locator(".diff-cell.lit")).to_have_text([re.compile("arith.mulf")])

    get_diff_view(page).press("ArrowDown")
    get_diff_view(page).press("Enter")  # Opens the fold below.
    get_diff_view(page).press("Enter")
    expect(page.locator(".diff-cell.lit")).to_have_text([re.compile("memref.store")])
    expect(page.locator(".cm-line.cm-followed")).to_have_text([re.compile("memref.store %square")])


def test_two_pipelines_are_compared_under_a_link_of_their_own(page, site, hostile_job):
    open_job(page, hostile_job, "Passes")
    page.get_by_role("link", name="Compare pipelines").click()
    expect(page.get_by_text("No differences")).to_be_visible()
    before = page.get_by_role("region", name="Before")
    expect(before).to_contain_text(XSS_REQUEST["filename"])
    before.get_by_label("Pipeline").fill("acc-implicit-data")
    before.get_by_role("button", name="Run pipeline").click()
    expect(page.locator(REMOVED, has_text="acc.parallel")).to_be_visible()
    expect(page.get_by_role("table", name="Other differences")).to_contain_text("registers")

    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Both jobs are in the history")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert site.job({"id": link.split("/")[-2]})["draft"] is False
    page.goto("about:blank")
    page.goto(link)
    page.get_by_role("button", name="Swap sides").click()
    expect(page.locator(ADDED, has_text="acc.parallel")).to_be_visible()
    before.get_by_label("Stage").select_option(label="Input")
    expect(page.locator(ADDED).first).to_contain_text("acc.copyin")


def test_large_diff_renders_only_visible_rows(page, site):
    job = site.submit(source=generate_long_module(functions=200), pipeline="acc-implicit-data")
    workers = []
    page.on("worker", lambda worker: workers.append(worker))
    open_job(page, job, "Passes")
    # A recipe of 9 lines, and in each function a clause, the construct that has it and the load that uses it.
    expect(page.locator(".diff-summary")).to_have_text("+609 −400")  # noqa: RUF001
    assert workers
    page.get_by_label("Show renumbering").check()
    expect(page.locator(".diff-summary")).to_have_text("+19209 −19000")  # noqa: RUF001
    get_diff_view(page).press("End")
    expect(page.locator(".diff-number[data-number='20211']")).to_be_in_viewport()
    assert get_diff_view(page).get_by_role("option").count() < 100
