"""Takes a screenshot whenever the screen may have changed, and keeps the gaze on it."""
