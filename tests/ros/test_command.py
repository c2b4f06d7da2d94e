from importlib.util import find_spec

import pytest


@pytest.mark.skipif(bool(find_spec("rclpy")), reason="rclpy is installed")
def test_without_rclpy_it_says_what_to_source(homing):
    assert "source /opt/ros/" in homing("ros", "any.site", "--ros-args", "-r", "__ns:=/robot1", fails=True)


@pytest.mark.parametrize("arguments", [("--rfm",), ("--fleet", "tinyRobot")])
def test_a_stray_option_is_refused(homing, arguments):
    assert arguments[0] in homing("ros", "any.site", *arguments, fails=True)
