"""Comparisons for a column of `pages`: any estimator, on any sets of features."""
