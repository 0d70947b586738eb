"""The playground on a server that needs API keys."""

from playwright.sync_api import expect

from support.browser import ignore_http_errors, sign_in
from support.jobs import FAST_REQUEST


def test_signing_in_and_out(page, guarded_sqlite):
    one, other = guarded_sqlite.create_client(), guarded_sqlite.create_client()
    one.submit(**FAST_REQUEST, filename="first.mlir")
    other.submit(**FAST_REQUEST, filename="second.mlir")
    page.goto(f"{guarded_sqlite.url}/#/history")
    sign_in(page, "wrong")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("unknown to this server")
    sign_in(page, one.secret)
    expect(page.get_by_text("first.mlir")).to_be_visible()
    assert one.secret not in page.evaluate("JSON.stringify(localStorage)")
    page.reload()
    expect(page.get_by_text("first.mlir")).to_be_visible()

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="Cancel").click()
    assert one.secret not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    expect(page.get_by_text("Sign in at the top of the page")).to_be_visible()
    page.get_by_role("button", name="Sign in").click()
    sign_in(page, other.secret, persistent=True)
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("second.mlir")).to_be_visible()
    expect(page.get_by_text("first.mlir")).to_have_count(0)
    assert other.secret in page.evaluate("JSON.stringify(localStorage)")
    ignore_http_errors(page, 401)
