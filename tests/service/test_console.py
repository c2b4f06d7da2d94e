"""The operator's console in headless Chromium: trips, feedback and flights. The tests share one site."""

import re
from itertools import count

import pytest
from playwright.sync_api import expect


def release(page, held):
    while held:
        held.pop().continue_()
    page.unroute_all()


def test_no_click_on_the_map_teaches_until_it_is_confirmed(visit):
    page = visit()
    trip = page.go("go to Ward 4A")
    page.shows("#trip .directions", "Take the lift to floor 2")
    page.place("lift_2").click()
    expect(page.get_by_role("radio", name="Floor 1")).to_be_checked()
    page.locator(".flag", has_text="Lift to floor 2").click()
    expect(page.get_by_role("radio", name="Floor 2")).to_be_checked()
    page.place("w4b").click()
    expect(page.locator("#start")).to_have_value("Ward 4B")
    page.place("w4b").dblclick()
    page.press("Show the whole floor")
    page.press("Somewhere else")
    page.place("w4b").dblclick()
    page.shows("#choice", "Ward 4B?")
    page.keyboard.press("Escape")
    expect(page.locator("#choice")).to_be_hidden()
    assert page.said_of(trip) == []


def test_every_undo_goes_back_one_step_however_fast_it_is_clicked(visit):
    page = visit()
    page.locator("#user").fill("ida")
    trip = page.go("go to the pharmacy")
    page.correct("lab")
    page.correct("yard")
    page.shows("#trip .note", "Corrected to patio")
    page.press("Undo")
    page.shows("#trip .note", "Corrected to laboratory")
    page.correct("store")
    page.open("History")
    row, undo = page.locator("#history li").first, page.button(f"Undo the feedback on trip {trip}")
    expect(row).to_contain_text("Corrected to store room")
    undo.click()
    expect(row).to_contain_text("Corrected to store room taken back")
    page.mouse.down(click_count=2)  # the second half of a double click, after the page has been redrawn
    page.mouse.up(click_count=2)
    page.open("Taught")
    page.shows("#taught", "pharmacy” → laboratory")
    assert page.said_of(trip) == [("lab", "standing"), ("yard", "undone"), ("store", "undone")]
    page.open("History")
    undo.dblclick()
    expect(row.get_by_role("button")).to_have_count(1)
    assert {state for _, state in page.said_of(trip)} == {"undone"}


def test_a_card_follows_what_is_stored_and_undoes_nothing_unseen(visit, console):
    page = visit()
    trip = page.go("go to the toilets")
    console.post(f"/api/trips/{trip}/feedback", json={"ok": True})
    page.shows("#trip", "Accepted as right")
    held = []
    page.route("**/api/status", lambda route: held.append(route))  # so that the card cannot catch up
    page.wait_for_event("request", lambda request: request.url.endswith("/status"))
    page.wait_for_event("response", lambda response: response.url.endswith(f"/trips/{trip}"))
    console.post(f"/api/trips/{trip}/feedback", json={"ok": False})
    with page.expect_response(f"**/trips/{trip}"):
        page.press("Undo")
    release(page, held)
    page.shows("#toast", "had just changed")
    page.shows("#trip", "Marked as wrong")
    console.delete(f"/api/trips/{trip}/feedback")
    expect(page.button("Yes, right")).to_be_visible()


def test_ask_again_and_fly_use_what_the_page_shows_now(visit, console):
    page = visit(reduced_motion="reduce")
    page.go("bring this to the oasis", "kitchen")
    page.press("Fly")
    page.press("Cancel")
    page.correct("yard")
    page.shows("#trip h2", "patio")
    page.get_by_label("Payload").fill("0.5")
    page.press("Fly")
    page.shows("#pilots", re.compile(r"Adaptive pilot typically [\d.]+ cm.*landed.*Classical pilot"))
    page.get_by_label("Payload").fill("0.1")
    page.shows("#pilots", "Flown to patio in 4 m/s of wind with 0.5 kg")
    page.shows("#plan .labels", "Goal")
    # Found and measured in one go, as the next frame may draw the drone anew.
    drone = page.evaluate("document.querySelector('.drone').getBoundingClientRect().toJSON()")
    patio = page.place("yard").bounding_box()
    assert (drone["x"], drone["y"]) == pytest.approx((patio["x"], patio["y"]), abs=8)
    page.is_accessible()

    page.locator("#user").fill("cy")
    page.place("ward").click()
    page.press("Ask again")
    page.shows("#trip", "cy: “bring this to the oasis”")
    newest = console.get("/api/trips").json()["trips"][0]
    assert (newest["user"], newest["start"], newest["goal"]) == ("cy", "ward", "yard")
    expect(page.locator(".drone")).to_have_count(0)
    page.press("Just wrong")
    expect(page.locator("#flight")).to_be_hidden()
    assert "called wrong" in console.post(f"/api/trips/{newest['id']}/flights").json()["cause"]


def test_a_request_made_while_one_is_pending_waits_its_turn(visit):
    page, held = visit(), []
    page.route("**/api/trips", lambda route: held.append(route))
    page.place("ward").click()
    for text in ("go to the kitchen", "go to the pharmacy"):
        page.locator("#text").fill(text)
        page.locator("#text").press("Enter")
    page.shows("#pending", re.compile("Finding the way: “go to the kitchen.*Next: “go to the pharmacy"))
    release(page, held)
    page.shows("#trip h2", "pharmacy")


def test_a_reload_shows_the_same_view(visit):
    page = visit()
    page.go("go to Ward 4B")
    page.open("History")
    page.locator("#history-search").fill("4b")
    page.press("Zoom in")
    page.wait_for_function("() => !document.querySelector('#plan > svg').style.transform")
    before = page.place("w4b").get_attribute("transform")
    page.reload()
    expect(page.locator("#history-search")).to_have_value("4b")
    page.shows("#history", "go to Ward 4B")
    expect(page.place("w4b")).to_have_attribute("transform", before)
    page.open("Trip")
    page.shows("#trip h2", "Ward 4B")
    expect(page.locator("#start")).to_have_value("entrance")


def test_it_works_by_keyboard_alone(visit):
    page = visit()

    def tab_to(target, key="Tab"):
        for presses in count():
            if target.evaluate("element => element === document.activeElement"):
                return
            assert presses < 25
            page.keyboard.press(key)

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    page.get_by_role("link", name="API").focus()
    keys("Tab")
    expect(page.locator(":focus .halo")).to_have_css("stroke-width", "2px")
    keys("ArrowRight", "ArrowUp")
    page.shows("#tip", "a fish tank")
    keys("Enter")
    tab_to(page.locator("#text"))
    page.keyboard.type("go to the pharmacy\n")
    page.shows("#trip", "From waiting room")
    expect(page.locator("#pending")).to_be_hidden()
    tab_to(page.button("Somewhere else"))
    keys("Enter", "ArrowLeft", "Enter", "Tab", "Enter")
    page.shows("#trip", "Corrected to toilets")
    tab_to(page.button("Undo"))
    keys("Enter")
    expect(page.locator("#trip")).to_be_focused()
    tab_to(page.get_by_role("tab", name="Trip"), "Shift+Tab")
    keys("ArrowLeft")
    expect(page.get_by_role("heading", name="Model versions")).to_be_visible()
    tab_to(page.locator('[data-place][tabindex="0"]'), "Shift+Tab")
    keys("PageUp")
    expect(page.place("lift_2")).to_be_focused()


@pytest.mark.parametrize(("size", "scheme"), [((320, 568), "light"), ((740, 340), "dark")])
def test_on_a_phone_the_map_stays_in_sight_and_every_view_is_accessible(visit, size, scheme):
    page = visit(size=size, color_scheme=scheme, is_mobile=True, has_touch=True)
    page.place("ward").tap()
    expect(page.locator("#start")).to_have_value("ward")
    page.locator("#user").fill(scheme + "x" * 90)
    page.go("go to the kitchen")
    page.press("Somewhere else")
    page.place("yard").tap()
    page.button("Save correction").tap()
    page.shows("#trip", "Corrected to patio")
    expect(page.locator("#stage")).to_be_in_viewport(ratio=0.95)
    for tab in ("Trip", "Taught", "Needs attention", "Map", "History", "Learning"):
        page.open(tab)
        expect(page.get_by_role("tabpanel").locator("li").first).to_be_visible()
        page.is_accessible()


def test_markup_stays_text_everywhere(visit):
    page = visit()
    markup, loft = page.markup, page.locator("#plan").get_by_role("button", name="loft")
    expect(page.page).to_have_title(f"{markup} · Homing")

    def shows_as_text(selector):
        page.shows(selector, markup)
        expect(page.locator("#injected, img[src=x]")).to_have_count(0)

    page.locator("#user").fill(markup)
    page.go(f"go to the {markup}")
    page.get_by_role("radio", name=markup).check()
    loft.hover()
    shows_as_text("#tip")
    page.get_by_role("button", name=re.compile("Somewhere else|Choose a place|Change stop 1")).click()
    loft.click()
    shows_as_text("#choice")
    page.press("Save correction")
    shows_as_text("#trip h2")
    for tab, selector in (("History", "#history"), ("Learning", "#users"), ("Map", "#places")):
        page.open(tab)
        shows_as_text(selector)
    loft.click()
    shows_as_text(".sights")
    page.field("Alias").fill(f"<i>{markup}")
    page.press("Add alias")
    shows_as_text("#toast")
    shows_as_text("#aliases")


def test_the_api_page_tries_a_trip_but_changes_nothing_by_its_examples(visit, console):
    page, sent = visit("/docs"), []
    calls = sum(map(len, console.get("/openapi.json").json()["paths"].values()))
    expect(page.locator("details")).to_have_count(calls)
    page.get_by_text("Make a trip").click()
    page.button("Send").click()
    expect(page.locator("pre").first).to_contain_text('"start": "entrance"')
    page.is_accessible()
    page.on("request", lambda request: sent.append((request.method, request.url)))
    page.evaluate("""for (const call of document.querySelectorAll("details")) {
        call.open = true;
        if (!/^GET|Make a trip|Fly a trip/.test(call.textContent.slice(0, 50))) call.querySelector("button").click();
    }""")
    closing = page.locator("details", has_text="/api/closures")
    closing.get_by_label("Body").fill('{"one": "hall_3", "other": "kitchen", "closed": false}')
    closing.get_by_role("button").click()
    assert not sent
    page.press("Send it")
    expect(closing.locator("pre")).to_contain_text("204")
