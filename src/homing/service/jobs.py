"""What a worker process can be asked to do."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

from homing.errors import InputError, SiteError
from homing.navigation.memory import Move, Observation, observe
from homing.progress import Progress
from homing.service.bodies import DriveOrder, FlightOrder, Sighting, TripOrder
from homing.service.errors import BusyError, UnknownDriveError
from homing.service.views import corrected_way
from homing.site.drive import Drive
from homing.site.site import Site
from homing.world.building import Building, Place, View

MOST_DRIVES = 64
DRIVE_IDLE_S = 3600


@dataclass
class _OpenDrive:
    drive: Drive
    used_s: float
    number: int = 0
    answer: dict[str, Any] | None = None


class Desk:
    """One process's hold on the site, and the drives that are open in it."""

    def __init__(self, folder: Path, device: str, progress: Progress) -> None:
        self._site, self._progress = Site.open(folder, device=device), progress
        self._drives: dict[str, _OpenDrive] = {}

    @property
    def site(self) -> Site:
        return self._site

    def warm_up(self) -> None:
        self._site.warm_up()

    def go(self, order: TripOrder, by_visitor: bool) -> dict[str, Any]:
        trip = self._site.go(order.text, order.start, order.heading_deg, order.user, avoid=order.avoid)
        if by_visitor:
            self._site.mark_as_visitors(trip.id)
        return trip.as_json()

    def adapt(self, preset: str) -> dict[str, Any]:
        return asdict(self._site.adapt(self._progress, preset=preset))

    def rollback(self, version: int | None) -> int:
        return self._site.rollback(version)

    def fly(self, trip_id: int, order: FlightOrder) -> dict[str, Any]:
        from homing.site.flying import fly_route

        trip = self._site.trip(trip_id)
        way = corrected_way(self._site, trip) or trip
        if not way.stops:
            why = trip.reason if way is trip else "A stop was called wrong, or no open route leads to the right one."
            raise SiteError(f"Trip {trip_id} has nothing to fly. {why}")
        if not (trip.sure or order.confirmed):
            raise SiteError(f"Trip {trip_id} is only {trip.confidence:.0%} sure. To fly it, send `confirmed: true`.")
        settings = order.model_dump(exclude={"confirmed"})
        return fly_route(self._site.roads(), way.route, stops=way.stops, **settings).as_json()

    def begin_drive(self, drive_id: str, order: DriveOrder) -> None:
        self._make_room()
        drive = self._site.begin(order.text, order.start, order.heading_deg, order.user, avoid=order.avoid)
        self._drives[drive_id] = _OpenDrive(drive, monotonic())

    def step_drive(self, drive_id: str, sighting: Sighting) -> dict[str, Any]:
        opened = self._open_drive(drive_id)
        opened.used_s = monotonic()
        if sighting.number == opened.number and opened.answer:
            return opened.answer
        if sighting.number not in (None, opened.number + 1):
            raise SiteError(f"The next step of this drive is number {opened.number + 1}, not {sighting.number}.")
        decision, trip = opened.drive.step(_observation(sighting, self._site.building)), opened.drive.trip
        opened.number += 1
        opened.answer = {
            "number": opened.number,
            "route": decision.route,
            "stop": decision.stop,
            "trip": trip and trip.as_json(),
        }
        return opened.answer

    def end_drive(self, drive_id: str) -> None:
        self._drives.pop(drive_id, None)

    def _open_drive(self, drive_id: str) -> _OpenDrive:
        if drive_id not in self._drives:
            raise UnknownDriveError("No such drive is open. It ended or expired, or the service restarted: begin anew.")
        return self._drives[drive_id]

    def _make_room(self) -> None:
        """Ended drives are kept for as long as there is room, so that a robot can retry its last step."""
        if len(self._drives) >= MOST_DRIVES:
            spent = [
                key for key, each in self._drives.items() if each.drive.trip or each.used_s < monotonic() - DRIVE_IDLE_S
            ]
            if not spent:
                raise BusyError(f"{MOST_DRIVES} drives are open already. End those that are not in use.")
            del self._drives[min(spent, key=lambda key: self._drives[key].used_s)]


def _observation(sighting: Sighting, building: Building) -> Observation:
    """What the robot leaves out stays as the site knows it."""
    if sighting.place in building.places:
        known = observe(building, sighting.place)
    elif sighting.position is None:
        raise InputError(f"{sighting.place} is a new place, so the robot must report its position.")
    else:
        known = Observation(Place(sighting.place, sighting.position), ())
    given = sighting.model_dump(include={"position", "name", "floor"}, exclude_none=True)
    if sighting.sees is not None:
        given["views"] = tuple(View(v) if isinstance(v, str) else View(**v.model_dump()) for v in sighting.sees)
    moves = known.moves if sighting.moves is None else tuple(Move(**move.model_dump()) for move in sighting.moves)
    return Observation(replace(known.place, **given), moves)
