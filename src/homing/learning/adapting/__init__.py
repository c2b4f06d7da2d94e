"""Making a site's next model from its feedback, and deciding whether it may be used."""
