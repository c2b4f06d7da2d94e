import os
import re

import httpx
import pytest

FOR_VISITORS = {
    "GET": {"token", "map", "map/picture", "place", "rules", "trips/{id}", "trips/{id}/picture"},
    "POST": {"dialogue", "trips", "trips/{id}/feedback", "trips/{id}/undo"},
    "DELETE": {"trips/{id}/feedback"},
}


@pytest.fixture
def kiosk(api):
    headers = {"Authorization": f"Bearer {api.service.asking_token}"}
    with httpx.Client(base_url=api.base_url, headers=headers, timeout=120, trust_env=False) as client:
        yield client


def ask(client, text="go to the patio", **fields):
    return client.post("/api/trips", json={"text": text, "start": "lab", **fields}).raise_for_status().json()


def calls(api):
    paths = api.get("/openapi.json").json()["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


def test_the_asking_token_makes_only_the_listed_calls(api, kiosk):
    own = ask(kiosk)["id"]
    for method, path in calls(api):
        status = kiosk.request(method, path.replace("{id}", str(own))).status_code
        assert (status != 403) == (path.removeprefix("/api/") in FOR_VISITORS.get(method, ())), (method, path)
    assert [client.get("/api/token").json()["role"] for client in (api, kiosk)] == ["operator", "asking"]


def test_the_asking_token_reaches_no_trip_of_another(api, kiosk):
    other = ask(api, user="ana")["id"]
    for method, path in calls(api):
        for trip in (other, f"0{other}", f"+{other}", 10**6, 10**30) if "/trips/{id}" in path else ():
            assert kiosk.request(method, path.replace("{id}", str(trip)), json={"ok": False}).status_code == 403
    assert api.get(f"/api/trips/{other}").json()["feedback_history"] == []


def test_a_visitor_cannot_change_the_operator_s_feedback(api, kiosk):
    path = f"/api/trips/{ask(kiosk, 'go to the gazebo')['id']}"
    assert kiosk.post(f"{path}/feedback", json={"goal": "store"}).json()["goal"] == "store"
    api.post(f"{path}/feedback", json={"goal": "yard"})
    refused = kiosk.post(f"{path}/feedback", json={"goal": "lab"}), kiosk.delete(f"{path}/feedback")
    assert [each.status_code for each in (*refused, kiosk.post(f"{path}/undo"))] == [403] * 3
    assert kiosk.get(path).json()["feedback"]["goal"] == "yard"


def test_the_two_tokens_must_differ(homing, site):
    environment = os.environ | {"HOMING_TOKEN": "same", "HOMING_ASKING_TOKEN": "same"}
    assert re.search("must differ", homing("serve", site.path, fails=True, env=environment))


def test_a_visitor_s_slip_moves_no_place_s_own_name(api, kiosk):
    kiosk.post(f"/api/trips/{ask(kiosk, 'go to the pharmacy')['id']}/feedback", json={"goal": "kitchen"})
    assert [ask(client, "go to the pharmacy")["goal"] for client in (kiosk, api)] == ["dispensary"] * 2
    (entry,) = [each for each in api.get("/api/taught").json()["taught"] if "pharmacy" in each["words"]]
    assert entry["is_disputed"] and api.delete(f"/api/taught/{entry['id']}").is_success
