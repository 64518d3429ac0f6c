"""`wonder serve --demo`, as a newcomer meets it."""

import re

from browser import BrowserTest
from playwright.sync_api import expect
from service import ADMIN_KEY, Service


class DemoTest(BrowserTest):
    def test_the_printed_link_opens_a_busy_dashboard_that_leaves_nothing_behind(self) -> None:
        service = Service("--demo")
        self.addCleanup(service.close)
        DemoTest.origin = service.origin
        link = service.printed("Open the dashboard: ")
        self.assertNotIn(ADMIN_KEY, link)
        self.page.goto(link)

        for title in ["Depth", "Wait for a match", "Flow", "Skill within a match", "Round trip"]:
            expect(self.card(title).locator(".line").first).to_be_attached()
            expect(self.card(title).locator(".legend b").first).to_have_text(re.compile("[1-9]"))
        self.assertNotIn("key", self.page.url)
        expect(self.card("Leaderboard").locator("tbody a").first).to_be_visible()

        self.page.set_viewport_size({"width": 360, "height": 740})
        self.assert_fits_width()
        self.open_view("Trading")
        expect(self.card("Wait for a trade").locator(".line").first).to_be_attached()
        self.assert_fits_width()
        self.open_view("Cluster")
        expect(self.card("Leases")).to_contain_text("match/duel")
        self.assert_fits_width()
        self.open_view("Players")
        self.assert_fits_width()
        # The rows move as players are matched, so a pointer could miss.
        self.card("Longest waits").locator("tbody a").first.dispatch_event("click")
        expect(self.card("Tickets and matches").locator("tbody tr").first).to_be_visible()
        self.assert_fits_width()

        self.page.close()
        self.assertEqual(len(list(service.folder.glob("wonder-demo-*/wonder.db"))), 1)
        self.assertEqual(service.stop(), 0)
        self.assertEqual([file.name for file in service.folder.iterdir()], ["log"])
