"""The printed URL lets a browser in, and nothing else does."""

from playwright.sync_api import expect

from harness.sshd import relaying
from harness.store import memory_report


def expect_report(page, name):
    expect(page).to_have_title(f"Overview · {name} · ttl-trace")
    expect(page.get_by_test_id("answer")).to_be_visible()


def test_tabs_reloads_tunnels_and_a_second_server_all_work_in_one_browser(view, workspace):
    first, second = (view(memory_report(workspace.folder / name)) for name in ("one", "two"))
    page = first.open()
    expect_report(page, "one")
    context = page.context
    with relaying(first.server) as tunnel:
        tabs = [(page, "one")]
        for address, name in [
            (f"http://localhost:{second.server.port}/?token={second.server.token}", "two"),
            (f"http://localhost:{tunnel.port}/?token={first.server.token}", "one"),
            (page.url, "one"),
        ]:
            tabs.append((context.new_page(), name))
            tabs[-1][0].goto(address)
        for tab, name in tabs:
            tab.reload()
            expect_report(tab, name)
            assert "token" not in tab.url
    # A cookie would go to every other user's server on localhost.
    assert context.cookies() == []


def test_a_link_without_the_token_shows_no_report_and_says_what_to_do(view, workspace, browser):
    viewer = view(memory_report(workspace.folder / "secret"))
    page = viewer.open("/tensors")
    expect(viewer.answer).to_be_visible()
    with browser.new_context() as stranger:
        guest = stranger.new_page()
        guest.goto(page.url)
        expect(guest.get_by_role("alert")).to_contain_text("Open the URL that ttl-trace serve")
        assert "secret" not in guest.content()

        def paste(token):
            guest.get_by_label("The printed URL").fill(f"http://localhost:1/?token={token}")
            guest.keyboard.press("Enter")

        paste("0" * 32)
        expect(guest.get_by_role("alert")).to_contain_text("is not this server's")
        waiting = stranger.new_page()
        waiting.goto(page.url)
        expect(waiting.get_by_role("alert")).to_be_visible()
        paste(viewer.server.token)
        for tab in (guest, waiting):
            expect(tab).to_have_title("Tensors · secret · ttl-trace")
