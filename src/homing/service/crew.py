"""The site as the web server holds it, with the processes that work on it."""

import asyncio
import zlib
from contextlib import suppress
from pathlib import Path

from homing.errors import HomingError
from homing.service.answers import Adaptation
from homing.service.jobs import Desk
from homing.service.problems import cause_of
from homing.service.workers import Worker
from homing.site.site import Site

MOST_WAITING_TRIPS = 128
MOST_WAITING_FLIGHTS = 8


class Crew:
    """Reading and feedback use `site`, and need no model. All else goes to a worker. They share only the database."""

    def __init__(self, folder: Path, device: str, planner_count: int) -> None:
        self.site = Site.open(folder.resolve())
        path = self.site.path
        self._planners = [Worker(path, device, most_waiting=MOST_WAITING_TRIPS) for _ in range(planner_count)]
        self._trainer = Worker(path, device, most_waiting=1, is_background=True)
        self.flier = Worker(path, "cpu", most_waiting=MOST_WAITING_FLIGHTS, is_background=True)
        self.adaptation = Adaptation()
        self._adapting: asyncio.Task[None] | None = None

    def warm_up(self) -> None:
        for started in [planner.submit(Desk.warm_up) for planner in self._planners]:
            started.result()

    def close(self) -> None:
        for worker in (*self._planners, self._trainer, self.flier):
            worker.close()
        self.site.close()

    @property
    def free_planner(self) -> Worker:
        return min(self._planners, key=lambda planner: planner.waiting)

    def planner_of(self, drive_id: str) -> Worker:
        """A drive lives in one process."""
        return self._planners[zlib.crc32(drive_id.encode()) % len(self._planners)]

    def start_adapting(self, preset: str) -> None:
        if self.adaptation.state != "running":
            self.adaptation = Adaptation(state="running", stage="Starting")
            self._adapting = asyncio.create_task(self._adapt(preset))

    async def _adapt(self, preset: str) -> None:
        def report(stage: str, done: int, total: int, /) -> None:
            self.adaptation = Adaptation(state="running", stage=stage, done=done, total=total)

        try:
            outcome = Adaptation(state="done", result=await self._trainer.run(Desk.adapt, preset, progress=report))
        except HomingError as error:
            outcome = Adaptation(state="failed", cause=cause_of(error, self.site.path))
        await asyncio.to_thread(self._trainer.stop)  # gives its memory back
        self.adaptation = outcome
        for planner in self._planners:
            with suppress(HomingError):  # the next trip loads the model anyway, or says why it cannot
                await planner.run(Desk.warm_up)
