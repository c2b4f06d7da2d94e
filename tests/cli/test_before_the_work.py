"""What can be known to fail is refused before any input is read: none of the inputs named here exists."""

import pytest
from typer.testing import CliRunner

from homing.cli.app import app
from homing.errors import WriteError
from homing.files import check_writable, check_writable_folder

WRITERS = [
    "demo --out file/demo",
    "init file/site --building map.csv",
    "init site --building map.csv --draw file/map.png",
    "go site text --start a --draw file/route.png",
    "train --data data --out file/model",
    "train-pilot unknown --out file/pilot.safetensors",
    "run --data data --episodes episodes.json --map known --out file/routes.json",
    "export pilot --pilot unknown --out file/pilot.onnx",
    "export feedback site --out file/feedback.json",
    "export feedback site --out feedback.json --data-out file/data",
    "study navigation --data data --out file",
]


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_that_cannot_be_written_is_found_first(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(WriteError, match="file is not a folder"):
        CliRunner().invoke(app, command, catch_exceptions=False)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_checking_an_output_changes_nothing(tmp_path):
    (tmp_path / "old").write_text("kept")
    for path in (tmp_path / "old", tmp_path / "a/b/new"):
        check_writable(path)
    check_writable_folder(tmp_path / "c/d")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}
    with pytest.raises(WriteError, match="it is a folder"):
        check_writable(tmp_path)


@pytest.mark.parametrize("group", ["", "export", "study"])
def test_no_summary_of_a_command_is_cut_short(group):
    listing = CliRunner().invoke(app, f"{group} --help").output.partition("Commands:")[2]
    assert "feedback" in listing and "..." not in listing
