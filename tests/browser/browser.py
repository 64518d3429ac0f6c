"""A test case with a page in headless Chromium, which fails if the page misbehaves meanwhile."""

import os
import shutil
import unittest
from typing import ClassVar

from playwright.sync_api import Browser, ConsoleMessage, Locator, expect, sync_playwright

# Only a failing test waits this long.
PATIENCE_MILLIS = 30_000


class BrowserTest(unittest.TestCase):
    browser: ClassVar[Browser]
    origin: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        assert chromium, "install chromium, or name it in CHROMIUM"
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic", "--no-proxy-server"]
        )
        cls.addClassCleanup(cls.browser.close)
        expect.set_options(timeout=PATIENCE_MILLIS)

    def setUp(self) -> None:
        self.page = self.browser.new_page(viewport={"width": 1280, "height": 900})
        self.addCleanup(self.page.close)
        self.page.set_default_timeout(PATIENCE_MILLIS)
        self.requests: list[str] = []
        self.errors: list[str] = []
        # Chromium logs each call that fails, so a test that causes any must say so.
        self.calls_may_fail = False
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note)

    def _note(self, message: ConsoleMessage) -> None:
        is_failed_call = message.text.startswith("Failed to load resource")
        # A slow machine can cause a 503, after which the page asks again.
        is_expected = is_failed_call and (self.calls_may_fail or "status of 503" in message.text)
        if message.type == "error" and not is_expected:
            self.errors.append(f"{message.text} ({message.location['url']})")

    def tearDown(self) -> None:
        self.assertEqual(self.errors, [])
        self.assertTrue(self.requests)
        self.assertEqual(
            [url for url in self.requests if not url.startswith(f"{self.origin}/")], []
        )

    def card(self, title: str) -> Locator:
        return self.page.get_by_role("region", name=title, exact=True)

    def open_view(self, title: str) -> None:
        link = self.page.get_by_role("navigation", name="Views").get_by_role("link", name=title)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")

    def assert_fits_width(self) -> None:
        """Nothing scrolls sideways: neither the page, nor a table in it."""
        expect(self.page.get_by_text("Loading…")).to_have_count(0)
        too_wide = self.page.evaluate(
            """() => [...document.querySelectorAll("html, .scroller, dialog")]
                .filter((it) => it.scrollWidth > it.clientWidth)
                .map((it) => it.textContent.trim().slice(0, 80))"""
        )
        self.assertEqual(too_wide, [])
