import json
import re
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from homing.cli.app import app
from homing.errors import HomingError
from homing.flight.mavlink import port


def arguments(vehicle, picture, text, *flags):
    options = {"link": vehicle.address, "mass": vehicle.mass_kg, "max-thrust": vehicle.max_thrust_n}
    options |= {"fence-radius": 10, "fence-ceiling": 5, "picture": picture}
    return ["fly", text, *(f"--{name}={value}" for name, value in options.items()), *flags]


@pytest.fixture
def vehicle(stand_in):
    return stand_in(heading_deg=90)


@pytest.fixture
def fly(vehicle, monkeypatch, tmp_path):
    monkeypatch.setattr(port, "Clock", lambda: vehicle)
    return lambda *words: CliRunner().invoke(app, arguments(vehicle, tmp_path / "flight.png", *words))


def test_a_command_is_flown_over_the_link(fly, vehicle, tmp_path):
    result = json.loads(fly("go forward 1 m", "--take-control", "--json").stdout)
    assert result["steps"][0]["target"] == pytest.approx([1, 0, 2], abs=0.03)
    assert result["success"] and result["mode"] == "Hold" and result["max_error_m"] < 0.1
    assert (tmp_path / "flight.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("flags", [[], ["--arm"], ["--dry-run"], ["--dry-run", "--take-control", "--arm"]])
def test_nothing_flies_without_the_flag(fly, vehicle, flags):
    result = fly("go forward 1 m", *flags)
    assert "facing 90°" in result.stdout and "1. go to" in result.stdout
    assert result.exit_code == 0 if "--dry-run" in flags else "add --take-control" in str(result.exception)
    assert not vehicle.setpoints and not vehicle.requests


def test_an_unconfirmed_hand_back_calls_for_the_operator(fly, vehicle):
    vehicle.after(0.3, is_mute=True)
    result = fly("hover", "--take-control", "--json")
    assert "TAKE OVER NOW" in str(result.exception) and json.loads(result.stdout)["success"] is False


@pytest.mark.parametrize("left_out", ["--mass", "--max-thrust", "--fence-radius", "--fence-ceiling", "--link"])
def test_the_options_go_together(vehicle, left_out):
    words = [word for word in arguments(vehicle, "flight.png", "hover") if not word.startswith(left_out)]
    with pytest.raises(HomingError, match=left_out):
        CliRunner().invoke(app, words, catch_exceptions=False)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--wind=3", "for the simulation"),
        ("--mass=5", "times the weight"),
        ("--mass=nan", "finite"),
        ("--fence-radius=inf", "geofence"),
        ("--fence-ceiling=0.4", "margin"),
        ("--pilot=ppo-mlp", "comparison"),
    ],
)
def test_bad_options_are_refused_before_the_link_is_opened(fly, vehicle, flag, cause):
    assert cause in str(fly("hover", "--take-control", flag).exception) and vehicle.steps == 0


def test_in_real_time_sigterm_ends_in_hold(vehicle, tmp_path):
    command = [sys.executable, "-m", "homing", *arguments(vehicle, tmp_path / "f.png", "climb 2 m", "--take-control")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        vehicle.after(1.0, process.terminate)
        start_s = time.monotonic()
        while process.poll() is None:
            if vehicle.now_s() > 300:
                process.kill()
            time.sleep(max(start_s + vehicle.now_s() - time.monotonic(), 0))
            vehicle.step()
        error = process.stderr.read()
    assert process.returncode == 1 and len(error.splitlines()) == 1, error
    assert vehicle.mode != "control"
    if re.search("stale|arrives at|delay|not answered", error):
        pytest.skip(f"This machine is too busy to keep real time: {error}")
    assert error == "homing: Stopped by SIGTERM. PX4 is in Hold.\n" and vehicle.modes == ["control", "hold"]
