"""The default navigator, which scores whole routes at once."""
