"""What `gazelab evaluate` and `gazelab analyse` write: an HTML report and its tables."""
