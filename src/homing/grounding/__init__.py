"""From a request to its stops: the reader, the linker, recall, and their training."""
