"""The figures in docs/ros.md. From the project's root: sh scripts/test-ros -m benchmarks.ros [ERRANDS]"""

import itertools
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from homing import Site
from tests.ros import depot
from tests.ros.rig import ENDS, run_errands, running

REPEATS = 40
TIMED_HOMING = """
import sys, time
from homing.__main__ import main
from homing.site.site import Site

go, times = Site.go, open(sys.argv[2] + ".seconds", "w", buffering=1)

def timed(*arguments, **options):
    began, began_cpu = time.monotonic(), time.thread_time()
    trip = go(*arguments, **options)
    print(time.monotonic() - began, time.thread_time() - began_cpu, file=times)
    return trip

Site.go = timed
main()
"""
LONG_REQUEST = "go to the kitchen, then the office, then the workshop, then the dock, " * 8


def report(name, seconds):
    for kind, values in zip(("clock", "CPU"), seconds, strict=True):
        median, high, most = np.percentile(values, [50, 95, 100]) * 1000
        print(f"{name} ({kind}): median {median:.1f} ms, 95% {high:.1f} ms, most {most:.1f} ms", flush=True)


def cpu_s(process):
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def time_until(rig, what, act):
    """By the clock, and in the node's CPU time, which a busy machine does not stretch."""
    rig.log.clear()
    began_cpu, began = cpu_s(rig.homing), time.monotonic()
    act()
    return np.array([rig.until(lambda: rig.did(what))[0]["time"] - began, cpu_s(rig.homing) - began_cpu])


def time_trips(rig, site, while_planning=False):
    """For each trip: one bare message's way, the time to the goal less `Site.go`'s own, and the time to the cancel."""
    rows = []
    for goal in itertools.islice(itertools.cycle(["workshop", "kitchen", "packing bench", "goods in"]), REPEATS):
        rig.reset((7.0, 7.0, 0.0), is_moving=False)
        bare_s = time_until(rig, "set", rig.set)
        goal_s = time_until(rig, "goal", lambda goal=goal: rig.say(f"go to the {goal}"))
        go_s = np.array(Path(f"{site.path}.seconds").read_text().split()[-2:], float)
        rig.pause(0.02)
        if while_planning:
            rig.say(LONG_REQUEST)
            rig.pause(0.005)
        rows.append((bare_s, go_s, goal_s - go_s, time_until(rig, "cancel", lambda: rig.say("stop"))))
        rig.until(lambda: rig.did("canceled"))
        if while_planning:
            rig.event("ignored", "queued", "asked")
    return np.array(rows).transpose(1, 2, 0)


def main(errands):
    with tempfile.TemporaryDirectory() as name, running("benchmark") as rig:
        folder = Path(name)
        site = Site.create(folder / "depot.site", depot.building(folder))
        rig.start_nav2(depot.map_file(folder))
        rig.homing = rig.start_homing(site.path, launcher=("-c", TIMED_HOMING))
        rig.reset()
        rig.say("go to the kitchen")
        rig.event(*ENDS)
        names = "One bare message", "Site.go", "Request to goal, less Site.go", "Stop to cancel"
        for name, seconds in zip(names, time_trips(rig, site), strict=True):
            report(name, seconds)
        report("Stop to cancel, while planning", time_trips(rig, site, while_planning=True)[-1])

        for text in ("what time is it", "thanks", "yes", "go to the bay", "go to the swimming pool") * 4:
            rig.reset()
            rig.say(text, user=str(time.monotonic()))
            rig.event("asked", "ignored")
            rig.pause(0.05)
            assert not rig.did("goal"), text
        print("No goal was sent for 20 unsure requests and non-requests.")

        outcomes = run_errands(rig, site, errands, seed=1)
        print(f"{sum(each[2] for each in outcomes)} of {errands} errands arrived or failed with the true cause.")
        for (kind, ending, _, blocks), count in sorted(Counter(outcomes).items(), key=str):
            print(f"  obstacle {kind}, {ending}, {blocks} links marked: {count}")

        for past in site.history(40):
            if past.outcome.sure:
                site.feedback(past.id, ok=True)
        adapting = subprocess.Popen([sys.executable, "-m", "homing", "adapt", site.path], stdout=subprocess.DEVNULL)
        seconds = time_trips(rig, site)[-1]
        report(f"Stop to cancel, while adapting{'' if adapting.poll() is None else ' (which ended early)'}", seconds)
        adapting.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
