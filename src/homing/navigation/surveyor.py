"""A navigator with no goal: it visits every place that it can reach."""

from homing.navigation.memory import Memory
from homing.navigation.trips import Decision, Policy, Request
from homing.world.search import search


class Surveyor:
    """Always heads for the nearest place not yet visited."""

    def begin(self, request: Request, memory: Memory) -> Policy:
        def policy(here: str, must_stop: bool) -> Decision:
            reach = search(memory.lengths_m, here, until=lambda place: place not in memory.visited)
            nearest = next(reversed(reach.distance_m))
            if must_stop or nearest in memory.visited:
                return Decision([here], stop=True, confidence=1.0)
            return Decision(reach.route_to(nearest), stop=False)

        return policy
