"""The console in headless Chromium."""

import re
import shutil
from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

from homing import Building, Site
from homing.world.building import Link, Place, View

MARKUP = "<img src=x onerror=alert(1)><b id=injected>&amp;\"'</b>"
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def clinic_api(serve, clinic, tmp_path_factory):
    """The clinic with an attic whose every text is markup, enough feedback to adapt on, and a spare model."""
    attic = Place(f"attic/{MARKUP}", (30, 3, 3), f"loft {MARKUP}", MARKUP, (View(MARKUP),))
    stairs = [Link("store", attic.id, "stairs"), Link(attic.id, "store", "stairs")]
    building = Building(MARKUP, [*clinic.places.values(), attic], [*clinic.all_links(), *stairs])
    with Site.create(tmp_path_factory.mktemp("console") / "site", building) as site:
        for start in clinic.places:
            for called, goal in (("cave", "store"), ("fishbowl", "meeting"), ("igloo", "lab"), ("oasis", "yard")):
                site.feedback(site.go(f"go to the {called}", start, user="ben").id, goal=goal)
        shutil.copytree(site.path / "models/1", site.path / "models/2")
        site._store.models.add(2, [], "A copy of the first.")
    with serve(site.path) as api:
        yield api


@pytest.fixture
def visit(browser, clinic_api):
    """Opens a page. No script may fail or open a dialog, and nothing may be loaded from elsewhere."""
    faults, contexts, address = [], [], str(clinic_api.base_url)

    def open_page(path=f"/#token={clinic_api.service.token}", **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def place(page, name):
    return page.locator("#plan").get_by_role("button", name=name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, text, start):
    page.get_by_label("Instruction").fill(text)
    place(page, start).click()
    press(page, "Go")
    expect(page.locator("#trip")).to_contain_text(text)


def last_feedback(api):
    return api.get("/api/trips", params={"count": 1}).json()["trips"][0]["feedback"]


def test_ask_watch_it_fly_correct_it_and_see_it_go_right(visit, clinic_api):
    page = visit()
    go(page, "bring this to the kitchen", "pharmacy")
    assert "token" not in page.url
    expect(page.locator("#trip h2")).to_have_text("kitchen")
    expect(page.locator("#trip")).to_contain_text("pharmacy › hall_2 › hall_3 › kitchen")  # noqa: RUF001

    page.get_by_label("Payload").fill("0.5")
    with page.expect_request("**/flights") as flight:
        press(page, "Fly")
    assert flight.value.post_data_json["payload_kg"] == 0.5
    expect(page.locator("#pilots")).to_contain_text(re.compile(r"Adaptive pilot [\d.]+ cm.*landed.*Classical pilot"))
    expect(page.locator("#errors .series")).to_have_count(2)
    page.get_by_label("Time in the flight").press("End")
    expect(page.locator("#play")).to_have_text("Play")
    # Found and measured in one go, as the next frame may draw the drone anew.
    drone = page.evaluate("document.querySelector('.drone').getBoundingClientRect().toJSON()")
    kitchen = place(page, "kitchen").bounding_box()
    assert (drone["x"], drone["y"]) == pytest.approx((kitchen["x"], kitchen["y"]), abs=8)

    place(page, "patio").click()
    expect(page.locator("#trip")).to_contain_text("Corrected to patio")
    press(page, "Ask again")
    expect(page.locator("#trip h2")).to_have_text("patio")
    expect(page.locator(".drone")).to_have_count(0)

    page.get_by_role("tab", name="History").click()
    press(page, f"Undo the feedback on trip {last_feedback(clinic_api)['trip'] - 1}")
    expect(page.locator("#toast")).to_contain_text("Withdrew")
    page.get_by_role("tab", name="Trip").click()
    press(page, "Go")
    expect(page.locator("#trip h2")).to_have_text("kitchen")


def test_an_unsure_trip_asks_before_taking_off_and_a_slip_can_be_undone(visit, clinic_api):
    page = visit()
    go(page, "go to Xavier's office", "entrance")
    expect(page.locator("#trip")).to_contain_text("Not sure")
    press(page, "Fly")
    press(page, "Stay")
    expect(page.locator("#no-flight")).to_contain_text("Fly this route")
    page.get_by_role("button", name="I meant").first.click()
    expect(page.locator("#trip")).to_contain_text("Corrected to")
    meant = last_feedback(clinic_api)["goal"]
    press(page, "Point at it")
    place(page, "hall_1").click()
    expect(page.locator("#toast")).to_contain_text("Corrected to hall_1")
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(page.locator("#trip .note")).not_to_contain_text("hall_1")
    assert last_feedback(clinic_api)["goal"] == meant


def test_it_works_by_keyboard_alone(visit, clinic_api):
    page = visit()
    expect(place(page, "entrance")).to_be_visible()

    def tab_to(target, key="Tab"):
        for presses in count():
            if target.evaluate("element => element === document.activeElement"):
                return
            assert presses < 25
            page.keyboard.press(key)

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    tab_to(place(page, "entrance"))
    keys("ArrowRight", "ArrowUp")
    expect(page.locator("#tip")).to_contain_text("a fish tank")
    keys("Enter")
    tab_to(page.get_by_label("Instruction"))
    page.keyboard.type("go to the pharmacy\n")
    expect(page.locator("#trip")).to_contain_text("waiting room ›")  # noqa: RUF001
    tab_to(page.get_by_role("button", name="Point at it"))
    keys("Enter", "ArrowLeft", "Enter")
    expect(page.locator("#trip")).to_contain_text("Corrected to toilets")
    tab_to(page.locator("#trip").get_by_role("button", name="Undo"))
    keys("Enter")
    expect(page.get_by_role("button", name="Just wrong")).to_be_focused()
    assert last_feedback(clinic_api)["verdict"] is None
    tab_to(page.get_by_role("tab", name="Trip"), "Shift+Tab")
    keys("ArrowLeft")
    expect(page.get_by_role("heading", name="Model versions")).to_be_visible()
    tab_to(place(page, "toilets"), "Shift+Tab")
    keys("PageUp")
    expect(place(page, f"loft {MARKUP}")).to_be_focused()


def test_markup_stays_text_everywhere(visit):
    page = visit()
    expect(page).to_have_title(f"{MARKUP} · Homing")

    def shows_as_text(selector):
        expect(page.locator(selector)).to_contain_text(MARKUP)
        expect(page.locator("#injected, img[src=x]")).to_have_count(0)

    page.get_by_label("You").fill(MARKUP)
    go(page, f"go to the {MARKUP}", "ward")
    page.get_by_role("radio", name=MARKUP).check()
    place(page, f"loft {MARKUP}").hover()
    shows_as_text("#tip")
    place(page, f"loft {MARKUP}").click()
    expect(page.locator("#trip .note")).to_be_visible()
    shows_as_text("#trip")
    for tab, selector in (("History", "#history"), ("Learning", "#users"), ("Places", "#places")):
        page.get_by_role("tab", name=tab).click()
        shows_as_text(selector)
    place(page, f"loft {MARKUP}").click()
    shows_as_text(".sights")
    page.get_by_label("Name", exact=True).fill(f"<i>{MARKUP}")
    press(page, "Save")
    shows_as_text("#toast")
    expect(page.locator("#plan .labels")).to_contain_text("<i><img")
    page.get_by_label("Name", exact=True).fill("")
    press(page, "Save")
    expect(page.locator("#place h2")).to_have_text(f"loft {MARKUP}")


def test_the_plan_pans_and_zooms_without_clicking_a_place(visit):
    page = visit()

    def at(name):
        page.evaluate("new Promise(requestAnimationFrame)")
        box = place(page, name).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    (x, y), (right, _) = at("hall_3"), at("hall_4")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y + 30, steps=3)
    page.mouse.up()
    assert at("hall_3") == pytest.approx((x + 40, y + 30), abs=1)
    expect(page.locator("#start")).to_have_value("")
    press(page, "Zoom in")
    assert at("hall_4")[0] - at("hall_3")[0] == pytest.approx(1.5 * (right - x), abs=1)
    press(page, "Show the whole floor")
    assert at("hall_3") == pytest.approx((x, y), abs=1)


def test_on_a_phone_a_tap_corrects_and_nothing_overflows(visit):
    page = visit(**PHONE)
    place(page, "ward").tap()
    page.get_by_label("Instruction").fill("find the " + "x" * 300)
    press(page, "Go")
    expect(page.locator("#trip h2")).to_be_visible()
    page.get_by_role("radio", name="Floor 1").check()
    place(page, "toilets").tap()
    expect(page.locator("#trip .note")).to_be_visible()
    for tab in ("Trip", "History", "Places", "Learning"):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel")).to_contain_text(re.compile("Trip|ward|ben"))
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_it_asks_for_the_token_and_shows_why_a_call_failed(visit, clinic_api):
    page = visit("/#token=wrong")
    expect(page.get_by_text("That token was refused.")).to_be_visible()
    page.get_by_label("Token").fill(clinic_api.service.token)
    press(page, "Sign in")
    page.get_by_label("Instruction").fill("go home")
    page.locator("#start").fill("narnia")
    press(page, "Go")
    expect(page.locator("#toast")).to_contain_text("no place 'narnia'")


def test_the_api_page_lists_every_call_and_tries_one(visit, clinic_api):
    page = visit(f"/docs#token={clinic_api.service.token}")
    expect(page.locator("details")).to_have_count(
        sum(map(len, clinic_api.get("/openapi.json").json()["paths"].values()))
    )
    page.get_by_text("Make a trip").click()
    page.get_by_role("button", name="Send").first.click()
    expect(page.locator("pre").first).to_contain_text('"start": "entrance"')


def test_adapting_shows_progress_and_no_request_fails_meanwhile(visit, clinic_api):
    page = visit()
    page.get_by_role("tab", name="Learning").click()
    expect(page.get_by_role("img", name=re.compile("^ben: from"))).to_be_visible()
    press(page, "Adapt")
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert clinic_api.post("/api/adapt").json()["state"] == "running"
    seen, trips = [], []
    while not seen or seen[-1]["state"] == "running":
        seen.append(clinic_api.get("/api/adapt").json())
        trips.append(
            clinic_api.post("/api/trips", json={"text": "the cave", "start": "ward"}).raise_for_status().json()
        )
        page.wait_for_timeout(250)
    assert any(0 < each["done"] < each["total"] for each in seen)
    assert {trip["goal"] for trip in trips} == {"store"}
    result = seen[-1]["result"]
    assert result["checks"] and clinic_api.get(f"/api/trips/{trips[-1]['id']}").json()["model"] == result["model"]
    expect(page.locator("#adaptation")).to_contain_text(result["summary"])


def test_switching_models_reaches_the_next_trip(visit, clinic_api):
    clinic_api.post("/api/rollback", json={"version": 1}).raise_for_status()
    page = visit()
    page.get_by_role("tab", name="Learning").click()
    for button, version in (("Use: model 2", 2), ("Roll back: model 1", 1)):
        press(page, button)
        expect(page.locator("#models li", has_text="In use")).to_contain_text(f"Model {version}")
        trip = clinic_api.post("/api/trips", json={"text": "the cave", "start": "ward"}).json()
        assert clinic_api.get(f"/api/trips/{trip['id']}").json()["model"] == version
