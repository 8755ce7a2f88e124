"""Study tables: the form in which every analysis takes its data."""
