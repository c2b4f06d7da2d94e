import pytest

from homing import Site
from homing.robot import phrases
from homing.robot.dialogue import Dialogue
from homing.robot.messages import Message, TripError
from homing.robot.whereabouts import Pose, Whereabouts

HALTS = ["stop", "STOP!!", "please stop now", "No, stop!", "cancel that", "never mind", "Stopp", "止まれ", "don't move"]
NO_HALTS = ["stop at the lab", "don't stop", "stop by the kitchen", "the bus stop", "wait in the hall", "no", "please"]


def reply(site, text, earlier=None, here=None, user=None, **options):
    trip = earlier and earlier.trip.id
    return Dialogue(site, Message(text=text, user=user), here or Whereabouts("lobby"), trip, **options).reply()


@pytest.mark.parametrize("text", HALTS + NO_HALTS)
def test_plain_halts(text):
    assert (phrases.after_halt(text) == "") == (text in HALTS)


def test_a_halt_may_open_a_request():
    assert phrases.after_halt("Stop! Go to the lab instead") == "Go to the lab instead"
    assert phrases.after_halt("Wait, I meant the lab") is None


@pytest.mark.parametrize("answer", ["4B", "four b", "B please", "Ward 4B", "no, 4B", "go to ward 4B", "ORDINAL"])
def test_an_answer_picks_an_option_and_teaches(hospital, answer):
    asked = reply(hospital, "go to ward 4")
    assert (asked.state, set(asked.options)) == ("asked", {"ward4a", "ward4b"})
    ordinal = ("the first one", "the second one")[asked.options.index("ward4b")]
    turn = reply(hospital, answer.replace("ORDINAL", ordinal), asked)
    assert (turn.state, turn.stops, hospital.past_trip(asked.trip.id).goal) == ("go", ("ward4b",), "ward4b")
    assert reply(hospital, "go to ward 4").stops == ("ward4b",)


@pytest.mark.parametrize("answer", ["yes", "the ward", "the third one", "neither", "not 4B", "how are you"])
def test_an_unclear_answer_moves_nothing_and_teaches_nothing(hospital, answer):
    turn = reply(hospital, answer, reply(hospital, "go to ward 4"))
    assert turn.state != "go"
    assert not hospital.verdicts()


@pytest.mark.parametrize("text", ["go to the kitchen", "the kitchen"])
def test_a_change_of_mind_teaches_nothing(hospital, text):
    assert reply(hospital, text, reply(hospital, "go to ward 4")).stops == ("kitchen",)
    assert not hospital.verdicts()


def test_an_answer_keeps_the_other_stops(hospital):
    turn = reply(hospital, "4A", reply(hospital, "go to the pharmacy, then ward 4, then the kitchen"))
    assert (turn.state, turn.stops) == ("go", ("pharmacy", "ward4a", "kitchen"))


def test_a_name_that_is_not_known_is_asked_for(hospital):
    asked = reply(hospital, "go to the fishbowl")
    assert reply(hospital, "no", asked).state == reply(hospital, "yes", asked).state == "asked"
    assert reply(hospital, "it's the pharmacy", asked).stops == ("pharmacy",)
    assert [(entry.words.removeprefix("the "), entry.place) for entry in hospital.taught()] == [
        ("fishbowl", "pharmacy")
    ]


def test_twins_are_told_apart_by_what_they_see(site):
    here = Whereabouts("entrance")
    asked = reply(site, "go to the exam room", here=here)
    assert reply(site, "the one with the x-ray machine", asked, here).stops == ("exam_2",)


@pytest.mark.parametrize("text", ["No, I meant the pharmacy", "no, the pharmacy", "Sorry, I meant to say the pharmacy"])
def test_a_correction_drives_there_but_takes_no_name_from_the_map(hospital, text):
    first = reply(hospital, "go to the kitchen")
    turn = reply(hospital, text, first)
    assert (turn.stops, turn.replaces, hospital.past_trip(first.trip.id).goal) == (("pharmacy",), 1, "pharmacy")
    assert reply(hospital, "go to the kitchen", user="ben").stops == ("kitchen",)


@pytest.mark.parametrize("text", ["No, go to the pharmacy", "I meant to ask, can you go to the pharmacy"])
def test_what_may_be_a_new_request_corrects_nothing(hospital, text):
    assert reply(hospital, text, reply(hospital, "go to the kitchen")).stops == ("pharmacy",)
    assert not hospital.verdicts()


def test_a_spot_is_remembered_and_moved(hospital):
    for near, pose in (("s4", Pose(5, 1.5, yaw=1.0)), ("n8", Pose(8, 6, yaw=-2.0))):
        reply(hospital, "Remember this place as the mail room.", here=Whereabouts(near, pose))
        with Site.open(hospital.path) as reopened:
            trip = reopened.go("go to the mail room", "lobby")
        assert (trip.sure, trip.waypoints[-1][:4]) == (True, (pose.x, pose.y, 0, pose.yaw))
    assert len(hospital.layout.places) == 14


def test_naming_keeps_the_map_s_names_and_people_s_own(hospital):
    here = Whereabouts("s4", Pose(4.1, 0))
    for name in ("the pharmacy", "my desk"):
        with pytest.raises(TripError):
            reply(hospital, f"remember this spot as {name}", here=here)
    reply(hospital, "remember this spot as my desk", here=here, user="ana")
    assert [(entry.place, entry.user) for entry in hospital.taught()] == [("s4", "ana")]
