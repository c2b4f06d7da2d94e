"""A site's SQLite database. All of its SQL is in this folder."""
