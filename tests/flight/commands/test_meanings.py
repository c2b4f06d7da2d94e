"""What commands mean, in the notation of the study's wordings."""

import json
import subprocess
import sys

import pytest

from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.plan import Orbit
from homing.studies.flight.commands import Wording, judge, load_wordings, plan_matches


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("climb to 3 metres, circle twice, then land", "go_to 0 0 3; orbit 0 0 3 laps=2; land 0 0 0"),
        ("go up 3 m", "go_to 0 0 4"),
        ("go up to 3 m", "go_to 0 0 3"),
        ("go right up to 3 m", "go_to 0 0 3"),
        ("head west a metre and a half", "go_to -1.5 0 1"),
        ("go 5 ft 6 in up", "go_to 0 0 2.68"),
        ("go up 1½ m", "go_to 0 0 2.5"),
        ("go up one hundred and fifty centimetres", "go_to 0 0 2.5"),
        ("get closer to the floor", "go_to 0 0 0.5"),
        ("go down 1 m", "land 0 0 0"),
        ("go back", "go_to 0 -1 1"),
        ("go left 2 m and go back", "go_to -2 0 1; go_to 0 0 1"),
        ("go left 3 m, then come back 1 m", "go_to -3 0 1; go_to -2 0 1"),
        ("back up 2 m", "go_to 0 -2 1"),
        ("go up 2 m, then come back down", "go_to 0 0 3; go_to 0 0 1"),
        ("move diagonally forward and left 2 m", "go_to -1.41 1.41 1"),
        ("turn left and go forward 3 m, then 1 m north", "hold turn_deg=-90; go_to -3 0 1; go_to -3 1 1"),
        ("fly forward for 3 seconds at 2 metres a second", "go_to 0 6 1 speed_mps=2"),
        ("set speed to 2 m/s, then go east 4 m", "go_to 4 0 1 speed_mps=2"),
        ("before landing, climb to 3 m and circle", "go_to 0 0 3; orbit; land"),
        ("land after circling twice", "orbit laps=2; land"),
        ("land, but first go left 2 m", "go_to -2 0 1; land -2 0 0"),
        ("land in 5 seconds", "hold duration_s=5; land"),
        ("up 1 m then left 1 m, do that twice", "go_to 0 0 2; go_to -1 0 2; go_to -1 0 3; go_to -2 0 3"),
        ("do half a lap with a diameter of 4 m", "orbit 0 4 1 radius_m=2 laps=0.5"),
        ("circle twice, turning right", "orbit laps=2 clockwise=1"),
        ("wait around for 5 s", "hold duration_s=5"),
        ("fly a 2 m square to the left", "path waypoints=0,2,1,-2,2,1,-2,0,1,0,0,1"),
        ("keep your altitude and slide two metres left", "go_to -2 0 1"),
        ("maintain height and heading, fly north 3 m", "go_to 0 3 1"),
        ("hold altitude and then go left 1 m", "hold; go_to -1 0 1"),
        ("up 3 feet, turn left 90, wait 5", "go_to 0 0 1.91; hold turn_deg=-90; hold duration_s=5"),
        ("up 1 m, then left 2", "go_to 0 0 2; go_to -2 0 2"),
        ("while climbing 1 m, go left 2 m, then land", "go_to -2 0 2; land"),
        ("up 1 m, then simultaneously go left 2 m and forward 1 m", "go_to 0 0 2; go_to -2 1 2"),
        ("go foward 2 metrs", "go_to 0 2 1"),
        ("That was beautiful, land", "land"),
    ],
)
def test_meaning(text: str, expected: str) -> None:
    plan = parse_command(text)
    assert plan_matches(plan, expected), plan.describe()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("go forward 50 cm, then left 30", "may not be in metres"),
        ("circle with radius 5, then go 10 feet north", "may not be in metres"),
        ("hover at 150 cm, then hover at 20", "may not be in metres"),
        ("go up 2 m and down 1 m at the same time", "at the same time"),
        ("go left 2 m while going right 1 m", "at the same time"),
        ("at the same time, go left 1 m and right 1 m", "at the same time"),
        ("while circling, climb 1 m", "one manoeuvre"),
        ("do three turns in a circle", "on the spot or laps"),
        ("go to 1.2.3.4", "Refused"),
    ],
)
def test_what_has_two_meanings_is_refused(text: str, reason: str) -> None:
    with pytest.raises(CommandRefusedError, match=reason):
        parse_command(text)


def test_a_plain_command_is_read_without_pytorch() -> None:
    code = "import sys; from homing.flight.commands import parse_command as p; p('climb 2 m, circle, then land')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_no_regression_wording_is_flown_wrongly_and_few_are_refused() -> None:
    wordings = load_wordings("regression")
    missed = {one.text: outcome for one in wordings if (outcome := judge(one)[0]) != "right"}
    assert "flown wrongly" not in missed.values(), missed
    assert len(missed) <= 0.02 * len(wordings), missed


@pytest.mark.parametrize(
    ("text", "expected", "outcome"),
    [
        ("go up 2 m", "go_to 0 0 2", "flown wrongly"),
        ("go up 2 m", "go_to 0 0 3; land", "flown wrongly"),
        ("go up 2 m", "refuse", "flown wrongly"),
        ("circle twice", "orbit laps=3", "flown wrongly"),
        ("turn left", "hold", "flown wrongly"),
        ("sing", "land", "refused wrongly"),
        ("go up 2 m", "land || go_to 0 0 3", "right"),
    ],
)
def test_the_study_notices_each_kind_of_miss(text: str, expected: str, outcome: str) -> None:
    assert judge(Wording("", text, (0.0, 0.0, 1.0), expected))[0] == outcome


def test_an_orbit_round_a_named_centre_joins_its_circle() -> None:
    (orbit,) = parse_command("orbit (0, 3) clockwise with a radius of 1 m for a quarter of a lap").steps
    assert isinstance(orbit, Orbit)
    assert orbit.entry == pytest.approx((0, 2, 1))
    assert orbit.target == pytest.approx((-1, 3, 1))


def test_json_has_each_task_and_where_it_ends() -> None:
    steps = json.loads(json.dumps(parse_command("right 2 m, then land", start=(1, 1, 3)).to_json()))["steps"]
    assert [(step["task"], step["target"]) for step in steps] == [("go_to", [3, 1, 3]), ("land", [3, 1, 0])]


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("go forward 2 m", (5, 4, 2)),
        ("face north, then go forward 2 m", (3, 6, 2)),
        ("go left 1 m, then return to the start", (3, 4, 2)),
        ("go left 1 m and come back", (3, 4, 2)),
        ("go home", (0, 0, 2)),
        ("go back to where you took off", (0, 0, 2)),
        ("land on the pad", (0, 0, 0)),
        ("rtl", (0, 0, 0)),
    ],
)
def test_a_drone_may_face_anywhere_and_have_taken_off_elsewhere(text: str, target: tuple[int, int, int]) -> None:
    plan = parse_command(text, (3, 4, 2), heading_deg=90, home=(0, 0, 0))
    assert plan.steps[-1].target == pytest.approx(target)
