"""How far a correction carries to other requests: a small fitted model, from like corrections to a belief."""
