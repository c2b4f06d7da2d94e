"""Finding the stop in requests that were stored without one."""

from collections.abc import Sequence

from homing.errors import InputError
from homing.grounding.answer import Stop
from homing.grounding.grounder import Grounder
from homing.grounding.model import load_grounding
from homing.grounding.recall.recall import Recall
from homing.navigation.memory import Memory
from homing.navigation.trips import Decision, Policy, Request


class StayingPut:
    """Stands in for the navigator, since only the words matter and not where they lead."""

    def begin(self, request: Request, memory: Memory) -> Policy:
        return lambda here, _: Decision([here], stop=True)


def reread(requests: Sequence[Request], memory: Memory) -> list[tuple[Stop, ...]]:
    """Each request's stops as an untaught site reads them. Their `place` and `confidence` are not to be relied on."""
    grounder = Grounder(StayingPut(), Recall(), lambda _: None, load_grounding())

    def stops_of(request: Request) -> tuple[Stop, ...]:
        try:
            return grounder.begin(request, memory).stops_as_read()
        except InputError:  # the first release took requests with more stops than are now allowed
            return ()

    return list(map(stops_of, requests))
