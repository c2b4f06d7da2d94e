"""One reader for each kind of map file."""
