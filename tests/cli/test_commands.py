import json
import os
import subprocess
import sys

import pytest

from homing.demo.story import BUILDING_FILE


def test_the_loop_from_the_command_line(homing, tmp_path):
    site, text = tmp_path / "clinic.site", "go to [bold]$Ana$'s</b> office"
    assert "Places: 19" in homing("init", site, "--building", BUILDING_FILE)
    trip = homing("go", site, text, "--start", "entrance", "--json", "--draw", tmp_path / "route.png")
    assert (trip["route"][0], trip["text"]) == ("entrance", text)
    assert (tmp_path / "route.png").read_bytes().startswith(b"\x89PNG")
    homing("feedback", site, trip["id"], "--goal", "patio")
    assert "to yard (patio)" in homing("go", site, text, "--start", "20,5,0")
    assert homing("adapt", site, "--json")["promoted"] is False
    status = homing("status", site, "--json")
    assert (status["trips"], status["feedback"]) == (2, 1)
    assert "exactly one" in homing("feedback", site, 1, "--ok", "--wrong", fails=True)
    assert "already exists" in homing("init", site, "--building", BUILDING_FILE, fails=True)
    assert "--start" in homing("go", site, "somewhere", fails=True)
    homing("feedback", site, 1, "--withdraw")
    assert "Feedback: 0" in homing("status", site)


def test_train_run_and_score(homing, tiny_data, tmp_path):
    homing("train", "--data", tiny_data, "--out", tmp_path / "model", "--epochs", 1)
    records = json.loads((tiny_data / "annotations/R2R_train.json").read_text())[:12]
    (tmp_path / "truth.json").write_text(json.dumps(records))
    (tmp_path / "test.json").write_text(json.dumps([record | {"path": record["path"][:1]} for record in records]))
    for name in ("truth", "test"):
        options = [
            "--map",
            "retained",
            "--shuffle",
            1,
            "--model",
            tmp_path / "model",
            "--out",
            tmp_path / f"{name}.out",
        ]
        homing("run", "--data", tiny_data, "--episodes", tmp_path / f"{name}.json", *options)
    assert (tmp_path / "truth.out").read_text() == (tmp_path / "test.out").read_text()
    scoring = ["score", "--data", tiny_data, tmp_path / "test.out", "--episodes"]
    assert homing(*scoring, tmp_path / "truth.json", "--json")["episodes"] == 12
    assert "lack 68 of 80" in homing(*scoring, "R2R_train.json", fails=True)


@pytest.mark.parametrize(
    ("study", "options"),
    [("navigation", []), ("feedback", ["--splits", 1, "--condition", 500, "--condition", "vague", "--other"])],
)
def test_studies_write_their_reports(homing, tiny_data, tmp_path, study, options):
    episodes = tmp_path / "episodes.json"
    episodes.write_text(json.dumps(json.loads((tiny_data / "annotations/R2R_train.json").read_text())[:20]))
    options = [*options, episodes] if options else []
    homing("study", study, "--data", tiny_data, "--episodes", episodes, "--out", tmp_path, *options)
    results = json.loads((tmp_path / f"{study}.json").read_text())
    assert results["known"]["episodes"] == 20 if study == "navigation" else results["conditions"]["500"]["tests"] == 6


def test_the_demo_ends_better_than_it_began(homing, tmp_path):
    summary = next(line for line in homing("demo", cwd=tmp_path).splitlines() if "of 8 right" in line).split()
    assert int(summary[0]) < int(summary[4]) == 8
    assert (tmp_path / "homing-demo/before-and-after.png").exists()


def test_a_failed_download_says_what_to_do(homing, tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "HOMING_ENCODER": ""}
    assert "HOMING_ENCODER" in homing("init", tmp_path / "site", "--building", BUILDING_FILE, fails=True, env=offline)
    assert not (tmp_path / "site").exists()


def test_quick_commands_import_nothing_heavy(site):
    site.go("go to the kitchen", "lab")
    script = f"""
import sys
from homing.cli.app import app
for arguments in (["status", {str(site.path)!r}], ["feedback", {str(site.path)!r}, "1", "--goal", "yard"], ["--help"]):
    app(arguments, standalone_mode=False)
sys.exit(" ".join({{"torch", "numpy", "matplotlib"}} & set(sys.modules)) or 0)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""
