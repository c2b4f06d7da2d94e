def say(api, text, token=None, **fields):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return api.post("/api/dialogue", json={"text": text, "start": "entrance", **fields}, headers=headers)


def test_a_kiosk_holds_a_dialogue_on_its_own_trips_only(serve, site):
    with serve(site.path) as api:
        token = api.service.asking_token
        asked = say(api, "go to the exam room", token).json()
        assert (asked["state"], set(asked["options"]), asked["waypoints"]) == ("asked", {"exam_1", "exam_2"}, [])
        going = say(api, "the second one", token, reply_to=asked["trip"]).json()
        assert (going["state"], going["waypoints"][-1]["place"]) == ("go", asked["options"][1])
        corrected = say(api, "no, I meant the pharmacy", token, reply_to=going["trip"], start="hall_1").json()
        assert [each["place"] for each in corrected["waypoints"]] == ["hall_1", "hall_2", "dispensary"]
        assert corrected["replaces"] == asked["trip"]
        assert say(api, "stop", token).json()["state"] == "stopped"

        operators = say(api, "go to the kitchen").json()["trip"]
        for trip in (operators, 10**6):
            assert say(api, "no, I meant the pharmacy", token, reply_to=trip).status_code == 403
        assert say(api, "remember this place as the mail room", token).status_code == 403
        assert say(api, "remember this place as the mail room", start=[7, 1]).json()["state"] == "learned"
        assert say(api, "go to the mail room", token).json()["waypoints"][-1]["x"] == 7
