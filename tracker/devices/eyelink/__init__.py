"""SR Research EyeLink, through pylink."""
