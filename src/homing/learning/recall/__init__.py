"""Fitting recall on simulated sites."""
