"""Tests of hypotheses, on plain arrays."""
