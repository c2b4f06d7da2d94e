"""The control laws, and the files that hold their weights."""
