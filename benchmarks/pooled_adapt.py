"""What `adapt --pool` gains in docs/results.md. From the project's root: python -m benchmarks.pooled_adapt DATA MODEL

The corrections and tests are those of the first split of `homing study feedback --condition 100`, which adapts each
site alone.
"""

import sys
import tempfile
from pathlib import Path

from homing import Site
from homing.fanout import Pool
from homing.learning.corpus import Corpus
from homing.navigation.runs import arrived
from homing.site.fleet import adapt_fleet
from homing.studies.feedback import CONDITIONS, split_episodes


def go(site, episode):
    return site.go(episode.text, episode.start, episode.heading_deg)


def main(data, model):
    corpus, tests, successes = Corpus.read(data, data / "annotations/REVERIE_val_unseen.json"), {}, []
    with tempfile.TemporaryDirectory() as folder:
        for scan, building in corpus.buildings.items():
            episodes = [episode for episode in corpus.episodes if episode.scan == scan]
            taught, tests[Path(folder, scan)] = split_episodes(episodes, CONDITIONS["100"], seed=0)
            with Site.create(Path(folder, scan), building, model) as site:
                for episode, trip in [(episode, go(site, episode)) for episode in taught]:
                    site.feedback(trip.id, goal=episode.goal)
        outcomes = adapt_fleet(list(tests), Pool(), pooled=True).values()
        for path, episodes in tests.items():
            with Site.open(path) as site:
                successes += [arrived(site.building, go(site, episode).goal, episode.goal) for episode in episodes]
    promoted = sum(outcome.promoted for outcome in outcomes)
    print(f"SR {100 * sum(successes) / len(successes):.1f} on {len(successes)} trips; {promoted} new models are used.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
