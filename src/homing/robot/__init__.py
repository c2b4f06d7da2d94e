"""Talking to a robot and driving it, with no ROS: the dialogue, the queue of errands, and the carriers."""
