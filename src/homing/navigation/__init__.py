"""What a robot has discovered, and how it chooses where to go."""
