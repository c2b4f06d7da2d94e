"""The `homing` command. Modules here import heavy libraries inside commands, to keep start-up quick."""
