from contextlib import ExitStack

import pytest

from .stand_in_autopilots import ArduCopter, Px4


@pytest.fixture
def stand_in():
    with ExitStack() as cleanup:

        def make(kind="px4", **settings):
            vehicle = {"px4": Px4, "ardupilot": ArduCopter}[kind](**settings)
            vehicle.cleanup = cleanup
            cleanup.enter_context(vehicle.socket)
            return vehicle

        yield make


@pytest.fixture(params=["px4", "ardupilot"])
def kind(request):
    return request.param


@pytest.fixture(params=["position", "rates"])
def control(request):
    return request.param
