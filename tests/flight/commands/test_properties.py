import math
import pathlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.plan import Geofence, Orbit, Path, Plan, Point

SEEDED = settings(max_examples=60, deadline=None, derandomize=True, database=None)
FENCE = Geofence(radius_m=8, ceiling_m=6)
HEADINGS = {"north": (0, 1, 0), "left": (-1, 0, 0), "backward": (0, -1, 0), "east": (1, 0, 0), "up": (0, 0, 1)}
UNITS_M = {"m": 1, "metres": 1, "cm": 0.01, "feet": 0.3048, "inches": 0.0254}
WORDS = (
    "go,up,down,left,back,north,to,by,at,for,in,and,then,before,after,while,circle,square,zigzag,land,hover,turn,"
    "take off,come back,home,twice,repeat,radius,2 m,0 m,-3,7,half,5 s,2 m/s,90 degrees,(1 2 3),(0 0),a point,each,."
)
CLAUSES = (
    "go north {} m,back up {} m,climb {} m,descend {} m,climb to {} m,circle with a radius of {} m,fly a {} m square,"
    "orbit ({} 2) for half a lap,zigzag {} m,turn left {}0 degrees,land {} m ahead,take off to {} m,go to (1 {} 2)"
)

clauses = st.builds(str.format, st.sampled_from(CLAUSES.split(",")), st.integers(1, 9))
commands = st.lists(clauses, min_size=1, max_size=4).map(", then ".join)
jumbles = st.lists(st.sampled_from(WORDS.split(",")), max_size=6).map(" ".join)
WORDINGS = pathlib.Path(__file__).with_name("wordings.txt").read_text("utf-8")
sentences = st.sampled_from(re.findall(r"^([^@#\n].*) => (?!refuse)", WORDINGS, re.MULTILINE))
odd_numbers = st.sampled_from(["0", "-3", "7", "0.0000001", "999999999", "1/0", "(1, 2, 3)"])
splices = st.builds(
    lambda first, link, second, number: f"{first}{link}{re.sub('[0-9]+', number, second, count=1)}",
    sentences,
    st.sampled_from([" ", ", ", " then ", " while ", " before "]),
    sentences,
    odd_numbers,
)


def points_flown(plan: Plan) -> list[Point]:
    points = [step.target for step in plan.steps]
    for step in plan.steps:
        if isinstance(step, Path):
            points += step.waypoints
        if isinstance(step, Orbit):
            points += [step.point_after(laps) for laps in np.linspace(0, step.laps, 40)]
    return points


@pytest.mark.parametrize(
    "texts", [st.text(max_size=60), jumbles, commands, splices], ids=["text", "jumbles", "commands", "splices"]
)
@SEEDED
@given(data=st.data(), height_m=st.sampled_from([0.0, 1.0, 4.0]))
def test_any_text_gives_a_one_line_refusal_or_a_plan_within_the_geofence(
    texts: st.SearchStrategy[str], data: st.DataObject, height_m: float
) -> None:
    try:
        plan = parse_command(data.draw(texts), (0, 0, height_m), FENCE)
    except CommandRefusedError as refusal:
        assert len(str(refusal).splitlines()) == 1
        return
    assert plan.steps
    for x, y, z in points_flown(plan):
        assert math.hypot(x, y) <= FENCE.radius_m + 1e-5
        assert -1e-5 <= z <= FENCE.ceiling_m + 1e-5


@SEEDED
@given(st.sampled_from(sorted(HEADINGS)), st.sampled_from(sorted(UNITS_M)), st.integers(1, 200), st.booleans())
def test_a_move_is_its_distance_along_its_direction(heading: str, unit: str, tenths: int, is_reversed: bool) -> None:
    distance = f"{tenths / 10} {unit}"
    text = f"fly {distance} {heading}" if is_reversed else f"please move {heading} by {distance}"
    expected = np.array([3, -2, 5]) + np.array(HEADINGS[heading]) * tenths / 10 * UNITS_M[unit]
    assert parse_command(text, (3, -2, 5)).steps[-1].target == pytest.approx(tuple(expected))


@SEEDED
@given(commands, st.sampled_from(["banana", "window", "not", "tomorrow"]), st.integers(0, 40))
def test_a_stray_word_anywhere_refuses_the_command(text: str, stray: str, place: int) -> None:
    words = text.split()
    words.insert(place % (len(words) + 1), stray)
    with pytest.raises(CommandRefusedError):
        parse_command(" ".join(words))


@settings(SEEDED, max_examples=20)
@given(st.lists(clauses, min_size=2, max_size=4))
def test_steps_in_a_numbered_list_fly_as_if_joined_by_then(steps):
    def flight(text):
        try:
            return parse_command(text, (0, 0, 12))
        except CommandRefusedError as refusal:
            return refusal.reason

    listed = " ".join(f"{number}) {step}" for number, step in enumerate(steps, 1))
    assert flight(listed) == flight(", then ".join(steps))
