"""The sentence encoder and the reading of requests."""
