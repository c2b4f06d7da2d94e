import random
import shutil

import pytest

from homing import HomingError, Site
from homing.learning.backbones import load_model
from homing.site.exporting import feedback_as_episodes
from homing.site.storage.database import StorageError

DAMAGE = {
    "emptied": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "one byte short": lambda content: content[:-1],
    "zeroed": lambda content: bytes(len(content)),
    "noise": lambda content: random.Random(0).randbytes(len(content)),
    "missing": None,
}
MODEL_FILES = ["config.json", "model.safetensors", "replay.json.gz"]


@pytest.mark.parametrize("name", ["site.sqlite", *(f"models/1/{name}" for name in MODEL_FILES)])
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_named_and_left_as_it_is(kept, tmp_path, name, damage):
    folder = shutil.copytree(kept / "site", tmp_path / "site")
    path = folder / name
    path.write_bytes(content := damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(HomingError, match=path.name), Site.open(folder) as site:
        site.history()
        site.rollback()
    assert path.read_bytes() == content if damage else not path.exists()
    if name != "site.sqlite":
        with pytest.raises(HomingError, match=path.name):
            load_model(path.parent)


def test_a_site_rolls_back_from_a_damaged_model(desk):
    (desk.folder / "site/models/2/model.safetensors").write_bytes(b"")
    go = ["go", "site", "go to the cave", "--start", "p3"]
    assert "models/2/model.safetensors is damaged" in desk.run(*go).cause
    assert desk.run("rollback", "site").status == 0
    assert "to p24" in desk.run(*go).out


def test_damage_within_the_database_is_named_if_it_stops_anything(kept, tmp_path):
    whole, rng, refused = (kept / "site/site.sqlite").read_bytes(), random.Random(0), 0
    written = [offset for offset, byte in enumerate(whole) if byte and offset >= 100]
    for number in range(60):
        content = bytearray(whole)
        for offset in rng.sample(written, 6):
            content[offset] ^= 1 << rng.randrange(8)
        (folder := tmp_path / str(number)).mkdir()
        (folder / "site.sqlite").write_bytes(content)
        try:
            with Site.open(folder) as site:
                site.status(), feedback_as_episodes(site)
        except StorageError as error:
            refused += 1
            assert "site.sqlite" in str(error)
    assert refused >= 10
