"""The quadrotor: its simulator, its commands and its pilots."""
