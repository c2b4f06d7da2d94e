def call(api, method, path, **options):
    return api.request(method, f"/api/{path}", **options).raise_for_status().json()


def ask(api, text, **fields):
    return call(api, "POST", "trips", json={"text": text, "start": "lab", **fields})


def test_a_late_retry_of_a_withdrawal_leaves_newer_feedback(api):
    path = f"trips/{ask(api, 'go to the loft')['id']}/feedback"
    for key, earlier in [("after some", {"goal": "store"}), ("after none", None)]:
        call(api, "POST", path, json=earlier) if earlier else call(api, "DELETE", path)
        assert call(api, "DELETE", path, headers={"Idempotency-Key": key})["verdict"] is None
        call(api, "POST", path, json={"goal": "ward"})
        assert call(api, "DELETE", path, headers={"Idempotency-Key": key})["goal"] == "ward"


def test_undoing_restores_the_earlier_feedback_and_the_history_shows_both(api):
    path = f"trips/{ask(api, 'go to the Großküche', user='Ingrid')['id']}"
    for goal in ("store", "ward"):
        call(api, "POST", f"{path}/feedback", json={"goal": goal, "stop": 0})
    assert call(api, "POST", f"{path}/undo")["goal"] == "store"
    for query in ({"search": "GROSSKÜ"}, {"search": "ingr"}, {"user": "INGRID"}):
        (found,) = call(api, "GET", "trips", params=query)["trips"]
        assert [(each["goal"], each["state"]) for each in found["feedback_history"]] == [
            ("store", "standing"),
            ("ward", "undone"),
        ]
    assert call(api, "GET", "trips", params={"search": "%_"})["trips"] == []


def test_a_name_is_taught_moved_and_forgotten(api):
    entry = call(api, "POST", "taught", json={"words": "the snuggery", "place": "patio"})
    assert entry in call(api, "GET", "taught")["taught"] and entry["place"] == "yard"
    moved = call(api, "POST", f"taught/{entry['id']}/confirm", json={"place": "store"})
    assert (moved["id"], moved["place"]) == (entry["id"], "store")
    assert call(api, "DELETE", f"taught/{entry['id']}") == moved
    assert api.delete(f"/api/taught/{entry['id']}").status_code == 404


def test_a_person_is_erased_while_workers_hold_the_site(api):
    trip = ask(api, "go to my quokkarium", user="Zephyrine")
    call(api, "POST", f"trips/{trip['id']}/feedback", json={"goal": "store"})
    assert call(api, "POST", "erase", json={"user": "zephyrine"})["trips"] == 1
    assert api.get(f"/api/trips/{trip['id']}").status_code == 404
    for path in api.folder.glob("site.sqlite*"):
        assert not any(word in path.read_bytes().lower() for word in (b"zephyrine", b"quokkarium"))
    assert not ask(api, "go to my quokkarium", user="Zephyrine")["sure"]
    assert call(api, "POST", "erase", json={"before": "2001-01-01"})["trips"] == 0
    assert api.post("/api/erase", json={}).status_code == 422


def test_what_keeps_going_wrong_is_listed(api):
    for _ in range(2):
        call(api, "POST", f"trips/{ask(api, 'go to the oubliette')['id']}/feedback", json={"ok": False})
    troubles = call(api, "GET", "troubles", params={"count": 200})["troubles"]
    assert [each["wrong"] for each in troubles if "oubliette" in each["words"]] == [2]


def test_names_are_imported_and_exported_as_csv(api):
    (entry,) = call(api, "POST", "taught.csv", content="Name;Room\nDr. Müller;patio\n".encode())["taught"]
    assert '"Dr. Müller","yard"' in api.get("/api/taught.csv").text and entry["is_confirmed"]
    refused = api.post("/api/taught.csv", content=b"words,place\nthe attic,nowhere\n")
    assert refused.status_code == 422 and refused.json()["cause"].startswith("The file, row 2: ")
