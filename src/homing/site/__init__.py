"""One deployment: its database, its model versions and the `Site` facade."""
