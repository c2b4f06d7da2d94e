"""Commands run in forked processes, which start at once and can be killed or given a disk of their own."""

import ctypes
import gc
import itertools
import json
import os
import re
import shutil
import signal
import sqlite3
import sys
import tempfile
import traceback
from contextlib import chdir, closing, suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from homing import Site
from homing.cli.app import main
from homing.learning.adapting import candidates
from homing.navigation.planner.model import Model
from homing.site.exporting import feedback_as_episodes, write_scan
from homing.site.storage.store import Store
from homing.world.building import Building
from homing.world.formats.homing_json import building_as_json

KEPT = Path(__file__).parents[1] / "fixtures" / "format-1"
WRITING_COMMANDS = {
    "init": ["init", "new", "--building", "map.json", "--model", KEPT / "model"],
    "go": ["go", "site", "go to the cave", "--start", "p3"],
    "feedback": ["feedback", "site", 1, "--goal", "p9"],
    "name": ["name", "site", "p7", "the attic"],
    "close": ["close", "site", "p3", "p4"],
    "remap": ["remap", "site", "--building", "map.json"],
    "survey": ["survey", "unexplored", "--start", "p0"],
    "adapt": ["adapt", "site"],
    "rollback": ["rollback", "site"],
    "export": ["export", "feedback", "site", "--out", "feedback.json"],
    "run": ["run", "--data", "data", "--episodes", "episodes.json", "--map", "known", "--out", "routes.json",
            "--model", KEPT / "model"],
}  # fmt: skip
_FILE_EVENTS = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "fcntl.flock"}
_NEW_USER_AND_MOUNTS, _REMOUNT_READ_ONLY, _NO_MOUNTS = 0x10020000, 0x21, 77
_HUNG_AFTER_S = 300


class Ending(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def cause(self):
        """The one line of a failure. Lines of progress may come before it."""
        lines = [line for line in self.err.splitlines() if not re.search(r": \d+/\d+$", line)]
        assert self.status > 0 and len(lines) == 1 and lines[0].startswith("homing: "), self
        return lines[0]


class Forked:
    def __init__(self, work):
        self._streams = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115, `wait` closes them
        if pid := os.fork():
            self.pid = pid
            return
        status = 0
        try:
            gc.disable()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_HUNG_AFTER_S)
            sys.stdout, sys.stderr = (os.fdopen(os.dup(each.fileno()), "w", 1, "utf-8") for each in self._streams)
            sys.stderr.reconfigure(errors="backslashreplace")
            work()
        except SystemExit as ending:
            status = ending.code or 0
        except BaseException:
            status = 1
            traceback.print_exc()
        finally:
            os._exit(status)

    def wait(self):
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self._streams[0] as out, self._streams[1] as err:
            out.seek(0), err.seek(0)
            return Ending(status, out.read().decode(), err.read().decode())


class Desk:
    """A working folder with two sites, a map and a data set."""

    fork = Forked

    def __init__(self, source, folder):
        self._source, self.folder = source, folder
        self.reset()

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._source, self.folder)

    def start(self, *arguments, at_step=None):
        """`at_step` is called with a count before each statement of SQL and each change to a file."""

        def work():
            os.chdir(self.folder)
            if at_step:
                _count_steps(at_step)
            sys.argv = ["homing", *map(str, arguments)]
            main()

        return Forked(work)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).wait()

    def files(self):
        """SQLite and the lock on adapting keep files of their own."""
        names = (str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))
        return {name for name in names if not name.endswith(("site.sqlite-wal", "site.sqlite-shm", "models/lock"))}

    def state(self):
        """All that a later command would see, but for times."""
        state = {path.name: path.read_bytes() for path in self.folder.glob("*.json")}
        for path in self.folder.glob("*/site.sqlite"):
            with closing(sqlite3.connect(path)) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
                rows = [database.execute(f"SELECT * FROM {table}").fetchall() for (table,) in tables]
                versions = database.execute("SELECT version FROM models").fetchall()
            models = [(path.parent / f"models/{version}/config.json").read_bytes() for (version,) in versions]
            state[path.parent.name] = hash((re.sub(r"\d{4}-\d\d-\d\d [\d:]{8}", "", repr(rows)), *models))
        return state

    def on_a_small_disk(self, scenario):
        """Call `scenario` in a process in which this folder is on a disk of 8 MB."""

        def work():
            libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
            try:
                if sys.platform != "linux" or libc.unshare(_NEW_USER_AND_MOUNTS):
                    sys.exit(_NO_MOUNTS)
                for name, line in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
                    Path("/proc/self", name).write_text(line)
            except OSError:
                sys.exit(_NO_MOUNTS)
            if libc.mount(b"small", bytes(self.folder.parent), b"tmpfs", 0, b"size=8m"):
                sys.exit(_NO_MOUNTS)
            self.reset()
            scenario()

        ending = Forked(work).wait()
        if ending.status == _NO_MOUNTS:
            pytest.skip("this system does not let a process mount a small disk of its own")
        assert ending.status == 0, ending.err

    def fill_disk(self, free_bytes):
        assert os.path.ismount(self.folder.parent) and shutil.disk_usage(self.folder).total <= 8 * 2**20
        with (self.folder.parent / "filler").open("wb", buffering=0) as filler:
            with suppress(OSError):
                while filler.write(bytes(2**20)):
                    pass
            filler.truncate(max(filler.tell() - free_bytes, 0))

    def make_read_only(self):
        assert ctypes.CDLL(None).mount(None, bytes(self.folder.parent), None, _REMOUNT_READ_ONLY, None) == 0


def _count_steps(at_step):
    count, run, close = itertools.count(), Store.run, Store.close

    def on_event(event, arguments):
        if event in _FILE_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            at_step(next(count))

    sys.dont_write_bytecode = True
    sys.addaudithook(on_event)
    Store.run = lambda *arguments: (at_step(next(count)), run(*arguments))[1]
    Store.close = lambda store: (at_step(next(count)), close(store))


def pytest_generate_tests(metafunc):
    if "writing_command" in metafunc.fixturenames:
        metafunc.parametrize("writing_command", WRITING_COMMANDS.values(), ids=WRITING_COMMANDS)


@pytest.fixture(scope="session")
def kept():
    return KEPT


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    with Site.open(shutil.copytree(KEPT / "site", folder / "site")) as site, chdir(folder):
        site.warm_up()  # so that no fork has to load the encoder
        building = site.building
        write_scan(building, Path("data"))
        Path("episodes.json").write_text(json.dumps(feedback_as_episodes(site).records[:2]))
        links = [link for link in building.all_links() if "p24" not in link]
        revised = Building("revised", [place for place in building.places.values() if place.id != "p24"], links)
        Path("map.json").write_text(json.dumps(building_as_json(revised)))
        Site.create("unexplored", building, KEPT / "model", explore=True).close()
    for module in ("homing.world.inspection", "homing.navigation.runs", "rich.progress", "filelock"):
        __import__(module)
    return folder


@pytest.fixture
def desk(prepared, tmp_path, monkeypatch):
    """Training is left out of `adapt`, which is handed a candidate that has passed."""
    candidate = candidates.Candidate(Model.load(KEPT / "site/models/2"), {}, "Trained.")
    monkeypatch.setattr(candidates, "make_candidate", lambda *_, **__: candidate)
    return Desk(prepared, tmp_path / "disk" / "Zoë's 診療所 100% #1?")
