import json
import multiprocessing
import os
import signal

import h5py
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from typer.testing import CliRunner

from homing.cli.app import app
from homing.errors import InputError
from homing.files import claiming
from homing.vision.checkpoints import find_checkpoint
from homing.vision.encoder import PictureEncoder
from homing.vision.features import extract_features
from homing.world.building import Building, Photo, Place

CPU = torch.device("cpu")


def building_of(name, **paths):
    return Building(name, [Place(place, (0, 0, 0), photos=(Photo(path),)) for place, path in paths.items()], [])


def read(path):
    with h5py.File(path) as file:
        return {name: dataset[:] for name, dataset in file.items()}


def run_command(*arguments):
    return CliRunner().invoke(app, ["features", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_command_writes_36_rows_a_place_by_compass_heading(siglip, picture, tmp_path):
    picture("north.png")
    picture("flat.jpg", size=(80, 60))
    places = [
        {"id": "north", "position": [0, 0, 0]},
        {
            "id": "east",
            "position": [1, 0, 0],
            "photo": "flat.jpg",
            "photos": [{"file": "north.png", "heading_deg": 90}],
        },
        {"id": "bare", "position": [2, 0, 0], "photo": "flat.jpg"},
    ]
    (tmp_path / "inn.json").write_text(json.dumps({"places": places}))
    out = tmp_path / "new/features.hdf5"
    said = run_command("--building", tmp_path / "inn.json", "--panoramas", tmp_path, "--encoder", siglip, "--out", out)
    assert "no panorama: 1, such as bare" in said
    features = read(out)
    assert {name: (rows.shape, rows.dtype) for name, rows in features.items()} == dict.fromkeys(
        ["inn_north", "inn_east"], ((36, 16), np.float32)
    )
    north, east = features["inn_north"].reshape(3, 12, -1), features["inn_east"].reshape(3, 12, -1)
    np.testing.assert_allclose(east, np.roll(north, 3, axis=1), atol=1e-4)
    assert np.abs(east - north).max() > 0.1


def test_a_scan_needs_no_captions(siglip, picture, tmp_path):
    viewpoint = {"image_id": "p0", "pose": [0] * 16, "included": True, "unobstructed": [False]}
    (tmp_path / "connectivity").mkdir()
    (tmp_path / "connectivity/s1_connectivity.json").write_text(json.dumps([viewpoint]))
    picture("p0.JPG")
    options = ["--panoramas", tmp_path, "--encoder", siglip, "--out", tmp_path / "f.hdf5", "--json"]
    assert json.loads(run_command("--building", tmp_path, "--scan", "s1", *options))["written"] == ["p0"]
    assert list(read(tmp_path / "f.hdf5")) == ["s1_p0"]


@pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGKILL")
def test_a_killed_run_leaves_the_file_whole_and_resumes(siglip, picture, tmp_path, encoded):
    out = tmp_path / "features.hdf5"
    extract_features(building_of("shed", door=picture("door.png")), siglip, out, CPU)
    before = out.read_bytes()
    inn = building_of("inn", hall=picture("hall.png", 1), yard=picture("yard.png", 2))

    def die_halfway(*report):
        if report == ("Encoding panoramas", 1, 2):
            signal.raise_signal(signal.SIGKILL)

    arguments = (inn, siglip, out, CPU, None, die_halfway)
    process = multiprocessing.get_context("fork").Process(target=extract_features, args=arguments)
    process.start()
    process.join()
    assert (process.exitcode, out.read_bytes()) == (-signal.SIGKILL, before)
    encoded.clear()
    extract_features(inn, siglip, out, CPU)
    finished = read(out)
    assert (encoded, sorted(finished)) == ([36], ["inn_hall", "inn_yard", "shed_door"])
    assert not (tmp_path / "features.hdf5.parts").exists()

    picture("hall.png", 2)
    assert extract_features(inn, siglip, out, CPU) == (["hall"], ["yard"], [])
    np.testing.assert_array_equal(read(out)["inn_hall"], finished["inn_yard"])


def test_other_files_are_never_overwritten(siglip, classifier, picture, tmp_path):
    inn, out = building_of("inn", hall=picture("hall.png")), tmp_path / "features.hdf5"
    extract_features(inn, classifier, out, CPU)
    for path, cause in {out: "another encoder", tmp_path / "hall.png": "not an HDF5 file"}.items():
        before = path.read_bytes()
        with pytest.raises(InputError, match=cause):
            extract_features(inn, siglip, path, CPU)
        assert path.read_bytes() == before
    with claiming(tmp_path / ".features.hdf5.lock"), pytest.raises(InputError, match="Another process"):
        extract_features(inn, classifier, out, CPU)


def test_only_the_features_are_left_behind(classifier, picture, tmp_path):
    extract_features(building_of("inn", hall=picture("hall.png")), classifier, tmp_path / "new/features.hdf5", CPU)
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["features.hdf5"]


def test_buildings_without_usable_panoramas_are_refused(siglip, picture, tmp_path):
    inn, out = building_of("inn", hall=picture("hall.png", size=(80, 60))), tmp_path / "features.hdf5"
    causes = {None: "No place of inn", tmp_path: r"hall\.png is not a panorama", tmp_path / "no": "no folder"}
    for folder, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            extract_features(inn, siglip, out, CPU, folder)
    with pytest.raises(InputError, match="slash"):
        extract_features(building_of("east/west", hall=picture("round.png")), siglip, out, CPU)
    assert not out.exists()


def test_a_classifier_gives_repeatable_features_of_the_whole_view(classifier):
    plain = Image.new("RGB", (64, 64), "grey")
    views = [plain, ImageOps.expand(ImageOps.crop(plain, 6), 6, "red")]
    first, second = (PictureEncoder(find_checkpoint(classifier), CPU).embed_pictures(views) for _ in range(2))
    assert torch.equal(first, second)
    assert not torch.allclose(first[0], first[1], atol=1e-3)
