"""A site of format 1 on its first opening."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from homing import HomingError, Site


def put_clinic(kept, folder):
    shutil.copytree(kept / "model", folder / "models/1")
    shutil.copy(kept / "clinic.sqlite", folder / "site.sqlite")
    return folder


def dump(folder):
    with closing(sqlite3.connect(folder / "site.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0], list(database.iterdump())


def test_what_it_was_taught_is_listed_and_still_works(kept, tmp_path):
    with Site.open(put_clinic(kept, tmp_path / "site")) as site:
        assert [site.status()[count] for count in ("format_version", "trips", "feedback", "withdrawn")] == [
            2,
            15,
            13,
            1,
        ]
        assert [(entry.words.split()[-1], entry.place, entry.user, entry.by) for entry in site.taught()] == [
            ("office", "office_north", None, "ana"),
            ("fishbowl", "meeting", None, "ben"),
            ("desk", "lab", "ana", "ana"),
            ("desk", "ward", "Ben", "Ben"),
            ("pharmacy", "store", None, "ben"),
        ]
        for text, user, goal in [
            ("go to Priya's office", None, "office_north"),
            ("take this to the fishbowl", "ana", "meeting"),
            ("bring it to my desk", "ben", "ward"),
            ("go to the pharmacy", "cleo", "store"),
            ("go to Zoë's room", None, "office_south"),
        ]:
            trip = site.go(text, "yard", user=user)
            assert (trip.goal, trip.sure) == (goal, True), text
        assert site.go("turn left and stop at the second door", "entrance", 90).goal == "yard"
        assert not site.memory.can_walk(["ward", "exam_1"])
        site.forget(site.taught()[1].id)
        assert not any(site.go(f"go to the {name}", "lab").sure for name in ("fishbowl", "igloo", "cave"))


def test_a_request_that_would_now_be_refused_does_not_keep_it_shut(kept, tmp_path):
    folder = put_clinic(kept, tmp_path / "site")
    with closing(sqlite3.connect(folder / "site.sqlite")) as database, database:
        database.execute(
            "UPDATE trips SET text = ? WHERE id = 1", [", then ".join(f"go to room {n}" for n in range(90))]
        )
    with Site.open(folder) as site:
        assert (site.past_trip(1).goal, len(site.taught())) == ("office_north", 4)


def test_killed_while_it_migrates_it_is_unchanged_and_opens_afterwards(desk, kept):
    folder = put_clinic(kept, desk.folder / "old")
    before, step = dump(folder), 0

    def kill(count):
        if count == step:
            os.kill(os.getpid(), signal.SIGKILL)

    while desk.run("status", "old", at_step=kill).status == -signal.SIGKILL and dump(folder)[0] == 1:
        assert dump(folder) == before
        step += 1 + step // 5
    assert step > 100
    with Site.open(folder) as site:
        assert (site.status()["feedback"], len(site.taught())) == (13, 5)


def test_two_processes_may_open_it_at_once(desk, kept):
    put_clinic(kept, desk.folder / "old")
    first, second = (each.wait() for each in [desk.start("taught", "old", "--json") for _ in range(2)])
    assert first == second and first.out.count("fishbowl") == 1


def test_a_read_only_one_is_read_and_left_as_it_is(kept, tmp_path, monkeypatch):
    folder = put_clinic(kept, tmp_path / "site")
    monkeypatch.setattr("homing.site.storage.database.Database.is_read_only", lambda _: True)  # root may write anything
    with Site.open(folder) as site:
        assert len(site.taught()) == 5
        with pytest.raises(HomingError, match="read-only"):
            site.forget(site.taught()[0].id)
    assert (folder / "site.sqlite").read_bytes() == (kept / "clinic.sqlite").read_bytes()


def test_an_edit_to_a_migrated_model_s_config_is_noticed(kept, tmp_path):
    with Site.open(put_clinic(kept, tmp_path / "site")) as site:
        config = site.path / "models/1/config.json"
        config.write_text(config.read_text().replace("0.", "1.", 1))
        with pytest.raises(HomingError, match=r"config\.json is damaged"):
            site.go("turn left", "lab")
