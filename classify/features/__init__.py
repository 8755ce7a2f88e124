"""Numbers that describe gaze on a page."""
