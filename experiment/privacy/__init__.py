"""Whom each result and model holds, and how all of one person is found and removed."""
