"""Experiments on the pilots and the simulator."""
