import io

import pytest
from PIL import Image

from homing import Building, Site
from homing.world.building import FloorPicture


@pytest.fixture(scope="module")
def post(serve, clinic, tmp_path_factory):
    Image.new("L", (60, 40), 230).save(png := io.BytesIO(), "PNG")
    pictures = [FloorPicture(1, png.getvalue(), (-5, -10), 0.5)]
    folder = tmp_path_factory.mktemp("edited") / "site"
    Site.create(folder, Building("clinic", clinic.places.values(), clinic.all_links(), pictures=pictures)).close()
    with serve(folder) as api:

        def call(path, **body):
            answer = api.post(f"/api/{path}", json=body)
            assert answer.is_success, answer.text
            return answer.content and answer.json()

        call.api = api
        yield call


def test_a_place_is_added_edited_deleted_and_restored(post):
    place = post("places", name="mail room", position=[10.5, -6], yaw=1.5)["id"]
    post("places/move", place=place, position=[11, -6])
    assert post("aliases", place="mail room", add=["pigeonholes"])["aliases"] == ["pigeonholes"]
    last = post("trips", text="go to the mail room", start="lab")["waypoints"][-1]
    assert (last["place"], last["x"], last["yaw"], last["is_stop"]) == (place, 11, 1.5, True)
    assert post("restrictions", place=place, restricted=True)["restricted"]
    assert place not in post("trips", text="go to the mail room", start="lab")["route"]
    deletions = [post.api.delete("/api/places", params={"id": place}).status_code for _ in range(2)]
    assert deletions == [200, 422] and post("places/restore", id=place)["aliases"] == ["pigeonholes"]


def test_the_maps_name_returns_after_a_robot_has_reported_a_renamed_place(post):
    post("names", place="yard", name="smoking corner")
    post(f"drives/{post('drives', text='go to the lab', start='yard')['id']}/steps", place="yard", sees=["an ashtray"])
    assert post("names", place="yard", name=None)["name"] == "patio"


def test_a_blocked_robot_gets_a_detour_and_the_map_says_who_shut_what(post, clinic):
    steps = f"drives/{post('drives', text='go to the ward', start='entrance')['id']}/steps"
    assert "exam_1" in post(steps, place="entrance")["route"]
    moves = [
        {"target": each, "position": clinic.places[each].position}
        for each in clinic.links["hall_2"]
        if each != "exam_1"
    ]
    assert post(steps, place="hall_2", moves=moves)["route"] == ["hall_2", "hall_3", "exam_2", "ward"]
    post("closures", one="ward", other="exam_2", closed=True)
    post("blocks", one="ward", other="exam_1")
    links = post.api.get("/api/map").json()["links"]
    shut = {(link["source"], link["target"]): link["closed_by"] for link in links if link["closed"]}
    assert (shut["hall_2", "exam_1"], shut["exam_1", "ward"], shut["ward", "exam_2"]) == ("robot", "robot", "operator")
    assert (
        post("rules", avoid=["stairs"])
        == post.api.get("/api/rules").json()
        == {"avoid": ["stairs"], "block_lapse_s": 1800}
    )


def test_the_floor_and_a_trip_come_as_pictures(post):
    (placed,) = post.api.get("/api/map").json()["pictures"]
    assert placed == {"floor": 1, "origin": [-5, -10], "yaw": 0, "width_m": 30, "height_m": 20}
    assert Image.open(io.BytesIO(post.api.get("/api/map/picture?floor=1").content)).size == (60, 40)
    assert "no picture" in post.api.get("/api/map/picture?floor=2").json()["cause"]
    trip = post("trips", text="go to the lab", start="entrance")["id"]
    assert Image.open(io.BytesIO(post.api.get(f"/api/trips/{trip}/picture").content)).width > 500
