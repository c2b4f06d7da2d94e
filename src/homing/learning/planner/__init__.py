"""Training the planner: from nothing, on a site's feedback, and by DAgger."""
