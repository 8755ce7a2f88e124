"""The five classifiers of Hajimirza (2012, chapters 3 and 6), and their feature selection."""
