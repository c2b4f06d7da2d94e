import io
import shutil
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from homing import Building, Site
from homing.learning.replay import Replay
from homing.navigation.planner.model import Model
from homing.studies.serving import served
from homing.world.building import FloorPicture, Link, Place, View

MARKUP = "<img src=x onerror=alert(1)><b id=injected>&amp;\"'</b>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def serve():
    """`with serve(folder) as api` runs the real command, and gives a client that has the token."""

    @contextmanager
    def running(folder, workers=1, launcher=()):
        with served(folder, workers, launcher) as service:
            address, headers = f"http://127.0.0.1:{service.port}", {"Authorization": f"Bearer {service.token}"}
            with httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False) as api:
                api.service, api.folder = service, folder
                yield api

    return running


@pytest.fixture(scope="session")
def api(serve, clinic, tmp_path_factory):
    """One service for most tests, so each uses words of its own and leaves the map as it was."""
    folder = tmp_path_factory.mktemp("served") / "clinic.site"
    Site.create(folder, clinic).close()
    with serve(folder, workers=2) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """For one file at a time, since no other test can start an event loop while Playwright runs its own."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def hospital(clinic):
    """The clinic, a lift to a floor of wards that has a picture, and an attic whose every text is markup."""
    places = [
        *(replace(place, floor=1) for place in clinic.places.values()),
        Place("lift_1", (0, 5, 0), floor=1),
        Place("lift_2", (0, 5, 4), floor=2),
        Place("p17", (6, 5, 4), floor=2, has_generated_id=True),
        Place("w4a", (6, 10, 4), "Ward 4A", 2),
        Place("w4b", (6, 0, 4), "Ward 4B", 2),
        Place(f"attic/{MARKUP}", (12, 5, 8), f"loft {MARKUP}", MARKUP, (View(MARKUP),)),
    ]
    links = [("entrance", "lift_1"), ("lift_1", "lift_2", "lift"), ("p17", places[-1].id, "stairs"), ("p17", "w4b")]
    links += pairwise(["lift_2", "p17", "w4a"])
    both_ways = [Link(*ends, *kind) for one, other, *kind in links for ends in ((one, other), (other, one))]
    Image.linear_gradient("L").resize((100, 140)).save(png := io.BytesIO(), "PNG")
    pictures = [FloorPicture(2, png.getvalue(), (-2, -2), 0.1)]
    return Building(MARKUP, places, [*clinic.all_links(), *both_ways], pictures=pictures)


@pytest.fixture(scope="session")
def console(serve, hospital, tmp_path_factory):
    """One service for all browser tests. Its site has a spare model, and little to replay, so adapting is quick."""
    folder, model = tmp_path_factory.mktemp("console"), Model.load()
    replay = Replay.from_bytes(model.replay)
    replay = Replay(replay.rehearsal.sample(1, 8), replay.check.sample(1, 12))
    replace(model, replay=replay.to_bytes()).save(folder / "model")
    with Site.create(folder / "site", hospital, folder / "model") as site:
        shutil.copytree(site.path / "models/1", site.path / "models/2")
        site._store.models.add(2, [], "A copy of the first.")
    with serve(site.path) as api:
        yield api


class Visit:
    """A page, with the steps that most tests take. All else is the page's own."""

    markup = MARKUP

    def __init__(self, page, api):
        self.page, self.api = page, api

    def __getattr__(self, name):
        return getattr(self.page, name)

    def button(self, name):
        return self.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def field(self, label):
        return self.get_by_label(label, exact=True)

    def place(self, place_id):
        return self.locator(f'[data-place="{place_id}"]')

    def open(self, tab):
        self.get_by_role("tab", name=tab).click()

    def shows(self, selector, text):
        expect(self.locator(selector)).to_contain_text(text)

    def go(self, text, start="entrance"):
        """Gives the trip's number."""
        self.get_by_role("textbox", name="Instruction").fill(text)
        self.locator("#start").fill(start)
        with self.expect_response("**/api/trips") as answer:
            self.press("Go")
        expect(self.locator("#pending")).to_be_hidden()
        return answer.value.json()["id"]

    def correct(self, place_id):
        self.press("Somewhere else")
        self.get_by_role("radio", name="Floor 1").check()
        self.place(place_id).click()
        with self.expect_response("**/feedback"):
            self.press("Save correction")

    def said_of(self, trip):
        history = self.api.get(f"/api/trips/{trip}").json()["feedback_history"]
        return [(record["goal"], record["state"]) for record in history]

    def is_accessible(self):
        """No serious finding by axe-core, nothing wider than the screen, and no word that is not the user's."""
        findings = Axe().run(self.page).response["violations"]
        assert not [(each["id"], each["nodes"]) for each in findings if each["impact"] in ("serious", "critical")]
        assert self.evaluate("document.documentElement.scrollWidth") <= self.viewport_size["width"]
        text = self.locator("body").inner_text()
        assert not [word for word in (str(self.api.folder), "held-out", "RMS", "undefined", "NaN") if word in text]


@pytest.fixture
def visit(browser, console):
    """Opens a page. No script may fail or open a dialog, and nothing may be loaded from elsewhere."""
    faults, contexts, address = [], [], str(console.base_url)

    def open_page(path="/", token=None, size=(1280, 800), before=lambda page: None, **options):
        contexts.append(browser.new_context(viewport={"width": size[0], "height": size[1]}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: address in request.url or faults.append(request.url))
        before(page)
        token = token or (console.service.asking_token if path == "/ask" else console.service.token)
        page.goto(f"{address}{path}#token={token}")
        if token in (console.service.token, console.service.asking_token) and path != "/docs":
            page.locator("[data-place]").first.wait_for(state="attached")
        return Visit(page, console)

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
