"""Fitting the reader and the linker, on made-up buildings and requests."""
