import random

import pytest

from homing.grounding.reading import LANGUAGES
from homing.grounding.training.corpus import made_up_scenes
from homing.grounding.training.patterns import Patterns, plain, read_text
from homing.grounding.training.training import GroundingRecipe, train_grounding


def test_a_pattern_keeps_the_roles_of_its_words():
    pieces = Patterns("en", random.Random(0)).expand(
        "{head} <next:(by|by) [[]]>{landmark}", "skip", head="a", landmark="b"
    )
    assert plain(pieces) == "a by b" and [piece.text for piece in pieces if piece.role == "next"] == ["by", " "]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_makes_requests_whose_stops_are_in_their_text(language):
    assert read_text(language)["kinds"].keys() <= read_text("en")["kinds"].keys()
    for scene in made_up_scenes(8, [language], seed=0):
        for example in scene.examples:
            assert {each.stop for each in example.characters} - {0} == example.stops.keys()
            assert not set("{}<|") & set(example.text)
            for mention in example.stops.values():
                assert mention.truth.keys() <= scene.memory.visited.keys() and sum(mention.truth.values()) < 1.001


def test_a_short_training_gives_a_reader_that_finds_a_stop(shared_data, tmp_path):
    model = train_grounding(shared_data / "requests", GroundingRecipe(buildings=25, reader_epochs=2, linker_epochs=1))
    model.save(tmp_path / "weights.safetensors")
    assert [stop.text for stop in model.reader.read("go to the kitchen", []).stops] == ["the kitchen"]
