import json
import math

import pytest

from homing import Building
from homing.errors import InputError
from homing.site.exporting import feedback_as_episodes, scan_name, write_scan


def test_exported_feedback_can_be_run_and_scored(homing, site, tmp_path):
    out, data = tmp_path / "feedback.json", tmp_path / "data"
    export = ["export", "feedback", site.path, "--out", out, "--data-out", data]
    assert "nothing to export" in homing(*export, fails=True)
    trips = [site.go("go to Zoë's den", "entrance", 450, "ana") for _ in range(6)]
    site.close_link("hall_5", "store")
    for trip, verdict in zip(
        trips, [{"goal": "ward"}, {"ok": False}, {"goal": "store"}, {"goal": "lab"}], strict=False
    ):
        site.feedback(trip.id, **verdict)
    site.withdraw(trips[3].id)
    site.feedback(site.go("go to the patio", "kitchen").id, goal="yard")

    assert homing(*export, "--json")["left_out"] == {"without_goal": 1, "without_route": 1}
    first, second = json.loads(out.read_text())
    assert (first["path"], second["path"]) == (["entrance", "hall_1", "hall_2", "exam_1", "ward"], ["kitchen", "yard"])
    assert (first["instructions"], first["heading"]) == (["go to Zoë's den"], pytest.approx(math.pi / 2))
    homing("run", "--data", data, "--episodes", out, "--map", "known", "--out", tmp_path / "routes.json")
    assert homing("score", "--data", data, "--episodes", out, tmp_path / "routes.json", "--json")["episodes"] == 2


def test_history_is_read_past_its_first_page(site, monkeypatch):
    monkeypatch.setattr("homing.site.exporting._PAGE", 2)
    for _ in range(5):
        site.feedback(site.go("go to the ward", "lab").id, goal="ward")
    assert [record["path_id"] for record in feedback_as_episodes(site).records] == [1, 2, 3, 4, 5]


def test_a_written_building_reads_back_and_replaces_no_other(clinic, tmp_path):
    odd = Building("../St Mary's", clinic.places.values(), clinic.all_links())
    for _ in range(2):
        write_scan(odd, tmp_path)
    again = Building.load(tmp_path, scan_name(odd))
    assert again.lengths_m == clinic.lengths_m
    assert "a microscope, a freezer, laboratory" in [view.text for view in again.places["lab"].views]
    with pytest.raises(InputError, match="another map"):
        write_scan(Building(odd.name, clinic.places.values(), []), tmp_path)
