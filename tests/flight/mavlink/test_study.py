import json

import pytest

from homing.errors import InputError
from homing.studies.flight.autopilots import bench, study
from homing.studies.flight.autopilots.simulators import Px4


def test_a_folder_with_no_build_is_refused(tmp_path):
    with pytest.raises(InputError, match="Build the simulator of PX4"):
        Px4(tmp_path)


def test_it_will_not_run_where_a_real_vehicle_could_be_reached(tmp_path, monkeypatch):
    monkeypatch.setattr(bench, "ROUTES", tmp_path / "route")
    bench.ROUTES.write_text("Iface Destination\neth0 00000000\n")
    with pytest.raises(InputError, match="only loopback"):
        study.study_autopilots([], tmp_path, ["position"], 1.0)


def test_the_study_resumes_and_compares_like_with_like(tmp_path, monkeypatch):
    (tmp_path / Px4.program).parent.mkdir(parents=True)
    (tmp_path / Px4.program).touch()
    flown = []

    def fly_case(simulator, case, steering, speed):
        flown.append((case, steering))
        if case.wind_mps and steering != "own":
            return [{"command": "hover", "refused": "Too windy."}]
        error_m = (9.0 if case.wind_mps else 0.4) if steering == "own" else 0.1
        scores = {"error_m": error_m, "rates_degps": 2.0, "tilt_deg": 70 * case.delay_s}
        return [{"command": "hover", "cause": None, "is_lost": bool(case.delay_s), **scores}]

    monkeypatch.setattr(study, "require_isolation", lambda: None)
    monkeypatch.setattr(study, "_fly_case", fly_case)
    monkeypatch.setattr(study, "DRILLS", {"position": {"Killed": lambda _: "Held."}})
    reports = [study.study_autopilots([Px4(tmp_path)], tmp_path / "flights", ["position"], 1.0) for _ in range(2)]
    assert len(flown) == len(set(flown)) == 2 * len(study.CASES) and json.dumps(reports[0].results) == json.dumps(
        reports[1].results
    )
    assert reports[1].tables[0].rows[-1] == ["all", 10, 5, 0, 1, "7°", "10.0", "40.0", "0.25", "2.0", "2.0", "1.00"]
