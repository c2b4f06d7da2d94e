"""Commands that fly, and that train pilots."""
