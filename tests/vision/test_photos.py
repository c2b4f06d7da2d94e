import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from PIL import Image

from homing.errors import InputError, ModelError
from homing.vision import describing
from homing.vision.captions import ENTRIES, caption
from homing.vision.checkpoints import find_checkpoint
from homing.vision.encoder import PictureEncoder
from homing.vision.photos import describe_photos
from homing.world.building import Building, Link, Photo, Place, View


def building_with(*photos):
    lobby = Place("lobby", (0, 0, 0), views=(View("a desk"),), photos=photos)
    return Building("inn", [lobby, Place("yard", (4, 0, 0))], [Link("lobby", "yard", "stairs")])


def views_of(model, *photos):
    return describe_photos(building_with(*photos), model=model).places["lobby"].views[1:]


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return tmp_path / "hub"


def test_photos_add_views_and_change_nothing_else(siglip, picture):
    flat = picture("flat.jpg", size=(80, 60))
    building, reports = building_with(Photo(picture("round.png")), Photo(flat, -90), Photo(flat)), []
    described = describe_photos(building, lambda *report: reports.append(report), model=siglip)
    own, *around, directed, undirected = described.places["lobby"].views
    assert building.places["lobby"].views == (own,)
    assert [view[1:] for view in around] == [(heading, tilt) for tilt in (-30, 0) for heading in range(0, 360, 30)]
    assert (directed, undirected) == (View(directed.text, 270), View(directed.text, None))
    assert (described.name, described.links, described.places["yard"]) == (
        "inn",
        building.links,
        building.places["yard"],
    )
    assert reports[-1] == ("Describing photos", 2, 2)
    assert describe_photos(described, model=siglip).places == described.places


def test_a_panorama_shot_facing_another_way_gives_the_same_views(siglip, picture, tmp_path):
    north = Image.open(picture("north.png"))
    east = north.copy()
    east.paste(north, (-north.width // 4, 0))
    east.paste(north, (3 * north.width // 4, 0))
    east.save(tmp_path / "east.png")
    views = set(views_of(siglip, Photo(tmp_path / "north.png")))
    assert len(views & set(views_of(siglip, Photo(tmp_path / "east.png", 90)))) >= 22  # rounding may flip a close call
    assert len(views & set(views_of(siglip, Photo(tmp_path / "east.png")))) < 12


@pytest.mark.parametrize(
    ("matches", "expected"),
    [
        ({"a kitchen": 9, "a stove": 9, "a sink": 8, "a bed": 5}, "a kitchen with a stove and a sink"),
        ({"a forklift": 9}, "a forklift"),
        ({"a lobby": 9}, "a lobby"),
        ({"a blank wall": 14, "a kitchen": 9, "a stove": 9}, "a blank wall"),
    ],
)
def test_captions_name_only_what_stands_out(matches, expected):
    assert caption(torch.tensor([float(matches.get(entry, 0)) for entry in ENTRIES])) == expected


def test_each_picture_is_encoded_once_whatever_its_name(siglip, picture, encoded, monkeypatch):
    photos = [Photo(picture(name, size=(80, 60))) for name in ("one.png", "copy.png")]
    first = views_of(siglip, *photos)
    assert encoded == [1]
    with monkeypatch.context() as patch:
        patch.delattr(PictureEncoder, "__init__")
        assert views_of(siglip, *photos) == first
    picture("one.png", seed=1, size=(80, 60))
    views_of(siglip, *photos)
    assert encoded == [1, 1]


def test_the_cache_follows_the_model_and_vocabulary_and_heals(
    siglip, picture, encoded, tmp_path, cache_folder, monkeypatch
):
    photo = Photo(picture("flat.png", size=(80, 60)))
    first = views_of(siglip, photo)
    for entry in cache_folder.rglob("*.safetensors"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert (views_of(siglip, photo), len(encoded)) == (first, 2)
    with monkeypatch.context() as patch:
        patch.setattr(describing, "PROMPTS", describing.PROMPTS[::-1])
        assert views_of(siglip, photo) != first
    assert len(encoded) == 2
    weights = shutil.copytree(siglip, tmp_path / "tuned") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    views_of(str(weights.parent), photo)
    assert len(encoded) == 3


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (Path.unlink, "no picture file"),
        (lambda path: path.write_text("<html>"), "not a picture"),
        (lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4]), "cut short"),
    ],
)
def test_a_bad_file_is_named_before_the_model_is_looked_for(picture, offline_hub, suffix, spoil, cause):
    spoil(bad := picture(f"bad.{suffix}"))
    with pytest.raises(InputError, match=cause) as refusal:
        views_of("absent/model", Photo(picture("good.png", seed=1)), Photo(bad))
    assert str(bad) in str(refusal.value)


def test_a_model_is_found_offline_once_it_is_downloaded(siglip, offline_hub):
    with pytest.raises(ModelError, match=r"Could not download tiny/siglip .* connect once"):
        find_checkpoint("tiny/siglip")
    repository, commit = offline_hub / "models--tiny--siglip", "a" * 40
    snapshot = shutil.copytree(siglip, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    assert find_checkpoint("tiny/siglip") == ("tiny/siglip", snapshot, commit)


def test_unusable_models_are_refused(siglip, classifier, picture, tmp_path, offline_hub):
    damaged = shutil.copytree(siglip, tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"cut")
    causes = {classifier: "reads no text", damaged: "Cannot load", tmp_path: "no model", tmp_path / "no": "neither"}
    for model, cause in causes.items():
        with pytest.raises(ModelError, match=cause):
            views_of(str(model), Photo(picture("round.png")))


def test_without_the_extra_the_module_imports_and_says_what_to_install():
    script = """
import sys
sys.modules.update(dict.fromkeys(["PIL", "h5py", "platformdirs", "sentencepiece", "transformers"]))
from homing.vision.photos import describe_photos
from homing.world.building import Building, Photo, Place
describe_photos(Building("inn", [Place("lobby", (0, 0, 0), photos=(Photo("lobby.jpg"),))], []))
"""
    last_line = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert last_line.startswith("homing.errors.HomingError")
    assert last_line.endswith('pip install ".[photos]"')
