"""Whose word counts. The trips are stored as given here, so that nothing depends on how a request is read."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest

from homing import HomingError, Site
from homing.grounding.answer import Answer, Stop
from homing.grounding.taught import names_for
from homing.language.text import name_key
from homing.navigation.trips import Request
from homing.site.exporting import feedback_as_episodes


def ask(site, words, user=None, *, called=(), guess="hall_1", like=None, reason="", **fields):
    """A trip to where the site's names lead, as a linker would answer. `like` is the entry that other words match."""
    entry = names_for(site.taught(), user).get(name_key(like or words))
    place, confidence = (entry.place, 0.99) if entry else (called[0], 0.99) if called else (guess, 0.2)
    fields = {"kind": "name", "confidence": confidence, "taught_id": entry and entry.id} | fields
    stop = Stop(place=place, words=words, called=tuple(called), **fields)
    answer = Answer(route=["entrance", place], confidence=stop.confidence, stops=(stop,), reason=reason)
    return site._store.trips.add(Request(f"go to {words}", "entrance", user=user), answer, 1, b"")


def correct(site, words, goal, user=None, *, by_visitor=False, **fields):
    trip = ask(site, words, user, **fields)
    site.feedback(trip, goal=goal, by_visitor=by_visitor)
    return trip


def meaning(site, words, user=None):
    entry = names_for(site._store.taught.counting(), user).get(name_key(words))
    return entry and entry.place


def counting(site):
    return [item.trip for item in site._store.feedback.standing()]


def test_new_words_count_for_everyone_and_say_on_whose_word(site):
    trip = correct(site, "the fishbowl", "lab", "Ana")
    (entry,) = site.taught()
    assert (entry.words, entry.place, entry.user, entry.is_disputed) == ("the fishbowl", "lab", None, False)
    assert (entry.by, entry.trip, entry.since[:10]) == ("Ana", trip, site.past_trip(trip).time[:10])
    newer = correct(site, "Fishbowl", "ward", "ben")
    assert [(each.id, each.place, each.by) for each in site.taught()] == [(entry.id, "ward", "ben")]
    assert counting(site) == [newer]
    site.withdraw(newer)
    assert (site.taught(), counting(site)) == ([entry], [trip])


def test_a_user_s_correction_against_the_map_is_disputed_until_it_is_confirmed(site):
    correct(site, "the ward", "kitchen", "ana", called=["ward"])
    (entry,) = site.taught()
    assert (entry.user, entry.is_disputed, site.status()["disputed"]) == ("ana", True, 1)
    assert [meaning(site, "the ward", user) for user in ("ANA", "ben", None)] == ["kitchen", None, None]
    assert not site._store.feedback.standing()[0].is_shared
    confirmed = site.confirm(entry.id)
    assert (confirmed.id, confirmed.user, confirmed.is_disputed, confirmed.by) == (entry.id, None, False, "ana")
    assert meaning(site, "the ward", "ben") == "kitchen"
    site.forget(entry.id)
    assert (site.taught(), counting(site)) == ([], [])


@pytest.mark.parametrize("words", ["the fishbowl", "the fish bowl", "the aquarium"])
def test_a_confirmed_entry_stands_against_a_user_in_any_wording(site, words):
    site.teach("the fishbowl", "lab")
    correct(site, words, "ward", "ben", like="the fishbowl")
    assert [(e.place, e.user, e.is_disputed) for e in site.taught()] == [("lab", None, False), ("ward", "ben", True)]
    site.feedback(ask(site, words, "cleo", like="the fishbowl"), ok=False)
    assert meaning(site, "the fishbowl", "cleo") == "lab"


def test_a_place_s_own_name_stands_even_if_the_trip_did_not_know_it(site):
    trip = ask(site, "the aviary", "ana")
    site.name_place("yard", "Aviary")
    site.feedback(trip, goal="lab")
    assert [(entry.user, entry.is_disputed) for entry in site.taught()] == [("ana", True)]


def test_the_operator_s_correction_counts_for_all_and_ends_disputes(site):
    correct(site, "the ward", "kitchen", "ana", called=["ward"])
    correct(site, "the ward", "store", called=["ward"])
    assert [meaning(site, "the ward", user) for user in ("ana", "ben")] == ["store", "store"]
    correct(site, "the ward", "ward", "ben", called=["ward"])
    assert [meaning(site, "the ward", user) for user in ("ana", "ben")] == ["store", "ward"]
    for entry in site.taught():
        site.forget(entry.id)
    assert site.taught() == []


def test_a_visitor_with_no_name_is_not_the_operator(site):
    correct(site, "the ward", "kitchen", called=["ward"], by_visitor=True)
    (entry,) = site.taught()
    assert (entry.is_disputed, entry.teacher, meaning(site, "the ward"), counting(site)) == (
        True,
        "a visitor",
        None,
        [],
    )
    site.confirm(entry.id)
    assert meaning(site, "the ward") == "kitchen"


@pytest.mark.parametrize("users", [(None, None), ("ana", "ana")])
def test_correcting_back_restores_the_map_s_name(site, users):
    site.feedback(ask(site, "the kitchen", users[0], called=["kitchen"]), ok=True)
    correct(site, "the kitchen", "ward", users[0], called=["kitchen"])
    correct(site, "the kitchen", "kitchen", users[1], called=["kitchen"])
    assert site.taught() == []
    assert "ward" not in {item.goal for item in site._store.feedback.standing()}


def test_a_sure_trip_or_a_kind_of_place_teaches_no_name(site):
    site.feedback(ask(site, "the exam room", called=["exam_1", "exam_2"]), ok=True)
    other = correct(site, "the exam room", "exam_2", called=["exam_1", "exam_2"])
    assert (site.taught(), counting(site), site.status()["feedback"]) == ([], [other], 2)


def test_accepting_an_unsure_guess_teaches_it(site):
    site.feedback(ask(site, "the cave", guess="store"), ok=True)
    assert meaning(site, "the cave") == "store"


@pytest.mark.parametrize("action", ["withdraw", "forget"])
def test_accepted_trips_do_not_outlive_their_name(site, action):
    trip = correct(site, "the fishbowl", "lab", "ana")
    for number in range(11):
        site.feedback(ask(site, "the fishbole", "ben", like="the fishbowl", confidence=0.5 + number / 25), ok=True)
    site.withdraw(trip) if action == "withdraw" else site.forget(site.taught()[0].id)
    assert (site.taught(), counting(site)) == ([], [])
    assert not any(change.feedback for change in site._store.feedback.changes_after(0))


def test_other_wording_moves_an_entry_but_another_name_does_not(site):
    correct(site, "Kristina's office", "lab")
    correct(site, "the office of Kristina", "ward", like="Kristina's office")
    correct(site, "Kristian's office", "store", like="Kristina's office")
    assert [(e.words, e.place) for e in site.taught()] == [
        ("Kristina's office", "ward"),
        ("Kristian's office", "store"),
    ]


def test_personal_words_belong_to_one_exact_user(site):
    for user, goal in [("fay", "lab"), ("Lee Kim", "ward"), (None, "store"), ("Fay", "yard")]:
        correct(site, "my desk", goal, user, is_personal=True)
    askers = ("FAY", "Lee Kim", "Kim Lee", "faye", None)
    assert [meaning(site, "my desk", user) for user in askers] == ["yard", "ward", None, None, None]
    assert [site.confirm(entry.id).user for entry in site.taught()] == ["Fay", "Lee Kim"]
    with pytest.raises(HomingError, match="which user"):
        site.teach("My desk", "lab")


def test_a_trip_with_no_stop_teaches_no_name(site):
    cancelled = Request("cancel the delivery to the ward", "lab", user="ana"), Answer(route=["lab"], intent="stop")
    trip = site._store.trips.add(*cancelled, 1, b"")
    for ok in (False, True):
        assert site.feedback(trip, ok=ok).goal is None
        assert counting(site) == []
    given = site.feedback(trip, goal="store")
    assert (given.asked, given.is_shared, counting(site), site.taught()) == (None, False, [trip], [])


def test_each_stop_has_feedback_of_its_own(site):
    stops = tuple(Stop(place="hall_1", confidence=0.1, words=words, kind="name") for words in ("the cave", "the den"))
    answer = Answer(route=["lab", "hall_1"], stops=stops)
    trip = site._store.trips.add(Request("from the cave to the den", "lab"), answer, 1, b"")
    site.feedback(trip, goal="store", stop=0)
    assert site.past_trip(trip).goal is None
    site.feedback(trip, goal="ward")
    assert (meaning(site, "cave"), meaning(site, "den"), site.past_trip(trip).goal) == ("store", "ward", "ward")
    (episode,) = feedback_as_episodes(site).records
    assert "store" in episode["path"] and episode["path"][-1] == "ward"
    site.withdraw(trip, stop=0)
    assert (meaning(site, "cave"), meaning(site, "den"), len(site.verdicts())) == (None, "ward", 1)
    for stop in (2, -1, True, "0"):
        with pytest.raises(HomingError, match="numbered 0 to 1"):
            site.feedback(trip, ok=True, stop=stop)


def test_undoing_goes_back_one_step_and_the_history_is_kept(site):
    trip = correct(site, "the cave", "lab")
    site.feedback(trip, goal="ward")
    site.withdraw(trip)
    for place in ("ward", "lab", None):
        site.undo(trip, key=str(place)), site.undo(trip, key=str(place))
        assert (meaning(site, "the cave"), site.past_trip(trip).goal) == (place, place)
    assert [(each.goal, each.state) for each in site.feedback_history(trip)] == [
        (goal, "undone") for goal in ("lab", "ward", None)
    ]
    with pytest.raises(HomingError, match="no feedback to undo"):
        site.undo(trip)


def test_undoing_does_not_bring_back_a_forgotten_name(site):
    trip = correct(site, "the cave", "lab")
    site.feedback(trip, goal="ward")
    site.forget(site.taught()[0].id)
    site.undo(trip)
    assert (site.taught(), counting(site)) == ([], [])
    site.feedback(trip, goal="lab")
    assert meaning(site, "the cave") == "lab"


def test_a_place_s_new_name_beats_older_teaching_and_says_so(site):
    trip = correct(site, "Neurology", "lab", "ana")
    correct(site, "the neurology lab", "lab")
    (sentence,) = site.name_place("ward", "Neurology Department").notes
    assert all(part in sentence for part in ("Neurology", "ward", "lab"))
    assert [entry.words for entry in site.taught()] == ["the neurology lab"]
    assert trip not in counting(site) and "ward" in site.feedback_history(trip)[0].overruled


def test_trips_feedback_and_names_follow_places_whose_ids_change(site):
    trip = correct(site, "the cave", "lab", guess="ward")
    with site._store.transaction():
        site._follow_places({"lab": "ward", "ward": "lab"})
    assert (meaning(site, "the cave"), site.past_trip(trip).goal, site.trip(trip).stops) == ("ward", "ward", ["lab"])


def test_troubles_are_the_most_frequent_words_that_are_not_taught(site):
    for words in ["the cave", "the den", "The Den", "the den", "the nook", "the nook"]:
        ask(site, words)
    ask(site, "the kitchen", called=["kitchen"])
    site.feedback(ask(site, "the cave"), ok=False)
    site.teach("nook", "lab")
    assert [(each.words, each.count, each.wrong) for each in site.troubles()] == [("the den", 3, 0), ("the cave", 2, 1)]


@pytest.mark.parametrize("seed", range(6))
def test_no_user_changes_the_map_s_names_for_others_and_a_follower_stays_in_step(site, seed):
    rng, trips, followed, last_change = random.Random(seed), [], {}, 0
    store, places = site._store, ["ward", "lab", "store"]
    for _ in range(60):
        before, revision = site.taught(), store.taught.revision()
        words, user, trip = rng.choice(["ward", "cave"]), rng.choice(["ana", "ben", "cleo"]), rng.choice(trips or [0])
        history = site.feedback_history(trip) if trip else []
        match rng.randrange(7):
            case 0 if any(each.state == "standing" for each in history):
                site.undo(trip)
            case 1 if trip and site.past_trip(trip).verdict:
                site.withdraw(trip)
            case 2 if before:
                site.forget(rng.choice(before).id)
            case 3 if trip:
                site.feedback(trip, **rng.choice([{"ok": False}, {"goal": rng.choice(places)}]))
            case _:
                goal = rng.choice(places)
                trips.append(correct(site, words, goal, user, called=["ward"] * (words == "ward")))
                assert (meaning(site, words, user) or "ward") == goal
        assert meaning(site, "ward", "dan") is None
        assert site.taught() == before or store.taught.revision() != revision
        for change in store.feedback.changes_after(last_change):
            followed[change.trip], last_change = change.feedback, change.id
        assert sorted(filter(None, followed.values()), key=lambda item: item.order) == store.feedback.standing()
        unsettled = {entry.words for entry in site.taught() if entry.is_unsettled}  # recall weighs all their feedback
        for item in (each for each in store.feedback.standing() if each.asked.words not in unsettled):
            assert item.goal in (None, meaning(site, item.asked.words, item.request.user) or "ward")
        assert site.status()["feedback"] == sum(site.past_trip(each).verdict is not None for each in trips)


def files_with(site, *texts):
    contents = {path.name: path.read_bytes().lower() for path in site.path.rglob("*") if path.is_file()}
    return [name for name, content in contents.items() if any(text.encode() in content for text in texts)]


def add_model(site, trips):
    version = site._store.models.newest() + 1
    (folder := site.path / "models" / str(version)).mkdir()
    (folder / "config.json").write_text("{}")
    site._store.models.add(version, [f"{trip}:lab" for trip in trips], "Trained.")
    site._store.models.use(version)


def test_erasing_a_person_leaves_nothing_in_any_file(site):
    kept = correct(site, "the cave", "lab", "ben")
    add_model(site, [kept])
    own = [correct(site, "the quokkarium", "lab", "Zephyrine"), correct(site, "the cave", "ward", "ZEPHYRINE")]
    site.feedback(own[0], goal="store", key="zephyrine-1")
    site.teach("my hammock", "yard", "zephyrine")
    other = ask(site, "the zoo", "ben", like="the quokkarium", confidence=0.5, reason='"the quokkarium" was taught.')
    site.feedback(other, ok=True)
    own += [ask(site, f"wombat burrow {number} " * 50, "zephyrine") for number in range(40)]
    add_model(site, own[:1]), add_model(site, [kept, own[1]])
    traces = "zephyrine", "quokkarium", "hammock", "wombat burrow"
    with Site.open(site.path) as served:
        assert served.history() and files_with(site, *traces)
        erasure = site.erase_user("zephyrine")
        assert files_with(site, *traces) == []
        assert [trip.id for trip in served.history()] == [other, kept]
    assert (erasure.trips, erasure.feedback, erasure.names, erasure.retired_models) == (42, 2, 2, [3, 4])
    assert (meaning(site, "the cave"), counting(site), site.status()["trips"]) == ("lab", [kept], 2)
    assert [model["version"] for model in site.status()["models"]] == [1, 2] and site.status()["model"] == 2
    assert sorted(path.name for path in (site.path / "models").iterdir() if path.is_dir()) == ["1", "2"]
    assert ask(site, "the den") == own[-1] + 1
    for call, cause in [(lambda: site.rollback(3), "retired"), (lambda: site.trip(own[0]), "was erased")]:
        with pytest.raises(HomingError, match=cause):
            call()


def test_erasing_old_trips_keeps_what_they_taught(site):
    withdrawn = correct(site, "the quokkarium", "lab")
    site.withdraw(withdrawn)
    old = [correct(site, "the cave", "lab", "ana"), correct(site, "the ward", "lab", "ana", called=["ward"])]
    site._store.run("UPDATE trips SET time = '2020-01-01 23:59:59'")
    add_model(site, old)
    recent, taught = ask(site, "the den"), [(entry.id, entry.place, entry.state) for entry in site.taught()]
    assert site.erase_before(date(2020, 1, 1)).trips == 0
    assert site.erase_before(datetime.now(UTC) - timedelta(days=1)).retired_models == [2]
    assert [trip.id for trip in site.history()] == [recent]
    assert [(entry.id, entry.place, entry.state) for entry in site.taught()] == taught
    assert files_with(site, "quokkarium", "go to the cave") == []


def test_erasing_waits_for_no_adaptation_and_is_finished_by_the_next_opening(site, monkeypatch):
    correct(site, "the quokkarium", "lab", "ana")
    with Site.open(site.path) as other, other._versions.exclusive(), pytest.raises(HomingError, match="being adapted"):
        site.erase_user("ana")
    with monkeypatch.context() as patched:
        patched.setattr("homing.site.erasing.finish_erasing", lambda *_: None)
        site.erase_user("ana")
    assert files_with(site, "quokkarium")
    with Site.open(site.path):
        assert files_with(site, "quokkarium") == []
