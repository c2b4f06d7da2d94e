import os
import sqlite3
import sys
from contextlib import closing

import pytest

from homing import HomingError, Site
from homing.cli.app import main
from homing.files import write_atomically


def test_a_full_disk_is_named_and_changes_nothing(desk, writing_command):
    def scenario():
        before, untouched = desk.state(), desk.files()
        for free_bytes in (0, 36_000, 250_000, 2_000_000):
            desk.fill_disk(free_bytes)
            ending = desk.run(*writing_command)
            (desk.folder.parent / "filler").unlink()
            if ending.status == 0:
                break
            assert "disk is full" in ending.cause or "No space left" in ending.cause, ending
            assert desk.state() == before
            assert desk.files() == untouched
        assert free_bytes > 0 and ending.status == 0 and desk.state() != before

    desk.on_a_small_disk(scenario)


def test_a_read_only_disk_is_named(desk, writing_command):
    def scenario():
        desk.make_read_only()
        assert "read-only" in desk.run(*writing_command).cause.lower()

    desk.on_a_small_disk(scenario)


def test_a_site_on_a_read_only_disk_can_be_read(desk, tmp_path):
    def scenario():
        desk.make_read_only()
        assert "Trips:    63" in desk.run("status", "site").out
        assert desk.run("export", "feedback", "site", "--out", tmp_path / "feedback.json").status == 0

    desk.on_a_small_disk(scenario)


def test_output_to_a_full_disk_fails_in_one_line(desk):
    def ask_for_help():
        sys.argv, sys.stdout = ["homing", "--help"], (desk.folder / "log").open("w")
        main()

    def scenario():
        desk.fill_disk(0)
        assert "No space left" in desk.fork(ask_for_help).wait().cause

    desk.on_a_small_disk(scenario)


def test_a_site_that_stays_locked_is_named(desk, monkeypatch):
    monkeypatch.setattr("homing.site.storage.database._LOCK_WAIT_S", 0.01)
    with closing(sqlite3.connect(desk.folder / "site/site.sqlite")) as other, Site.open(desk.folder / "site") as site:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(HomingError, match="another process has kept it locked"):
            site.name_place("p1", "attic")


def test_paths_need_not_be_valid_text(desk, kept):
    name = os.fsdecode(b"caf\xe9")
    (desk.folder / f"{name}.csv").write_text("id,x,y,links\na,0,0,b\nb,5,0,\n")
    for arguments in (
        ["init", name, "--building", f"{name}.csv", "--model", kept / "model"],
        ["go", name, "go to b", "--start", "a"],
        ["feedback", name, 1, "--goal", "b"],
        ["export", "feedback", name, "--out", f"{name}.json", "--data-out", f"{name}.data"],
    ):
        assert (ending := desk.run(*arguments)).status == 0, ending.err
    assert "no place" in desk.run("feedback", name, 1, "--goal", name).cause


def test_a_write_follows_a_link_and_replaces_only_ordinary_files(tmp_path):
    real, link, pipe = tmp_path / ("é" * 127), tmp_path / "link", tmp_path / "pipe"
    link.symlink_to(real)
    os.mkfifo(pipe)
    write_atomically(link, b"new")
    assert link.is_symlink() and real.read_bytes() == b"new"
    for path, cause in [(pipe, "not an ordinary file"), (link / "below", "not a folder")]:
        with pytest.raises(HomingError, match=cause):
            write_atomically(path, b"new")
    assert pipe.is_fifo()
