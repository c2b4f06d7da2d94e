"""Real pictures: words for what a place's photos show, and image features for research."""
