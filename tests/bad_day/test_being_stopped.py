import os
import random
import signal
import sys
from pathlib import Path

from homing import Site
from homing.files import write_atomically
from homing.learning.adapting import candidates

MOMENTS = int(os.environ.get("HOMING_TEST_MOMENTS", 3))


def stopping(number, last_step):
    return lambda step: step == last_step and signal.raise_signal(number)


def test_a_stopped_command_has_done_all_or_nothing(desk, writing_command):
    before, untouched = desk.state(), desk.files()
    counted = desk.run(*writing_command, at_step=lambda step: print("step", file=sys.stderr))
    after, tidy, steps = desk.state(), desk.files(), counted.err.splitlines().count("step")
    assert counted.status == 0 and after != before

    moments = random.Random(writing_command[0]).sample(range(steps), min(MOMENTS, steps))
    for number, step in [*((signal.SIGKILL, step) for step in moments), (signal.SIGINT, moments[0])]:
        desk.reset()
        ending = desk.run(*writing_command, at_step=stopping(number, step))
        state = desk.state()
        assert state == after or (state == before and not ending.out), step
        if number == signal.SIGINT:
            assert (ending.status, ending.cause) == (130, "homing: Interrupted.")
            assert desk.files() == (tidy if state == after else untouched), step
        else:
            assert ending.status == -signal.SIGKILL
        if state == before:
            assert desk.run(*writing_command).status == 0, step
            assert (desk.state(), desk.files()) == (after, tidy), step


def test_writers_at_once_lose_nothing(desk):
    commands = [
        *(["feedback", "site", trip, "--goal", "p9"] for trip in (1, 2, 3)),
        *(["name", "site", place, f"room {place}"] for place in ("p1", "p2")),
        *(["go", "site", f"go to the {name}", "--start", "p3"] for name in ("cave", "igloo")),
        ["remap", "site", "--building", "map.json"],
        ["close", "site", "p3", "p4"],
        ["adapt", "site"],
    ]
    endings = [each.wait() for each in [desk.start(*command) for command in commands]]
    assert [ending.err for ending in endings if ending.status] == []
    with Site.open(desk.folder / "site") as site:
        assert {site.past_trip(trip).goal for trip in (1, 2, 3)} == {"p9"}
        assert [site.building.places[place].name for place in ("p1", "p2")] == ["room p1", "room p2"]
        assert site.building.links["p3"]["p4"].closed and "p24" not in site.building.places
        assert (site.status()["trips"], site.status()["model"]) == (65, 3)


def test_a_second_adapt_or_a_rollback_is_refused_while_one_runs(desk, monkeypatch):
    (training, in_training), (may_end, let_end), train = os.pipe(), os.pipe(), candidates.make_candidate

    def train_slowly(*arguments, **options):
        os.write(in_training, b".")
        os.read(may_end, 1)
        return train(*arguments, **options)

    monkeypatch.setattr(candidates, "make_candidate", train_slowly)
    first = desk.start("adapt", "site")
    os.close(in_training)
    os.read(training, 1)
    others = [desk.run(name, "site") for name in ("adapt", "rollback")]
    corrected = desk.run("feedback", "site", 1, "--goal", "p9")
    os.write(let_end, b".")
    assert "Model 3 is now in use" in first.wait().out and corrected.status == 0
    assert all("already being adapted" in ending.cause for ending in others)
    for descriptor in (training, may_end, let_end):
        os.close(descriptor)


def test_of_several_inits_at_once_one_makes_the_site(desk, kept):
    started = [desk.start("init", "new", "--building", "map.json", "--model", kept / "model") for _ in range(3)]
    refused = [ending for each in started if (ending := each.wait()).status]
    assert ["already exists" in ending.cause for ending in refused] == [True, True]
    assert desk.run("go", "new", "go to the door", "--start", "p0").status == 0
    assert {path.name for path in (desk.folder / "new").iterdir()} == {"models", "site.sqlite"}


def test_writers_of_one_file_take_turns(desk):
    path, untouched = desk.folder / "shared", desk.files()

    def write(letter):
        for _ in range(20):
            write_atomically(path, letter * 100_000)
            assert len(set(content := path.read_bytes())) == 1 and len(content) == 100_000

    writers = [desk.fork(lambda letter=letter: write(letter)) for letter in (b"a", b"b", b"c")]
    assert [writer.wait().err for writer in writers] == ["", "", ""]
    assert desk.files() == untouched | {"shared"}


def test_a_site_is_made_in_the_working_folder_without_replacing_it(tmp_path, monkeypatch, clinic, kept):
    monkeypatch.chdir(tmp_path)
    Site.create(".", clinic, kept / "model").close()
    assert Path("site.sqlite").is_file()
