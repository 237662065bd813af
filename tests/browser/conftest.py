"""Headless Chromium. The tests in this directory skip without it, or without Playwright."""

import shutil

import pytest

TIMEOUT_MS = 180_000
"""Of each wait for a condition. It is long, so that a loaded machine does not fail a test."""


@pytest.fixture
def browser_page():
    playwright_api = pytest.importorskip("playwright.sync_api")
    executable_path = shutil.which("chromium")
    if executable_path is None:
        pytest.skip("chromium is not on PATH")
    playwright_api.expect.set_options(timeout=TIMEOUT_MS)
    with playwright_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable_path,
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            timeout=TIMEOUT_MS,
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(TIMEOUT_MS)
        yield page
        browser.close()
