"""What the browser tests do on many pages."""

import json

from fake_service import text_of
from web_site import until

PHONE = {"width": 360, "height": 700}


def press(page, name):
    """Waits while the button is dimmed for an earlier press, when it would ignore this one."""
    ready = page.locator("button:not([aria-busy], form[aria-busy] *)")
    page.get_by_role("button", name=name, exact=True).and_(ready).click()


def upload(page, *files):
    """Each is a name and its bytes."""
    given = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files]
    page.locator("input[type=file]").set_input_files(given)


def seat(page, number):
    return page.get_by_role("group", name=f"Seat {number}", exact=True)


def started(page):
    """The API's address of the run that the page goes on to."""
    page.wait_for_url("**/#/run/*")
    return "/api/runs/" + page.url.partition("#/run/")[2].partition("?")[0]


def scenario_of(site, run):
    return site.events(run, "setup")[-1]["scenario"]


def prompts_to(service, name):
    """Each prompt that a seat was sent, as one text."""
    texts = ("\n".join(map(text_of, body["messages"])) for body in service.requests)
    return [text for text in texts if f"You are {name}." in text]


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def own_file(site, keys, name="own.json"):
    (site.folder / name).write_text(json.dumps(keys))
    return name


class Delayed:
    """Holds back the page's next request to `address`: its reply alone, if it is `delivered`."""

    def __init__(self, page, address, *, delivered=False):
        self._page, self._delivered = page, delivered
        self._taken, self._held = False, []
        # Not `times=1`: when such a route runs out, Playwright may let go of what it holds.
        page.route(address, self._hold_first)

    def _hold_first(self, route):
        if self._taken:
            route.fallback()
        else:
            self._taken = True
            self._held.append((route, self._delivered and route.fetch()))

    def caught(self):
        # Playwright runs a route's handler only during a call to it.
        return until(lambda: self._page.title() and self._held)[0]

    def release(self):
        route, reply = self.caught()
        route.fulfill(response=reply or route.fetch())

    def fail(self):
        """If it was `delivered`, the server has acted and the page does not know."""
        self.caught()[0].abort()
