"""Invented buildings and instructions, from a seed. The shipped model knows nothing else."""
