"""The feature sets, estimators and comparisons of Le's thesis."""
