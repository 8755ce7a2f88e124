"""Compares ways of predicting a label, on pages that none of them was fitted on."""
