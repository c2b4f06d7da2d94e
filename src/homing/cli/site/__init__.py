"""Commands that make, use, teach and serve a site."""
