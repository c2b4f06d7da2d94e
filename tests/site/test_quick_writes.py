import shutil
import sqlite3

from homing import Site


def test_corrections_do_not_load_what_places_see(site, tmp_path):
    trip = site.go("go to the cave", "lab")
    site.close()
    with Site.open(shutil.copytree(site.path, tmp_path / "copy")) as cold:
        database = cold._store._connection
        database.set_authorizer(lambda action, _, column, *__: (action, column) == (sqlite3.SQLITE_READ, "views"))
        assert cold.feedback(trip.id, goal="patio").route[-1] == "yard"
        cold.name_place("yard", "garden")
        cold.close_link("kitchen", "garden")
        assert cold.status()["waiting"] == 1
        database.set_authorizer(None)
        assert cold.building.places["yard"].views and cold.building.label("yard") == "yard (garden)"
        cold.open_link("kitchen", "garden")
        assert cold.go("go to the cave", "lab").goal == "yard"
