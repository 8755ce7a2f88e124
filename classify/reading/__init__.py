"""Reading: which line and word each fixation is on, and the measures of each word."""
