"""How often requests in people's own words are answered rightly."""
