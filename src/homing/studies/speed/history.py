"""Whether a site stays quick after years of use."""

import random
from pathlib import Path

import numpy as np

from homing.grounding.answer import Answer, Stop
from homing.grounding.feedback import Feedback
from homing.language.encoder import load_encoder
from homing.navigation.trips import Request
from homing.site.site import Site
from homing.site.storage.models import FIRST_MODEL
from homing.site.storage.store import Store
from homing.studies.speed.campus import generate_campus
from homing.studies.speed.timing import median_s, time_command

_PLACES, _TRIPS_PER_CORRECTION, _TIMED_TRIPS = 200, 10, 200


def time_long_history(folder: Path, corrections: int, model: Path | None) -> dict[str, float]:
    """The stored trips are written straight to the database, with random embeddings, as making them takes an hour."""
    # Requests by goal are the ones that are weighed against every correction.
    building, errands = generate_campus(_PLACES, corrections + 2 * _TIMED_TRIPS, goal_only_share=1.0)
    random.Random(0).shuffle(errands)
    results: dict[str, float] = {"trips": corrections * _TRIPS_PER_CORRECTION, "corrections": corrections}
    with Site.create(folder, building, model) as site:
        for state in ("empty", "full"):
            site.warm_up()
            asked = [errands.pop() for _ in range(_TIMED_TRIPS)]
            results[f"go_{state}_ms"] = 1000 * median_s(lambda e: site.go(e.text, e.route[0], e.heading_deg), asked)
            results[f"status_{state}_s"] = time_command("status", folder).seconds
            results[f"cold_go_{state}_s"] = time_command("go", folder, "find a desk", "--start", "0/p0").seconds
            if state == "empty":
                store, rng = Store.open(folder), np.random.default_rng(0)
                width = load_encoder().word_vectors.shape[1]
                with store.transaction():
                    for text, route, heading_deg in errands[:corrections]:
                        embedding = (rng.normal(size=width) / width**0.5).astype("<f2").tobytes()
                        request, stop = Request(text, route[0], heading_deg), route[:2][-1]
                        stops = (Stop(place=stop, confidence=0.5, words=text),)
                        outcome = Answer(route=list(route[:2]), confidence=0.5, stops=stops)
                        for _ in range(_TRIPS_PER_CORRECTION):
                            trip = store.trips.add(request, outcome, FIRST_MODEL, embedding)
                        store.feedback.put(Feedback(trip, request, stop, "goal", route[-1], list(route)))
                store.close()
    return results
