"""What commands mean.

A plan is written as steps joined by `;`, with `||` between plans that are equally right, or `refuse`. A step is its
task, then its target if that is known, then `field=value` for whatever else the words settle. In `wordings.txt`, which
is model-labelled, each line is `text => plan`, and `@5 text` starts at a height of 5 m.
"""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.plan import Orbit

TOLERANCE = 0.02


def plan_matches(plan, expected):
    steps = expected.split(";")
    return len(steps) == len(plan.steps) and all(map(step_matches, plan.steps, steps))


def step_matches(step, expected):
    task, *parts = expected.split()
    target = [float(part) for part in parts if "=" not in part]
    if task != step.task or (target and math.dist(target, step.target) > TOLERANCE):
        return False
    settled = {"turn_deg": "0"} if task == "hold" else {}
    settled |= dict(part.split("=") for part in parts if "=" in part)
    for name, text in settled.items():
        values, wanted = np.ravel(getattr(step, name)), [float(value) for value in text.split(",")]
        if len(values) != len(wanted) or not np.allclose(values, wanted, rtol=0, atol=TOLERANCE):
            return False
    return True


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("climb to 3 metres, circle twice, then land", "go_to 0 0 3; orbit 0 0 3 laps=2; land 0 0 0"),
        ("go up 3 m", "go_to 0 0 4"),
        ("go up to 3 m", "go_to 0 0 3"),
        ("move by (2, 0, 0)", "go_to 2 0 1"),
        ("go to x=2, z=3", "go_to 2 0 3"),
        ("turn left to 270 degrees, forward 5 m", "hold turn_deg=-90; go_to -5 0 1"),
        ("turn left, then turn back", "hold turn_deg=-90; hold turn_deg=90"),
        ("1) climb 2 m 2) forward 3 m", "go_to 0 0 3; go_to 0 3 3"),
        ("go forward 3 m, go left 2 m, and retrace your steps", "go_to 0 3 1; go_to -2 3 1; go_to 0 3 1; go_to 0 0 1"),
        ("come down", "land 0 0 0"),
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
        ("while circling, climb 1 m", "only straight moves"),
        ("go 3 m east and go back 3 m", '"backward" or "come back"'),
        ("go forward and stop at 3 m", "where the step before ends"),
        ("go to 1.2.3.4", "Refused"),
    ],
)
def test_what_has_two_meanings_is_refused(text: str, reason: str) -> None:
    with pytest.raises(CommandRefusedError, match=reason):
        parse_command(text)


def test_a_plain_command_is_read_without_pytorch() -> None:
    code = "import sys; from homing.flight.commands import parse_command as p; p('climb 2 m, circle, then land')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("go forward 2 m and turn right, four times", ("from step 3", "[turn right 90°", "[go to (2, 2, 1)")),
        ("go left 1 m, repeat 3 times", ("[go to (-3, 0, 1) at 1 m/s]", "go to (-4, 0, 1) at 1 m/s]")),
        ("go left 1 m, after climbing 1 m, go north 1 m", ("[go to (-1, 0, 1)", "[go to (0, 0, 2)")),
        ("heading 270", ("[go to (-1, 0, 1)", "[turn left 90°")),
    ],
)
def test_two_readings_that_fly_differently_are_both_shown(text, readings):
    with pytest.raises(CommandRefusedError, match="two readings") as refusal:
        parse_command(text)
    assert all(reading in refusal.value.reason for reading in readings), refusal.value.reason


def test_a_reading_out_of_bounds_does_not_leave_the_other_to_be_flown():
    with pytest.raises(CommandRefusedError, match="geofence"):
        parse_command("go north 15 m, repeat 3 times")


def test_every_wording_is_read_as_labelled():
    missed = {}
    for line in Path(__file__).with_name("wordings.txt").read_text("utf-8").splitlines():
        if " => " in line:
            text, expected = line.split(" => ")
            height_m, text = text[1:].split(" ", 1) if text.startswith("@") else (1, text)
            options = expected.split(" || ")
            try:
                plan = parse_command(text, (0, 0, float(height_m)))
                if not any(plan_matches(plan, option) for option in options):
                    missed[text] = plan.describe()
            except CommandRefusedError as refusal:
                if "refuse" not in options:
                    missed[text] = refusal.reason
    assert not missed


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
