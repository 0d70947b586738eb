"""Takes the README's picture: `make screenshot`."""

import sys
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from support.browser import click_line, get_highlighted_lines, launch_chromium
from support.server import Server


def take_screenshot(server, browser, path):
    page = browser.new_page(viewport={"width": 1520, "height": 900}, device_scale_factor=1.5, color_scheme="dark")
    page.goto(server.url)
    expect(page.get_by_role("textbox", name="PTX")).to_be_visible()
    page.reload()  # The picture then says "from the cache", not a time that depends on the machine.
    expect(page.get_by_role("textbox", name="PTX")).to_be_visible()
    click_line(page, "Fortran", "change = max(")
    for text in ("Input IR", "IR", "CUDA", "PTX"):
        expect(get_highlighted_lines(page, text).first).to_be_in_viewport()
    page.mouse.move(700, 15)
    page.screenshot(path=path)


if __name__ == "__main__":
    with TemporaryDirectory() as store, Server(store) as server, launch_chromium() as browser:
        take_screenshot(server, browser, sys.argv[1])
