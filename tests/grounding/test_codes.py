import pytest
from hypothesis import given
from hypothesis import strategies as st

from homing.grounding.reading import in_order
from homing.grounding.training.requests import openings_of
from homing.language.codes import Agreement, agreement, words_and_codes


def agrees(said, own, language="en"):
    [said_code], [own_code] = words_and_codes(said, language)[1], words_and_codes(own)[1]
    return agreement(said_code, own_code)


@pytest.mark.parametrize(
    ("said", "own", "language"),
    [
        ("C three fifteen", "C-315", "en"),
        ("room two point one four", "2.14", "en"),
        ("two oh four", "204", "en"),
        ("room to oh for", "204", "en"),
        ("ward for bee", "Ward 4B", "en"),
        ("two hundred and fourteen", "Room 214", "en"),
        ("k double two ten", "K2210", "en"),
        ("2.7.14", "02.07.014", "en"),
        ("Raum zweihundertvier", "204", "de"),
        ("una sala dos catorce", "2.14", "es"),
        ("二百一十四号房间", "214", "zh"),
        ("２１４号室", "214", "ja"),
    ],
)
def test_a_number_is_the_same_however_it_is_said(said, own, language):
    assert agrees(said, own, language) >= Agreement.REGROUPED


@pytest.mark.parametrize(
    ("said", "own"),
    [
        ("14.2", "2.14"),
        ("21.4", "2.14"),
        ("K2210", "K2211"),
        ("4A", "4B"),
        ("1", "15"),
        ("2 14", "2"),
        ("A204", "B-204"),
    ],
)
def test_a_number_is_never_matched_by_likeness(said, own):
    assert agrees(f"room {said}", f"room {own}") == Agreement.DIFFERENT


@given(st.integers(1, 99_999), st.integers(1, 99_999))
def test_plain_numbers_agree_only_when_equal(one, other):
    assert bool(agrees(str(one), str(other))) == (one == other)


@given(st.text(max_size=40), st.sampled_from(["en", "de", "zh"]))
def test_any_text_has_words_and_codes(text, language):
    words, codes = words_and_codes(text, language)
    assert all(words) and all(any(map(str.isdigit, code)) for code in codes)


@given(st.permutations([1, 2, 3]))
def test_openings_can_put_three_stops_in_any_order(as_said):
    assert [as_said[number] for [number] in in_order(openings_of(as_said))] == [1, 2, 3]
