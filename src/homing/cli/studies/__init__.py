"""The commands under `homing study`."""
