import json
import random
import shutil
from pathlib import Path

import pytest
import torch

from homing import HomingError
from homing.cli.options import find_episodes
from homing.navigation.duet.config import DuetConfig
from homing.navigation.duet.model import DuetModel
from homing.navigation.duet.network import DuetNetwork
from homing.navigation.duet.senses import Senses
from homing.navigation.episodes import Episode, read_predictions
from homing.navigation.gsa import shuffled_by_scan
from homing.navigation.memory import observe
from homing.navigation.scoring import score
from homing.navigation.trips import Request

SIZES = {"hidden_size": 16, "intermediate_size": 8, "vocab_size": 50, "image_feat_size": 6, "num_l_layers": 2}
SPOILED = "global_sap_head.net.0.weight"


@pytest.fixture
def tensors(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"num_attention_heads": 2, "max_instr_len": 3}))
    return DuetNetwork(DuetConfig(num_attention_heads=2, **SIZES)).state_dict()


def fine_tuned(tensors, prefix="vln_bert."):
    part = {"epoch": 1, "state_dict": {prefix + name: value for name, value in tensors.items()}, "optimizer": {}}
    return {"vln_bert": part, "critic": part}


def load(folder, content, **options):
    torch.save(content, folder / "best.pt", **options)
    return DuetModel.load(folder / "best.pt")


@pytest.mark.parametrize(("file", "columns"), [("keys_duet.json", 768), ("keys_grduet.json", 512)])
def test_both_published_layouts_fill_the_full_size_network(shared_data, file, columns, tmp_path, monkeypatch):
    keys = json.loads((shared_data / "duet" / file).read_text())
    with torch.device("meta"):
        shapes = {name: [*x.shape] for name, x in DuetNetwork(DuetConfig(image_feat_size=columns)).state_dict().items()}
    assert {f"vln_bert.{name}": shape for name, shape in shapes.items()} == keys["finetuned"]["vln_bert"]

    # Each tensor is one number, broadcast, so that the file stays small.
    layout = keys["pretraining"]["tensors"]
    stored = {name: torch.tensor(float(n)).expand(layout[name]["shape"]) for n, name in enumerate(layout)}
    monkeypatch.setattr("homing.navigation.duet.checkpoints.network_from", lambda *given: given)
    read, config, _ = load(tmp_path, stored).network
    assert config == DuetConfig(image_feat_size=columns)
    wanted = {entry["loads_into"]: n for n, entry in enumerate(layout.values()) if entry["loads_into"]}
    assert {f"vln_bert.{name}": value[(0,) * value.dim()].item() for name, value in read.items()} == wanted


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("prefix", ["vln_bert.", "module.vln_bert."])
def test_a_checkpoint_survives_being_saved_as_a_model_folder(tensors, tmp_path, prefix, zipped):
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\nwalk\n##s\n")
    load(tmp_path, fine_tuned(tensors, prefix), _use_new_zipfile_serialization=zipped).save(tmp_path / "model")
    model = DuetModel.load(tmp_path / "model")
    assert all(torch.equal(value, tensors[name]) for name, value in model.network.state_dict().items())
    texts = Senses(model).texts([Request("Walks", "a"), Request("ignored", "a", token_ids=(7, 8))])
    assert [text.ids.tolist() for text in texts] == [[2, 4, 5], [7, 8]]
    with pytest.raises(HomingError, match="outside the model's vocabulary"):
        Senses(model).texts([Request("walk", "a", token_ids=(50,))])
    (tmp_path / "model/model.safetensors").write_bytes(b"cut")
    with pytest.raises(HomingError, match="checksum"):
        DuetModel.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda tensors: tensors.pop(SPOILED), f"lacks 1 .* {SPOILED}"),
        (lambda tensors: tensors.update({SPOILED: torch.zeros(3)}), r"the shape \[3\], not \[16, 16\]"),
        (lambda tensors: tensors[SPOILED].fill_(torch.nan), "not finite"),
        (lambda tensors: tensors.update({"og_head.weight": torch.zeros(3)}), "no place for"),
        (lambda tensors: tensors.update({"note": Path("an object")}), "holds only tensors"),
        (lambda tensors: tensors.clear(), "not a DUET checkpoint"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_an_error(tensors, tmp_path, spoil, cause):
    spoil(tensors)
    with pytest.raises(HomingError, match=cause):
        load(tmp_path, fine_tuned(tensors))


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({}, "give its num_attention_heads"),
        ({"num_attention_heads": 3}, "do not divide"),
        ({"num_attention_heads": 2, "num_x_layers": 10**6}, "from 1 to 24"),
        ({"num_attention_heads": 2, "fusion": "avg"}, "only 'dynamic'"),
    ],
)
def test_a_config_that_does_not_fit_is_an_error(tensors, tmp_path, config, cause):
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(HomingError, match=cause):
        load(tmp_path, fine_tuned(tensors))


def test_surplus_feature_columns_are_left_out_and_missing_ones_are_an_error(reference, tensors, tmp_path, clinic):
    senses = Senses(load(tmp_path, fine_tuned(tensors)))
    observation = observe(reference.building, reference.episodes[0].start)
    assert (senses.panorama(observation).features == observation.place.features[:, :6]).all()
    with pytest.raises(HomingError, match="give --features"):
        senses.panorama(observe(clinic, "lab"))


def test_a_gsa_split_runs_from_a_checkpoint_with_no_captions_and_no_encoder(reference, homing, tmp_path, monkeypatch):
    shutil.copytree(reference.folder.parent / "connectivity", tmp_path / "connectivity")
    (split := tmp_path / "GSA_Dataset/Test/Residential/Basic").mkdir(parents=True)
    shutil.copy(reference.folder / "episodes.json", split / "any name.json")
    for name in ("checkpoint.pt", "config.json"):
        shutil.copy(reference.folder / name, tmp_path)
    monkeypatch.setenv("HOMING_ENCODER", str(tmp_path / "missing"))
    homing(
        *("run", "--navigator", "gr-duet", "--model", tmp_path / "checkpoint.pt", "--map", "retained"),
        *("--data", tmp_path, "--episodes", "Test_Residential_Basic", "--out", tmp_path / "routes.json"),
        *("--features", reference.folder / "features.hdf5"),
    )
    trace = reference.read("trace_grduet.json")["episodes"]
    wanted = {each["instr_id"]: [place for leg in each["trajectory"] for place in leg] for each in trace}
    assert read_predictions(tmp_path / "routes.json") == wanted


def test_gsa_names_and_order(tmp_path):
    (users := tmp_path / "ESA_Dataset/Validation/Non-residential/User").mkdir(parents=True)
    assert find_episodes(tmp_path, Path("Validation_Non-residential_User_moira")) == users / "moira.json"
    with pytest.raises(HomingError, match="Test/Residential/Scene"):
        find_episodes(tmp_path, Path("Test_Residential_Scene"))
    with pytest.raises(HomingError, match="holds 0 files"):
        find_episodes(tmp_path, users)
    episodes = [Episode(str(number), "ab"[number % 2], "go", ("p",), 0) for number in range(20)]
    wanted = episodes[1::2]
    random.seed(627)
    random.shuffle(wanted)
    assert shuffled_by_scan(episodes, 627)[10:] == wanted


def test_the_mean_of_buildings_weighs_each_building_alike(clinic):
    episodes = [
        Episode(str(number), scan, "go", ("entrance", "hall_1", "waiting"), 0) for number, scan in enumerate("aaab")
    ]
    routes = {episode.id: episode.path[: 3 if episode.scan == "a" else 1] for episode in episodes}
    scores = score(episodes, routes, {"a": clinic, "b": clinic})
    assert (scores["sr"], scores["mean_of_buildings"]["sr"]) == (75, 50)
