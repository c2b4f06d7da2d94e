import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from homing import Site
from homing.navigation.memory import observe
from homing.service.guard import MAX_BODY_BYTES
from homing.service.jobs import Desk
from homing.service.problems import explain
from homing.service.workers import Worker


def post(api, path, **body):
    return api.post(f"/api/{path}", json=body).raise_for_status().json()


def get(api, path, **query):
    return api.get(f"/api/{path}", params=query).raise_for_status().json()


def test_a_correction_counts_on_the_next_trip_in_every_worker(api):
    trip = post(api, "trips", text="take this to Zoltan's office", start="entrance", user="ana")
    assert trip["route"][0] == "entrance" and trip["goal"] == trip["route"][-1]
    post(api, f"trips/{trip['id']}/feedback", goal="patio")
    with ThreadPoolExecutor(8) as pool:
        again = pool.map(lambda _: post(api, "trips", text="go to Zoltan's office", start=[10, 5]), range(16))
        assert {(each["start"], each["goal"]) for each in again} == {("exam_1", "yard")}


def test_many_users_give_feedback_at_once_and_each_counts_once(api):
    def teach(number):
        trip = post(api, "trips", text="come to my desk", start="entrance", user=f"colleague {number}")
        return [post(api, f"trips/{trip['id']}/feedback", goal="lab") for _ in range(3)]

    before = get(api, "status")
    with ThreadPoolExecutor(12) as pool:
        assert all(first == second == third for first, second, third in pool.map(teach, range(12)))
    after = get(api, "status")
    assert (after["trips"], after["feedback"]) == (before["trips"] + 12, before["feedback"] + 12)


def test_a_retry_does_not_overrule_what_was_said_since(api):
    first, second = (post(api, "trips", text="go to the aviary", start="lab")["id"] for _ in range(2))
    for trip, goal in ((first, "store"), (second, "ward"), (first, "store")):
        post(api, f"trips/{trip}/feedback", goal=goal)
    assert post(api, "trips", text="go to the aviary", start="lab")["goal"] == "ward"


def test_a_retry_with_a_key_does_not_bring_back_withdrawn_feedback(api):
    path = f"/api/trips/{post(api, 'trips', text='go to the belfry', start='lab')['id']}/feedback"

    def give(key):
        return api.post(path, json={"goal": "store"}, headers={"Idempotency-Key": key}).json()["goal"]

    assert give("one") == "store"
    assert [api.delete(path).json()["verdict"] for _ in range(2)] == [None, None]
    assert (give("one"), give("two")) == (None, "store")


def test_history_and_success_follow_feedback(api):
    trips = [
        post(api, "trips", text="go to the laboratory", start="ward", user=user)
        for user in ("Hal", "HAL", "hal", "hal")
    ]
    post(api, f"trips/{trips[0]['id']}/feedback", ok=False)
    post(api, f"trips/{trips[1]['id']}/feedback", goal=trips[1]["goal"])
    post(api, f"trips/{trips[2]['id']}/feedback", ok=True)
    page = get(api, "trips", count=2, before=trips[3]["id"])["trips"]
    assert [(each["id"], each["feedback"]["verdict"]) for each in page] == [
        (trips[2]["id"], "ok"),
        (trips[1]["id"], "goal"),
    ]
    assert trips[3].items() <= get(api, f"trips/{trips[3]['id']}").items()
    (hal,) = (each for each in get(api, "users")["users"] if each["user"] == "hal")
    assert (hal["judged"], hal["right"]) == (3, 2)
    assert [moment["success"] for moment in hal["moments"]] == pytest.approx([0, 1 / 2, 2 / 3])


def test_names_and_closed_links_reach_the_workers(api):
    assert post(api, "names", place="hall_4", name="crow's nest")["name"] == "crow's nest"
    assert post(api, "trips", text="go to the crow's nest", start="ward")["goal"] == "hall_4"
    assert post(api, "names", place="crow's nest", name=None)["name"] is None
    for closed, way in ((True, "exam_2"), (False, "exam_1")):
        api.post("/api/closures", json={"one": "ward", "other": "exam_1", "closed": closed}).raise_for_status()
        assert post(api, "trips", text="go to the ward", start="entrance")["route"][-2] == way
        assert sum(link["closed"] for link in get(api, "map")["links"]) == 2 * closed


def test_the_command_line_works_on_a_served_site(api, homing):
    trip = post(api, "trips", text="go to the dungeon", start="entrance")
    homing("feedback", api.folder, trip["id"], "--goal", "store")
    assert post(api, "trips", text="go to the dungeon", start="ward")["goal"] == "store"
    assert homing("status", api.folder, "--json").items() <= get(api, "status").items()
    with Site.open(api.folder) as site:
        assert get(api, f"trips/{site.go('go to the dungeon', 'lab').id}")["goal"] == "store"


def test_a_flight_lands_at_the_goal_and_an_unsure_one_needs_confirming(api):
    trip = post(api, "trips", text="go to the patio", start="kitchen")
    flight = post(api, f"trips/{trip['id']}/flights", wind_mps=3, payload_kg=0.3)
    assert flight["summary"]["arrived"] and flight["positions_m"][-1] == pytest.approx([15, -10, 0], abs=0.25)
    assert "can carry" in api.post(f"/api/trips/{trip['id']}/flights", json={"payload_kg": 9}).json()["cause"]
    unsure = post(api, "trips", text="go to Quentin's office", start="hall_5")
    refusal = api.post(f"/api/trips/{unsure['id']}/flights")
    assert refusal.status_code == 409 and "confirmed" in refusal.json()["cause"]


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer wrong", "Basic {token}", "Bearer {token}x", "Bearer é"]
)
def test_every_call_needs_the_token(api, authorization):
    headers = {"Authorization": authorization.format(token=api.service.token).encode()}
    for path, methods in api.get("/openapi.json", headers=headers).json()["paths"].items():
        for method in methods:
            response = api.request(method, path.format(id=1), headers=headers, content=b"not JSON")
            assert response.status_code == 401 and "token" in response.json()["cause"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("trips", b'{"text": "go", "start": "narnia"}', 422, "no place 'narnia'"),
        ("trips", b'{"text": "  ", "start": "lab"}', 422, "empty"),
        ("trips", b'{"text": "go"}', 422, "start: Field required"),
        ("trips", b'{"text": "go", "start": {}}', 422, "start: Input should be a place"),
        ("trips", b'{"text": "go", "start": "lab", "haeding": 3}', 422, "haeding: No such field"),
        ("trips", b'{"text": "go", "start": "lab", "heading_deg": NaN}', 422, "finite"),
        ("trips", b'{"text": "\\ud800", "start": "lab"}', 422, "text:"),
        ("trips", b'{"text": "go", "start": "lab", "\\ud800": 1}', 422, ""),
        ("trips", json.dumps({"text": "a" * 2001, "start": "lab"}).encode(), 422, "2000"),
        ("trips", b'{"text": ', 422, "not valid JSON"),
        ("trips", b"\xff\xff\xff", 400, "not valid JSON"),
        ("trips", b"[" * 100_000, 400, "not valid JSON"),
        ("trips", b"[]", 422, "JSON object"),
        ("trips", b" " * (MAX_BODY_BYTES + 1), 413, "limit"),
        ("trips", [b" " * 1024] * 257, 413, "limit"),
        ("trips/1/feedback", b"{}", 422, "needs the right goal"),
        ("trips/1/feedback", b'{"ok": "no"}', 422, "boolean"),
        (f"trips/{10**30}/feedback", b'{"ok": true}', 404, "no trip"),
        ("trips/one/feedback", b'{"ok": true}', 422, "integer"),
        ("drives/none/steps", b'{"place": "lab"}', 404, "No such drive"),
        ("rollback", b"", 409, "nothing to roll back"),
        ("status", b"", 405, "Not Allowed"),
        ("nothing", b"", 404, "/docs"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_get_a_cause(api, path, body, status, cause):
    post(api, "trips", text="go to the ward", start="lab")
    response = api.post(f"/api/{path}", content=iter(body) if isinstance(body, list) else body)
    assert response.status_code == status
    assert cause in response.json()["cause"]


def test_a_full_queue_refuses_at_once(site):
    async def crowd(worker):
        jobs = (worker.run(Desk.end_drive, "any") for _ in range(3))
        *accepted, refusal = await asyncio.gather(*jobs, return_exceptions=True)
        return accepted, await explain(site.path, None, refusal)

    with closing(Worker(site.path, "cpu", most_waiting=2)) as worker:
        accepted, response = asyncio.run(crowd(worker))
    assert (accepted, response.status_code, response.headers["Retry-After"]) == ([None, None], 429, "1")


def test_endless_headers_are_refused(api):
    with socket.create_connection(("127.0.0.1", api.service.port), timeout=30) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: a\r\nLong: " + b"a" * 20_000)
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_robot_with_no_map_drives_over_http(serve, tmp_path, clinic):
    def sighting(place_id):
        seen = observe(clinic, place_id)
        sees, moves = [view.text for view in seen.place.views], [move._asdict() for move in seen.moves]
        return {
            "place": place_id,
            "position": seen.place.position,
            "name": seen.place.name,
            "sees": sees,
            "moves": moves,
        }

    Site.create(tmp_path / "site", None).close()
    with serve(tmp_path / "site") as api:
        assert get(api, "map")["places"] == []
        steps = f"drives/{post(api, 'drives', text='go to the kitchen', start='entrance')['id']}/steps"
        assert "position" in api.post(f"/api/{steps}", json={"place": "entrance"}).json()["cause"]
        step = {"stop": False, "route": ["entrance"], "number": 0}
        while not step["stop"]:
            report = sighting(step["route"][-1]) | {"number": step["number"] + 1}
            step = post(api, steps, **report)
            assert post(api, steps, **report) == step
        assert step["route"][-1] == step["trip"]["goal"] == "kitchen"
        assert api.post(f"/api/{steps}", json=sighting("kitchen") | {"number": 99}).status_code == 409
        assert get(api, "status")["trips"] == 1
        assert post(api, f"trips/{step['trip']['id']}/feedback", ok=True)["goal"] == "kitchen"
        assert {place["known"] for place in get(api, "map")["places"]} == {"visited", "seen"}

        # An id is enough for a known place, and erases nothing.
        steps = f"drives/{post(api, 'drives', text='go to the kitchen', start='hall_1')['id']}/steps"
        assert post(api, steps, place="hall_1")["trip"]["goal"] == "kitchen"
        assert get(api, "place", at="hall_1")["sees"] == ["a corridor", "a reception desk"]

        begun = [api.post("/api/drives", json={"text": "wait", "start": "hall_1"}) for _ in range(65)]
        assert [response.status_code for response in begun] == [200] * 64 + [429]
        api.delete(f"/api/drives/{begun[0].json()['id']}").raise_for_status()
        assert post(api, "drives", text="wait", start="hall_1")["id"]


def children_of(pid):
    return [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]


def is_running(pid):
    with suppress(OSError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


def wait_until_ended(pids):
    deadline = time.monotonic() + 30
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
def test_a_dead_worker_is_replaced_and_none_outlives_the_service(serve, site):
    with serve(site.path) as api:
        server = api.service.process.pid
        (worker,) = (pid for pid in children_of(server) if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes())
        os.kill(worker, signal.SIGKILL)
        wait_until_ended([worker])
        answers = [api.post("/api/trips", json={"text": "go to the ward", "start": "lab"}) for _ in range(2)]
        assert answers[0].status_code in (200, 503) and answers[1].json()["goal"] == "ward"
        helpers = children_of(server)
        api.service.process.kill()
        wait_until_ended(helpers)


def test_the_printed_link_has_a_random_token_and_ctrl_c_ends_it_quietly(site):
    command = [sys.executable, "-m", "homing", "serve", site.path, "--port=0", "--workers=1"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "process_group": 0}
    with subprocess.Popen(command, env=os.environ | {"HOMING_TOKEN": ""}, **options) as process:
        try:
            address, token = re.search(r"(http://127.0.0.1:\d+)/#token=(\S{32})", process.stdout.readline()).groups()
            headers = {"Authorization": f"Bearer {token}"}
            assert httpx.get(f"{address}/api/status", headers=headers, timeout=60, trust_env=False).json()["trips"] == 0
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)


def test_a_service_that_cannot_start_says_why(api, homing, tmp_path):
    assert "no site" in homing("serve", tmp_path, fails=True)
    assert "--port" in homing("serve", api.folder, "--port", api.service.port, fails=True)
