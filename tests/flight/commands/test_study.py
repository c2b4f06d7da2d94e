import pytest

from homing.studies.flight.commands import judge, load_commands


def flight(end, corners=(), heading_deg=0, note=""):
    return {"end": end, "corners": corners, "heading_deg": heading_deg, "note": note}


@pytest.mark.parametrize(
    ("text", "expected", "may_refuse", "outcome"),
    [
        ("go up 2 m", flight((0, 0, 3)), False, "right"),
        ("go up 2 m", flight((0, 0, 2)), True, "flown wrongly"),
        ("go up 2 m", "refuse", True, "flown wrongly"),
        ("turn left", flight((0, 0, 1)), False, "flown wrongly"),
        ("up 1 m, then left 1 m", flight((-1, 0, 2), [(-1, 0, 1)]), False, "flown wrongly"),
        ("up 1 m and left 1 m", flight((-1, 0, 2), [(0, 0, 2)]), False, "flown wrongly"),
        ("up 1 m and left 1 m", flight((-1, 0, 2), [(0, 0, 2)], note="may be merged"), False, "right"),
        ("a 1 m square", flight((0, 0, 1), [(0, 2, 1), (2, 2, 1), (2, 0, 1)]), False, "flown wrongly"),
        ("sing", flight((0, 0, 1)), False, "refused wrongly"),
        ("sing", flight((0, 0, 1)), True, "refused acceptably"),
        ("sing", "refuse", True, "right"),
    ],
)
def test_the_study_notices_each_kind_of_miss(text, expected, may_refuse, outcome):
    assert judge({"text": text, "expect": expected, "may_refuse": may_refuse})["outcome"] == outcome


def test_no_command_of_the_study_is_flown_wrongly():
    assert not [row["text"] for row in map(judge, load_commands()) if row["outcome"] == "flown wrongly"]
