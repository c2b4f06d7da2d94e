"""The asking page in headless Chromium, and what both pages do without their service."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

PHONE = {"size": (320, 568), "is_mobile": True, "has_touch": True}


def test_a_visitor_picks_a_place_and_reads_the_way_in_words(visit, console):
    page = visit("/", console.service.asking_token, **PHONE)
    assert page.url.endswith("/ask")
    page.locator("#start").fill("narnia")
    page.locator("#text").fill("go to the kitchen\n")
    page.press("Go")
    page.shows("#toast", "cannot start from “narnia”")
    page.press("Dismiss")
    page.locator("#start").fill("store room")
    page.press("Pick a place")
    page.field("Search").fill("4a")
    page.is_accessible()
    page.get_by_role("dialog").get_by_role("button", name="Ward 4A").tap()
    steps = ["Go 35 m to the lift", "Take the lift to floor 2", "Go 11 m to Ward 4A"]
    expect(page.locator(".directions li")).to_have_text(steps)
    page.shows("#trip", 'matches the name "Ward 4A"')
    assert not re.search(r"hall_|lift_|p17|w4a", page.locator("body").aria_snapshot())
    page.press("Yes, right")
    page.shows("#trip", "Accepted as right")
    page.is_accessible()


def test_one_tap_answers_the_question_and_can_be_taken_back(visit):
    page = visit("/ask", **PHONE)
    trip = page.go("take this to ward 4")
    page.shows("#trip h2", re.compile(r"Ward 4[AB].* or .*\?"))
    expect(page.locator(".directions")).to_have_count(0)
    page.is_accessible()
    page.locator("#trip").get_by_role("button", name="Ward 4B").tap()
    page.shows(".directions", "to Ward 4B")
    assert page.said_of(trip) == [("w4b", "standing")]
    page.press("Undo")
    page.shows("#trip h2", " or ")


def test_an_errand_shows_its_stops_in_order_and_each_can_be_changed(visit):
    page = visit("/ask")
    trip = page.go("go to the laboratory and then to the patio")
    expect(page.locator(".stops b")).to_have_text(["1. laboratory", "2. patio"])
    page.press("Change stop 1")
    page.press("Point on the map")
    page.place("office_north").click()
    page.press("Save correction")
    expect(page.locator(".directions li")).to_have_text(["Go 30 m to office near laboratory", "Go 25 m to patio"])
    page.press("Yes, right")
    expect(page.button("Ask again")).to_be_visible()
    page.press("Undo stop 1")
    page.shows(".stops", "1. laboratory")
    assert page.said_of(trip) == [("office_north", "undone"), ("yard", "standing")]


def test_my_desk_asks_for_a_name_which_a_shared_tablet_then_forgets(visit, console):
    page = visit("/ask", before=lambda page: page.clock.install())
    page.go("take this to my desk")
    page.field("Name").fill("Dee")
    page.press("Continue")
    page.locator("#trip").get_by_role("button", name=re.compile("Choose the place|Somewhere else")).click()
    page.get_by_role("dialog").get_by_role("button", name=re.compile("^meeting room")).click()
    page.shows("#trip h2", "Meeting room")
    taught = [(each["words"], each["user"]) for each in console.get("/api/taught").json()["taught"]]
    assert [user for words, user in taught if words == "my desk"] == ["Dee"]
    page.clock.fast_forward("02:01")
    expect(page.locator("#user")).to_have_value("")
    expect(page.locator("#trip")).to_be_empty()

    restarted = page.context.new_page()
    restarted.goto(page.url)
    expect(restarted.locator("#start")).to_have_value("entrance")
    expect(restarted.locator('[data-place="ward"]')).to_be_visible()


def test_the_whole_link_will_do_as_the_token(visit, console):
    page = visit(token="wrong")
    expect(page.get_by_text("That token was refused.")).to_be_visible()
    page.is_accessible()
    page.field("Token").fill(f" {console.base_url}/#token={console.service.token} ")
    page.press("Sign in")
    page.go("go to the kitchen")
    assert "token" not in page.url


def test_a_frozen_service_is_noticed_and_then_saves_what_waited(visit, console):
    page = visit("/ask", **PHONE)
    trip = page.go("go to the store room")
    os.kill(console.service.process.pid, signal.SIGSTOP)
    try:
        page.press("Yes, right")
        expect(page.locator("#offline")).to_be_in_viewport(ratio=1)
        page.shows("#offline", re.compile("not answering.*tell the robot's operator.*Not saved yet: that the trip"))
    finally:
        os.kill(console.service.process.pid, signal.SIGCONT)
    expect(page.locator("#offline")).to_be_hidden()
    page.shows("#trip", "Accepted as right")
    assert page.said_of(trip) == [("store", "standing")]


@pytest.mark.parametrize("answer", [None, 502])
def test_a_stopped_service_is_noticed_and_what_was_lost_is_named(visit, answer):
    page = visit(**PHONE)
    trip = page.go("go to the meeting room")
    page.route("**/api/**", lambda route: route.fulfill(status=answer, body="Bad") if answer else route.abort())
    page.press("Just wrong")
    expect(page.locator("#offline")).to_be_in_viewport(ratio=1)
    page.shows("#offline", re.compile("homing serve.*Not saved: that the trip was wrong"))
    page.unroute("**/api/**")
    expect(page.locator("#offline")).to_be_hidden()
    page.shows("#toast", "The service is back. Not saved: that the trip was wrong")
    assert page.said_of(trip) == []
