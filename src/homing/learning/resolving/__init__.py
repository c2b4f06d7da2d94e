"""Letting corrections and place names count at once, with no training."""
