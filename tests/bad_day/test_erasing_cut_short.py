import os
import signal

from homing import Site


def test_killed_while_erasing_a_site_has_erased_all_or_nothing(desk):
    folder, step, endings = desk.folder / "site", 0, set()

    def kill(count):
        if count == step:
            os.kill(os.getpid(), signal.SIGKILL)

    while desk.run("erase", "site", "--user", "ANA", at_step=kill).status == -signal.SIGKILL:
        with Site.open(folder) as site:
            has_trips, model = bool(site.history(user="ana")), site.status()["model"]
            has_traces = any(b"ana" in path.read_bytes() for path in folder.glob("site.sqlite*"))
        endings.add((has_trips, has_traces, model, (folder / "models/2").exists()))
        step += 1
        desk.reset()
    assert endings == {(True, True, 2, True), (False, False, 1, False)}
