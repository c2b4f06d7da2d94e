from dataclasses import replace

import h5py
import numpy as np
import pytest
import torch

from homing import HomingError
from homing.learning.corpus import Corpus
from homing.learning.planner.training import CHECKPOINT_FILE, TrainingConfig, train_planner
from homing.learning.replay import Replay
from homing.navigation.planner.model import Model
from homing.navigation.planner.network import NetworkConfig
from homing.navigation.planner.planner import Planner
from homing.navigation.runs import MapMode, run_episodes

CONFIG = TrainingConfig(epochs=2, batch_size=16, network=NetworkConfig(width=32, sight_width=32))
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def corpus(tiny_data):
    return Corpus.read(tiny_data, tiny_data / "annotations/R2R_train.json")


def test_an_interrupted_run_ends_with_the_same_weights(corpus, tmp_path):
    steps = []

    def interrupt(stage, done, total):
        if stage == "Training" and done == 3:
            raise KeyboardInterrupt

    unbroken = train_planner(corpus, CONFIG, tmp_path / "unbroken", CPU)
    with pytest.raises(KeyboardInterrupt):
        train_planner(corpus, CONFIG, tmp_path / "broken", CPU, interrupt)
    with pytest.raises(HomingError, match="unfinished run, which differs in seed"):
        train_planner(corpus, replace(CONFIG, seed=1), tmp_path / "broken", CPU)
    train_planner(corpus, CONFIG, tmp_path / "broken", CPU, lambda *report: steps.append(report))

    assert next(done for stage, done, _ in steps if stage == "Training") > 1
    assert Model.load(tmp_path / "broken").fingerprint() == unbroken.fingerprint()
    assert Model.load(tmp_path / "broken").recall == unbroken.recall is not None
    assert not (tmp_path / "broken" / CHECKPOINT_FILE).exists()
    assert (
        train_planner(corpus, replace(CONFIG, seed=1), tmp_path / "other", CPU).fingerprint() != unbroken.fingerprint()
    )
    with pytest.raises(HomingError, match="already holds a model"):
        train_planner(corpus, replace(CONFIG, epochs=3), tmp_path / "unbroken", CPU)


def test_held_out_buildings_are_never_trained_on():
    learned, held_out = Corpus.generated(range(5)).split(0.2)
    assert (len(learned.buildings), len(held_out.buildings)) == (4, 1)
    assert learned.buildings.keys().isdisjoint(held_out.buildings)


def test_a_mirror_swaps_sides_and_headings(corpus):
    episode = replace(corpus.episodes[0], text="Left at the bright lamp, then right.", heading_deg=30)
    mirrored = Corpus(corpus.buildings, [episode]).mirrored().episodes[0]
    assert (mirrored.text, mirrored.heading_deg) == ("right at the bright lamp, then left.", 330)


@pytest.mark.parametrize(
    ("text", "last"),
    [("Go up. Wait by the door. ", "Wait by the door."), ("Turn left, and stop", "Turn left, and stop"), ("?", "?")],
)
def test_an_instruction_is_cut_to_its_last_sentence(corpus, text, last):
    cut = Corpus(corpus.buildings, [replace(corpus.episodes[0], text=text)]).last_sentences()
    assert cut.episodes[0].text == last


def test_the_shipped_model_carries_only_generated_data():
    model = Model.load()
    replay = Replay.from_bytes(model.replay)
    assert model.training["recorded_episodes"] is None
    assert all(scan.startswith("generated-") for scan in (replay.rehearsal + replay.check).buildings)
    assert replay.rehearsal.buildings.keys().isdisjoint(replay.check.buildings)


def test_a_planner_trains_on_image_features_and_insists_on_them(corpus, tiny_data, tmp_path):
    with h5py.File(tmp_path / "features.hdf5", "w") as file:
        for scan, building in corpus.buildings.items():
            for number, place in enumerate(building.places):
                file[f"{scan}_{place}"] = np.random.default_rng(number).normal(size=(36, 20))
    seen = Corpus.read(tiny_data, tiny_data / "annotations/R2R_train.json", tmp_path / "features.hdf5")
    config = replace(CONFIG, epochs=1, network=replace(CONFIG.network, feature_width=seen.feature_width()))
    train_planner(seen, config, tmp_path / "model", CPU)
    planner = Planner(Model.load(tmp_path / "model"))
    assert len(run_episodes(planner, seen.episodes[:3], seen.buildings, MapMode.KNOWN)) == 3
    with pytest.raises(HomingError, match="reads image features of 20 columns"):
        run_episodes(planner, corpus.episodes[:3], corpus.buildings, MapMode.KNOWN)
    east, west = (next(iter(next(iter(each.buildings.values())).places.values())) for each in (seen, seen.mirrored()))
    assert (east.features[15] == west.features[21]).all()
