"""Training a planner, and teaching it from feedback."""
