"""The page on which people rate how alike two images are (Hajimirza 2012, section 5.2.1)."""
