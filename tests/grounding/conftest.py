from pathlib import Path

import pytest

from homing import Building, Site

CASES = Path(__file__).with_name("cases")


@pytest.fixture(scope="session")
def cases():
    return CASES


@pytest.fixture(scope="module")
def site_of(tmp_path_factory):
    """An untaught site for each of the maps in cases/."""
    sites = {}

    def of(name, **options):
        if name not in sites:
            sites[name] = Site.create(tmp_path_factory.mktemp("site"), Building.load(CASES / name), **options)
        return sites[name]

    yield of
    for site in sites.values():
        site.close()


@pytest.fixture
def wards(tmp_path):
    with Site.create(tmp_path / "site", Building.load(CASES / "wards.csv")) as site:
        yield site
