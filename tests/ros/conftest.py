import pytest

from homing import Site

from .fakes import ring


@pytest.fixture
def hospital(tmp_path):
    with Site.create(tmp_path / "ring.site", ring()) as site:
        yield site
