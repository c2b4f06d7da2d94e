"""The study that flies the simulators of PX4 and ArduCopter themselves."""
