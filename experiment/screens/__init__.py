"""Everything that a participant sees, drawn with Pillow. No window is needed."""
