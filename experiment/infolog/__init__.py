"""Logs what was on the screen and how it was read, and finds it again."""
