"""The `concepts ; place ; time` filters."""
