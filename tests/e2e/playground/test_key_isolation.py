"""The next API key in a browser sees nothing of the previous one, however its session ended."""

import json

import pytest
from playwright.sync_api import expect

from support.browser import get_text_view, ignore_http_errors, replace_editor_text, sign_in
from support.jobs import FAST_REQUEST

MARKER = "confidential"
PRIVATE_SOURCE = f"// {MARKER}\n{FAST_REQUEST['source']}"
PRIVATE_ARGUMENT = "19700101"
PRIVATE_DRAFT = json.dumps(FAST_REQUEST | {"source": PRIVATE_SOURCE})
DISABLE_BROADCAST = "BroadcastChannel.prototype.addEventListener = () => {}"
DISABLE_STORAGE = """for (const area of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, area, { get() { throw new DOMException("disabled", "SecurityError") } })"""


@pytest.fixture
def server(guarded_sqlite, page):
    yield guarded_sqlite
    ignore_http_errors(page, 401)


@pytest.fixture
def first_user(server):
    return server.create_client()


@pytest.fixture
def next_user(server):
    return server.create_client()


def get_editor(page):
    return get_text_view(page, "Input IR")


def get_argument_field(page):
    return page.locator(".run-form textarea")


def open_run_tab(page, server, user, filename):
    job = user.submit(**FAST_REQUEST, filename=filename)
    page.goto(f"{server.url}/#/jobs/{job['id']}?tab=run")
    return job


def enter_private_data(page, server, user, persistent=False):
    """Signs in, then fills the run form and stores a draft."""
    job = open_run_tab(page, server, user, f"{MARKER}.mlir")
    sign_in(page, user.secret, persistent)
    get_argument_field(page).fill(PRIVATE_ARGUMENT)
    replace_editor_text(get_editor(page), PRIVATE_SOURCE)
    expect(page.get_by_text("Draft, not in the history")).to_be_visible()
    return job


def dump_storage(page):
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def assert_no_private_data(*texts):
    assert not [value for value in (MARKER, PRIVATE_ARGUMENT) if value in " ".join(texts)]


def assert_prompts_for_key(page):
    expect(page.get_by_role("dialog")).to_be_visible()
    assert_no_private_data(page.content(), page.url)


def assert_signed_out(page, user):
    assert_prompts_for_key(page)
    assert_no_private_data(dump_storage(page))
    assert user.secret not in dump_storage(page)


def assert_clean_session(page, server, user):
    """Signs in as `user`, who must get the first example and the default argument of the same function."""
    sign_in(page, user.secret)
    expect(page.get_by_label("File name")).to_have_value("jacobi.f90.mlir")
    open_run_tab(page, server, user, "public.mlir")
    expect(page.get_by_label("File name")).to_have_value("public.mlir")
    assert_no_private_data(get_argument_field(page).input_value(), page.content())
    assert user.list_job_ids(filename=f"{MARKER}.mlir", drafts=True) == []


def click_sign_out(page):
    page.get_by_role("button", name="Sign out").click()


def open_second_tab(page, server, user):
    tab = page.context.new_page()
    tab.goto(f"{server.url}/#/history")
    sign_in(tab, user.secret)
    expect(tab.get_by_role("search")).to_be_visible()
    return tab


def store_released_items(page, url, items):
    """Fills localStorage as the version without namespaces did."""
    page.route("**/blank", lambda route: route.fulfill(content_type="text/html", body='<link rel=icon href="data:,">'))
    page.goto(f"{url}/blank")
    page.evaluate("items => Object.assign(localStorage, items)", {f"accforge.{name}": items[name] for name in items})


def test_sign_out_discards_a_pending_request_and_a_debounced_edit(page, server, first_user, next_user):
    enter_private_data(page, server, first_user, persistent=True)
    page.get_by_role("button", name="Theme: system").click()
    assert MARKER in dump_storage(page)
    assert PRIVATE_ARGUMENT in dump_storage(page)
    page.route("**/v1/jobs", lambda route: None, times=1)  # Never answers.
    with page.expect_request("**/v1/jobs"):
        replace_editor_text(get_editor(page), f"{PRIVATE_SOURCE}\n")
    # One task, so that the debounce timer of the edit is still pending at the sign-out.
    page.get_by_label("File name").evaluate(
        """input => {
            input.dispatchEvent(new Event("change"));
            [...document.querySelectorAll("button")].find((button) => button.textContent === "Sign out").click();
        }"""
    )
    assert_signed_out(page, first_user)
    assert_clean_session(page, server, next_user)
    expect(page.get_by_role("button", name="Theme: light")).to_be_visible()


@pytest.mark.parametrize("has_storage", [True, False])
def test_sign_out_reaches_another_open_tab(page, server, first_user, has_storage):
    if not has_storage:
        page.context.add_init_script(DISABLE_STORAGE)
    enter_private_data(page, server, first_user)
    click_sign_out(open_second_tab(page, server, first_user))
    assert_prompts_for_key(page)
    if has_storage:
        assert_signed_out(page, first_user)


@pytest.mark.parametrize("event", ["back", "pageshow", "edit"])
def test_a_tab_that_missed_the_sign_out_detects_it(page, server, first_user, event):
    """`back` keeps sessionStorage, like a reopened tab. `pageshow` simulates the back/forward cache."""
    page.add_init_script(DISABLE_BROADCAST)
    enter_private_data(page, server, first_user)
    if event == "back":
        page.goto("about:blank")
    second_tab = open_second_tab(page, server, first_user)
    click_sign_out(second_tab)
    assert_signed_out(second_tab, first_user)
    if event == "back":
        page.go_back()
    elif event == "pageshow":
        page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    else:
        replace_editor_text(get_editor(page), f"{PRIVATE_SOURCE}\n")
    assert_signed_out(page, first_user)


def test_the_draft_of_a_closed_tab_opens_only_for_its_key(page, server, first_user, next_user):
    tab = page.context.new_page()
    enter_private_data(tab, server, first_user)
    tab.close()

    tab = page.context.new_page()
    tab.goto(f"{server.url}/#/?tab=run")
    sign_in(tab, f"{first_user.secret}x")
    expect(tab.get_by_role("dialog").get_by_role("alert")).to_be_visible()
    assert_prompts_for_key(tab)
    sign_in(tab, first_user.secret)
    expect(get_editor(tab)).to_contain_text(MARKER)
    expect(get_argument_field(tab)).to_have_value(PRIVATE_ARGUMENT)
    tab.close()

    page.goto(server.url)
    assert_clean_session(page, server, next_user)
    assert_no_private_data(dump_storage(page))


def test_a_request_of_a_revoked_key_is_not_retried_with_the_next_key(page, server, first_user, next_user):
    enter_private_data(page, server, first_user, persistent=True)

    def revoke_and_continue(route):
        server.keys.revoke(first_user.id)
        route.continue_()

    page.route("**/v1/jobs", revoke_and_continue, times=1)
    replace_editor_text(get_editor(page), f"{PRIVATE_SOURCE}\n")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Refused")
    assert_prompts_for_key(page)
    assert_clean_session(page, server, next_user)
    assert_no_private_data(dump_storage(page))


def test_history_entries_and_the_http_cache_hold_nothing_for_the_next_key(page, server, first_user, next_user):
    job = open_run_tab(page, server, first_user, f"{MARKER}.mlir")
    sign_in(page, first_user.secret)
    expect(get_argument_field(page)).to_be_visible()
    assert_no_private_data(page.title())
    page.get_by_role("link", name="History").click()
    page.get_by_label("Search").fill(MARKER)
    page.wait_for_url(f"**q={MARKER}")
    page.get_by_role("link", name=f"{MARKER}.mlir").click()
    expect(get_editor(page)).to_be_visible()
    click_sign_out(page)
    assert_signed_out(page, first_user)
    expect(page).to_have_url(f"{server.url}/#/")
    page.go_back()
    expect(page).to_have_url(f"{server.url}/#/")
    sign_in(page, next_user.secret)
    expect(get_editor(page)).to_be_visible()
    page.go_back()
    expect(page).to_have_url(f"{server.url}/#/")

    read_cache = "path => fetch(path, { cache: 'force-cache' }).then((reply) => reply.status)"
    assert page.evaluate(read_cache, f"/v1/jobs/{job['id']}/request") == 401


def test_a_keyless_draft_of_the_released_version_opens(page, site):
    run_form = {"texts": {"0 i32 f": PRIVATE_ARGUMENT}}
    store_released_items(page, site.url, {"draft": PRIVATE_DRAFT, "runForm": json.dumps(run_form)})
    page.goto("/#/?tab=run")
    expect(get_editor(page)).to_contain_text(MARKER)
    expect(get_argument_field(page)).to_have_value(PRIVATE_ARGUMENT)


def test_a_draft_of_the_released_version_opens_for_the_key_stored_beside_it(page, server, first_user):
    store_released_items(page, server.url, {"draft": PRIVATE_DRAFT, "api-key": first_user.secret})
    page.goto(server.url)
    expect(get_editor(page)).to_contain_text(MARKER)


def test_data_that_the_released_sign_out_left_is_hidden_from_the_next_key(page, server, next_user):
    run_form = {"texts": {"0 i32 f": PRIVATE_ARGUMENT}}
    store_released_items(page, server.url, {"draft": PRIVATE_DRAFT, "runForm": json.dumps(run_form)})
    page.goto(server.url)
    assert_prompts_for_key(page)
    assert_clean_session(page, server, next_user)
    click_sign_out(page)
    assert_signed_out(page, next_user)
