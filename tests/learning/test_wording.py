import pytest
from hypothesis import given
from hypothesis import strategies as st

from homing.language.wording import read_wording


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Take this to Ana\u2019s office, please", "ana office"),
        ("the office that belongs to Ana", "ana office"),
        ("go to Dr. Lee's office", "dr lee office"),
        ("go to my desk", "bo desk"),
        ("bring my coffee to the kitchen", "kitchen"),
        ("Don't go to the kitchen, go to the shop", "shop"),
        ("from the lobby to the shop", "shop"),
        ("fetch a towel from the gym", "gym"),
        ("go to the lab to get a sample", "lab"),
        ("go to the shop, then to the lab", "lab"),
        ("go to the back room", "back room"),
        ("go to ward A", "ward a"),
        ("room15", "room 15"),
        ("where is the restroom?", "bathroom"),
    ],
)
def test_finds_the_destination(text, name):
    wording = read_wording(text, "Bo")
    assert (wording.name, wording.is_relative) == (set(name.split()), False)


@pytest.mark.parametrize(
    "text",
    [
        "turn left and stop at the door",
        "take the second door on the right",
        "go straight, then right",
        "left, then left again",
        "walk forward five metres",
        "Exit the bedroom and wait by the stairs.",
        "go to the nearest exit",
        "go to the end of the corridor",
        "go to the room on your left",
    ],
)
def test_knows_what_depends_on_the_start(text):
    assert read_wording(text).is_relative


@given(
    st.text(max_size=60)
    | st.lists(st.sampled_from(["to", "not", "my", "left", ",", "from", "a", "lab", "then"])).map(" ".join)
)
def test_any_text_has_a_key_that_ignores_case(text):
    assert read_wording(text).key
    assert read_wording(text).key == read_wording(text.casefold()).key or not text.isascii()
