"""How each pilot is trained."""
