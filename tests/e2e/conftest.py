import shutil
from contextlib import suppress
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from jinlin.web.server import Server

# A job may compile its kernels first.
expect.set_options(timeout=60_000)


@pytest.fixture
def workspace(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "work")


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium (Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[loopback_only])


@pytest.fixture
def server(workspace):
    def serve_requests():
        with suppress(OSError):  # Closing the server interrupts its wait.
            server.run(warm=False)

    server = Server(workspace)
    Thread(target=serve_requests, daemon=True).start()
    yield server
    server.close()


@pytest.fixture
def page(browser, server):
    """A tab on a real server. A script error, a status of 500 or a request to another host fails the test."""
    faults = []

    def check_request(request):
        if not request.url.startswith((server.url, "file:", "blob:")):
            faults.append(request.url)

    with browser.new_context(base_url=server.url, locale="en-US") as context:
        context.on("request", check_request)
        context.on("response", lambda response: response.status >= 500 and faults.append(response.url))
        tab = context.new_page()
        tab.on(
            "console",
            lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        )
        tab.on("pageerror", faults.append)
        yield tab
    assert not faults


@pytest.fixture
def hold_requests(page):
    """Delay the requests that match a URL pattern, until the returned function is called."""

    def hold(pattern):
        held_routes = []
        is_holding = True
        page.route(pattern, lambda route: held_routes.append(route) if is_holding else route.continue_())

        def release():
            nonlocal is_holding
            while not held_routes:
                page.wait_for_timeout(10)
            is_holding = False
            for route in reversed(held_routes):  # The latest request is answered first.
                route.continue_()

        return release

    return hold


@pytest.fixture
def download(page):
    """Click a locator, and return the bytes of the file that it downloads."""

    def click_and_read(locator):
        with page.expect_download() as started:
            locator.click()
        return started.value.path().read_bytes()

    return click_and_read


@pytest.fixture
def press(page):
    """Press a shortcut key once the page accepts keys."""

    def press_key(key):
        expect(page.locator("[aria-busy], [data-guard][disabled]")).to_have_count(0)
        page.keyboard.press(key)

    return press_key
