import json
import re
from xml.etree import ElementTree

from homing import Building, Site

HOSTILE = "lab \x1b[31m\x07\nTrip 9: $x^$ <b>\u202e \u53a8\u623f"


def test_a_map_is_edited_and_written_back(homing, site, tmp_path):
    assert "linked to dispensary" in homing("place", "add", site.path, "Mail room", "--at=10.5,-6", "--yaw=1")
    homing("place", "move", site.path, "mail room", "--at=11,-6")
    assert "post, pigeonholes" in homing("alias", site.path, "mail room", "post", "pigeonholes")
    homing("restrict", site.path, "store")
    homing("place", "delete", site.path, "patio")
    site.close_link("ward", "exam_1")
    site.block_link("ward", "exam_2")
    said = homing("rules", site.path, "--avoid=Stairs,lift", "--block-minutes=5")
    assert all(words in said for words in ("lift and stairs", "5 min", "Restricted: store", "Blocked until"))
    assert "Closed by the operator: between exam_1 and ward." in said

    homing("export", "building", site.path, "--out", tmp_path / "back.json")
    site.open_link("ward", "exam_2")
    back = Building.load(tmp_path / "back.json")
    assert (back.places, set(back.all_links())) == (site.building.places, set(site.building.all_links()))
    assert back.places["mail_room"].position == (11, -6, 0) and "yard" not in back.places
    assert "--at takes x,y" in homing("place", "add", site.path, "shed", "--at=behind", fails=True)


def test_names_stay_text_in_the_terminal_and_in_pictures(homing, tmp_path):
    places = [
        {"id": "a\x1b[2J", "position": [0, 0], "name": HOSTILE},
        {"id": "b", "position": [4, 0], "floor": HOSTILE},
    ]
    (tmp_path / "text.json").write_text(json.dumps({"name": HOSTILE, "places": places}))
    folder, picture = tmp_path / "site", tmp_path / "map.svg"
    outputs = [
        homing("init", folder, "--building", tmp_path / "text.json", "--draw", picture),
        homing("restrict", folder, "a\x1b[2J"),
        homing("rules", folder),
        homing("status", folder),
    ]
    for output in outputs:
        assert not re.search("[\x1b\x07\u202e]|^Trip 9", output, re.MULTILINE)
    shown = r"lab \x1b[31m\x07\nTrip 9: $x^$ <b>\u202e " + "\u53a8\u623f"
    assert shown in outputs[-1] and shown in ElementTree.parse(picture).getroot().itertext()
    homing("export", "building", folder, "--out", tmp_path / "back.json")
    with Site.open(folder) as site:
        assert Building.load(tmp_path / "back.json").places == site.building.places
