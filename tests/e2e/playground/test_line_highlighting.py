"""Line highlighting: a click in one text highlights the corresponding lines in the others."""

from playwright.sync_api import expect

from support.browser import click_line, get_highlighted_lines, get_text_view, open_job
from support.tools import ROOT

TEXTS = ("Fortran", "Input IR", "IR", "CUDA", "PTX")


def expect_highlighted(page, name, text):
    expect(get_highlighted_lines(page, name).filter(has_text=text).first).to_be_visible()


def test_initial_example_links_fortran_and_ptx_lines(page, site):
    page.goto("/")
    expect(get_text_view(page, "PTX")).to_be_visible()
    expect(get_text_view(page, "Fortran").locator(".lens-info", has_text="copy(plate)")).to_be_attached()

    click_line(page, "Fortran", "change = max(")
    for name in TEXTS:
        expect(get_highlighted_lines(page, name).first).to_be_attached()
    expect_highlighted(page, "Input IR", "math.absf")
    expect_highlighted(page, "IR", "math.absf")
    expect_highlighted(page, "CUDA", "fabs")
    expect_highlighted(page, "PTX", "abs.f32")

    page.get_by_label("IR to show").select_option("steps/3")
    expect(get_highlighted_lines(page, "IR").filter(has_text="hlfir.designate").first).to_be_attached()

    for name, text in (("PTX", "abs.f32"), ("CUDA", "fabs"), ("IR", "math.absf"), ("Input IR", "math.absf")):
        page.keyboard.press("Escape")
        expect(page.locator(".cm-followed")).to_have_count(0)
        click_line(page, name, text)
        expect(get_highlighted_lines(page, "Fortran")).to_contain_text(["change = max("])
        expect(get_highlighted_lines(page, "Fortran")).to_have_count(1)


def test_mlir_line_is_highlighted_by_keyboard(page, hostile_job):
    open_job(page, hostile_job)
    expect(get_text_view(page, "PTX")).to_be_visible()
    page.keyboard.press("F6")
    expect(get_text_view(page, "Input IR")).to_be_focused()
    for _ in range(7):
        page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Followed line")).to_contain_text(".mlir:8")
    expect(get_highlighted_lines(page, "IR")).to_contain_text(["arith.mulf"])
    expect(get_highlighted_lines(page, "IR")).to_have_count(1)
    expect_highlighted(page, "PTX", "mul.")

    page.keyboard.press("F6")
    page.keyboard.press("ArrowDown")
    expect(get_highlighted_lines(page, "Input IR")).to_contain_text(["memref.store"])
    expect_highlighted(page, "PTX", "st.")

    page.get_by_label("line directives").check()
    expect(get_text_view(page, "PTX")).to_contain_text(".loc")
    expect_highlighted(page, "PTX", "st.")


def test_fortran_is_matched_by_name_when_the_locations_hold_its_whole_path(page, site):
    fortran = (ROOT / "examples" / "jacobi.f90").read_text()
    source = 'func.func @f() {\n  return loc("/home/ada/heat/jacobi.f90":12:3)\n}\n'
    open_job(page, site.submit(source=source, pipeline="", files={"other.f90": "end\n", "jacobi.f90": fortran}))
    click_line(page, "IR", "return")
    expect(get_highlighted_lines(page, "Fortran")).to_have_text(["  sweeps = 0"])
