"""`homing ros` over real DDS, beside the stand-in for Nav2. The tests share one node, and the last ones end it."""

import math
import signal

import pytest

from homing import Site

from . import depot

pytest.importorskip("rclpy", reason="it needs rclpy, which scripts/test-ros installs")

from geometry_msgs.msg import PointStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from visualization_msgs.msg import MarkerArray

from .rig import ENDS, run_errands, running

REMAPS = ("-r", "navigate_to_pose:=base/navigate", "-r", "amcl_pose:=base/pose")


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("depot")
    with Site.create(folder / "depot.site", depot.building(folder)) as site, running("robot1") as rig:
        rig.site, rig.map_file = site, depot.map_file(folder)
        rig.homing = rig.start_homing(site.path, remaps=REMAPS)
        rig.say("go to the kitchen")
        rig.without_pose = rig.event("failed")
        rig.nav2 = rig.start_nav2(rig.map_file, REMAPS)
        rig.reset()
        rig.until(lambda: rig.say("go to the dock") or rig.event(*ENDS)["state"] == "arrived")
        yield rig


@pytest.fixture
def rig(shared_rig):
    shared_rig.say("stop")
    shared_rig.event("stopped")
    shared_rig.reset()
    return shared_rig


def goals(rig):
    return [(goal["x"], goal["y"], goal["yaw"]) for goal in rig.did("goal")]


def pose_of(name):
    return pytest.approx(depot.POSES[name], abs=1e-6)


def set_off(rig, text="go to the workshop"):
    rig.set(is_moving=False)
    rig.say(text)
    rig.until(lambda: rig.did("goal"))
    rig.set()  # by its answer, the goal has been accepted
    rig.pause(0.1)


def test_with_no_pose_it_says_so(rig):
    assert rig.without_pose["cause"] == "no_pose"


def test_an_errand_is_one_goal_for_each_stop(rig):
    rig.say("go to the kitchen and then to the packing bench", user="ana", id=7)
    assert (rig.event("waiting")["id"], goals(rig)) == (7, [pose_of("kitchen")])
    rig.say("continue")
    trip = rig.site.past_trip(rig.event("arrived")["trip"])
    assert goals(rig) == [pose_of("kitchen"), pose_of("packing bench")]
    assert {goal["frame"] for goal in rig.did("goal")} == {"map"}
    assert (trip.request.user, trip.request.start) == ("ana", rig.site.layout.locate("dock"))
    assert trip.request.heading_deg == pytest.approx(270, abs=0.1)


def test_nothing_moves_until_the_question_is_answered(rig):
    for text in ("what time is it", "", "{broken", "yes", "go to the swimming pool", "go to the bay"):
        rig.say(text)
    rig.event("asked")
    assert len(rig.event("asked")["options"]) == 2
    rig.pause(0.2)
    assert not goals(rig)
    rig.say("4B")
    rig.event("arrived")
    assert goals(rig) == [pose_of("Bay 4B")]


@pytest.mark.parametrize("halt", ["Stop!", '{"text": "cancel", "user": 5}', "please cancel that delivery"])
def test_a_halt_cancels_the_goal_and_the_queue(rig, halt):
    set_off(rig)
    rig.say("go to the office")
    rig.event("queued")
    rig.say(halt)
    assert len(rig.event("stopped")["trips"]) == 2
    rig.until(lambda: rig.did("canceled"))
    rig.set(is_moving=True)
    rig.pause(0.2)
    assert goals(rig) == [pose_of("workshop")]


def test_a_halt_gets_through_a_flood(rig):
    set_off(rig)
    for number in range(300):
        rig.say("go to the office", id=number)
    rig.say("stop")
    rig.until(lambda: rig.did("canceled") and {event["id"] for event in rig.events} >= set(range(300)))
    assert {event["cause"] for event in rig.events if event["state"] == "failed"} == {"busy"}
    assert goals(rig) == [pose_of("workshop")]


def test_a_point_corrects_the_trip(rig):
    set_off(rig, "go to the office")
    trip = rig.event("driving")["trip"]
    points, point = rig.node.create_publisher(PointStamped, "homing/correction", 1), PointStamped()
    point.header.frame_id, point.point.x, point.point.y = "map", 12.1, 13.0
    rig.until(points.get_subscription_count)
    points.publish(point)
    rig.event("driving")
    rig.set(is_moving=True)
    rig.event("arrived")
    assert goals(rig)[-1] == pose_of("packing bench")
    assert rig.site.past_trip(trip).goal == rig.site.layout.locate("packing bench")
    rig.site.withdraw(trip)


def test_a_remembered_spot_is_driven_to_and_drawn(rig):
    arrays = []
    rig.node.create_subscription(MarkerArray, "homing/markers", arrays.append, 10)
    rig.reset((9.3, 5.1, 1.0))
    rig.say("Remember this place as the mail room")
    rig.event("learned")
    rig.reset()
    set_off(rig, "take this to the mail room")
    assert goals(rig) == [pytest.approx((9.3, 5.1, 1.0))]
    route = rig.until(lambda: [each for array in arrays[-1:] for each in array.markers if each.ns == "route"])[0]
    assert (route.points[-1].x, route.header.frame_id) == (9.3, "map")
    assert {"mail room", *depot.POSES} <= {line for each in arrays[-1].markers for line in each.text.split("\n")}


def test_a_restricted_place_is_passed_at_a_distance(rig):
    spot = rig.site.add_place("wet floor", (4.0, 7.5)).place
    rig.site.restrict_place(spot)
    rig.reset("kitchen")
    rig.say("go to the office")
    rig.event("arrived")
    rig.site.delete_place(spot)
    assert len(goals(rig)) > 1
    assert min(math.dist(goal[:2], (4.0, 7.5)) for goal in goals(rig)) > 0.5


@pytest.mark.parametrize(("fault", "cause"), [({"is_active": False}, "rejected"), ({"abort_with": 102}, "aborted")])
def test_a_fault_of_nav2_blocks_no_link(rig, fault, cause):
    rig.set(**fault)
    rig.say("go to the workshop")
    assert (rig.event(*ENDS)["cause"], len(goals(rig)), rig.site.closures()) == (cause, 1, [])


def test_it_gives_way_to_another_program_s_goal(rig):
    set_off(rig)
    client = ActionClient(rig.node, NavigateToPose, "base/navigate")
    rig.until(client.server_is_ready)
    client.send_goal_async(NavigateToPose.Goal())
    assert (rig.event(*ENDS)["cause"], len(goals(rig)), rig.site.closures()) == ("taken_over", 2, [])
    assert not rig.did("cancel")
    rig.set(is_active=False)
    rig.until(lambda: len(rig.did("abort")) == 2)
    client.destroy()


def test_deactivating_nav2_ends_the_trip(rig):
    set_off(rig)
    rig.set(is_active=False)
    assert (rig.event(*ENDS)["cause"], len(goals(rig)), rig.site.closures()) == ("restarted", 1, [])


def test_errands_arrive_or_fail_with_the_true_cause(rig):
    outcomes = run_errands(rig, rig.site, 22, seed=0)
    assert all(is_true for _, _, is_true, _ in outcomes), outcomes
    assert {ending for kind, ending, _, _ in outcomes if kind is None} == {"arrived"}
    assert {ending for kind, ending, _, _ in outcomes if kind and "goal" in kind} <= {"blocked", "occupied"}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda ending: ending.name)
def test_it_outlives_a_restart_of_nav2(rig, ending):
    set_off(rig)
    rig.nav2.send_signal(ending)
    rig.nav2.wait()
    if ending == signal.SIGTERM:
        assert rig.event(*ENDS)["cause"] == "restarted"
        rig.say("go to the office")
        assert rig.event(*ENDS)["cause"] == "no_server"
    rig.nav2 = rig.start_nav2(rig.map_file, REMAPS)
    if ending == signal.SIGKILL:
        assert rig.event(*ENDS)["cause"] == "restarted"
    rig.reset()
    rig.say("go to the office")
    assert (rig.event(*ENDS)["state"], rig.site.closures()) == ("arrived", [])


def test_ctrl_c_cancels_the_goal(rig):
    set_off(rig)
    rig.homing.send_signal(signal.SIGINT)
    rig.until(lambda: rig.did("canceled"))
    assert rig.homing.wait(20) == 0
