"""A small clinic in which the whole loop can be seen, with no data set."""
