"""The operator's other views in headless Chromium: taught names, the map, history and learning."""

import os
import random
import re
import signal
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from homing import Site


def trip_by(api, user, text, goal=None, start="entrance"):
    trip = api.post("/api/trips", json={"text": text, "start": start, "user": user}).raise_for_status().json()
    if goal:
        api.post(f"/api/trips/{trip['id']}/feedback", json={"goal": goal}).raise_for_status()
    return trip


def test_taught_names_are_confirmed_moved_and_forgotten_with_disputed_ones_first(visit, console):
    trip_by(console, "eve", "go to the waiting room", "store")
    page = visit()
    page.open("Taught")
    page.field("Teach new words").fill("the fishbowl")
    page.press("Where?")
    page.press("List")
    page.get_by_role("dialog").get_by_role("button", name="meeting room").click()
    page.shows("#taught", "“the fishbowl” → meeting room")
    expect(page.locator("#taught li").first).to_contain_text(re.compile("waiting room.*Disputed.*For eve only"))
    page.is_accessible()
    page.locator("#taught li").first.get_by_role("button", name="Confirm").click()
    page.shows("#toast", "now leads to store room, for everyone")
    page.place("store").click()
    page.locator("#place").get_by_role("button", name="Forget").click()
    page.press("Forget")
    page.shows("#toast", "Forgot")
    assert trip_by(console, "eve", "go to the waiting room")["goal"] == "waiting"

    page.open("Taught")
    page.field("Search the names").fill("FISH")
    expect(page.locator("#taught li")).to_have_count(1)
    page.press("Move “the fishbowl”")
    page.place("lab").click()
    page.press("Move it")
    page.shows("#taught", "→ laboratory")
    assert trip_by(console, None, "go to the fishbowl")["goal"] == "lab"


def test_what_needs_attention_is_taught_with_one_click(visit, console):
    guess = [trip_by(console, None, "go to the zeppelin")["goal"] for _ in range(4)][-1]
    page = visit()
    page.open("Needs attention")
    first = page.locator("#troubles li").first
    expect(first).to_contain_text(re.compile("zeppelin.*Asked 4 times"))
    first.get_by_role("button", name="Teach as").click()
    expect(page.locator("#troubles")).not_to_contain_text("zeppelin")
    trip = trip_by(console, None, "go to the zeppelin")
    assert (trip["goal"], trip["sure"]) == (guess, True)


def test_history_is_searched_and_a_person_erased(visit, console):
    trip = trip_by(console, "Fay Zed", "go to the pharmacy", "store")
    console.post(f"/api/trips/{trip['id']}/feedback", json={"goal": "yard"})
    page = visit()
    page.open("History")
    page.field("Search the trips").fill("fay z")
    expect(page.locator("#history li")).to_have_count(1)
    page.shows("#history", "Corrected to store room replacedCorrected to patio")
    page.get_by_text("Erase a person").click()
    for name, outcome in (("Fay", "Nothing was erased"), ("fay zed", "Erased 1 trip")):
        page.field("The name that they asked under").fill(name)
        page.press("Erase")
        page.press("Erase for good")
        page.shows("#toast", outcome)
    page.shows("#history", "No trip matches")


def test_links_are_closed_and_places_restricted_and_added(visit, console):
    page = visit()
    page.open("Map")
    ends = [page.place(each).bounding_box() for each in ("hall_4", "hall_5")]
    page.mouse.click(sum(end["x"] + end["width"] / 2 for end in ends) / 2, ends[0]["y"] + ends[0]["height"] / 2)
    page.press("Close the link between hall_4 and hall_5")
    page.shows("#closures", "Closed by the operator")
    page.place("toilets").click()
    page.press("Restrict toilets")
    page.shows("#key", "ClosedRestricted")
    page.is_accessible()
    assert not any(trip_by(console, None, f"go to the {name}")["stops"] for name in ("store room", "toilets"))
    for verb in ("Reopen", "Allow"):
        page.locator("#closures").get_by_role("button", name=verb).click()
    page.shows("#closures", "Nothing")

    page.get_by_role("radio", name="Floor 2").check()
    expect(page.locator("#plan image")).to_have_attribute("href", re.compile("^blob:"))
    picture, lift = page.locator("#plan image").bounding_box(), page.place("lift_2").bounding_box()
    assert lift["x"] + lift["width"] / 2 == pytest.approx(picture["x"] + 0.2 * picture["width"], abs=1)
    assert lift["y"] + lift["height"] / 2 == pytest.approx(picture["y"] + 0.5 * picture["height"], abs=1)
    page.get_by_text("Add a place").click()
    page.mouse.click(picture["x"] + 0.5 * picture["width"], picture["y"] + picture["height"] * 2 / 14)
    page.field("The new place's name").fill("chapel")
    page.press("Add place")
    page.shows("#place-title", "chapel")
    chapel = console.get("/api/place", params={"at": "chapel"}).json()
    assert (chapel["position"], chapel["floor"]) == (pytest.approx([3, 10, 4], abs=0.1), 2)
    page.press("Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("#place")).to_be_hidden()


def test_a_name_is_never_saved_over_a_newer_one_and_its_effect_is_told_truly(visit, console):
    def name_elsewhere(name):
        console.post("/api/names", json={"place": "exam_1", "name": name}).raise_for_status()

    console.post("/api/taught", json={"words": "snug", "place": "yard"})
    page = visit()
    page.open("Map")
    page.place("exam_1").click()
    name_elsewhere("triage")
    expect(page.field("Name")).to_have_value("triage")
    page.field("Name").fill("snug")
    name_elsewhere("plaster room")
    page.press("Save")
    page.shows("#toast", "Not saved: someone has just named this place “plaster room”")
    assert console.get("/api/place?at=exam_1").json()["name"] == "plaster room"
    page.press("Save")
    page.shows("#toast", re.compile("Saved the name “snug”.*patio"))
    assert trip_by(console, None, "go to the snug")["goal"] == "exam_1"
    page.field("Name").fill("kitchen")
    page.press("Save")
    page.shows("#toast", "also the name of kitchen")
    name_elsewhere(None)


def with_map(positions):
    """Stands a map of named places, each linked to the one before, in for the site's."""
    blank = {"aliases": [], "floor": 1, "known": "visited"}
    places = [blank | {"id": f"p{i}", "name": f"room {i}", "position": [*at, 0]} for i, at in enumerate(positions)]
    links = [{"source": f"p{i}", "target": f"p{i - 1}", "kind": "level"} for i in range(1, len(places))]
    answer = {"name": "", "floors": [1], "places": places, "links": links, "pictures": []}
    return lambda page: page.route("**/api/map", lambda route: route.fulfill(json=answer))


def test_a_click_on_a_label_chooses_that_place_on_a_crowded_map(visit):
    chance = random.Random(0)
    page = visit(before=with_map([(chance.uniform(0, 30), chance.uniform(0, 20)) for _ in range(150)]))
    labels = page.evaluate("""[...document.querySelectorAll(".name")].map((label) =>
        [label.textContent, label.querySelector("text").getBoundingClientRect().toJSON()])""")
    assert len(labels) > 60
    for name, box in labels[::6]:
        page.mouse.click(box["x"] + box["width"] * chance.uniform(0.1, 0.9), box["y"] + box["height"] / 2)
        assert page.locator("#start").input_value().replace(" ", "") == name.replace(" ", "")
        page.locator("#start").fill("")
        page.evaluate("new Promise(requestAnimationFrame)")


def test_dragging_5000_places_only_shifts_what_is_drawn_and_clicks_none(visit):
    page = visit(before=with_map([(3 * (i % 80), 3 * (i // 80)) for i in range(5000)]))
    before = page.place("p0").bounding_box()
    page.evaluate("""window.redraws = 0; new MutationObserver(() => redraws++)
        .observe(document.querySelector("#plan"), {childList: true, subtree: true})""")
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(400, 350, steps=10)
    assert page.evaluate("[redraws, document.querySelectorAll('#plan *').length < 1000]") == [0, True]
    page.mouse.up()
    page.wait_for_function("() => redraws")
    after = page.place("p0").bounding_box()
    assert (after["x"], after["y"]) == pytest.approx((before["x"] + 100, before["y"] - 50), abs=1)
    expect(page.locator("#start")).to_have_value("")
    page.mouse.click(400, 350)
    expect(page.locator("#start")).to_have_value(re.compile(r"room \d+"))


def test_the_model_in_use_is_at_the_top_and_reaches_the_next_trip(visit, console):
    page = visit()
    page.open("Learning")
    for button, version in (("Use: model 2", 2), ("Roll back: model 1", 1)):
        page.press(button)
        expect(page.get_by_role("tabpanel").get_by_role("heading").first).to_have_text(f"Model {version} is in use")
        expect(page.locator("#models")).to_be_in_viewport(ratio=1)
        assert console.get(f"/api/trips/{trip_by(console, None, 'the kitchen')['id']}").json()["model"] == version


def children_of(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return {int(pid) for task in tasks for pid in task.read_text().split()}


def test_adapting_that_overlaps_is_killed_or_fails_its_checks_changes_nothing(visit, console, clinic, homing):
    patiently = {"timeout": 600_000}  # each try starts a process, which loads PyTorch
    chance, places = random.Random(0), sorted(clinic.places)
    for turns in range(60):  # corrections at random, from which nothing can be learned
        text = f"turn {chance.choice(['left', 'right'])}, walk {turns + 2} metres, turn left and stop"
        trip_by(console, "gus", text, *chance.sample(places, 2))
    page = visit()
    page.open("Learning")
    with Site.open(console.folder) as site, site._versions.exclusive():  # as `homing adapt` holds it
        page.press("Adapt")
        expect(page.locator("#adaptation")).to_contain_text("The site is already being adapted", **patiently)
    page.is_accessible()

    others = children_of(console.service.process)
    with page.expect_response("**/api/adapt"):
        page.press("Adapt")
    while console.get("/api/adapt").json()["stage"] == "Starting":
        time.sleep(0.02)
    (trainer,) = children_of(console.service.process) - others
    os.kill(trainer, signal.SIGSTOP)
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert "already being adapted" in homing("adapt", console.folder, fails=True)
    assert trip_by(console, None, "go to the kitchen")["goal"] == "kitchen"
    os.kill(trainer, signal.SIGKILL)
    page.shows("#adaptation", "Adapting did not finish, and changed nothing")

    page.press("Adapt")
    expect(page.locator("#adaptation")).to_contain_text(re.compile("No new model.*It is not used"), **patiently)
    page.shows("#in-use", "Model 1 is in use")
    page.is_accessible()
    page.press("Use: model 2")
    expect(page.locator("#adaptation")).to_be_empty()
    page.press("Roll back: model 1")
    page.shows("#in-use", "Model 1 is in use")
