"""The simulator, and the conditions and tasks flown in it."""
