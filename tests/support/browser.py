"""Opens an HTML report in headless Chromium."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

_PICTURE_WIDTHS = """() => [...document.querySelectorAll('img, svg')].map(
    picture => picture.naturalWidth ?? picture.getBBox().width)"""


@contextmanager
def opened(report, width=1200):
    """Yield the page, asserting afterwards that it made no request and logged no error."""
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        if os.environ.get("REQUIRE_CHROMIUM"):
            pytest.fail("Chromium is not installed")
        pytest.skip("needs Chromium on PATH, or its path in CHROMIUM")

    address = Path(report).resolve().as_uri()
    problems, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        page.on("console", lambda entry: entry.type == "error" and problems.append(entry.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append("a script ran"), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield page
        browser.close()

    assert problems == []
    assert [url for url in requests if url != address and not url.startswith("data:")] == []


def rendered_text(report, *, min_pictures=1, screenshot=None, width=1200):
    """Return the page's text, asserting that its pictures are drawn."""
    with opened(report, width) as page:
        widths = page.evaluate(_PICTURE_WIDTHS)
        text = page.inner_text("body")
        if screenshot:
            page.screenshot(path=screenshot, full_page=True)
    assert len(widths) >= min_pictures
    assert all(widths)
    return text
