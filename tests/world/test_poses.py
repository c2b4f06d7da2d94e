import pytest

from homing import Building, HomingError
from homing.world.formats.poses import read_poses

Z, W = 0.479426, 0.877583  # a yaw of 1


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return read_poses(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "dock: {x: 2, y: -3.5, yaw: 1}"),
        ("a.yaml", "locations:\n  dock: {X: 2, Y: -3.5, theta: 1}"),
        ("a.yaml", "- {name: dock, x: 2, y: -3.5, yaw_deg: 57.29578}"),
        ("a.yaml", "- dock: {x: 2, y: -3.5, yaw: 1}"),
        ("a.yaml", "dock: [2, -3.5, 1]"),
        ("a.yaml", "robot:\n  ros__parameters:\n    dock: {frame: map, pose: [2, -3.5, 1]}"),
        ("a.yaml", f"dock: [2, -3.5, 0, 0, 0, {Z}, {W}]"),
        ("a.yaml", f"dock: {{x: 2, y: -3.5, z: {Z}, w: {W}}}"),
        ("a.yaml", f"dock: {{position: {{x: 2, y: -3.5, z: 0}}, orientation: {{x: 0, y: 0, z: {Z}, w: {W}}}}}"),
        ("a.yaml", f"dock: {{position: [2, -3.5, 0], orientation: [0, 0, {Z}, {W}]}}"),
        ("a.yaml", f"waypoints:\n  dock:\n    pose: [2, -3.5, 0]\n    orientation: [{W}, 0, 0, {Z}]"),
        (
            "a.yaml",
            f"dock: {{header: {{frame_id: map}}, pose: {{position: [2, -3.5], orientation: {{z: {Z}, w: {W}}}}}}}",
        ),
        ("a.json", '{"poses": [{"label": "dock", "x": 2, "y": -3.5, "yaw": 1}]}'),
        ("a.json", '[{"id": "dock", "position": [2, -3.5], "yaw": 1.0}]'),
        ("a.csv", "Our poses\n\nName;X (m);Y (m);Yaw (rad)\ndock;2;-3,5;1,000\n"),
        ("a.csv", "location,x,y,yaw (deg)\ndock,2,-3.5,57.29578\n"),
        ("a.csv", f"name,x,y,z,qx,qy,qz,qw\ndock,2,-3.5,0,0,0,{Z},{W}\n"),
    ],
)
def test_a_pose_reads_the_same_however_it_is_kept(tmp_path, name, text):
    (pose,), _ = read(tmp_path, name, text)
    assert (pose.id, pose.name, pose.position, pose.yaw) == ("dock", "dock", (2, -3.5, 0), pytest.approx(1, abs=1e-5))


@pytest.mark.parametrize(("key", "yaw"), [("pose", 3.14159), ("position", 0)])
def test_only_rviz_puts_w_first(tmp_path, key, yaw):
    (pose,), _ = read(tmp_path, "a.yaml", f"a: {{{key}: [1, 2, 0], orientation: [0, 0, 0, 1]}}")
    assert pose.yaw == pytest.approx(yaw, abs=1e-4)


def test_a_pose_is_described_and_other_keys_are_named(tmp_path):
    text = "version: 2\n010: {name: Lab, x: 1, y: 2, aliases: [wet lab, no], restricted: yes, colour: red}"
    (pose,), notes = read(tmp_path, "a.yaml", text)
    assert (pose.id, pose.name, pose.aliases, pose.restricted, pose.yaw) == (
        "010",
        "Lab",
        ("wet lab", "no"),
        True,
        None,
    )
    assert notes == ["These keys of a.yaml are not read: version, colour."]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dock: {x: 1}", "dock: y must be a number"),
        ("dock: {x: 1, y: .nan}", "dock: y must be a number"),
        ("dock: {x: 1, y: 2, yaw: 90}", "looks like degrees"),
        ("dock: {x: 1, y: 2, frame_id: odom}", "frame 'odom'"),
        ("frame_id: odom\ndock: {x: 1, y: 2}", "frame 'odom'"),
        ("dock: {x: 1, y: 2, orientation: {z: 1.57, w: 1}}", "quaternion has a length"),
        ("dock: {x: 1, y: 2, position: [3, 4]}", "x is given twice"),
        ("- {x: 1, y: 2}", "has no name"),
        ("dock: here", "has no poses"),
    ],
)
def test_a_bad_pose_is_refused_by_name(tmp_path, text, cause):
    with pytest.raises(HomingError, match=cause):
        read(tmp_path, "a.yaml", text)


def test_poses_alone_have_no_links_and_say_what_to_do(tmp_path):
    (tmp_path / "a.yaml").write_text("locations:\n  dock: {x: 0, y: 0}\n  stores: {x: 6, y: 1.5}")
    building = Building.load(tmp_path / "a.yaml")
    assert (list(building.places), building.all_links()) == (["dock", "stores"], [])
    assert "--labels" in building.notes[-1]
