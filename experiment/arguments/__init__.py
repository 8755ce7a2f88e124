"""The options of each command. Nothing here imports a library, so `--help` is quick."""
