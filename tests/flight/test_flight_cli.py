import json
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from homing.cli.app import app
from homing.errors import HomingError
from homing.flight import plan
from homing.flight.layout import lay_out
from homing.flight.mission import fly_in_simulation, outdoor_condition
from homing.flight.pilots.models import load_model, save_model


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_command_is_flown_and_drawn(tmp_path):
    command = "climb to 2 metres, circle once, then land"
    options = ["--wind", 6, "--payload", 0.4, "--picture", tmp_path / "flight.png", "--json"]
    result = json.loads(invoke("fly", command, *options))
    assert [step["task"] for step in result["steps"]] == ["go_to", "orbit", "land"]
    assert result["success"] and result["landed"] and result["handover"] is None
    assert result["rms_error_m"] < 0.04 and result["touchdown_mps"] < 0.5
    assert (tmp_path / "flight.png").read_bytes().startswith(b"\x89PNG")


def test_a_dry_run_only_shows_the_plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = json.loads(invoke("fly", "go right 2 metres", "--from", -1, 2, 3, "--dry-run", "--json"))
    assert result["steps"][0]["target"] == [1, 2, 3] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--payload", 2], "can carry"),
        (["--wind", "nan"], "wind"),
        (["--picture", "flight.doc"], "ends in"),
        (["--pilot", "ace"], "no pilot"),
        (["--seed", -1], "seed"),
        (["--wind", 30, "--payload", 0.8, "--pilot", "pd"], "vehicle hit the ground"),
    ],
)
def test_what_cannot_be_flown_names_its_cause(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HomingError, match=cause):
        invoke("fly", "hover for 3 seconds", *options)


def test_a_plan_can_start_on_the_ground_turn_land_wait_and_take_off_again():
    up, down = (0.0, 0.0, 0.6), (0.0, 0.0, 0.0)
    steps = (
        plan.GoTo(target=up, speed_mps=1),
        plan.Hold(target=up, duration_s=1, turn_deg=90),
        plan.Land(target=down, speed_mps=1),
        plan.Hold(target=down, duration_s=1),
        plan.GoTo(target=up, speed_mps=1),
    )
    trajectory, heading_deg = lay_out(plan.Plan(start=down, steps=steps))
    flight = fly_in_simulation(trajectory, outdoor_condition(3, 0.2), heading_deg=heading_deg)
    assert (heading_deg(0), heading_deg(100)) == (0, 90)
    assert flight.crash is None and flight.handover is None and not flight.landed
    assert (flight.thrusts_n[100:] == 0).sum() > 50
    np.testing.assert_allclose(flight.positions_m[-1], up, atol=0.04)


def test_a_pilot_is_trained_by_one_command(tmp_path):
    invoke("train-pilot", "ppo-mlp", "--out", tmp_path / "mine.safetensors", "--budget", 0.001, "--seed", 3)
    config = load_model(tmp_path / "mine.safetensors").config
    assert (config.kind, config.seed, len(config.curve)) == ("ppo-mlp", 3, 1)


@pytest.mark.parametrize(
    ("name", "options", "key"),
    [
        ("conditions", ["--seeds", 1], "latent_less_mlp"),
        ("latent-ablations", ["--seeds", 1], "variants"),
        ("hard-suite", [], "pilots"),
        ("flight-stability", ["--minutes", 0.1], "sweeps"),
    ],
)
def test_studies_write_json_a_table_and_plots(name, options, key, tmp_path):
    for kind in ("ppo-latent", "ppo-mlp"):
        save_model(load_model(kind), tmp_path / "pilots" / f"{kind}-budget1-seed0.safetensors")
    invoke("study", name, "--out", tmp_path, "--episodes", 1, *options)
    assert json.loads((tmp_path / f"{name}.json").read_text())[key]
    assert "| --- |" in (tmp_path / f"{name}.md").read_text(encoding="utf-8") and list(tmp_path.glob("*.png"))


def test_a_missing_peer_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "crazyflow", None)
    with pytest.raises(HomingError, match=r"\[peers\]"):
        invoke("study", "flight-speed", "--out", tmp_path)
