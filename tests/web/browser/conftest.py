"""A real Chromium, pointed at a real server on loopback."""

import re
import shutil
from urllib.parse import quote

import pytest
from web_site import TOKEN

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`The policy refused ${event.violatedDirective}: ${event.blockedURI}`));
"""
_PATIENCE = 30_000


# Playwright's blocking API keeps an event loop running in this thread. It must be gone before
# the next module, whose tests may be async.
@pytest.fixture(scope="module")
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="needs: pip install playwright")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    api.expect.set_options(timeout=_PATIENCE)
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def expect(chromium):
    from playwright.sync_api import expect

    return expect


class Visits:
    """Opens pages, each in a browser profile of its own, and notes what goes wrong in them."""

    def __init__(self, chromium, site):
        self._chromium, self._site = chromium, site
        self.contexts, self.errors, self.strays = [], [], []
        self.tolerated = ()
        """Parts of the console errors that the test sets out to cause."""

    def __call__(self, place="", *, link=None, **options):
        """`place` is a fragment such as `runs`, or the API's address of a run."""
        context = self._chromium.new_context(**{"locale": "en-GB"} | options)
        self.contexts.append(context)
        context.set_default_timeout(_PATIENCE)
        context.add_init_script(_REPORT_VIOLATIONS)
        context.route(re.compile(f"^(?!{re.escape(self._site.url)}/)"), self._stop)
        page = context.new_page()
        page.on("console", lambda note: note.type == "error" and self.errors.append(note.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        fragment = place.replace("/api/runs/", "run/")
        page.goto(link or f"{self._site.url}/?token={quote(TOKEN)}#/{fragment}")
        return page

    def _stop(self, route):
        self.strays.append(route.request.url)
        route.abort()


@pytest.fixture
def visit(chromium, site):
    """Every test also shows that there was no error, no violation and no request elsewhere."""
    visits = Visits(chromium, site)
    yield visits
    for context in visits.contexts:
        context.close()
    assert visits.strays == []
    assert [e for e in visits.errors if not any(part in e for part in visits.tolerated)] == []
