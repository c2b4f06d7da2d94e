import shutil
from dataclasses import replace

import pytest

from homing import Site
from homing.learning.corpus import Corpus
from homing.learning.replay import Replay
from homing.navigation.episodes import Episode
from homing.navigation.planner.model import Model
from homing.world.building import Building, Link, Place, View


@pytest.fixture(scope="session")
def corpus(tiny_data):
    return Corpus.read(tiny_data, tiny_data / "annotations/R2R_train.json")


@pytest.fixture(scope="session")
def replay(corpus):
    """Small, so that adapting is quick. Its one check, in a building of one place, cannot be forgotten."""
    cell = Corpus({"cell": Building("cell", [Place("a", (0, 0, 0))], [])}, [Episode("0", "cell", "stay", ("a",), 0)])
    return Replay(corpus.sample(1, 8), cell).to_bytes()


@pytest.fixture(scope="session")
def planner_folder(tmp_path_factory, replay):
    replace(Model.load(), replay=replay).save(folder := tmp_path_factory.mktemp("planner"))
    return folder


@pytest.fixture(scope="session")
def corridor():
    """Ten places in a row, 4 m apart, so that a route from the first to `p<n>` has n + 1 places."""
    things = ["door", "sofa", "plant", "sink", "desk", "bed", "lamp", "piano", "clock", "fridge"]
    places = [Place(f"p{n}", (4.0 * n, 0.0, 0.0), views=(View(f"a {thing}"),)) for n, thing in enumerate(things)]
    return Building("corridor", places, [Link(f"p{n + a}", f"p{n + 1 - a}") for n in range(9) for a in (0, 1)])


@pytest.fixture(scope="session")
def corrected_site(tmp_path_factory, corridor, planner_folder):
    """Makes copies of a site with goals 4, 5, 7 and 8 places away, and a bare "wrong"."""
    folder = tmp_path_factory.mktemp("corrected") / "site"
    with Site.create(folder, corridor, planner_folder) as site:
        for name, goal, user in [("cave", 3, None), ("igloo", 4, "ana"), ("oasis", 6, "ben"), ("moon", 7, "ben")]:
            site.feedback(site.go(f"go to the {name}", "p0", user=user).id, goal=f"p{goal}")
        site.feedback(site.go("go to the attic", "p0").id, ok=False)
    return lambda copy: shutil.copytree(folder, copy)
