"""The feature sets, estimators and comparisons of Boisvert's thesis."""
