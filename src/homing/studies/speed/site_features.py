"""All that is done with a site, and flying, through Python, the command line and HTTP."""

import json
import random
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from time import sleep

from homing.flight.commands import parse_command
from homing.flight.layout import lay_out
from homing.flight.mission import fly_in_simulation, outdoor_condition
from homing.site.exporting import feedback_as_episodes
from homing.site.flying import fly_route
from homing.site.site import Site
from homing.site.storage.models import FIRST_MODEL
from homing.studies.serving import Client, served
from homing.studies.speed.campus import generate_campus
from homing.studies.speed.timing import Cost, Timings, median_s, once_s, time_command
from homing.world.building import Building
from homing.world.formats.homing_json import building_as_json
from homing.world.generator.generate import Errand

_CORRECTIONS_PER_PLACE = 0.5
_REPEATS = 20
_TO_THE_PAD = Errand("go to the landing pad", ("0/p0", "0/p9"), None)
"""A request by name, so that every interface flies the same route."""
_FLIGHT_STEPS = ("go 2 m east", "climb 50 cm", "go 2 m west", "descend 50 cm")


@dataclass(frozen=True)
class _Job:
    """The inputs of one size. Each interface makes a site of its own from them."""

    folder: Path
    model: Path | None
    corrected: Sequence[Errand]
    asked: Sequence[Errand]
    link: tuple[str, str]
    flight_command: str

    @property
    def map_file(self) -> Path:
        return self.folder / "map.json"


def time_site_features(folder: Path, usual_places: int, scale: int, model: Path | None) -> Timings:
    job, inputs = _prepare(folder, usual_places * scale, scale, model)
    python_s = _through_python(job)
    return Timings(inputs, _through_command_line(job), python_s, _through_http(job))


def _prepare(folder: Path, places: int, scale: int, model: Path | None) -> tuple[_Job, str]:
    building, errands = generate_campus(places, 100)
    random.Random(0).shuffle(errands)
    corrections, steps = round(places * _CORRECTIONS_PER_PLACE), (_FLIGHT_STEPS * scale)[: 2 * scale]
    job = _Job(
        folder, model, errands[:corrections], errands[-_REPEATS:], building.all_links()[0][:2], ", then ".join(steps)
    )
    folder.mkdir(parents=True)
    job.map_file.write_text(json.dumps(building_as_json(building)))
    return job, f"{len(building.places):,} places, {corrections} corrections, flight commands of {len(steps)} steps"


def _through_python(job: _Job) -> dict[str, float]:
    """Leaves two sites for the other interfaces: `taught`, with feedback, and `unexplored`."""

    def fly(text: str) -> None:
        trajectory, heading_deg = lay_out(parse_command(text))
        fly_in_simulation(trajectory, outdoor_condition(0, 0), heading_deg=heading_deg)

    path, pad = job.folder / "taught", _TO_THE_PAD
    seconds = {"init": once_s(lambda: Site.create(path, Building.load(job.map_file), job.model).close())}
    with Site.open(path) as site:
        trips = {site.go(each.text, each.route[0], each.heading_deg).id: each.route[-1] for each in job.corrected}
        seconds["feedback"] = median_s(lambda trip: site.feedback(trip, trips[trip]), trips)
        seconds["name"] = once_s(lambda: site.name_place(pad.route[-1], "landing pad"))
        seconds["go"] = median_s(lambda each: site.go(each.text, each.route[0], each.heading_deg), job.asked)
        seconds["status"] = median_s(lambda _: site.status(), range(_REPEATS))
        seconds["go --fly"] = once_s(lambda: fly_route(site.building, site.go(pad.text, pad.route[0]).route))
        seconds["export feedback"] = once_s(lambda: feedback_as_episodes(site))
    with Site.open(shutil.copytree(path, job.folder / "python")) as site:
        seconds["adapt"] = once_s(site.adapt)
        seconds["rollback"] = once_s(lambda: site.rollback(FIRST_MODEL))
        seconds["close"] = once_s(lambda: site.close_link(*job.link))
        seconds["reopen"] = once_s(lambda: site.open_link(*job.link))
        seconds["remap"] = once_s(lambda: site.update_map(Building.load(job.map_file)))
    Site.create(job.folder / "unexplored", Building.load(job.map_file), job.model, explore=True).close()
    with Site.open(shutil.copytree(job.folder / "unexplored", job.folder / "surveyed")) as site:
        seconds["survey"] = once_s(lambda: site.survey(pad.route[0]))
    seconds["fly --dry-run"] = median_s(parse_command, [job.flight_command] * 3)
    seconds["fly"] = once_s(lambda: fly(job.flight_command))
    return seconds


def _through_command_line(job: _Job) -> dict[str, Cost]:
    site, errand, pad = shutil.copytree(job.folder / "taught", job.folder / "cli"), job.asked[0], _TO_THE_PAD
    model = ["--model", job.model] if job.model else []
    return {
        "--help": time_command("--help"),
        "init": time_command("init", job.folder / "new", "--building", job.map_file, *model),
        "go": time_command("go", site, errand.text, "--start", errand.route[0]),
        "feedback": time_command("feedback", site, len(job.corrected) + 1, "--goal", errand.route[-1]),
        "status": time_command("status", site),
        "name": time_command("name", site, errand.route[0], "charging bay"),
        "go --fly": time_command(
            "go", site, pad.text, "--start", pad.route[0], "--fly", "--draw", job.folder / "a.png"
        ),
        "adapt": time_command("adapt", site),
        "rollback": time_command("rollback", site, "--to", FIRST_MODEL),
        "close": time_command("close", site, *job.link),
        "reopen": time_command("reopen", site, *job.link),
        "survey": time_command("survey", job.folder / "unexplored", "--start", pad.route[0]),
        "remap": time_command("remap", site, "--building", job.map_file),
        "export feedback": time_command("export", "feedback", site, "--out", job.folder / "feedback.json"),
        "fly --dry-run": time_command("fly", job.flight_command, "--dry-run"),
        "fly": time_command("fly", job.flight_command, "--picture", job.folder / "b.png"),
    }


def _through_http(job: _Job) -> dict[str, float]:
    site, pad = shutil.copytree(job.folder / "taught", job.folder / "http"), _TO_THE_PAD
    with served(site, workers=1) as service, closing(service.connect()) as client:

        def go(errand: Errand) -> int:
            return client.call("POST", "trips", text=errand.text, start=errand.route[0])["id"]

        def correct(trip: int) -> None:
            client.call("POST", f"trips/{trip}/feedback", goal=job.asked[0].route[-1])

        def set_closed(closed: bool) -> None:
            client.call("POST", "closures", one=job.link[0], other=job.link[1], closed=closed)

        return {
            "go": median_s(go, job.asked),
            "status": median_s(lambda _: client.call("GET", "status"), range(_REPEATS)),
            "go --fly": once_s(lambda: client.call("POST", f"trips/{go(pad)}/flights")),
            "adapt": once_s(lambda: _adapt_and_wait(client)),
            "feedback": median_s(correct, range(1, _REPEATS + 1)),
            "name": once_s(lambda: client.call("POST", "names", place=pad.route[0], name="dock")),
            "rollback": once_s(lambda: client.call("POST", "rollback", version=FIRST_MODEL)),
            "close": once_s(lambda: set_closed(True)),
            "reopen": once_s(lambda: set_closed(False)),
        }


def _adapt_and_wait(client: Client) -> None:
    client.call("POST", "adapt")
    while client.call("GET", "adapt")["state"] == "running":
        sleep(0.1)
