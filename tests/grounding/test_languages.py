"""A multilingual site, whose encoder is downloaded once."""

import pytest

from homing import Building, Site
from homing.world.building import Link, Place


@pytest.mark.parametrize(
    ("text", "stops"),
    [
        ("llévame a la cafetería", ["u"]),
        ("bring das bitte zur Radiologie", ["p"]),
        ("va à la salle 2.14", ["t"]),
        ("porta questo in radiologia e poi al bar", ["p", "u"]),
        ("leve isto para a radiologia", ["p"]),
        ("请带我去咖啡厅", ["u"]),
        ("カフェまで案内してください", ["u"]),
        ("take this to Ward 4B", ["w"]),
        ("no vayas a radiología", []),
        ("不要去咖啡厅", []),
    ],
)
def test_reads_other_languages(site_of, text, stops):
    trip = site_of("wards.csv", multilingual=True).go(text, "h")
    assert (trip.stops, trip.sure) == (stops, bool(stops))


def test_reads_names_in_other_languages_after_reopening(tmp_path):
    rooms = [Place(f"r{n}", (5 * n, 5, 0), name) for n, name in enumerate(["Apotheke", "図書館", "Cocina"])]
    links = [Link(*ends) for room in rooms for ends in (("hall", room.id), (room.id, "hall"))]
    building = Building("mixed", [Place("hall", (0, 0, 0)), *rooms], links)
    Site.create(tmp_path / "site", building, multilingual=True).close()
    with Site.open(tmp_path / "site") as site:
        goals = [site.go(f"go to the {name}", "hall").goal for name in ("pharmacy", "library", "kitchen")]
    assert goals == ["r0", "r1", "r2"]
