"""Which links are shut, and by whom."""

import time
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from homing.site.storage.store import Store
from homing.world.building import Building

ClosedBy = Literal["map", "operator", "robot"]


class Closure(NamedTuple):
    """One direction of a link that no route takes."""

    source: str
    target: str
    by: ClosedBy
    """Where several apply, the operator comes first, and a robot last."""
    until: str | None = None
    """When a robot's block lapses, in UTC."""


def closures_of(store: Store, building: Building) -> list[Closure]:
    by_operator, by_map = store.map.edits.closures(), store.map.steps_closed_by_map()
    blocks, closures = store.map.edits.blocks(time.time()), []
    for source, target, _, closed in building.all_links():
        step = (source, target)
        if closed and by_operator.get(step, step in by_map):
            closures.append(Closure(*step, "operator" if step in by_operator else "map"))
        elif closed and step in blocks:
            closures.append(Closure(*step, "robot", f"{datetime.fromtimestamp(blocks[step], UTC):%Y-%m-%d %H:%M:%S}"))
    return closures
