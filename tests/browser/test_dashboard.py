"""The dashboard of a server where nothing happens but what each test does."""

from typing import ClassVar

from browser import BrowserTest
from playwright.sync_api import Route, expect
from service import ADMIN_KEY, API_KEY, Service

HOSTILE = '<img src=x onerror="document.title=1">&amp;/?#%2e' + "W" * 70


class DashboardTest(BrowserTest):
    service: ClassVar[Service]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.service = Service()
        cls.addClassCleanup(cls.service.close)
        cls.origin = cls.service.origin

    def open(self, place: str = "") -> None:
        self.page.goto(f"{self.origin}/#key={ADMIN_KEY}&{place}")
        expect(self.page.get_by_role("search")).to_be_visible()

    def pool_size(self) -> object:
        return self.service.call("GET", "/v1/admin/pools/main")["total"]

    def test_only_the_admin_key_signs_in(self) -> None:
        self.calls_may_fail = True
        response = self.page.goto(self.origin)
        assert response
        self.assertIn("default-src 'none'", response.headers["content-security-policy"])
        field = self.page.get_by_label("Admin key")
        for key, refusal in [
            ("wrong", "not the admin key"),
            (API_KEY, "for a game"),
            ("é", "not the admin key"),
        ]:
            field.fill(key)
            field.press("Enter")
            expect(self.page.get_by_role("alert")).to_contain_text(refusal)
        field.fill(f" {ADMIN_KEY} ")
        field.press("Enter")
        expect(self.card("Queues")).to_contain_text("duel")

        self.page.get_by_role("button", name="Sign out").click()
        expect(field).to_be_empty()
        self.assertEqual(self.page.evaluate("sessionStorage.length"), 0)

    def test_plots_show_a_match_to_the_pointer_and_the_keyboard(self) -> None:
        self.service.queue("plot-1", "duel", "ash", mu=1500)
        self.service.queue("plot-2", "duel", "misty", mu=1507)
        self.open("queue=duel")
        spread = self.card("Skill within a match").locator(".legend")
        expect(spread).to_contain_text("Mean spread 7")
        plot = self.card("Round trip").locator("time-plot")
        expect(plot).to_contain_text("Mean 20 ms")

        cursors = self.page.locator(".cursor-time")
        plot.hover()
        expect(cursors).to_have_count(5)
        self.page.mouse.move(0, 0)
        expect(cursors).to_have_count(0)
        plot.press("Home")
        expect(cursors).to_have_count(5)

    def test_a_look_up_says_why_and_where_and_a_hostile_name_stays_text(self) -> None:
        self.service.queue("hostile", "tournament", HOSTILE)
        pokemon = {"id": "p1", "species": "mew", "level": 5, "nickname": "<b>Pink</b>"}
        self.service.call(
            "PUT", "/v1/offers/o1", {"player": HOSTILE, "channel": "rare", "pokemon": pokemon}
        )
        self.page.set_viewport_size({"width": 360, "height": 740})
        self.open()
        expect(self.card("Longest waits").get_by_role("link", name=HOSTILE)).to_be_visible()
        self.assert_fits_width()

        # A ticket that nobody asks for is paused in time, which would be another answer.
        self.service.call("GET", "/v1/tickets/hostile")
        self.page.keyboard.press("/")
        self.page.keyboard.insert_text(HOSTILE)
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
        expect(self.card("Why do I wait?")).to_contain_text("too few players", ignore_case=True)
        expect(self.card("Where is my Pokemon?")).to_contain_text(
            "<b>Pink</b> (mew, level 5) waits"
        )
        self.page.get_by_role("button", name="Cancel ticket").click()
        dialog = self.page.get_by_role("dialog")
        expect(dialog).to_contain_text(HOSTILE)
        expect(self.page.locator("main img, main b, dialog img")).to_have_count(0)
        self.assert_fits_width()

        dialog.get_by_role("button", name="Cancel ticket").click()
        expect(dialog).to_be_hidden()
        self.assertEqual(self.service.call("GET", "/v1/tickets/hostile")["status"], "ended")

    def test_clearing_a_pool_first_says_what_would_go(self) -> None:
        self.open("view=trading")
        expect(self.card("Pools")).to_contain_text("magikarp")
        self.card("Pools").get_by_role("button", name="Clear pool").click()
        dialog = self.page.get_by_role("dialog")
        confirm = dialog.get_by_role("button", name="Clear pool")
        dialog.get_by_role("button", name="Show what would go").click()
        expect(dialog.get_by_role("alert")).to_contain_text("8")

        # A change of the filter takes the confirmation back, and Enter never gives it.
        species = dialog.get_by_label("Species")
        species.fill("magikarp")
        expect(confirm).to_have_count(0)
        species.press("Enter")
        expect(dialog.get_by_role("alert")).to_contain_text("magikarp")
        species.press("Enter")
        self.assertEqual(self.pool_size(), 8)

        confirm.click()
        expect(self.page.get_by_role("status")).to_contain_text("Done")
        expect(self.card("Pools")).not_to_contain_text("magikarp")
        self.assertEqual(self.pool_size(), 7)

    def test_an_action_whose_answer_is_lost_is_done_once(self) -> None:
        def lose_answer(route: Route) -> None:
            route.fetch()
            route.abort()

        self.calls_may_fail = True
        self.open("queue=fighter")
        self.page.route("**/v1/admin/actions/*", lose_answer, times=1)
        self.page.get_by_role("button", name="Pause queue").click()
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("button", name="Pause queue").click()
        expect(dialog).to_contain_text("No answer came")
        # That nobody takes a repeat says nothing of the first try.
        problem = {"code": "no_coordinator", "detail": "nothing was sent"}
        self.page.route("**/v1/admin/actions/*", lambda it: it.fulfill(status=409, json=problem), times=1)
        with self.page.expect_response("**/v1/admin/actions/*"):
            dialog.get_by_role("button", name="Pause queue").click()
        expect(dialog).to_contain_text("No answer came")
        # A second request would be refused, since the queue is paused already.
        dialog.get_by_role("button", name="Pause queue").click()
        expect(self.page.get_by_role("status")).to_contain_text("Done")
        expect(self.page.get_by_role("alert")).to_contain_text("was paused by")

    def test_the_page_says_when_the_server_is_gone_and_recovers(self) -> None:
        self.calls_may_fail = True
        self.open()
        expect(self.card("Queues")).to_contain_text("duel")
        self.page.context.set_offline(True)
        expect(self.page.get_by_role("alert")).to_contain_text("The server did not answer")
        expect(self.card("Queues")).to_contain_text("duel")
        self.page.context.set_offline(False)
        expect(self.page.get_by_text("The server did not answer")).to_have_count(0)
