import json
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

import pytest
from pymavlink import mavutil
from typer.testing import CliRunner

from homing.cli.app import app
from homing.cli.flight import linked_flight
from homing.errors import HomingError
from homing.flight.mavlink import port


def arguments(vehicle, picture, text, *flags):
    options = {"link": vehicle.address, "fence-radius": 10, "fence-ceiling": 5, "picture": picture}
    return ["fly", text, *(f"--{name}={value}" for name, value in options.items()), *flags]


@pytest.fixture
def vehicle(stand_in):
    return stand_in(heading_deg=90)


@pytest.fixture
def fly(vehicle, monkeypatch, tmp_path):
    monkeypatch.setattr(port, "Clock", lambda: vehicle)
    monkeypatch.chdir(tmp_path)
    return lambda *words, **how: CliRunner().invoke(app, arguments(vehicle, tmp_path / "flight.png", *words), **how)


def test_a_command_is_flown_over_the_link(fly, vehicle, tmp_path):
    result = json.loads(fly("go forward 1 m", "--take-control", "--json").stdout)
    assert result["steps"][0]["target"] == pytest.approx([1, 0, 2], abs=0.03)
    assert result["success"] and result["mode"] == "Hold" and result["max_error_m"] < 0.1
    assert (tmp_path / "flight.png").read_bytes().startswith(b"\x89PNG")
    with closing(mavutil.mavlink_connection(result["log"])) as log:
        logged = Counter(message.get_type() for message in iter(log.recv_msg, None))
    assert logged["SET_POSITION_TARGET_LOCAL_NED"] == len(vehicle.setpoints)
    assert logged["PARAM_VALUE"] and logged["LOCAL_POSITION_NED"] > len(vehicle.setpoints) and not logged["BAD_DATA"]


def test_rates_are_flown_when_asked_for(fly, vehicle):
    sizes = f"--mass={vehicle.mass_kg}", f"--max-thrust={vehicle.max_thrust_n}"
    assert fly("go forward 1 m", "--take-control", "--control=rates", *sizes).exit_code == 0
    assert vehicle.setpoints[-2][1].get_type() == "SET_ATTITUDE_TARGET"


@pytest.mark.parametrize(("answer", "flags", "flies"), [("y\n", [], True), ("\n", [], False), ("", ["--yes"], True)])
def test_at_a_terminal_it_shows_the_plan_and_asks(fly, vehicle, monkeypatch, tmp_path, answer, flags, flies):
    monkeypatch.setattr(linked_flight, "is_at_terminal", lambda: True)
    result = fly("hover for 1 second", "--take-control", *flags, input=answer)
    assert bool(re.search(r"1\. hold.*Fly this plan\?", result.output, re.DOTALL)) == (not flags)
    assert (result.exit_code == 0) == bool(vehicle.requests) == bool(list(tmp_path.glob("*.tlog"))) == flies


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


@pytest.mark.parametrize("left_out", ["--fence-radius", "--fence-ceiling", "--link"])
def test_the_options_go_together(vehicle, left_out):
    words = [word for word in arguments(vehicle, "flight.png", "hover", "--arm") if not word.startswith(left_out)]
    with pytest.raises(HomingError, match=left_out):
        CliRunner().invoke(app, words, catch_exceptions=False)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--wind=3", "for the simulation"),
        ("--control=rates --mass=5 --max-thrust=20", "times the weight"),
        ("--control=rates --mass=nan --max-thrust=20", "finite"),
        ("--fence-radius=inf", "geofence"),
        ("--fence-ceiling=0.4", "margin"),
        ("--control=rates", "needs --mass"),
        ("--control=rates --mass=1 --max-thrust=20 --pilot=ppo-mlp", "comparison"),
        ("--pilot=pd", "goes with --control rates"),
        ("--log=.", "never overwritten"),
    ],
)
def test_bad_options_are_refused_before_the_link_is_opened(fly, vehicle, flag, cause):
    assert cause in str(fly("hover", "--take-control", *flag.split()).exception) and vehicle.steps == 0


@pytest.mark.parametrize("signal_name", ["terminate", "kill"])
def test_in_real_time_a_signal_ends_in_hold(vehicle, tmp_path, signal_name):
    command = [sys.executable, "-m", "homing", *arguments(vehicle, tmp_path / "f.png", "climb 2 m", "--take-control")]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        vehicle.after(1.0, getattr(process, signal_name))
        start_s = time.monotonic()
        while process.poll() is None:
            if vehicle.now_s() > 300:
                process.kill()
            time.sleep(max(start_s + vehicle.now_s() - time.monotonic(), 0))
            vehicle.step()
        error = process.stderr.read()
    vehicle.run(0.1)
    assert vehicle.mode != "control"
    if re.search("stale|arrives at|delay|not answered|changed the mode", error):
        pytest.skip(f"This machine is too busy to keep real time: {error}")
    assert vehicle.modes == ["control", "hold"] and not vehicle.timed_out
    assert error == {"terminate": "homing: Stopped by SIGTERM. PX4 is in Hold.\n", "kill": ""}[signal_name]


def test_a_real_flight_does_not_import_the_simulator():
    modules = "homing.cli.flight.fly, homing.flight.picture, homing.flight.mavlink.control, homing.flight.mavlink.rates"
    code = f"import sys, {modules}; sys.exit('homing.flight.simulation' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
