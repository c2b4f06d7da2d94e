"""How long a warm request by name takes, beside one encoding of its text by `transformers`."""

import random
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import torch

from homing.grounding.training.kinds import kind_facts
from homing.language.encoder import load_encoder
from homing.site.site import Site
from homing.world.building import Building, Link, Place

_WORDINGS = ("take this to the {}", "where is the {}?", "could you please bring these samples to {}", "{}, please")


def time_requests_by_name(place_count: int = 200, request_count: int = 300) -> dict[str, float]:
    """No text is asked twice. Half use another name than the map's. The two are timed by turns, on one thread."""
    from transformers import AutoModel, AutoTokenizer

    rng, folder = random.Random(0), load_encoder().folder
    kinds = rng.sample(
        [facts["names"] for facts in kind_facts().values() if not facts.get("is_thing")], place_count // 2
    )
    places = [Place(f"c{n}", (4 * n, 0, 0)) for n in range(len(kinds))]
    places += [Place(f"r{n}", (4 * n, 4, 0), names[0]) for n, names in enumerate(kinds)]
    pairs = [(f"c{n}", other) for n in range(len(kinds)) for other in (f"r{n}", f"c{max(n - 1, 0)}")]
    building = Building("long corridor", places, [Link(*ends) for pair in pairs for ends in (pair, pair[::-1])])
    texts = list(dict.fromkeys(wording.format(name) for names in kinds for name in names[:2] for wording in _WORDINGS))
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    threads, trips_s, encodings_s = torch.get_num_threads(), [], []
    torch.set_num_threads(1)
    try:
        with tempfile.TemporaryDirectory() as path, Site.create(Path(path), building) as site, torch.inference_mode():
            site.warm_up()
            for text in rng.sample(texts, request_count):
                started_s = perf_counter()
                site.go(text, rng.choice(places).id)
                answered_s = perf_counter()
                model(**tokenizer(text, return_tensors="pt"))
                trips_s.append(answered_s - started_s)
                encodings_s.append(perf_counter() - answered_s)
    finally:
        torch.set_num_threads(threads)
    return {"go_ms": 1000 * median(trips_s), "encoding_ms": 1000 * median(encodings_s)}
