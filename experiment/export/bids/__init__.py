"""Eye-tracking data in the Brain Imaging Data Structure."""
