"""Gaze to labels: study tables, visits, features, models and scores."""
