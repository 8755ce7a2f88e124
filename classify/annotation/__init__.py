"""From the labels of single showings to one annotation for each image."""
