"""The trackers that PyGaze supports."""
