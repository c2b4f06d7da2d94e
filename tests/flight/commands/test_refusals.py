import math

import pytest

from homing.errors import InputError
from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.plan import Geofence


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not a flight command"),
        ("play some music", "not a flight command"),
        ("give up", "not a flight command"),
        ("did you land?", "question"),
        ("don't land", "negated"),
        ("stop climbing", "negated"),
        ("go left or right", "ambiguous"),
        ("land if it rains", "condition"),
        ("go up 2 m and take a photo", "'photo' was not understood"),
        ("take a selfie, then land", "'selfie' was not understood"),
        ("land, just kidding", "not understood"),
        ("go light 2 m", "'light' was not understood"),
        ("circle the vehicle", "no landmarks"),
        ("land on it", "no definite place"),
        ("go up by", "breaks off"),
        ("go 2 m", "no direction"),
        ("move up and left 2 m", "which distance"),
        ("stay above 2 m", "limit"),
        ("go up 2 to 3 m", "range"),
        ("descend to 3 m", "contradicts"),
        ("circle at 2 m", "radius or the height"),
        ("turn 90 degrees", "which way"),
        ("go down 5 m", "4 m below the ground"),
        ("climb to 31 m", "ceiling"),
        ("go north 30 m, then north 30 m, then come back", "geofence"),
        ("circle with a radius of 26 m", "geofence"),
        ("land, then go left 1 m", "take off first"),
        ("go north 5 m at 20 m/s", "outside the range"),
        ("hover for 5 hours", "at most 1800 s"),
        ("go up 1/0 m", "out of range"),
        ("left 1 m, right 1 m, repeat 50 more times", "at most 100 steps"),
        ("up " * 400, "at most 1000 characters"),
        ("up " * 300, "too many ways"),
        ("go up 1 m, slowly, go down 1 m, " * 20, "too many ways"),
        ("30 seconds left, land now", "'left' was not understood"),
        ("turn half left", "breaks off"),
        ("wait 2m", "a height or minutes"),
        ("wait 1m30s", "a height or minutes"),
        ("circle, " * 120, "at most 100 steps"),
        ("move (1, 2, 3)", "was not understood"),
        ("go to 1, 2, 3 feet", "may not be in metres"),
        ("fly a vertical square", "cannot fly that figure"),
    ],
)
def test_refusal_gives_its_reason(text: str, reason: str) -> None:
    with pytest.raises(CommandRefusedError) as refusal:
        parse_command(text)
    assert reason in refusal.value.reason


def test_the_default_geofence_surrounds_the_start() -> None:
    assert parse_command("go east 49 m", (100, 0, 1)).steps[0].target == (149, 0, 1)
    with pytest.raises(CommandRefusedError, match="radius of 5 m"):
        parse_command("go east 6 m", geofence=Geofence(radius_m=5))


@pytest.mark.parametrize("start", [(0, 0, -1), (0, 0, 31), (math.nan, 0, 1), (0, math.inf, 1)])
def test_a_start_out_of_bounds_is_refused(start: tuple[float, float, float]) -> None:
    with pytest.raises(InputError, match="The start"):
        parse_command("land", start)
