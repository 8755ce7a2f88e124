"""Reads the files that people bring: text, tables and other programs' recordings."""
