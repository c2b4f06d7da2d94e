"""Commands that work on data in the format of Room-to-Room."""
