import os

from homing.grounding.answer import Answer, Stop
from homing.navigation.trips import Request


def test_an_operator_settles_a_dispute_and_erases_its_user_without_pytorch(homing, site, tmp_path):
    stop = Stop(place="ward", confidence=0.99, words="the ward", kind="name", called=("ward",))
    answer = Answer(route=["exam_1", "ward"], confidence=0.99, stops=(stop,))
    site._store.trips.add(Request("go to the ward", "exam_1", user="ana"), answer, 1, b"")
    (tmp_path / "torch.py").write_text("raise SystemExit('PyTorch was imported')")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}

    def run(command, *arguments, **options):
        return homing(command, site.path, *arguments, env=environment, **options)

    assert "for ana alone" in run("feedback", 1, "--goal", "kitchen", "--stop", 0)
    run("feedback", 1, "--goal", "lab")
    assert "is now: kitchen" in run("feedback", 1, "--undo")
    assert "disputed" in run("taught")
    (entry,) = run("taught", "--json")["taught"]
    assert "for everyone" in run("confirm", entry["id"])
    run("taught", "--export", tmp_path / "taught.csv")
    assert "Forgot" in run("forget", entry["id"])
    assert "No taught name" in run("forget", entry["id"], fails=True)
    assert '"the ward" no longer means ward.' in run("teach", "--from", tmp_path / "taught.csv")
    assert "for ana" in run("teach", "my desk", "lab", "--user", "ana")
    assert "exactly one" in run("erase", fails=True)
    assert run("erase", "--before", "2001-01-01", "--json")["trips"] == 0
    assert "Trips: 1. Feedback: 1. Taught names: 1." in run("erase", "--user", "Ana")
